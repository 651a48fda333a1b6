"""Exact chances and bounds for a sample that is drawn uniformly, without replacement."""

import math
from bisect import bisect_left
from functools import lru_cache

import numpy as np
import scipy

from ldlcc_ref.paper.checks import Floats, Ints


def chance_at_most(k: int, N: int, E: int, n: int) -> float:
    """The chance that n of N items hold at most k of E given ones."""
    E = min(E, N)
    mean = E * n / max(N, 1)
    reach = 5 * math.sqrt(min(E, n))  # by Hoeffding's bound, what lies beyond is below exp(-50)
    fewest = max(0, n + E - N, math.floor(mean - reach))
    hits = np.arange(fewest, min(k, E, n, math.ceil(mean + reach)) + 1)
    log_ways = _log_choose(E, hits) + _log_choose(N - E, n - hits)
    return float(np.exp(log_ways - _log_choose(N, n)).sum())


@lru_cache(maxsize=4096)  # many classes and many workers ask for the same few bounds
def most_hits(k: int, N: int, n: int, risk: float) -> int:
    """An upper bound on the hits among N items, of which a sample of n held k."""

    def ruled_out(E: int) -> bool:
        return chance_at_most(k, N, E, n) <= risk

    return bisect_left(range(N + 1), True, key=ruled_out) - 1


def fewest_hits(k: int, N: int, n: int, risk: float) -> int:
    """The lower bound that mirrors `most_hits`."""
    return N - most_hits(n - k, N, n, risk)


def _log_choose(a: int, b: Ints | int) -> Floats:
    gammaln = scipy.special.gammaln
    return gammaln(a + 1) - gammaln(b + 1) - gammaln(a - b + 1)
