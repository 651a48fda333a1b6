"""Gradients added up over blocks of rows, in buffers that stay in the processor's cache."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..checks import Floats, Ints
from .threads import row_blocks

BLOCK_ROWS = 1024
_MAX_SHARES = 32

Rows = slice | Ints
Part = tuple[float, Floats]
"""What some rows add to the loss, and to its gradient."""


class Workspace:
    """Memory for one block of rows, reused from step to step."""

    def __init__(
        self, hidden_units: Sequence[int], dtype: DTypeLike, block_rows: int = BLOCK_ROWS
    ) -> None:
        self.activations = [aligned(np.empty((block_rows, n), dtype)) for n in hidden_units]
        self.deltas = [aligned(buffer) for buffer in self.activations]


class BlockSums:
    """Adds up `part(rows, batch size, workspace)` over the blocks of a batch.

    Blocks are dealt into shares by the batch's size alone and summed in a fixed order, so the
    result is the same however many threads `run` has.
    """

    def __init__(
        self,
        hidden_units: Sequence[int],
        dtype: DTypeLike,
        run: Callable[..., Iterator[Any]] = map,
        block_rows: int = BLOCK_ROWS,
    ) -> None:
        self._run = run
        self._block_rows = block_rows
        self._new_workspace = partial(Workspace, hidden_units, dtype, block_rows)
        self._workspaces = [self._new_workspace()]

    def __call__(self, part: Callable[[Rows, int, Workspace], Part], batch: Rows) -> Part:
        """`batch` holds row numbers, or is the slice(0, N) of every row."""
        size = batch.stop if isinstance(batch, slice) else len(batch)
        if size <= self._block_rows:
            return part(batch, size, self._workspaces[0])

        blocks: Sequence[Rows] = row_blocks(size, self._block_rows)
        if not isinstance(batch, slice):
            blocks = [batch[block] for block in blocks]
        n_shares = min(_MAX_SHARES, math.ceil(len(blocks) / 4))
        while len(self._workspaces) < n_shares:
            self._workspaces.append(self._new_workspace())

        def share(index: int) -> Part:
            work = self._workspaces[index]
            with np.errstate(over="ignore", invalid="ignore"):  # each thread has its own setting
                return _sum(part(rows, size, work) for rows in blocks[index::n_shares])

        return _sum(self._run(share, range(n_shares)))


def _sum(parts: Iterator[Part]) -> Part:
    total, gradient = next(parts)
    for value, more in parts:
        total += value
        gradient += more
    return total, gradient


def aligned(array: Floats) -> Floats:
    """A copy that starts on a cache line, which makes small products about a tenth faster."""
    raw = np.empty(array.nbytes + 64, np.uint8)
    start = -raw.ctypes.data % 64
    copy = raw[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy
