"""What a user should know about a job's votes, whichever method judges them."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, Self

import numpy as np

from ldlcc_ref.errors import Message, Option
from ldlcc_ref.paper.checks import Ints, Mask
from ldlcc_ref.votes import Votes, tally, without_workers

ENOUGH_GOLD = 50
ENOUGH_OVERLAP = 100  # items with two votes or more
DOMINANT_SHARE = 0.95
CHANCE_ALPHA = 0.05
NO_COINCIDENCE = 1e-6  # a run of one label that is less likely than this is a habit


class Concern(Enum):
    """What a warning is about."""

    ONE_CLASS = auto()
    NO_OVERLAP = auto()
    LITTLE_OVERLAP = auto()
    DOMINANT_CLASS = auto()
    NO_AGREEMENT = auto()
    CONSTANT_WORKERS = auto()
    COPIES = auto()
    FEATURES_UNUSED = auto()
    FEATURES_LACKING = auto()
    PICKED_GOLD = auto()
    SURPRISING_GOLD = auto()
    NOT_CONVERGED = auto()


class Caution(Message):
    """A warning's text, with its `concern` for programs to test."""

    concern: Concern

    def __new__(cls, concern: Concern, *parts: str | Option) -> Self:
        caution = super().__new__(cls, *parts)
        caution.concern = concern
        return caution

    def __getnewargs__(self) -> tuple[Any, ...]:
        """For pickle and copy, which would pass the text alone."""
        return (self.concern, *self.parts)


def vote_warnings(votes: Votes, n_gold: int = 0) -> list[Caution]:
    """`n_gold` counts the random gold labels that the confidences were fitted to."""
    if votes.label.min() == votes.label.max():
        text = "only one class was seen in the votes, so confidence says nothing"
        return [Caution(Concern.ONE_CLASS, text)]
    constant = constant_workers(votes)
    found = _on_agreement(votes, constant, n_gold)
    if constant.any():
        names = some_names(votes.workers, np.flatnonzero(constant))
        text = f"workers who always give the same label show nothing of an item: {names}"
        found.append(Caution(Concern.CONSTANT_WORKERS, text))
    return found


def _on_agreement(votes: Votes, constant: Mask, n_gold: int) -> list[Caution]:
    """At most one warning. The `constant` (R,) workers do not make the others look random."""
    overlap = np.count_nonzero(np.bincount(votes.item) > 1)
    if overlap == 0:
        text = "no item has two votes, so worker reliability cannot be measured"
        if n_gold >= ENOUGH_GOLD:
            text += "; confidence rests on the gold labels"
        else:
            text += f" and confidence is assumed; add {ENOUGH_GOLD} random gold labels"
        return [Caution(Concern.NO_OVERLAP, text)]

    shares = np.bincount(votes.label) / len(votes)
    if shares.max() >= DOMINANT_SHARE:
        observed, _ = _agreement(votes)
        text = (
            f"the class {votes.classes[shares.argmax()]!r} dominates, with {shares.max():.1%} of "
            f"the votes; raw agreement is {observed:.1%}, which says little about "
            "the other classes"
        )
        return [Caution(Concern.DOMINANT_CLASS, text)]

    if overlap < ENOUGH_OVERLAP:
        text = (
            "too little to learn from or to check calibration: two or more votes on only "
            f"{overlap} of {votes.n_items} items, so read confidences as a rough ranking"
        )
        return [Caution(Concern.LITTLE_OVERLAP, text)]

    observed, by_chance = _agreement(without_workers(votes, constant) if constant.any() else votes)
    if observed - by_chance < CHANCE_ALPHA * (1 - by_chance):
        text = (
            "an item's votes say almost nothing about its next vote, so the labels may be little "
            "better than chance"
        )
        return [Caution(Concern.NO_AGREEMENT, text)]
    return []


def _agreement(votes: Votes) -> tuple[float, float]:
    """How often another vote on the item agrees with a vote, and how often any vote would."""
    sizes = np.bincount(votes.item)
    if sizes.max(initial=0) < 2:
        return 1.0, 1.0
    cells = tally(votes)
    others = sizes[cells.item] - 1
    counts = np.where(others > 0, cells.count, 0)
    observed = counts @ ((counts - 1) / np.maximum(others, 1)) / counts.sum()
    shares = np.bincount(cells.label, counts) / counts.sum()
    return float(observed), float(shares @ shares)


def constant_workers(votes: Votes) -> Mask:
    """Those (R,) who only ever gave one label, more often than its frequency can explain."""
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    last_label = np.zeros(votes.n_workers, np.intp)
    last_label[votes.worker] = votes.label
    differs = votes.label != last_label[votes.worker]
    varied = np.bincount(votes.worker, differs, votes.n_workers) > 0
    frequency = np.bincount(votes.label) / len(votes)
    return ~varied & (frequency[last_label] ** cast < NO_COINCIDENCE)


def some_names(names: Sequence[str], chosen: Ints | Sequence[int], most: int = 3) -> str:
    listed = ", ".join(repr(names[index]) for index in chosen[:most])
    if len(chosen) > most:
        return f"{listed} and {len(chosen) - most} more"
    return listed
