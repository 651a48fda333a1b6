"""Eq. 6 and 7 as Numba kernels. Callers import this module late, since loading Numba is slow."""

from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.fast.jit import kernel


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
def mark_disagreement(labels: Ints, neighbors: Ints, s: Mask) -> None:
    """Eq. 7: set s_i if some neighbour of i has another label. (H,), (H, K), (H,)."""
    for i in range(len(labels)):
        for slot in range(neighbors.shape[1]):
            if labels[neighbors[i, slot]] != labels[i]:
                s[i] = True
