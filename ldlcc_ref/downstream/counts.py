"""How many items are of some kind, estimated from an audit's samples, with an interval.

Within a pool the interval is the exact hypergeometric one. Across pools the margins of sampling add
in squares, as those of independent errors do. A sampled item without an answer is no matter of
chance, so its margin is a worst case, and adds plainly.
"""

import numpy as np
import scipy

from ldlcc_ref.downstream.hypergeometric import fewest_hits, most_hits
from ldlcc_ref.paper.checks import Floats, Ints

Counts = Floats | Ints | float

TAIL = 0.025  # on each side of a 95% interval


def unseen_hits(
    items: int, sampled: int, blank: int, unanswered: int, hits: int, seen: int, tail: float = TAIL
) -> Floats:
    """The hits among the `unanswered` ones of a pool's `items`, as five rising figures.

    They are the interval's ends, the estimates if no blank or every blank is a hit, and between
    those the estimate. Of the `sampled` items, `hits` were hits and `blank` have no answer.
    Answers in or beyond the sample have shown `seen` hits in all.
    """
    if sampled == 0 or unanswered == 0:
        return np.array([0, 0, 0, unanswered, unanswered])
    low = fewest_hits(hits, items, sampled, tail) - seen
    high = most_hits(hits + blank, items, sampled, tail) - seen
    if high < 0:  # the other answers disprove the sample's bound
        high = unanswered
    least, most = np.array([hits, hits + blank]) * items / sampled - seen
    value = unanswered * hits / max(sampled - blank, 1)
    between = np.clip([least, min(max(value, least), most), most], low, high)
    return np.clip([low, *between, high], 0, unanswered)


def total(parts: Floats) -> Floats:
    """The low end, the estimate and the high end (..., 3) of a sum of `unseen_hits` (..., P, 5)."""
    low, least, value, most, high = np.moveaxis(parts, -1, 0)
    lowest = least.sum(axis=-1) - np.linalg.norm(least - low, axis=-1)
    highest = most.sum(axis=-1) + np.linalg.norm(high - most, axis=-1)
    figures = np.floor(lowest.round(6)), value.sum(axis=-1), np.ceil(highest.round(6))
    return np.stack(figures, axis=-1)


def binomial_interval(right: Counts, wrong: Counts, tail: float = TAIL) -> tuple[Floats, Floats]:
    """Clopper and Pearson's interval for the share right, where there is no pool to exhaust."""
    low = np.where(right > 0, scipy.special.betaincinv(right, wrong + 1, tail), 0)
    high = np.where(wrong > 0, scipy.special.betaincinv(right + 1, wrong, 1 - tail), 1)
    return low, high
