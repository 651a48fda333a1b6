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

    tree = _tree(X[:n_candidates])
    leaves = tree[0]
    # Taken leaf by leaf, one row's search finds the last one's boxes still in the cache.
    order = np.concatenate([leaves[leaves >= 0], np.arange(n_candidates, len(X))])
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
    padding = np.full(-len(X) % n_leaves, -1)
    nodes = np.concatenate([padding, np.arange(len(X))])[None]  # a row of items for each node
    columns = np.ascontiguousarray(X.T, np.float64)
    edges = [np.zeros((1, X.shape[1], 2))]  # there is no node 0
    while True:
        values = columns.take(nodes, axis=1)  # padding reads the last row
        low = values.min(axis=2).T
        high = values.max(axis=2).T
        edges.append(np.stack([low, high], axis=2))
        if len(nodes) == n_leaves:
            break
        widest = (high - low).argmax(axis=1)
        along_widest = values[widest, range(len(nodes))]
        half = nodes.shape[1] // 2
        lower_half_first = along_widest.argpartition(half)
        nodes = np.take_along_axis(nodes, lower_half_first, axis=1).reshape(-1, half)

    boxes = np.concatenate(edges)
    return nodes, values, np.concatenate([boxes[0::2], boxes[1::2]], axis=2)
