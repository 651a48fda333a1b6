"""Eq. 8: how unsure a job's accuracy is.

The true log odds that cross-vote's label is right are its own, plus a shift, plus a slope times its
own. Shift and slope are unknown, Gaussian, and the same for the whole job.
"""

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.paper.checks import Floats, Mask

Z_90 = 1.645


def right_count_range(
    chance: Floats, confidence: Floats, is_own: Mask, checked: Floats
) -> tuple[float, float]:
    """A 90% range for how many of n labels are right, each with its `chance` (n,).

    `confidence` (n,) is that of cross-vote's own label, and `is_own` (n,) says it is that one.
    `checked` (k,) holds its confidences on items that random gold has checked.
    """
    before = np.diag([1, constants.SLOPE_TO_SHIFT**-2]) / constants.DEVIATION**2
    from_checks = (_inputs(checked) * checked * (1 - checked)) @ _inputs(checked).T
    covariance = np.linalg.inv(before + from_checks)

    # Move shift and slope both ways, in the direction that changes the expected count most.
    inputs = _inputs(confidence)
    gradient = inputs @ (chance * (is_own - confidence))
    step = covariance @ gradient / np.sqrt(gradient @ covariance @ gradient + 1e-300)
    odds_factor = np.exp(np.outer([-Z_90, Z_90], step @ inputs))
    moved = chance * np.where(is_own, odds_factor, 1) / (1 - confidence + confidence * odds_factor)

    expected = chance.sum()
    luck = Z_90 * np.sqrt(np.sum(moved * np.abs(1 - moved), axis=1))
    down, up = np.hypot(moved.sum(axis=1) - expected, luck)
    return max(expected - down, 0.0), min(expected + up, len(chance))


def _inputs(confidence: Floats) -> Floats:
    """What the shift and the slope multiply: 1, and the log odds. (n,) -> (2, n)."""
    inside = np.clip(confidence, 1e-6, 1 - 1e-6)
    return np.stack([np.ones(len(inside)), np.log(inside / (1 - inside))])
