"""The calibrators from supervised learning that the paper compares with, on LDLCC's network."""

import numpy as np
import scipy

from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.fast.gradients import Part, Rows
from ldlcc_ref.paper.network import HIDDEN_UNITS, initial_network
from ldlcc_ref.paper.training import Loss, train

RIVALS = {"ts": "Temperature scaling", "ls": "Label smoothing", "fl": "Focal loss"}
TEMPERATURE, SMOOTHING, GAMMA = 3.0, 0.1, 3.0


def rival_confidence(
    name: str, X: Floats, labels: Ints, n_classes: int, *, epochs: int, seed: int
) -> Floats:
    """The largest softmax output (N,) of a classifier trained on X (N, M) and `labels` (N,)."""
    loss = {
        "ts": cross_entropy(labels, n_classes, 0),
        "ls": cross_entropy(labels, n_classes, SMOOTHING),
        "fl": focal_loss(labels, GAMMA),
    }[name]
    rng = np.random.default_rng(seed)
    network = initial_network((X.shape[1], *HIDDEN_UNITS, n_classes), rng, np.float32)
    train(network, X, loss, rng, epochs=epochs, learning_rate=0.001)
    logits = network.predict(X) / (TEMPERATURE if name == "ts" else 1)
    return scipy.special.softmax(logits, axis=1).max(axis=1)


def cross_entropy(labels: Ints, n_classes: int, smoothing: float) -> Loss:
    """-sum_q t_q log p_q, with p = softmax(o) and t = (1 - smoothing) onehot + smoothing / Q."""
    targets = (1 - smoothing) * np.eye(n_classes)[labels] + smoothing / n_classes

    def loss(outputs: Floats, rows: Rows, n: int) -> Part:
        log_p = scipy.special.log_softmax(outputs.astype(np.float64), axis=1)
        value = -np.sum(targets[rows] * log_p)
        return float(value) / n, _like(outputs, np.exp(log_p) - targets[rows]) / n

    return loss


def focal_loss(labels: Ints, gamma: float) -> Loss:
    """-(1 - p_y)^gamma log p_y, for gamma >= 1. Its gradient is a multiple of cross-entropy's."""

    def loss(outputs: Floats, rows: Rows, n: int) -> Part:
        log_p = scipy.special.log_softmax(outputs.astype(np.float64), axis=1)
        is_label = labels[rows, None] == np.arange(outputs.shape[1])
        log_py = log_p[is_label]
        miss = -np.expm1(log_py)
        factor = miss**gamma - gamma * miss ** (gamma - 1) * np.exp(log_py) * log_py
        value = -np.sum(miss**gamma * log_py)
        return float(value) / n, _like(outputs, factor[:, None] * (np.exp(log_p) - is_label)) / n

    return loss


def _like(outputs: Floats, gradient: Floats) -> Floats:
    """In the network's precision, without the entries that would turn denormal, which is slow."""
    return np.where(np.abs(gradient) < 1e-20, 0, gradient).astype(outputs.dtype)
