"""Fitting a job: labels first, then confidence, then correction and gold."""

from dataclasses import replace

import numpy as np

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.aggregators.registry import AGGREGATORS, aggregate
from ldlcc_ref.crossvote.algorithm import CrossVote, cross_vote
from ldlcc_ref.downstream.correction import correct_labels
from ldlcc_ref.job.inputs import Job, worker_indices
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.job.settings import Settings
from ldlcc_ref.job.steps import (
    Crossed,
    Outcome,
    entries,
    first_labels,
    network_rows,
    rows_of,
    with_network,
    with_rows,
)
from ldlcc_ref.paper.algorithm import Calibration, calibrate, confidence_from_outputs
from ldlcc_ref.paper.checks import Floats, Mask, Progress, no_progress
from ldlcc_ref.paper.scaling import standardize
from ldlcc_ref.votes import only_items


def run_job(job: Job, settings: Settings, progress: Progress = no_progress) -> LabelResult:
    fit = _cross_vote(job, settings, progress) if settings.uses_crossvote else None
    P, reached = _aggregate(job, settings, fit, progress)
    crossed = Crossed(fit.distribution, fit.assumed, fit.used_features) if fit else None
    outcome = first_labels(job, settings, P, reached, crossed)

    calibration, rows = None, network_rows(job, outcome)
    if (settings.method == "ldlcc" or settings.correct) and not rows.any():
        raise ValueError("no item has both a label and features; check the item ids in --features")
    if settings.method == "ldlcc":
        assert job.X is not None and P is not None
        calibration = calibrate(
            standardize(rows_of(job.X, rows)),
            rows_of(P, rows),
            labels=outcome.labels[rows],
            seed=settings.seed,
            threads=settings.threads,
            progress=progress,
            **settings.ldlcc,
        )
        outcome = with_network(outcome, rows, calibration.confidence, calibration.outputs)
    if settings.correct:
        outcome = _corrected(job, outcome, rows, calibration, progress)
    return LabelResult(job, settings, _with_gold(job, outcome), fit, calibration, rows)


def _cross_vote(job: Job, settings: Settings, progress: Progress) -> CrossVote:
    assert job.votes is not None
    return cross_vote(
        job.votes,
        job.X,
        has_features=None if job.X is None else job.has_features,
        gold=job.gold,
        probabilities=job.P,
        ordered=settings.ordered,
        groups=[worker_indices(job.votes, g, "--group-workers") for g in settings.group_workers],
        seed=settings.seed,
        threads=settings.threads,
        progress=progress,
    )


def _aggregate(
    job: Job, settings: Settings, fit: CrossVote | None, progress: Progress
) -> tuple[Floats | None, Mask]:
    """The aggregator's distributions (N, Q), and the items (N,) that it can label."""
    votes, name, voted = job.votes, settings.aggregator, job.n_votes > 0
    if votes is None or name is None:
        return job.P, ~voted
    if name == "crossvote":
        assert fit is not None
        return fit.distribution, voted
    if name == "mv" and settings.method == "crossvote" and not settings.correct:
        return None, voted
    if job.X is None or not AGGREGATORS[name].needs_features:
        gold = job.gold if (job.gold >= 0).any() else None
        return aggregate(name, votes, gold=gold, progress=progress), voted
    P, rows = majority_vote(votes), job.has_features
    X = rows_of(job.X, rows)
    P[rows] = aggregate(name, only_items(votes, rows), X, seed=settings.seed, progress=progress)
    return P, voted | rows


def _corrected(
    job: Job, outcome: Outcome, rows: Mask, calibration: Calibration | None, progress: Progress
) -> Outcome:
    """Relabel doubtful items. A new label gets the method's confidence in that label."""
    assert job.X is not None and outcome.P is not None
    old, confidence = outcome.labels[rows], outcome.confidence[rows]
    X, P = rows_of(job.X, rows), outcome.P[rows]
    new = correct_labels(X, P, confidence, labels=old, progress=progress).labels
    labels = with_rows(outcome.labels, rows, new)
    outcome = replace(outcome, labels=labels, corrected=labels != outcome.labels)
    if calibration is None:
        return replace(outcome, confidence=entries(outcome.distribution, labels))
    shares = confidence_from_outputs(calibration.outputs, reading="label", labels=new)
    return with_network(
        outcome, rows, np.where(new == old, confidence, shares), calibration.outputs
    )


def _with_gold(job: Job, outcome: Outcome) -> Outcome:
    known = job.gold >= 0
    if not known.any():
        return outcome
    distribution, certain = outcome.distribution, job.gold[known, None] == range(len(job.classes))
    if not np.array_equal(distribution[known], certain):  # a copy can take a gigabyte
        distribution = with_rows(distribution, known, certain)
    return replace(
        outcome,
        labels=np.where(known, job.gold, outcome.labels),
        confidence=with_rows(outcome.confidence, known, 1),
        distribution=distribution,
    )
