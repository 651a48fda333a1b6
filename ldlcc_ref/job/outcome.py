"""From what the methods say to each item's label, confidence and status."""

from dataclasses import dataclass, replace

import numpy as np

from ldlcc_ref.crossvote.algorithm import CrossVote
from ldlcc_ref.crossvote.judgement import Judgement
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.options import Options
from ldlcc_ref.paper.algorithm import Calibration
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import label_entries, leading_classes
from ldlcc_ref.votes import tally

Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Outcome:
    """Arrays (N,) follow the job's items."""

    labels: Ints  # -1 for none
    confidence: Floats  # NaN for none
    marks: dict[str, Mask]  # the status words that the methods gave
    P: Floats | None  # (N, Q) the aggregator's; None if the tally or `crossed` gave the labels
    crossed: Judgement | None  # what cross-vote says
    calibration: Calibration | None = None  # LDLCC's fit, on the `network_rows`
    network_rows: Mask | None = None


def first_outcome(
    job: Job,
    options: Options,
    P: Floats | None,
    reached: Mask,
    crossed: Judgement | None = None,
    used_features: bool = False,
) -> Outcome:
    """The aggregator's labels for the items (N,) that it `reached`, and a first confidence.

    If cross-vote `used_features`, it labels the other items that have some.
    """
    if crossed is not None and options.labels_by_crossvote:
        labels = crossed.labels
        tie = crossed.tie
    elif P is not None:
        leading = leading_classes(P)
        labels = leading.argmax(axis=1)
        tie = leading.sum(axis=1) > 1
    else:
        assert job.votes is not None
        labels = tally(job.votes).majority()
        tie = tally(job.votes).leaders() > 1
    labels = np.where(reached, labels, -1)
    marks = {"tie": tie & reached}

    if crossed is not None and used_features and job.has_features is not None:
        labels = np.where(job.has_features & ~reached, crossed.labels, labels)
    if crossed is not None and options.method == "crossvote":
        marks["assumed"] = crossed.assumed & (labels >= 0)
    return Outcome(labels, chance_of(labels, options, P, crossed), marks, P, crossed)


def chance_of(
    labels: Ints, options: Options, P: Floats | None, crossed: Judgement | None
) -> Floats:
    """Each label's confidence (N,), by cross-vote if that is the method, else by the aggregator."""
    if crossed is not None and options.method == "crossvote":
        return crossed.chance_of(labels)
    assert P is not None
    return np.where(labels >= 0, label_entries(P, labels), np.nan)


def settled(job: Job, outcome: Outcome) -> Outcome:
    """The outcome in which each item with a true label has that label, with certainty."""
    if job.gold is None:
        return outcome
    known = job.gold >= 0
    marks = {word: mask & ~known for word, mask in outcome.marks.items()}
    return replace(
        outcome,
        labels=np.where(known, job.gold, outcome.labels),
        confidence=np.where(known, 1, outcome.confidence),
        marks=marks,
    )


def all_marks(job: Job, outcome: Outcome) -> dict[str, Mask]:
    """The items (N,) that each status word applies to. A word that cannot apply is left out."""
    marks = dict(outcome.marks)
    is_open = np.ones(len(job.items), bool)
    if job.gold is not None:
        is_open = job.gold < 0
        marks["gold"] = ~is_open
    if job.by_expert is not None:
        marks["expert"] = job.by_expert
    if job.has_features is not None:
        marks["no_features"] = ~job.has_features
    if job.votes is not None:
        counts = tally(job.votes)
        marks["no_votes"] = job.n_votes == 0
        marks["from_features"] = marks["no_votes"] & (outcome.labels >= 0) & is_open
        marks["overrules_majority"] = (counts.of(outcome.labels) < counts.most) & is_open
    return marks


def range_of(job: Job, outcome: Outcome, among: Mask) -> Range | None:
    """Cross-vote's 90% range for the share of right labels `among` (N,), true labels included."""
    if not isinstance(outcome.crossed, CrossVote) or not among.any():
        return None
    is_open = among if job.gold is None else among & (job.gold < 0)
    if not is_open.any():
        return 1.0, 1.0
    low, high = outcome.crossed.range_of(np.maximum(outcome.labels, 0), is_open)
    open_share = float(is_open.sum() / among.sum())
    return 1 - open_share * (1 - low), 1 - open_share * (1 - high)


def label_shares(job: Job, labels: Ints) -> Floats:
    """Each label's share (N,) of its item's votes, as `majority_vote` would give it."""
    assert job.votes is not None
    shares = tally(job.votes).of(labels) / np.maximum(job.n_votes, 1)
    shares[job.n_votes == 0] = 1 / len(job.classes)
    shares[labels < 0] = np.nan
    return shares


def rows_of(table: Floats, rows: Mask) -> Floats:
    return table if rows.all() else table[rows]


def with_rows(array: np.ndarray, rows: Mask, values: np.ndarray) -> np.ndarray:
    changed = array.copy()
    changed[rows] = values
    return changed
