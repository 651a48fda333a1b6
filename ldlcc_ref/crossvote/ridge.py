"""Kernel ridge regression in which no item's prediction has seen that item's target."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.paper.checks import Floats, Progress
from ldlcc_ref.paper.fast.threads import row_blocks, thread_map
from ldlcc_ref.paper.scaling import Scaling, fit_scaling

_NEGLIGIBLE = 1e-6  # as an eigenvalue of the kernel, or a squared distance after standardising
_FAR = 1e6  # beyond this the kernel is 0, and a square could overflow
_BLOCK_ROWS = 1024


@dataclass(frozen=True, eq=False)
class Ridge:
    """x -> exp(-|scaling(x) - landmarks|^2) @ coefficients."""

    scaling: Scaling
    landmarks: Floats  # (L, M)
    coefficients: Floats  # (L, Q)

    def predict(self, X: Floats) -> Floats:
        """(n, M) -> (n, Q)."""
        if X.shape[1] != self.landmarks.shape[1]:
            raise ValueError(
                f"X has {X.shape[1]} columns, but the model has {self.landmarks.shape[1]}"
            )
        predicted = np.empty((len(X), self.coefficients.shape[1]))
        for rows in row_blocks(len(X), _BLOCK_ROWS):
            with np.errstate(over="ignore"):
                scaled = self.scaling.apply(X[rows].astype(np.float64)).clip(-_FAR, _FAR)
            kernel = np.exp(-squared_distances(scaled, self.landmarks))
            predicted[rows] = kernel @ self.coefficients
        return predicted


class _Fit(NamedTuple):
    error: float  # the leave-one-out squared error
    left_out: Floats  # (n, Q) the leave-one-out predictions
    coefficients: Floats  # (L, Q)


def fit_ridge(X: Floats, targets: Floats, threads: int, progress: Progress) -> tuple[Ridge, Floats]:
    """Regress centred `targets` (n, Q) on X (n, M), whose first rows become the landmarks.

    Also returns the leave-one-out predictions (n, Q), whose error picks the kernel and the ridge.
    """
    scaling = fit_scaling(X)  # in X's own type, which says how much of a column is rounding
    scaled = scaling.apply(X.astype(np.float64))
    landmarks = scaled[: constants.LANDMARKS]
    distances = squared_distances(scaled, landmarks)
    between = distances[: len(landmarks)]
    apart = between[between > _NEGLIGIBLE]
    scale = np.median(apart) if len(apart) else 1.0

    rates = [sharpness / scale for sharpness in constants.SHARPNESSES]
    fits: dict[float, _Fit] = {}
    with thread_map(threads) as each:
        for fit in each(lambda rate: _best_ridge(np.exp(-rate * distances), targets), rates):
            fits[rates[len(fits)]] = fit
            progress("features", len(fits), len(rates))
    rate = min(fits, key=lambda rate: fits[rate].error)
    stretch = np.sqrt(rate)  # it is folded into the scaling, so that `predict` needs no rate
    scaling = replace(scaling, deviation=scaling.deviation / stretch)
    return Ridge(scaling, landmarks * stretch, fits[rate].coefficients), fits[rate].left_out


def _best_ridge(kernel: Floats, targets: Floats) -> _Fit:
    """Nystrom regression with the best of RIDGES. The first L rows of `kernel` (n, L) are the
    landmarks' own.
    """
    values, vectors = np.linalg.eigh(kernel[: kernel.shape[1]])
    whiten = vectors[:, values > _NEGLIGIBLE] / np.sqrt(values[values > _NEGLIGIBLE])
    basis = kernel @ whiten
    # Once the columns are orthogonal, each ridge is a mere rescaling.
    energy, rotation = np.linalg.eigh(basis.T @ basis)
    basis = basis @ rotation
    projection = basis.T @ targets
    squares = basis**2

    def fit(ridge: float) -> _Fit:
        solution = projection / (energy + ridge)[:, None]
        leverage = (squares @ (1 / (energy + ridge)))[:, None]
        left_out = (basis @ solution - leverage * targets) / (1 - leverage)
        error = float(np.sum((left_out - targets) ** 2))
        return _Fit(error, left_out, whiten @ (rotation @ solution))

    return min(map(fit, constants.RIDGES), key=lambda found: found.error)


def squared_distances(rows: Floats, landmarks: Floats) -> Floats:
    """(n, M), (L, M) -> (n, L)."""
    distances = rows @ (-2 * landmarks.T)
    distances += np.sum(rows**2, axis=1)[:, None]
    distances += np.sum(landmarks**2, axis=1)
    return np.maximum(distances, 0, out=distances)
