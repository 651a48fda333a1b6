"""How well confidences (N,) describe whether each label was right (N,)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .checks import Floats, Ints


@dataclass(frozen=True, eq=False)
class CalibrationBins:
    """The terms of Eq. 3. Bin t is (edges[t], edges[t + 1]]; an empty bin's means are NaN."""

    edges: Floats  # (T + 1,)
    counts: Ints  # (T,) |B_t|
    confidence: Floats  # (T,) mean confidence
    accuracy: Floats  # (T,) share of right labels
    total_error: Floats  # (T,) |B_t| |accuracy - confidence|, the paper's Figure 7


def calibration_bins(confidence: ArrayLike, correct: ArrayLike, bins: int = 10) -> CalibrationBins:
    """Sort items into the bins ((t - 1)/T, t/T] of Eq. 3. A confidence of 0 joins the first.

    confidence: each label's confidence (N,), from 0 to 1.
    correct: whether each label was right (N,).
    bins: T, the number of bins of equal width.

    >>> calibration_bins([0.5, 0.75, 1.0], [False, True, True], bins=2).counts.tolist()
    [1, 2]
    """
    claimed, right = checks.outcomes(confidence, correct)
    bins = checks.whole_number("bins", bins, 1)
    index = bin_indices(claimed, bins, checks.rounding(confidence))
    counts = np.bincount(index, minlength=bins)
    claimed_sum = np.bincount(index, claimed, bins)
    right_sum = np.bincount(index, right, bins)
    divisor = np.where(counts > 0, counts, np.nan)
    return CalibrationBins(
        edges=np.arange(bins + 1) / bins,
        counts=counts,
        confidence=claimed_sum / divisor,
        accuracy=right_sum / divisor,
        total_error=np.abs(right_sum - claimed_sum),
    )


def bin_indices(confidence: Floats, bins: int, rounding: float | None = None) -> Ints:
    """Each confidence's bin, from 0. Allowing for rounding keeps 0.1 + 0.2 in (0.2, 0.3]."""
    if rounding is None:
        rounding = checks.rounding(confidence)
    t = np.ceil(confidence * np.float64(bins * (1 - rounding))).astype(np.intp)
    return np.clip(t - 1, 0, bins - 1)


def expected_calibration_error(confidence: ArrayLike, correct: ArrayLike, bins: int = 10) -> float:
    """Eq. 3: sum_t |B_t| / N * |accuracy_t - confidence_t|.

    One constant confidence can score 0, so read it beside `brier_score` and `auroc`.

    confidence: each label's confidence (N,), from 0 to 1.
    correct: whether each label was right (N,).
    bins: T, the number of bins of equal width.

    >>> expected_calibration_error([0.75, 0.75], [True, False])
    0.25
    """
    table = calibration_bins(confidence, correct, bins)
    return float(table.total_error.sum() / table.counts.sum())


def brier_score(confidence: ArrayLike, correct: ArrayLike) -> float:
    """The mean of (confidence - correct)^2. Lower is better.

    confidence: each label's confidence (N,), from 0 to 1.
    correct: whether each label was right (N,).

    >>> brier_score([1.0, 0.5], [True, False])
    0.125
    """
    claimed, right = checks.outcomes(confidence, correct)
    return float(np.mean((claimed - right) ** 2))


def auroc(confidence: ArrayLike, correct: ArrayLike) -> float:
    """The chance that a right label has more confidence than a wrong one; equal counts half.

    NaN when the labels are all right or all wrong.

    confidence: each label's confidence (N,), from 0 to 1.
    correct: whether each label was right (N,).

    >>> auroc([0.9, 0.6, 0.6], [True, True, False])
    0.75
    """
    claimed, right = checks.outcomes(confidence, correct)
    of_right = np.sort(claimed[right])
    of_wrong = np.sort(claimed[~right])
    if len(of_right) == 0 or len(of_wrong) == 0:
        return float("nan")
    below = np.searchsorted(of_wrong, of_right, side="left").sum()
    not_above = np.searchsorted(of_wrong, of_right, side="right").sum()
    return float((below + not_above) / (2 * len(of_right) * len(of_wrong)))
