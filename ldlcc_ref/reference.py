"""Algorithm 1 of the LDLCC paper in plain NumPy, for reading. It specifies `calibrate`.

There are N items, M features and Q classes. Lines and equations are numbered as in the paper, and
paper_notes.md gives the reason for each choice that the paper leaves open. Nothing here is checked
or tuned: `ldlcc_ref.calibrate` is, and in float64 it gives the same answer.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Steps", "ldlcc"]
Array = NDArray[Any]
ROUNDING = 1e-12  # probabilities this close are equal


@dataclass(frozen=True, eq=False)
class Steps:
    """Every intermediate of Algorithm 1."""

    labels: Array  # (N,) y
    raw_confidence: Array  # (N,) p
    class_means: Array  # (Q,) Eq. 4
    high: Array  # (N,) Eq. 5
    neighbors: dict[int, Array]  # line 9, for each high item
    kept: Array  # (N,) Eq. 8
    targets: Array  # (N, Q) Eq. 9
    layers: list[Array]  # (inputs + 1, units) each: the trained weights, above a row of biases
    losses: Array  # (epochs,) Eq. 10
    outputs: Array  # (N, Q) o
    confidence: Array  # (N,) Eq. 14


def ldlcc(
    X: ArrayLike,
    P: ArrayLike,
    k: int = 3,
    epochs: int = 1000,
    seed: int = 0,
    *,
    labels: ArrayLike | None = None,
    batch_size: int | None = None,
) -> Steps:
    """Calibrate the labels of the distributions P (N, Q), given the features X (N, M).

    X: the features, which are used as given.
    P: the label distributions.
    k: how many neighbours must share an item's label, not counting the item itself.
    epochs: how many times training passes over the items.
    seed: decides the first weights and the mini-batches.
    labels: class indices (N,); by default, each row's most probable class.
    batch_size: the items in a shuffled mini-batch; by default, every step sees them all.

    >>> ldlcc([[0], [1], [2]], [[0.8, 0.2], [0.8, 0.2], [0.6, 0.4]]).confidence.round(2).tolist()
    [1.0, 1.0, 0.6]
    """
    X, P = np.array(X, float), np.array(P, float)
    N, Q = P.shape
    first_best = np.argmax(P.max(axis=1, keepdims=True) - ROUNDING <= P, axis=1)
    y = first_best if labels is None else np.array(labels)
    p = P[range(N), y]

    # Lines 1 to 4: the items that are at least as confident as the mean of their class.
    mu = np.array([p[y == q].mean() if q in y else np.nan for q in range(Q)])  # Eq. 4
    high = p >= mu[y] - ROUNDING  # Eq. 5
    X_h = np.flatnonzero(high)

    # Lines 5 to 18: sharpen those whose k nearest others in X_h all have the same label.
    neighbors = {}
    kept = np.zeros(N, bool)
    targets = P.copy()
    for i in X_h.tolist():
        others = X_h[i != X_h]
        d = sum((X[i, m] - X[others, m]) ** 2 for m in range(X.shape[1]))  # Eq. 6, squared
        neighbors[i] = others[np.argsort(d, kind="stable")[:k]]  # a tie goes to the lower index
        s = np.any(y[neighbors[i]] != y[i])  # Eq. 7
        kept[i] = not s and len(others) > 0  # Eq. 8, except that a lone item is not kept
        if kept[i]:
            targets[i] = np.arange(Q) == y[i]  # Eq. 9

    # Line 19: fit the network to the targets.
    layers, losses = _train(X, targets, epochs, batch_size, np.random.default_rng(seed))

    # Lines 20 to 23: Eq. 14. Outputs can be negative, so it is floored at 0; all zeros give 1/Q.
    outputs = _forward(layers, X)[-1]
    c = np.array([max(o.max(), 0) / np.abs(o).sum() if o.any() else 1 / Q for o in outputs])
    return Steps(y, p, mu, high, neighbors, kept, targets, layers, losses, outputs, c)


def _train(
    X: Array, targets: Array, epochs: int, batch_size: int | None, rng: np.random.Generator
) -> tuple[list[Array], Array]:
    """Adam (Kingma and Ba 2015). A layer is one matrix: its weights, above a row of biases."""
    N, M = X.shape
    shapes = pairwise([M, 64, 128, targets.shape[1]])
    layers = [rng.uniform(-1, 1, (n_in + 1, n_out)) / np.sqrt(n_in) for n_in, n_out in shapes]
    m = [np.zeros_like(layer) for layer in layers]
    v = [np.zeros_like(layer) for layer in layers]
    t = 0
    size = batch_size or N
    losses = np.zeros(epochs)
    for epoch in range(epochs):
        order = rng.permutation(N) if size < N else np.arange(N)
        for batch in np.split(order, range(size, N, size)):
            loss, gradients = _loss_and_gradients(layers, X[batch], targets[batch])
            losses[epoch] += loss * len(batch) / N
            t += 1
            for j, g in enumerate(gradients):
                m[j] = 0.9 * m[j] + 0.1 * g
                v[j] = 0.999 * v[j] + 0.001 * g**2
                m_hat = m[j] / (1 - 0.9**t)
                v_hat = v[j] / (1 - 0.999**t)
                layers[j] -= 0.001 * m_hat / (np.sqrt(v_hat) + 1e-8)  # the paper's rate is 0.001
    return layers, losses


def _forward(layers: list[Array], X: Array) -> list[Array]:
    """Section 4.2: X, the two hidden layers after their ReLU, and the outputs o."""
    a = [X]
    for layer in layers:
        z = a[-1] @ layer[:-1] + layer[-1]
        a.append(z if layer is layers[-1] else np.maximum(z, 0))
    return a


def _loss_and_gradients(layers: list[Array], X: Array, targets: Array) -> tuple[float, list[Array]]:
    """Eq. 10 on a batch, and its gradient for each layer by backpropagation."""
    *a, o = _forward(layers, X)
    loss = np.sum((targets - o) ** 2) / len(X)  # Eq. 10
    delta = 2 * (o - targets) / len(X)  # its slope in o
    gradients: list[Array] = []
    for layer, below in zip(layers[::-1], a[::-1], strict=True):
        gradients.insert(0, np.vstack([below.T @ delta, delta.sum(axis=0)]))  # weights, biases
        delta = (delta @ layer[:-1].T) * (below > 0)  # back through the weights and the ReLU
    return loss, gradients
