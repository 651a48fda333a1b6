"""Eq. 8: how unsure a job's accuracy is.

The true log odds that cross-vote's label is right are its own, plus a shift, plus a slope times its
own. Shift and slope are unknown, Gaussian, and the same for the whole job.
"""

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.paper.checks import Floats, Mask

Z_90 = 1.645


def uncertainty(checked: Floats) -> Floats:
    """The covariance (2, 2) of shift and slope, after random checks of these confidences (n,)."""
    inputs = _inputs(checked)
    before = np.diag([1, constants.SLOPE_TO_SHIFT**-2]) / constants.DEVIATION**2
    from_checks = (inputs * checked * (1 - checked)) @ inputs.T
    return np.linalg.inv(before + from_checks)


def right_count_range(
    chance: Floats, confidence: Floats, is_own: Mask, covariance: Floats
) -> tuple[float, float]:
    """A 90% range for how many of n labels are right, each with its `chance` (n,).

    `confidence` (n,) is that of cross-vote's own label, and `is_own` (n,) says it is that one.
    """
    inputs = _inputs(confidence)
    expected = chance.sum()
    # One deviation of shift and slope, in the direction that moves the expected count most.
    gradient = inputs @ (chance * (is_own - confidence))
    step = covariance @ gradient / np.sqrt(gradient @ covariance @ gradient + 1e-300)

    def distance(z: float) -> float:
        """How far z deviations move the count, with the luck of the single items added."""
        log_odds = np.clip(inputs[1] + z * step @ inputs, -30, 30)
        own = 1 / (1 + np.exp(-log_odds))
        other = chance * (1 - own) / np.maximum(1 - confidence, 1e-6)
        moved = np.where(is_own, own, other)
        return float(np.sqrt((moved.sum() - expected) ** 2 + z**2 * moved @ (1 - moved)))

    return max(expected - distance(-Z_90), 0.0), min(expected + distance(Z_90), len(chance))


def _inputs(confidence: Floats) -> Floats:
    """What the shift and the slope multiply: 1, and the log odds. (n,) -> (2, n)."""
    inside = np.clip(confidence, 1e-6, 1 - 1e-6)
    return np.stack([np.ones(len(inside)), np.log(inside / (1 - inside))])
