"""Fitting a job: labels first, then their confidence, then correction and true labels."""

from dataclasses import replace

import numpy as np

from ldlcc_ref.aggregators.custom import call_aggregator
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.aggregators.registry import aggregate
from ldlcc_ref.crossvote.algorithm import CrossVote, cross_vote
from ldlcc_ref.downstream.correction import correct_labels
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.options import LDLCC, Options
from ldlcc_ref.job.outcome import Outcome, chance_of, first_outcome, rows_of, settled, with_rows
from ldlcc_ref.paper.algorithm import calibrate, confidence_from_outputs
from ldlcc_ref.paper.checks import Floats, Mask
from ldlcc_ref.paper.labels import leading_classes
from ldlcc_ref.votes import only_items


def fit(job: Job, options: Options) -> Outcome:
    crossed = _cross_vote(job, options) if options.uses_crossvote else None
    P, reached = _aggregate(job, options, crossed)
    used_features = crossed is not None and crossed.used_features
    outcome = first_outcome(job, options, P, reached, crossed, used_features)

    if options.method == "ldlcc" or options.correct:
        assert job.has_features is not None
        rows = job.has_features & (outcome.labels >= 0)
        if not rows.any():
            raise ValueError("no item has both a label and features; check the ids in --features")
        if options.method == "ldlcc":
            outcome = _with_ldlcc(job, options, outcome, rows)
        if options.correct:
            outcome = _corrected(job, options, outcome, rows)
    return settled(job, _with_disagreements(outcome))


def _cross_vote(job: Job, options: Options) -> CrossVote:
    assert job.votes is not None
    index = {name: position for position, name in enumerate(job.votes.workers)}
    groups = [[index[name] for name in group if name in index] for group in options.group_workers]
    return cross_vote(
        job.votes,
        job.X,
        has_features=job.has_features,
        gold=job.random_gold,
        random_gold=job.random_gold is not None,
        probabilities=job.P,
        ordered=options.ordered,
        groups=[group for group in groups if group],
        seed=options.seed,
        threads=options.threads,
        progress=options.progress,
    )


def _aggregate(job: Job, options: Options, crossed: CrossVote | None) -> tuple[Floats | None, Mask]:
    """The aggregator's distributions (N, Q), if any step needs them, and the items it can label."""
    votes = job.votes
    aggregator = options.aggregator
    if votes is None:
        return job.P, np.ones(len(job.items), bool)
    voted = job.n_votes > 0
    needs_table = options.method != "crossvote" or options.correct
    if aggregator in ("mv", "crossvote") and not needs_table:
        return None, voted
    if callable(aggregator):
        return call_aggregator(aggregator, votes), voted
    if aggregator == "crossvote":
        assert crossed is not None
        return crossed.distribution, voted
    if not options.aggregator_needs_features:
        has_gold = job.gold is not None and (job.gold >= 0).any()
        gold = job.gold if has_gold else None
        return aggregate(aggregator, votes, gold=gold, progress=options.progress), voted

    assert job.X is not None and job.has_features is not None
    rows = job.has_features
    P = majority_vote(votes)  # for the items without features
    P[rows] = aggregate(
        aggregator,
        only_items(votes, rows),
        rows_of(job.X, rows),
        seed=options.seed,
        progress=options.progress,
    )
    return P, voted | rows


def _with_ldlcc(job: Job, options: Options, outcome: Outcome, rows: Mask) -> Outcome:
    """LDLCC's confidence for the items in `rows` (N,)."""
    assert job.X is not None and outcome.P is not None
    calibration = calibrate(
        rows_of(job.X, rows),
        rows_of(outcome.P, rows),
        labels=outcome.labels[rows],
        standardize=True,
        seed=options.seed,
        threads=options.threads,
        progress=options.progress,
        **options.given(LDLCC),
    )
    confidence = with_rows(outcome.confidence, rows, calibration.confidence)
    return replace(outcome, confidence=confidence, calibration=calibration, network_rows=rows)


def _corrected(job: Job, options: Options, outcome: Outcome, rows: Mask) -> Outcome:
    """Relabel doubtful items among `rows` (N,). A new label gets the method's confidence in it."""
    assert job.X is not None and outcome.P is not None
    new = correct_labels(
        rows_of(job.X, rows),
        outcome.P[rows],
        outcome.confidence[rows],
        labels=outcome.labels[rows],
        progress=options.progress,
    ).labels
    labels = with_rows(outcome.labels, rows, new)
    in_new = chance_of(labels, options, outcome.P, outcome.crossed)
    if outcome.calibration is not None:
        outputs = outcome.calibration.outputs
        in_new[rows] = confidence_from_outputs(outputs, reading="label", labels=new)
    changed = labels != outcome.labels
    return replace(
        outcome,
        labels=labels,
        confidence=np.where(changed, in_new, outcome.confidence),
        marks=outcome.marks | {"corrected": changed},
    )


def _with_disagreements(outcome: Outcome) -> Outcome:
    """Mark the labels that are not the largest output of LDLCC's network."""
    rows = outcome.network_rows
    if outcome.calibration is None or rows is None:
        return outcome
    leading = leading_classes(outcome.calibration.outputs)
    agrees = leading[np.arange(len(leading)), outcome.labels[rows]]
    disagrees = with_rows(np.zeros(len(rows), bool), rows, ~agrees)
    return replace(outcome, marks=outcome.marks | {"network_disagrees": disagrees})
