"""Kernel ridge regression in which no item's prediction has seen that item's target."""

import numpy as np

from ldlcc_ref.checks import Floats, Mask, Progress
from ldlcc_ref.fast.threads import row_blocks

MAX_TRAINING_ITEMS = 10_000
MAX_LANDMARKS = 1000
SHARPNESSES = (0.25, 1.0, 4.0)  # of the kernel, over the median squared distance
RIDGES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
_NEGLIGIBLE = 1e-6  # as an eigenvalue of the kernel, or a squared distance after standardising
_BLOCK_ROWS = 1024


def predict_unseen(
    X: Floats, targets: Floats, has_target: Mask, rng: np.random.Generator, progress: Progress
) -> Floats:
    """Predict centred `targets` (N, Q) from standardised X (N, M). (N, Q).

    Training items get leave-one-out predictions, whose squared error also picks the kernel and the
    ridge. Past MAX_TRAINING_ITEMS the training items are a sample, so the cost is linear in N.
    """
    training = rng.permutation(np.flatnonzero(has_target))[:MAX_TRAINING_ITEMS]
    landmarks = X[training[:MAX_LANDMARKS]].astype(np.float64)
    distances = squared_distances(X[training], landmarks)
    between = distances[: len(landmarks)]
    apart = between[between > _NEGLIGIBLE]
    scale = np.median(apart) if len(apart) else 1.0

    fits = []
    for done, sharpness in enumerate(SHARPNESSES):
        progress("features", done, len(SHARPNESSES) + 1)
        rate = sharpness / scale
        fits.append((*best_ridge(np.exp(-rate * distances), targets[training]), rate))
    _, left_out, coefficients, rate = min(fits, key=lambda fit: fit[0])

    progress("features", len(SHARPNESSES), len(SHARPNESSES) + 1)
    predicted = np.empty(targets.shape)
    predicted[training] = left_out
    unseen = np.setdiff1d(np.arange(len(X)), training)
    for block in row_blocks(len(unseen), _BLOCK_ROWS):
        rows = unseen[block]
        predicted[rows] = np.exp(-rate * squared_distances(X[rows], landmarks)) @ coefficients
    progress("features", len(SHARPNESSES) + 1, len(SHARPNESSES) + 1)
    return predicted


def best_ridge(kernel: Floats, targets: Floats) -> tuple[float, Floats, Floats]:
    """Nystrom regression on `kernel` (n, L), whose first L rows are the landmarks' own.

    Returns, for the best of RIDGES, the leave-one-out squared error and predictions (n, Q), and the
    landmarks' coefficients (L, Q).
    """
    values, vectors = np.linalg.eigh(kernel[: kernel.shape[1]])
    whiten = vectors[:, values > _NEGLIGIBLE] / np.sqrt(values[values > _NEGLIGIBLE])
    basis = kernel @ whiten
    # Once the columns are orthogonal, each ridge is a mere rescaling.
    energy, rotation = np.linalg.eigh(basis.T @ basis)
    basis = basis @ rotation
    projection, squares = basis.T @ targets, basis**2

    def fit(ridge: float) -> tuple[float, Floats, Floats]:
        solution = projection / (energy + ridge)[:, None]
        leverage = (squares @ (1 / (energy + ridge)))[:, None]
        left_out = (basis @ solution - leverage * targets) / (1 - leverage)
        return float(np.sum((left_out - targets) ** 2)), left_out, whiten @ (rotation @ solution)

    return min(map(fit, RIDGES), key=lambda result: result[0])


def squared_distances(rows: Floats, landmarks: Floats) -> Floats:
    """(n, M), (L, M) -> (n, L), in float64."""
    rows = rows.astype(np.float64, copy=False)
    distances = rows @ (-2 * landmarks.T)
    distances += np.sum(rows**2, axis=1)[:, None]
    distances += np.sum(landmarks**2, axis=1)
    return np.maximum(distances, 0, out=distances)
