"""Fitting a job: labels first, then confidence, then correction and true labels."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ldlcc_ref.aggregators.custom import call_aggregator
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.aggregators.registry import aggregate
from ldlcc_ref.crossvote.algorithm import CrossVote, cross_vote
from ldlcc_ref.downstream.correction import correct_labels
from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.job.cut import Evidence
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.known import Known, read_known
from ldlcc_ref.job.result import LabelResult, QuestionsResult
from ldlcc_ref.job.scores import sign_of_picking
from ldlcc_ref.job.settings import Settings, Sources
from ldlcc_ref.job.steps import (
    Crossed,
    Outcome,
    entries,
    first_labels,
    network_rows,
    rows_of,
    settled,
    with_rows,
)
from ldlcc_ref.paper.algorithm import Calibration, calibrate, confidence_from_outputs
from ldlcc_ref.paper.checks import Floats, Mask, Progress, no_progress
from ldlcc_ref.paper.labels import leading_classes
from ldlcc_ref.paper.scaling import standardize
from ldlcc_ref.votes import Votes, only_items


def run_jobs(
    jobs: Mapping[str, Job], sources: Sources, settings: Settings, progress: Progress
) -> QuestionsResult:
    """Each question is an ordinary job."""
    results = {}
    for question, job in jobs.items():
        with about_question(question):
            results[question] = run_job(job, sources, settings, progress, question, list(jobs))
    return QuestionsResult(results)


@contextmanager
def about_question(question: str) -> Iterator[None]:
    """Start any error with the question that it is about."""
    try:
        yield
    except InputError as error:
        if not question:
            raise
        raise InputError(f"question {show(question)}: ", error.message) from None


def run_job(
    job: Job,
    sources: Sources,
    settings: Settings,
    progress: Progress = no_progress,
    question: str = "",
    questions: Sequence[str] = (),
) -> LabelResult:
    known = read_known(job, sources, settings, question, questions)
    job = replace(job, gold=known.labels, notes=job.notes + known.notes)

    fit = None
    crossed = None
    if settings.uses_crossvote:
        fit = _cross_vote(job, known, settings, progress)
        crossed = Crossed(fit.distribution, fit.assumed, fit.used_features)
    P, reached = _aggregate(job, settings, fit, progress)
    outcome = first_labels(job, settings, P, reached, crossed)

    rows = network_rows(job, outcome)
    if (settings.method == "ldlcc" or settings.correct) and not rows.any():
        raise InputError(
            "no item has both a label and features; check the item ids in ", Option("features")
        )
    calibration = None
    if settings.method == "ldlcc":
        calibration = _ldlcc(job, settings, outcome, rows, progress)
        outcome = _with_network(outcome, rows, calibration.confidence, calibration.outputs)
    if settings.correct:
        outcome = _corrected(job, outcome, rows, calibration, progress)

    return LabelResult(
        job=job,
        settings=settings,
        outcome=settled(outcome, known.labels),
        known=known,
        unheeded_gold=None if fit is not None else _as_evidence(known, outcome),
        crossvote=fit,
        calibration=calibration,
        network_rows=rows,
        inputs=sources.paths,
        classes_declared=sources.classes is not None,
    )


def _cross_vote(job: Job, known: Known, settings: Settings, progress: Progress) -> CrossVote:
    assert job.votes is not None
    return cross_vote(
        job.votes,
        job.X,
        has_features=None if job.X is None else job.has_features,
        gold=known.teaching,
        random_gold=known.is_random,
        probabilities=job.P,
        ordered=settings.ordered,
        groups=[_worker_indices(job.votes, names) for names in settings.group_workers],
        seed=settings.seed,
        threads=settings.threads,
        progress=progress,
    )


def _worker_indices(votes: Votes, names: Sequence[str]) -> list[int]:
    unknown = [name for name in names if name not in votes.workers]
    if unknown:
        cause = f" names {listing(unknown)}, but the workers are {listing(votes.workers)}"
        raise InputError(Option("group_workers"), cause)
    return [votes.workers.index(name) for name in names]


def _aggregate(
    job: Job, settings: Settings, fit: CrossVote | None, progress: Progress
) -> tuple[Floats | None, Mask]:
    """The aggregator's distributions (N, Q), and the items (N,) that it can label."""
    votes = job.votes
    aggregator = settings.aggregator
    if votes is None or aggregator is None:
        return job.P, np.ones(len(job.items), bool)
    voted = job.n_votes > 0
    if callable(aggregator):
        return call_aggregator(aggregator, votes), voted
    if aggregator == "crossvote":
        assert fit is not None
        return fit.distribution, voted
    if aggregator == "mv" and settings.method == "crossvote" and not settings.correct:
        return None, voted
    if job.X is None or not settings.aggregator_needs_features:
        gold = job.gold if (job.gold >= 0).any() else None
        return aggregate(aggregator, votes, gold=gold, progress=progress), voted

    P = majority_vote(votes)  # for the items without features
    rows = job.has_features
    X = rows_of(job.X, rows)
    P[rows] = aggregate(
        aggregator, only_items(votes, rows), X, seed=settings.seed, progress=progress
    )
    return P, voted | rows


def _ldlcc(
    job: Job, settings: Settings, outcome: Outcome, rows: Mask, progress: Progress
) -> Calibration:
    assert job.X is not None and outcome.P is not None
    return calibrate(
        standardize(rows_of(job.X, rows)),
        rows_of(outcome.P, rows),
        labels=outcome.labels[rows],
        seed=settings.seed,
        threads=settings.threads,
        progress=progress,
        **settings.ldlcc,
    )


def _with_network(outcome: Outcome, rows: Mask, confidence: Floats, outputs: Floats) -> Outcome:
    """LDLCC's confidence for the items in `rows` (N,), from its network's outputs for them."""
    agrees = leading_classes(outputs)[np.arange(len(outputs)), outcome.labels[rows]]
    return replace(
        outcome,
        confidence=with_rows(outcome.confidence, rows, confidence),
        network_disagrees=with_rows(outcome.network_disagrees, rows, ~agrees),
    )


def _corrected(
    job: Job, outcome: Outcome, rows: Mask, calibration: Calibration | None, progress: Progress
) -> Outcome:
    """Relabel doubtful items. A new label gets the method's confidence in that label."""
    assert job.X is not None and outcome.P is not None
    old = outcome.labels[rows]
    confidence = outcome.confidence[rows]
    X = rows_of(job.X, rows)
    new = correct_labels(X, outcome.P[rows], confidence, labels=old, progress=progress).labels
    labels = with_rows(outcome.labels, rows, new)
    outcome = replace(outcome, labels=labels, corrected=labels != outcome.labels)
    if calibration is None:
        return replace(outcome, confidence=entries(outcome.distribution, labels))
    in_new = confidence_from_outputs(calibration.outputs, reading="label", labels=new)
    confidence = np.where(new == old, confidence, in_new)
    return _with_network(outcome, rows, confidence, calibration.outputs)


def _as_evidence(known: Known, outcome: Outcome) -> Evidence:
    """Only cross-vote calibrates with true labels. They test the confidences of other methods."""
    judged = (known.teaching >= 0) & (outcome.labels >= 0) & ~outcome.network_disagrees
    correct = np.where(judged, outcome.labels == known.teaching, np.nan)
    sign = sign_of_picking(outcome.labels, outcome.confidence, known.teaching, outcome.labels >= 0)
    return Evidence("gold", outcome.confidence, correct, picked=bool(sign) and not known.is_random)
