"""Neighbour search for few features: a k-d tree.

SciPy's tree breaks ties arbitrarily, and asking it for enough extra neighbours to settle them by
index is slower than this one.
"""

import numpy as np

from ..checks import Floats, Ints, Progress
from .threads import row_blocks, thread_map

_LEAF = 32  # the most rows in a leaf
_ROWS_PER_TASK = 4096


def search_tree(
    X: Floats, n_candidates: int, best: Ints, ranges: Floats, threads: int, progress: Progress
) -> None:
    """Fill `best` (N, K) from the first `n_candidates` rows."""
    from . import search_kernels as kernels

    tree = leaves, _, _ = _tree(X[:n_candidates])
    order = np.concatenate([leaves[leaves >= 0], np.arange(n_candidates, len(X))])  # for the cache
    parts = [order[rows] for rows in row_blocks(len(X), _ROWS_PER_TASK)]
    with thread_map(threads) as run:
        searches = run(lambda rows: kernels.search_tree(X, rows, tree, best, ranges), parts)
        for done, _ in enumerate(searches, 1):
            progress("neighbours", done, len(parts))


def _tree(X: Floats) -> tuple[Ints, Floats, Floats]:
    """Halve the rows along their widest column, level by level, into L leaves.

    The root is node 1, node n has the children 2n and 2n + 1, and leaf l is node L + l. Returns
    the leaves' rows (L, size), padded with -1; their values (M, L, size); and for each inner node
    the low and high edge of its first child's box, then of its second's (L, M, 4).
    """
    n_leaves = 2 ** (len(X) // _LEAF).bit_length()
    nodes = np.arange(-(-len(X) % n_leaves), len(X)).clip(min=-1)[None]
    columns, edges = np.ascontiguousarray(X.T, np.float64), [np.zeros((1, X.shape[1], 2))]
    while True:
        values = columns.take(nodes, axis=1)  # padding reads the last row
        low, high = values.min(axis=2).T, values.max(axis=2).T
        edges.append(np.stack([low, high], axis=2))
        if len(nodes) == n_leaves:
            every = np.concatenate(edges)
            return nodes, values, np.concatenate([every[0::2], every[1::2]], axis=2)
        widest, half = values[(high - low).argmax(axis=1), range(len(nodes))], nodes.shape[1] // 2
        nodes = np.take_along_axis(nodes, widest.argpartition(half), axis=1).reshape(-1, half)
