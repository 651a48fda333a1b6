"""The neighbours of Eq. 6 for a large job, without an N x N matrix.

Fast arithmetic only ever rules a pair out or in with room to spare. Every close call is settled by
Eq. 6 in float64, so the answer does not depend on the route, the BLAS or the thread count.
"""

import numpy as np

from ..checks import Floats, Ints, Mask, Progress
from .kdtree import search_tree
from .tiles import search_tiles


def nearest(X: Floats, k: int, allowed: Mask, threads: int, progress: Progress) -> Ints:
    """The k `allowed` (N,) rows nearest to each row of X (N, M). -> (N, k)."""
    from . import search_kernels

    # Copies of a row after its first k + 1 are nobody's neighbour, and have that one's neighbours.
    X = np.ascontiguousarray(X)
    stand_in = search_kernels.stand_ins(X.view(np.uint32), allowed, k)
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
