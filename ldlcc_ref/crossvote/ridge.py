"""Kernel ridge regression in which no item's prediction has seen that item's target."""

from dataclasses import dataclass, replace

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.paper.checks import Floats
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
    feature_names: tuple[str, ...] = ()  # empty unless the features were a data frame

    def predict(self, X: Floats, threads: int = 1) -> Floats:
        """(n, M) -> (n, Q)."""
        n_columns = self.landmarks.shape[1]
        if X.shape[1] != n_columns:
            raise ValueError(f"X has {X.shape[1]} columns, but the model has {n_columns}")

        def predict_block(rows: slice) -> Floats:
            with np.errstate(over="ignore"):
                scaled = self.scaling.apply(X[rows].astype(np.float64)).clip(-_FAR, _FAR)
            return np.exp(-squared_distances(scaled, self.landmarks)) @ self.coefficients

        with thread_map(threads) as each:
            return np.concatenate(list(each(predict_block, row_blocks(len(X), _BLOCK_ROWS))))


def fit_ridge(X: Floats, targets: Floats) -> tuple[Ridge, Floats]:
    """A regression of centred `targets` (n, Q) on X (n, M), whose first rows are the landmarks.

    Also returns the leave-one-out predictions (n, Q), whose error picks the penalty.
    """
    scaling = fit_scaling(X)  # in X's own type, which says how much of a column is rounding
    scaled = scaling.apply(X.astype(np.float64))
    landmarks = scaled[: constants.LANDMARKS]
    distances = squared_distances(scaled, landmarks)
    between = distances[: len(landmarks)]
    apart = between[between > _NEGLIGIBLE]
    width = np.sqrt(np.median(apart)) if len(apart) else 1.0
    kernel = np.exp(-distances / width**2)

    # Nystrom's basis. Once its columns are orthogonal, each penalty is a mere rescaling.
    values, vectors = np.linalg.eigh(kernel[: len(landmarks)])
    whiten = vectors[:, values > _NEGLIGIBLE] / np.sqrt(values[values > _NEGLIGIBLE])
    basis = kernel @ whiten
    energy, rotation = np.linalg.eigh(basis.T @ basis)
    basis = basis @ rotation
    projection = basis.T @ targets
    squares = basis**2

    def solve(penalty: float) -> tuple[Floats, Floats]:
        solution = projection / (energy + penalty)[:, None]
        leverage = (squares @ (1 / (energy + penalty)))[:, None]
        return solution, (basis @ solution - leverage * targets) / (1 - leverage)

    solution, left_out = min(
        map(solve, constants.PENALTIES), key=lambda fit: np.sum((fit[1] - targets) ** 2)
    )
    scaling = replace(scaling, deviation=scaling.deviation * width)
    return Ridge(scaling, landmarks / width, whiten @ (rotation @ solution)), left_out


def squared_distances(rows: Floats, landmarks: Floats) -> Floats:
    """(n, M), (L, M) -> (n, L)."""
    distances = (-2 * rows) @ landmarks.T
    distances += np.einsum("nm,nm->n", rows, rows)[:, None]
    distances += np.einsum("lm,lm->l", landmarks, landmarks)
    return np.maximum(distances, 0, out=distances)
