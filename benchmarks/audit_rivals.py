"""Other ways to show a target accuracy. Each takes which labels are wrong (N,), in order of trust.

The betting test and PAC labels are our reconstructions of published methods.
"""

import numpy as np
from scipy.stats import binom

from ldlcc_ref.downstream.cut import audit_size, expected_cost
from ldlcc_ref.downstream.draw import other_odds
from ldlcc_ref.paper.checks import Floats, Ints, Mask


def one_look(doubt: Floats, A: int, risk: float) -> tuple[int, int]:
    """The tolerance and the size of the single sample that 681eab9 would draw."""
    N = len(doubt)
    steps = np.unique(np.geomspace(1, min(N - A, 2000), 40).round().astype(int))
    looks = [(k, audit_size(N, A, k, 0.95 * risk)) for k in (steps - 1).tolist()]
    levels = other_odds(doubt)
    return min(looks, key=lambda look: sum(expected_cost(level, A, *look) for level in levels))


def betting_test(wrong: Mask, shuffle: Ints, A: int, risk: float) -> int:
    """The answers that a bet against "more than A errors are left" takes, one item at a time.

    After Waudby-Smith and Ramdas (2024), without replacement. Each stake is Kelly's for the share
    of errors so far.
    """
    N = len(wrong)
    errors = wrong[shuffle[: N - A - 1]]
    seen = np.arange(len(errors))
    least_rate = (A + 1) / (N - seen)
    rate = (np.cumsum(errors) - errors + least_rate) / (seen + 2)
    stake = np.maximum(least_rate - rate, 0) / (least_rate * (1 - least_rate))
    won = np.cumsum(np.log1p(stake * (least_rate - errors))) >= -np.log(risk)
    return int(won.argmax()) + 1 if won.any() else N - A


def pac_labels(wrong: Mask, sample: Ints, A: int, risk: float) -> int:
    """The answers that PAC labels take, after Candès, Ilyas and Zrnic (2025).

    The `sample` is drawn uniformly with replacement. The expert reviews every label from the first
    at which the exact binomial bound on the errors so far passes A.
    """
    N = len(wrong)
    drawn = np.bincount(sample, minlength=N)
    tolerance = np.sum(binom.cdf(np.arange(len(sample)), len(sample), (A + 1) / N) <= risk) - 1
    return int(np.sum((np.cumsum(drawn * wrong) > tolerance) | (drawn > 0)))
