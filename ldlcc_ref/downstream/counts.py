"""How many items are of some kind, estimated from an audit's samples, with a 95% interval.

An estimate is an array [low, value, high]. Within a pool the interval is the exact hypergeometric
one. Across pools the margins add in squares, as those of independent errors do.
"""

import numpy as np
import scipy

from ldlcc_ref.downstream.hypergeometric import fewest_hits, most_hits
from ldlcc_ref.paper.checks import Floats, Ints

Counts = Floats | Ints | float

_TAIL = 0.025


def unseen_hits(
    *, items: int, sampled: int, hits: int, blank: int, seen: int, unanswered: int
) -> Floats:
    """The hits among the `unanswered` ones of a pool's `items`.

    Of the `sampled` items, `hits` were hits and `blank` have no answer, so each end of the interval
    takes those at their worst. Answers in or beyond the sample have shown `seen` hits in all.
    """
    if unanswered == 0:
        return np.zeros(3)
    low = fewest_hits(hits, items, sampled, _TAIL) - seen
    high = most_hits(hits + blank, items, sampled, _TAIL) - seen
    if high < 0:  # the other answers disprove the sample's bound
        high = unanswered
    value = unanswered * hits / max(sampled - blank, 1)
    return np.clip([low, min(max(value, low), high), high], 0, unanswered)


def total(estimates: list[Floats]) -> Floats:
    """The estimate of a sum, with whole numbers at its ends."""
    low, value, high = np.reshape(estimates, (-1, 3)).T
    down = np.linalg.norm(value - low)
    up = np.linalg.norm(high - value)
    ends = np.round([value.sum() - down, value.sum() + up], 6)
    return np.array([np.floor(ends[0]), value.sum(), np.ceil(ends[1])])


def negated(estimate: Floats) -> Floats:
    return -estimate[::-1]


def binomial_interval(right: Counts, wrong: Counts) -> tuple[Floats, Floats]:
    """Clopper and Pearson's 95% interval for the share right, where there is no pool to exhaust."""
    low = np.where(right > 0, scipy.special.betaincinv(right, wrong + 1, _TAIL), 0)
    high = np.where(wrong > 0, scipy.special.betaincinv(right + 1, wrong, 1 - _TAIL), 1)
    return low, high
