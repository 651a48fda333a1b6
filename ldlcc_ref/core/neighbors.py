"""Exact nearest neighbours under Eq. 6 (Algorithm 1, lines 6 to 9), without an N x N matrix.

Fast arithmetic only ever rules a pair out or in with room to spare. Every close call is settled by
Eq. 6 in float64, so the answer does not depend on the route, the BLAS or the thread count.
"""

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref import checks
from ldlcc_ref.checks import Ints, Progress, no_progress
from ldlcc_ref.fast.kdtree import search_tree
from ldlcc_ref.fast.tiles import search_tiles

_LARGEST_VALUE = 1e145  # squared distances stay finite


def nearest_neighbors(
    X: ArrayLike,
    k: int,
    *,
    among: ArrayLike | None = None,
    threads: int = 1,
    progress: Progress = no_progress,
) -> Ints:
    """The k rows nearest to each row of X (N, M): indices (N, k), nearest first.

    A row is not its own neighbour, and equal distances go to the lower index. With the mask
    `among` (N,), only those rows can be neighbours; every row still gets k of them.
    """
    from ldlcc_ref.fast import kernels

    X = np.ascontiguousarray(checks.feature_matrix(X))
    k, threads = checks.whole_number("k", k, 1), checks.whole_number("threads", threads, 1)
    allowed = np.ones(len(X), bool) if among is None else checks.mask("among", among, len(X))
    if k >= allowed.sum():
        raise ValueError(f"k must be below the {allowed.sum()} rows to choose from, but it is {k}")
    if max(float(X.max()), -float(X.min())) > _LARGEST_VALUE:
        raise ValueError(f"X has values beyond {_LARGEST_VALUE:g}, too large to square; scale it")

    # Copies of a row after its first k + 1 are nobody's neighbour, and have that one's neighbours.
    stand_in = kernels.stand_ins(X.view(np.uint32), allowed, k)
    candidates = np.flatnonzero(allowed & (stand_in == np.arange(len(X))))
    rows = np.concatenate([candidates, np.flatnonzero(~allowed)])
    position = np.empty(len(X), np.intp)
    position[rows] = np.arange(len(rows))

    best = np.zeros((len(rows), k), np.intp)
    ranges = np.full((len(rows), k, 2), np.inf)
    tree_wins = len(candidates) >= 80 * 2 ** X.shape[1]  # measured; its work doubles per column
    search = search_tree if tree_wins else search_tiles
    searched = X if len(candidates) == len(X) else X[rows]
    search(searched, len(candidates), best, ranges, threads, progress)
    return rows[best[position[stand_in]]]
