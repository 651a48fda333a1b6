"""From distributions to each item's label, confidence and status. Nothing is learned here."""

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
        labels, tie = job.tally.majority(), job.tally.leaders() > 1
    else:
        leading = leading_classes(P)
        labels = np.where(reached, leading.argmax(axis=1), -1)
        tie = reached & (np.count_nonzero(leading, axis=1) > 1)
    if crossed is not None and crossed.used_features:
        from_features = ~reached & job.has_features
        labels[from_features] = winning_labels(crossed.distribution[from_features])
    nothing = np.zeros(len(labels), bool)
    distribution, assumed = P, nothing
    if crossed is not None and settings.method == "crossvote":
        distribution, assumed = crossed.distribution, crossed.assumed & (labels >= 0)
    assert distribution is not None
    confidence = entries(distribution, labels)
    return Outcome(P, distribution, labels, confidence, tie, assumed, nothing, nothing)


def network_rows(job: Job, outcome: Outcome) -> Mask:
    """The items (N,) that LDLCC can judge."""
    return job.has_features & (outcome.labels >= 0)


def with_network(outcome: Outcome, rows: Mask, confidence: Floats, outputs: Floats) -> Outcome:
    """LDLCC's confidence for the items in `rows` (N,), from its network's outputs for them."""
    disagrees = ~leading_classes(outputs)[np.arange(len(outputs)), outcome.labels[rows]]
    return replace(
        outcome,
        confidence=with_rows(outcome.confidence, rows, confidence),
        network_disagrees=with_rows(outcome.network_disagrees, rows, disagrees),
    )


def raw_confidence(job: Job, settings: Settings, outcome: Outcome) -> Floats:
    """Each label's confidence before calibration (N,). Before cross-vote, it is the vote share."""
    if outcome.P is not None and not settings.aggregator == settings.method == "crossvote":
        return entries(outcome.P, outcome.labels)
    return np.where(outcome.labels >= 0, vote_shares(job, outcome.labels), np.nan)


def vote_shares(job: Job, labels: Ints) -> Floats:
    """Each label's share (N,) of its item's votes, as `majority_vote` would give it."""
    assert job.tally is not None
    shares = job.tally.of(labels) / np.maximum(job.n_votes, 1)
    return np.where(job.n_votes > 0, shares, 1 / len(job.classes))


def marks(job: Job, outcome: Outcome) -> dict[str, Mask]:
    """The items (N,) that each status word applies to, given the final labels."""
    gold, nothing = job.gold >= 0, np.zeros(len(job.items), bool)
    no_votes = outvoted = nothing
    if job.tally is not None:
        no_votes = job.n_votes == 0
        outvoted = job.tally.of(outcome.labels) < job.tally.of(job.tally.majority())
    return {
        "gold": gold,
        "no_votes": no_votes,
        "tie": outcome.tie & ~gold,
        "no_features": nothing if job.X is None else ~job.has_features,
        "from_features": no_votes & (outcome.labels >= 0) & ~gold,
        "overrules_majority": outvoted & ~gold,
        "assumed": outcome.assumed & ~gold,
        "network_disagrees": outcome.network_disagrees & ~gold,
        "corrected": outcome.corrected & ~gold,
    }


def entries(table: Floats, labels: Ints) -> Floats:
    return np.where(labels >= 0, label_entries(table, labels), np.nan)


def rows_of(table: Floats, rows: Mask) -> Floats:
    return table if rows.all() else table[rows]


def with_rows(array: np.ndarray, rows: Mask, values: np.ndarray | float) -> np.ndarray:
    changed = array.copy()
    changed[rows] = values
    return changed
