"""Eq. 6, Eq. 7 and ReLU as Numba kernels. Callers import this late, since Numba loads slowly."""

from .checks import Floats, Ints, Mask
from .fast.jit import kernel


@kernel
def add_squared_distances(columns: Floats, squares: Floats) -> None:
    """Eq. 6 without its root: squares[i, j] += sum_m (x_im - x_jm)^2. X^T (M, N), (N, N)."""
    n_features, n_items = columns.shape
    for i in range(n_items):
        for m in range(n_features):
            x_im = columns[m, i]
            for j in range(n_items):
                difference = x_im - columns[m, j]
                squares[i, j] += difference * difference


@kernel
def mark_disagreement(labels: Ints, neighbor_labels: Ints, s: Mask) -> None:
    """Eq. 7: set s_i if some neighbour of i has another label. (H,), (H, K), (H,)."""
    for i in range(len(labels)):
        for j in range(neighbor_labels.shape[1]):
            if neighbor_labels[i, j] != labels[i]:
                s[i] = True


@kernel
def add_bias_relu(z: Floats, bias: Floats) -> None:
    """z <- max(z + bias, 0). (n, units), (units,). NaN stays NaN."""
    for i in range(z.shape[0]):
        for unit in range(z.shape[1]):
            value = z[i, unit] + bias[unit]
            z[i, unit] = 0 if value < 0 else value


@kernel
def relu_backward(delta: Floats, activation: Floats) -> None:
    """delta <- delta * [activation > 0]. Both (n, units)."""
    for i in range(delta.shape[0]):
        for unit in range(delta.shape[1]):
            delta[i, unit] *= activation[i, unit] > 0
