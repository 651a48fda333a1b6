"""The machine's limit for a neighbour search: its matrix products and nothing else."""

import numpy as np

from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.fast.threads import row_blocks, thread_map
from ldlcc_ref.paper.fast.tiles import TILE


def tile_products(X: Floats, threads: int = 1) -> None:
    """z_i . z_j for the upper triangle of pairs, with no waiting between threads."""
    blocks = [X[rows] for rows in row_blocks(len(X), TILE)]

    def multiply(lane: int) -> None:
        products = np.empty((TILE, TILE), X.dtype)
        for a in range(lane, len(blocks), threads):
            for left in blocks[a:]:
                np.matmul(blocks[a], left.T, out=products[: len(blocks[a]), : len(left)])

    with thread_map(threads) as run:
        list(run(multiply, range(threads)))
