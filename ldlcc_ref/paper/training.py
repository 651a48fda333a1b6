"""Fitting a network with Adam: line 19 of Algorithm 1."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ldlcc_ref.paper.adam import Adam
from ldlcc_ref.paper.checks import Floats, Progress, no_progress
from ldlcc_ref.paper.fast.gradients import BlockSums, Part, Rows, Workspace
from ldlcc_ref.paper.fast.threads import row_blocks, thread_map
from ldlcc_ref.paper.network import Network, backward, forward

Loss = Callable[[Floats, Rows, int], Part]
"""loss(outputs, rows, n): what `rows` add to the mean loss of a batch of n, and its slope in o."""


def squared_error(targets: Floats) -> Loss:
    """Eq. 10: (1/n) sum_i ||P_i - o_i||^2, whose slope in o_i is 2 (o_i - P_i) / n."""

    def loss(outputs: Floats, rows: Rows, n: int) -> Part:
        error = outputs - targets[rows]
        return float(np.vdot(error, error)) / n, 2 * error / n

    return loss


def loss_and_gradient(
    network: Network, X: Floats, loss: Loss, rows: Rows, n: int, work: Workspace
) -> Part:
    """What `rows` of X (N, M) add to the loss of a batch of n, and to its gradient."""
    a = forward(network, X[rows], work)
    value, delta = loss(a[-1], rows, n)
    return value, backward(network, a, delta, work)


def batches(n_items: int, size: int | None, rng: np.random.Generator) -> list[Rows]:
    """One epoch: the full batch, or every row once in shuffled mini-batches."""
    if size is None or size >= n_items:
        return [slice(0, n_items)]
    order = rng.permutation(n_items)
    return [order[rows] for rows in row_blocks(n_items, size)]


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
        add_up = BlockSums(network.sizes[1:-1], X.dtype, run)
        for epoch in range(1, epochs + 1):
            total = 0.0
            for batch in batches(len(X), batch_size, rng):
                value, gradient = add_up(partial(loss_and_gradient, network, X, loss), batch)
                adam.step(gradient)
                after_step()
                total += value if isinstance(batch, slice) else value * len(batch) / len(X)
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
