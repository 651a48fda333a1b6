"""The corrected paired t-test (Nadeau and Bengio 2003)."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.paper import checks

RHO = 1 / 9  # test size over training size; the paper gives none, and this is ten-fold's
ALPHA = 0.05


def corrected_t_test(first: ArrayLike, second: ArrayLike, rho: float = RHO) -> tuple[float, float]:
    """t = mean(d) / sqrt((1/J + rho) var(d)) for d = first - second (J,), and its two-sided p."""
    a, b = checks.finite_array("first", first, 1), checks.finite_array("second", second, 1)
    if len(a) != len(b) or len(a) < 2:
        raise ValueError(f"need two or more pairs, but the lengths are {len(a)} and {len(b)}")
    if not 0 <= rho < np.inf:
        raise ValueError(f"rho must be a finite number of at least 0, not {rho!r}")
    d, freedom = a - b, len(a) - 1
    if np.ptp(d) == 0:
        return (0.0, 1.0) if d[0] == 0 else (float(np.copysign(np.inf, d[0])), 0.0)
    t = d.mean() / np.sqrt((1 / len(d) + rho) * d.var(ddof=1))
    return float(t), float(scipy.special.betainc(freedom / 2, 0.5, freedom / (freedom + t**2)))


def significant_change(before: ArrayLike, after: ArrayLike) -> int:
    """1 for a significant rise, -1 for a significant fall, and 0 for neither."""
    t, p = corrected_t_test(after, before)
    return int(np.sign(t)) if p <= ALPHA else 0
