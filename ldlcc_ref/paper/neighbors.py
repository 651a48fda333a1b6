"""Exact nearest neighbours under Eq. 6: lines 6 to 9 of Algorithm 1."""

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .checks import Floats, Ints, Mask, Progress, no_progress

_LARGEST_VALUE = 1e145  # squared distances stay finite


def nearest_neighbors(
    X: ArrayLike,
    k: int,
    *,
    among: ArrayLike | None = None,
    threads: int = 1,
    progress: Progress = no_progress,
) -> Ints:
    """The k rows nearest to each row: indices (N, k), nearest first.

    A row is not its own neighbour, and equal distances go to the lower index.

    X: the features (N, M).
    k: how many neighbours to find.
    among: a mask (N,) of the rows that can be neighbours. Every row still gets k of them.
    threads: how many threads may work. The result does not depend on it.
    progress: called as `progress(stage, done, total)` during long work.

    >>> nearest_neighbors([[0], [1], [2], [9]], 2).tolist()
    [[1, 2], [0, 2], [1, 0], [2, 1]]
    """
    X = checks.feature_matrix(X)
    k = checks.whole_number("k", k, 1)
    threads = checks.whole_number("threads", threads, 1)
    allowed = np.ones(len(X), bool) if among is None else checks.mask("among", among, len(X))
    if k >= allowed.sum():
        raise ValueError(f"k must be below the {allowed.sum()} rows to choose from, but it is {k}")
    return find_nearest(X, k, allowed, threads, progress)


def find_nearest(X: Floats, k: int, allowed: Mask, threads: int, progress: Progress) -> Ints:
    """`nearest_neighbors`, on input that has been checked. Both routes give the same answer."""
    if max(float(X.max()), -float(X.min())) > _LARGEST_VALUE:
        raise ValueError(f"X has values beyond {_LARGEST_VALUE:g}, too large to square; scale it")
    if is_large(len(X), X.shape[1], k):
        from .fast import search

        return search.nearest(X, k, allowed, threads, progress)
    nearest = nearest_of_all_pairs(X, k, allowed)
    progress("neighbours", 1, 1)
    return nearest


def is_large(n_rows: int, n_columns: int, k: int) -> bool:
    """Below this size all pairs take some 20 ms, and compiling the fast search takes seconds."""
    return n_rows**2 * (n_columns + k + 10) > 60_000_000


def nearest_of_all_pairs(X: Floats, k: int, allowed: Mask) -> Ints:
    """Lines 6 to 9 as written: measure every pair, then take the nearest k times. -> (N, k)."""
    from . import kernels

    squares = np.zeros((len(X), len(X)))
    kernels.add_squared_distances(np.array(X.T, np.float64, order="C"), squares)
    squares[:, ~allowed] = np.inf
    np.fill_diagonal(squares, np.inf)
    nearest = np.empty((len(X), k), np.intp)
    for slot in range(k):
        nearest[:, slot] = squares.argmin(axis=1)  # the first of equals
        squares[np.arange(len(X)), nearest[:, slot]] = np.inf
    return nearest
