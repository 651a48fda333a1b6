"""Neighbour search for many features: float32 products, a tile at a time, screen the pairs."""

import math

import numpy as np

from ..checks import Floats, Ints, Progress
from .threads import row_blocks, thread_map

TILE = 384  # measured; a float32 tile of products is about the size of an L2 cache


def search_tiles(
    X: Floats, n_candidates: int, best: Ints, ranges: Floats, threads: int, progress: Progress
) -> None:
    """Fill `best` (N, K) from the first `n_candidates` rows, over the upper triangle of pairs."""
    from . import search_kernels as kernels

    Z, screen, unit = _screen(X)
    blocks = row_blocks(len(X), TILE)
    buffers = np.empty((threads, TILE * TILE), np.float32)

    def search(tiles: list[tuple[int, int]], buffer: Floats) -> None:
        for a, b in tiles:
            top = Z[blocks[a]]
            left = Z[blocks[b]]
            products = buffer[: len(top) * len(left)].reshape(len(top), len(left))
            np.matmul(top, left.T, out=products)
            corner = a * TILE, b * TILE
            kernels.screen_tile(X, products, corner, n_candidates, screen, unit, best, ranges)

    # No block is in two tiles of one round, so threads never write to the same list. The diagonal
    # goes first, because sorted data has its neighbours there.
    n = len(blocks)
    with_candidates = range(math.ceil(n_candidates / TILE))
    with thread_map(threads) as run:
        for turn in range(n + 1):
            if turn == 0:
                tiles = [(a, a) for a in with_candidates]
            else:
                tiles = [(a, (turn - a) % n) for a in with_candidates if a < (turn - a) % n]
            lanes = [tiles[lane::threads] for lane in range(threads)]
            list(run(search, lanes, buffers))  # waits for them all
            progress("neighbours", turn + 1, n + 1)


def _screen(X: Floats) -> tuple[Floats, Floats, float]:
    """Z (N, M), which is X centred, scaled and in float32; the rows base, slack and reach; a unit.

    With gap = base_i + base_j - z_i . z_j worked out in float32, Eq. 6 is sure to give

        gap <= d_ij^2 / unit <= gap + slack_i + slack_j

    reach_i is the upper bound of i's Kth distance so far.

    Proof. Let y = (x - centre) / scale, z = y in float32, h = |z|^2 / 2 and u = 2^-24. The scale is
    a power of two, and d_ij^2 / unit = |y_i|^2 / 2 + |y_j|^2 / 2 - y_i . y_j. We compute
    h_i + h_j - z_i . z_j instead. Since sum_m |z_im z_jm| <= h_i + h_j, its errors are, to first
    order, at most these multiples of u (h_i + h_j):

        4        from rounding y to z
        2M       from the dot product, in any order of summation, if M u <= 1/2
        4        from storing h, adding and subtracting
        under 1  from Eq. 6's own rounding in float64

    Each item's margin e = (2M + 32) u h + 2^-80 covers its share of them, and underflow. Then
    base = h - e and slack = 2e give the two bounds.
    """
    sample = X[:: len(X) // 256 + 1]
    centre = np.median(sample.astype(np.float64), axis=0)
    spread = max((X.max(axis=0) - centre).max(), (centre - X.min(axis=0)).max(), 2.0**-400)
    scale = 2.0 ** np.ceil(np.log2(spread))
    Z = np.empty(X.shape, np.float32)
    for rows in row_blocks(len(X), TILE):
        Z[rows] = (X[rows] - centre) / scale
    half_norm = np.einsum("im,im->i", Z, Z, dtype=np.float64) / 2
    margin = (X.shape[1] + 16) * 2.0**-23 * half_norm + 2.0**-80
    screen = np.array([half_norm - margin, 2 * margin, np.full(len(X), np.inf)], np.float32)
    return Z, screen, float(2 * scale**2)
