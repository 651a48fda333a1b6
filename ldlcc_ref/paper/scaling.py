"""Features on one scale, as the distances of Eq. 6 need them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.fast.threads import row_blocks

_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Scaling:
    """x -> ((x / 2 - low) / span - mean) / deviation, by column (M,). No step can overflow."""

    low: Floats
    span: Floats  # infinite for a constant column
    mean: Floats
    deviation: Floats

    def apply(self, X: Floats) -> Floats:
        scaled = _onto_unit_range(X, self.low, self.span)
        scaled -= self.mean
        scaled /= self.deviation
        return scaled


def standardize(X: ArrayLike, *, like: ArrayLike | None = None) -> Floats:
    """Give each column of X (N, M) mean 0 and deviation 1; a constant column becomes 0.

    With `like`, the means and deviations are that matrix's: this is how new items are scaled for a
    trained network. float32 stays float32.

    >>> standardize([[1, 7], [5, 7]]).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """
    features, reference = _with_reference(X, like)
    return fit_scaling(reference).apply(features)


def fit_scaling(X: Floats) -> Scaling:
    low, span = _half_range(X)
    centred = _onto_unit_range(X, low, span)
    mean = centred.mean(axis=0, dtype=np.float64)
    centred -= mean
    variance = np.einsum("im,im->m", centred, centred, dtype=np.float64) / len(X)
    return Scaling(low, span, mean, np.sqrt(np.where(variance > 0, variance, 1)))


def min_max_scale(X: ArrayLike, *, like: ArrayLike | None = None) -> Floats:
    """Map each column of X (N, M), or the range of `like`, onto [0, 1]; a constant becomes 0."""
    features, reference = _with_reference(X, like)
    return _onto_unit_range(features, *_half_range(reference))


def _with_reference(X: ArrayLike, like: ArrayLike | None) -> tuple[Floats, Floats]:
    features = checks.feature_matrix(X)
    reference = features if like is None else checks.finite_array("like", like, 2)
    if reference.shape[1] != features.shape[1]:
        raise ValueError(f"X has {features.shape[1]} columns, but like has {reference.shape[1]}")
    return features, reference


def _half_range(X: Floats) -> tuple[Floats, Floats]:
    low = X.min(axis=0) / 2  # halves, since a whole range can overflow
    span = X.max(axis=0) / 2 - low
    return low, np.where(span == 0, np.inf, span)


def _onto_unit_range(X: Floats, low: Floats, span: Floats) -> Floats:
    scaled = np.empty(X.shape, X.dtype)
    for rows in row_blocks(len(X), _BLOCK_ROWS):
        scaled[rows] = (X[rows] / 2 - low) / span
    return scaled
