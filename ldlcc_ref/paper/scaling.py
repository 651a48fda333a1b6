"""Features on one scale (section 5.1), as Eq. 6 and the network need them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .checks import Floats
from .fast.threads import row_blocks

_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Scaling:
    """x -> ((x / 2 - low) / span - mean) / deviation, by column (M,).

    A column is first mapped onto [0, 1], in halves, so that no step can overflow.
    """

    low: Floats  # half the least value
    span: Floats  # half the range; infinite for a constant column, which so becomes 0
    mean: Floats
    deviation: Floats

    def apply(self, X: Floats) -> Floats:
        scaled = _onto_unit_range(X, self.low, self.span)
        scaled -= self.mean
        scaled /= self.deviation
        return scaled


def standardize(X: ArrayLike, *, like: ArrayLike | None = None) -> Floats:
    """Give each column mean 0 and deviation 1. One that is constant but for rounding becomes 0.

    X: the features (N, M). float32 stays float32.
    like: the features whose means and deviations to use, which is how new items are scaled for a
        trained network. If both are data frames, the columns of X are found by name.

    >>> standardize([[1, 7], [5, 7]]).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """
    features, reference, noise = _checked(X, like)
    return fit_scaling(reference, noise).apply(features)


def standard_scaling(X: ArrayLike) -> Scaling:
    """The scaling that `standardize` applies to X (N, M)."""
    return fit_scaling(checks.feature_matrix(X), _noise(X))


def min_max_scale(X: ArrayLike, *, like: ArrayLike | None = None) -> Floats:
    """As `standardize`, but each column of X (N, M), or of `like`, is mapped onto [0, 1]."""
    features, reference, noise = _checked(X, like)
    low, span = _half_range(reference, noise)
    return _onto_unit_range(features, low, span)


def fit_scaling(X: Floats, noise: Floats | None = None) -> Scaling:
    """The scaling that standardises X (N, M). Give its `_noise` if X had another type at first."""
    low, span = _half_range(X, _noise(X) if noise is None else noise)
    centred = _onto_unit_range(X, low, span)
    mean = centred.mean(axis=0, dtype=np.float64)
    centred -= mean
    variance = np.einsum("im,im->m", centred, centred, dtype=np.float64) / len(X)
    deviation = np.sqrt(np.where(variance > 0, variance, 1))
    return Scaling(low, span, mean, deviation)


def is_far_from_standard(X: Floats) -> bool:
    """Whether a column of X (N, M) is far larger, or varies far less, than a standardised one."""
    with np.errstate(over="ignore"):
        mean_square = np.einsum("im,im->m", X, X, dtype=np.float64) / len(X)
        spread = np.ptp(X, axis=0)
    too_large = mean_square > 10**2
    too_flat = (spread > 0) & (spread < 0.1)
    return bool(too_large.any() or too_flat.any())


def _checked(X: ArrayLike, like: ArrayLike | None) -> tuple[Floats, Floats, Floats]:
    """The features to scale, those that set the scale, and the noise of the latter's columns."""
    if like is None:
        features = checks.feature_matrix(X)
        return features, features, _noise(X)
    reference = checks.finite_array("like", like, 2)
    features = checks.feature_matrix(checks.columns_by_name("X", X, checks.column_names(like)))
    if features.shape[1] != reference.shape[1]:
        raise ValueError(f"X has {features.shape[1]} columns, but like has {reference.shape[1]}")
    return features, reference, _noise(like)


def _noise(X: Any) -> Floats:
    """The share of a value that rounding can account for. A frame's columns each have a type."""
    columns = [X[key] for key in checks.column_keys(X)] or [X]
    noise = []
    for column in columns:
        given = checks.float_type(column)
        # float64 gets less room than a probability does, since a large offset can hide a signal.
        noise.append(min(checks.ROUNDING[given], 100 * float(np.finfo(given).eps)))
    return np.array(noise)


def _half_range(X: Floats, noise: Floats) -> tuple[Floats, Floats]:
    low = X.min(axis=0) / 2
    high = X.max(axis=0) / 2
    span = high - low
    is_constant = span <= noise * np.maximum(np.abs(low), np.abs(high))
    return low, np.where(is_constant, np.inf, span)


def _onto_unit_range(X: Floats, low: Floats, span: Floats) -> Floats:
    scaled = np.empty(X.shape, X.dtype)
    for rows in row_blocks(len(X), _BLOCK_ROWS):  # so that no temporary is as large as X
        scaled[rows] = (X[rows] / 2 - low) / span
    return scaled
