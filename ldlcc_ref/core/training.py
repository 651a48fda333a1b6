"""Fitting a network with Adam: line 19 of Algorithm 1."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ldlcc_ref.checks import Floats, Ints, Progress, no_progress
from ldlcc_ref.core.adam import Adam
from ldlcc_ref.core.mlp import BLOCK_ROWS, Network, Workspace, backward, forward
from ldlcc_ref.fast.threads import row_blocks, thread_map

Rows = slice | Ints
Loss = Callable[[Floats, Rows], tuple[float, Floats]]
"""From the outputs (n, Q) of some rows to their summed loss and its gradient (n, Q)."""

_MAX_SHARES = 32


def squared_error(targets: Floats) -> Loss:
    """Eq. 10 before its 1/N: sum_i ||P_i - o_i||^2, whose gradient is 2 (o_i - P_i)."""

    def loss(outputs: Floats, rows: Rows) -> tuple[float, Floats]:
        error = outputs - targets[rows]
        return float(np.vdot(error, error)), 2 * error

    return loss


class BatchGradient:
    """The mean loss over a batch and its gradient, added up over blocks of rows.

    Blocks are dealt into shares by the batch's size alone and summed in a fixed order, so the
    result is the same however many threads `run` has.
    """

    def __init__(
        self, network: Network, X: Floats, loss: Loss, run: Callable[..., Iterator[Any]] = map
    ) -> None:
        self.network, self.X, self.loss, self.run = network, X, loss, run
        self.workspaces = [Workspace(network)]

    def __call__(self, batch: Ints | None = None) -> tuple[float, Floats]:
        """`batch` holds row numbers; None is every row. The next call may reuse the gradient."""
        size = len(self.X if batch is None else batch)
        if size <= BLOCK_ROWS:
            return self._block(slice(None) if batch is None else batch, size, self.workspaces[0])
        blocks = [rows if batch is None else batch[rows] for rows in row_blocks(size, BLOCK_ROWS)]
        n_shares = min(_MAX_SHARES, math.ceil(len(blocks) / 4))
        while len(self.workspaces) < n_shares:
            self.workspaces.append(Workspace(self.network))

        def share(index: int) -> tuple[float, Floats]:
            work = self.workspaces[index]
            with np.errstate(over="ignore", invalid="ignore"):  # each thread has its own setting
                return self._sum(self._block(rows, size, work) for rows in blocks[index::n_shares])

        return self._sum(self.run(share, range(n_shares)))

    def _block(self, rows: Rows, size: int, work: Workspace) -> tuple[float, Floats]:
        a = forward(self.network, self.X[rows], work)
        value, delta = self.loss(a[-1], rows)
        return value / size, backward(self.network, a, delta / size, work)

    def _sum(self, parts: Iterator[tuple[float, Floats]]) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros_like(self.network.parameters)
        for value, part in parts:
            total += value
            gradient += part
        return total, gradient


def train(
    network: Network,
    X: Floats,
    loss: Loss,
    rng: np.random.Generator,
    *,
    epochs: int,
    learning_rate: float,
    batch_size: int | None = None,
    threads: int = 1,
    progress: Progress = no_progress,
    after_step: Callable[[], None] = lambda: None,
) -> Floats:
    """Fit `network` in place to the items X (N, M). Returns each epoch's mean loss (epochs,).

    `after_step` lets a loss that has parameters of its own update them.
    """
    adam, losses = Adam(network.parameters, learning_rate), []
    with thread_map(threads) as run, np.errstate(over="ignore", invalid="ignore"):
        X = np.ascontiguousarray(X, network.parameters.dtype)
        batch_gradient = BatchGradient(network, X, loss, run)
        for epoch in range(1, epochs + 1):
            total = 0.0
            for batch in _batches(len(X), batch_size, rng):
                value, gradient = batch_gradient(batch)
                adam.step(gradient)
                after_step()
                total += value if batch is None else value * len(batch) / len(X)
            losses.append(total)
            if not math.isfinite(total):
                break
            progress("training", epoch, epochs)
    # An overflow in v would freeze its weights without showing in the loss.
    overflowed = not (math.isfinite(losses[-1]) and np.isfinite(adam.v).all())
    if overflowed or losses[-1] > 1000 * max(losses[0], 1):
        raise ValueError(
            f"training diverged: the loss is {losses[-1]:.3g} at epoch {len(losses)}; "
            "standardize X or lower learning_rate"
        )
    return np.array(losses)


def _batches(n_items: int, size: int | None, rng: np.random.Generator) -> list[Ints | None]:
    """One epoch: the full batch, or every row once in shuffled mini-batches."""
    if size is None or size >= n_items:
        return [None]
    order = rng.permutation(n_items)
    return [order[rows] for rows in row_blocks(n_items, size)]
