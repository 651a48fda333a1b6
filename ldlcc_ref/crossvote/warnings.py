"""What a user should know about a job's votes, whichever method judges them."""

from collections.abc import Sequence

import numpy as np

from ldlcc_ref.crossvote.ballots import coincidences
from ldlcc_ref.paper.checks import Ints, Mask
from ldlcc_ref.votes import Votes

ENOUGH_GOLD = 50
ENOUGH_OVERLAP = 100  # items with two votes or more
DOMINANT_SHARE = 0.95
CHANCE_ALPHA = 0.05


def vote_warnings(votes: Votes, n_gold: int = 0) -> list[str]:
    """`n_gold` counts the random gold labels that the confidences were fitted to."""
    if votes.label.min() == votes.label.max():
        return ["only one class was seen in the votes, so confidence says nothing"]
    constant = constant_workers(votes)
    found = _on_agreement(votes, ~constant[votes.worker], n_gold)
    if constant.any():
        names = some_names(votes.workers, np.flatnonzero(constant))
        found.append(f"workers who always give the same label show nothing of an item: {names}")
    return found


def _on_agreement(votes: Votes, counted: Mask, n_gold: int) -> list[str]:
    overlap = np.count_nonzero(np.bincount(votes.item) > 1)
    if overlap == 0:
        message = "no item has two votes, so worker reliability cannot be measured"
        if n_gold >= ENOUGH_GOLD:
            return [f"{message}; confidence rests on the gold labels"]
        return [f"{message} and confidence is assumed; add {ENOUGH_GOLD} random gold labels"]
    shares = np.bincount(votes.label) / len(votes)
    if shares.max() >= DOMINANT_SHARE:
        met = coincidences(votes)
        return [
            f"the class {votes.classes[shares.argmax()]!r} dominates, with {shares.max():.1%} of "
            f"the votes; raw agreement is {met.trace() / met.sum():.1%}, which says little about "
            "the other classes"
        ]
    if overlap < ENOUGH_OVERLAP:
        return [
            f"too little to learn from or to check calibration: two or more votes on only "
            f"{overlap} of {votes.n_items} items, so read confidences as a rough ranking"
        ]
    met = coincidences(votes, counted.astype(float))
    total, by_chance = met.sum(), np.sum(met.sum(axis=0) ** 2)
    if met.trace() * total - by_chance < CHANCE_ALPHA * (total**2 - by_chance):
        return [
            "an item's votes say almost nothing about its next vote, so the labels may be little "
            "better than chance"
        ]
    return []


def constant_workers(votes: Votes) -> Mask:
    """Those (R,) who only ever gave one label, more often than its frequency can explain."""
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    label = np.zeros(votes.n_workers, np.intp)
    label[votes.worker] = votes.label
    varied = np.bincount(votes.worker, votes.label != label[votes.worker], votes.n_workers) > 0
    frequency = np.bincount(votes.label) / len(votes)
    return ~varied & (frequency[label] ** cast < 1e-6)


def some_names(names: Sequence[str], chosen: Ints | Sequence[int], most: int = 3) -> str:
    more = f" and {len(chosen) - most} more" if len(chosen) > most else ""
    return ", ".join(repr(names[index]) for index in chosen[:most]) + more
