"""From distributions to each item's label and confidence. Nothing is learned here."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.settings import Settings
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import label_entries, leading_classes, winning_labels


@dataclass(frozen=True, eq=False)
class Outcome:
    """Arrays (N,) follow the job's items."""

    P: Floats | None  # (N, Q) the aggregator's; None for vote shares, which need no table
    distribution: Floats  # (N, Q) cross-vote's if that is the method, else the aggregator's
    labels: Ints  # -1 for none
    confidence: Floats  # NaN for none
    tie: Mask
    assumed: Mask
    network_disagrees: Mask
    corrected: Mask


class Crossed(NamedTuple):
    """What cross-vote says of the job's items."""

    distribution: Floats  # (N, Q)
    assumed: Mask  # (N,)
    used_features: bool


def first_labels(
    job: Job, settings: Settings, P: Floats | None, reached: Mask, crossed: Crossed | None
) -> Outcome:
    """The aggregator's labels for the items (N,) that it `reached`, and a first confidence."""
    if P is None:
        assert job.tally is not None
        labels = job.tally.majority()
        tie = job.tally.leaders() > 1
    else:
        leading = leading_classes(P)
        labels = np.where(reached, leading.argmax(axis=1), -1)
        tie = reached & (np.count_nonzero(leading, axis=1) > 1)
    if crossed is not None and crossed.used_features:
        from_features = ~reached & job.has_features
        labels[from_features] = winning_labels(crossed.distribution[from_features])

    nothing = np.zeros(len(labels), bool)
    if crossed is not None and settings.method == "crossvote":
        distribution = crossed.distribution
        assumed = crossed.assumed & (labels >= 0)
    else:
        assert P is not None
        distribution = P
        assumed = nothing
    return Outcome(
        P=P,
        distribution=distribution,
        labels=labels,
        confidence=entries(distribution, labels),
        tie=tie,
        assumed=assumed,
        network_disagrees=nothing,
        corrected=nothing,
    )


def network_rows(job: Job, outcome: Outcome) -> Mask:
    """The items (N,) that LDLCC can judge."""
    return job.has_features & (outcome.labels >= 0)


def settled(outcome: Outcome, truth: Ints) -> Outcome:
    """Each item with a true label in `truth` (N,) gets that label, with certainty."""
    known = truth >= 0
    if not known.any():
        return outcome
    distribution = outcome.distribution
    certain = truth[known, None] == np.arange(distribution.shape[1])
    if not np.array_equal(distribution[known], certain):  # a copy can take a gigabyte
        distribution = with_rows(distribution, known, certain)
    return replace(
        outcome,
        labels=np.where(known, truth, outcome.labels),
        confidence=with_rows(outcome.confidence, known, 1),
        distribution=distribution,
    )


def vote_shares(job: Job, labels: Ints) -> Floats:
    """Each label's share (N,) of its item's votes, as `majority_vote` would give it."""
    assert job.tally is not None
    shares = job.tally.of(labels) / np.maximum(job.n_votes, 1)
    return np.where(job.n_votes > 0, shares, 1 / len(job.classes))


def entries(table: Floats, labels: Ints) -> Floats:
    return np.where(labels >= 0, label_entries(table, labels), np.nan)


def rows_of(table: Floats, rows: Mask) -> Floats:
    return table if rows.all() else table[rows]


def with_rows(array: np.ndarray, rows: Mask, values: np.ndarray | float) -> np.ndarray:
    changed = array.copy()
    changed[rows] = values
    return changed
