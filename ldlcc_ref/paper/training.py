"""Label distribution learning: Eq. 10, and line 19 of Algorithm 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .adam import Adam
from .checks import Floats, Progress, no_progress
from .fast.gradients import BLOCK_ROWS, BlockSums, Part, Rows, Workspace
from .fast.threads import row_blocks, thread_map
from .network import Network, backward, forward, initial_network, outputs_of
from .scaling import fit_scaling, is_far_from_standard

BatchLoss = Callable[[Floats, Floats], tuple[Any, Any]]
"""A caller's loss(outputs, targets): the mean loss of a batch, and its gradient in the outputs."""

Loss = Callable[[Floats, Rows, int], Part]
"""loss(outputs, rows, n): what `rows` add to the mean loss of a batch of n, and its slope in o."""


@dataclass(frozen=True)
class Training:
    """The arguments of `calibrate` that decide how the network is trained."""

    hidden: tuple[int, ...]
    loss: BatchLoss | None  # None is Eq. 10
    epochs: int
    seed: int
    learning_rate: float
    batch_size: int | None
    dtype: np.dtype[Any]
    threads: int


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained network, and how well it fits its targets."""

    network: Network
    losses: Floats  # (epochs,)
    outputs: Floats  # (N, Q)
    final_loss: float
    constant_loss: float  # of giving every item the same output

    @property
    def beats_constant(self) -> bool:
        """By a hundredth or more, since a network that learns only the mean comes that close."""
        return self.final_loss < self.constant_loss - 0.01 * abs(self.constant_loss)

    @property
    def no_better_than_constant(self) -> bool:
        """False if a constant output is already exact, and so there was nothing to learn."""
        return not self.beats_constant and abs(self.constant_loss) > 1e-9


def squared_error(targets: Floats) -> Loss:
    """Eq. 10: (1/n) sum_i ||P_i - o_i||^2, whose slope in o_i is 2 (o_i - P_i) / n."""

    def loss(outputs: Floats, rows: Rows, n: int) -> Part:
        error = outputs - targets[rows]
        return float(np.vdot(error, error)) / n, 2 * error / n

    return loss


def callers_loss(function: BatchLoss, targets: Floats) -> Loss:
    """A `BatchLoss` as a `Loss`. It must be given whole batches, as it may compare their items."""
    return lambda outputs, rows, n: function(outputs, targets[rows])


def learn(X: Floats, targets: Floats, training: Training, progress: Progress) -> Fit:
    """Line 19: a network from X (N, M) to the targets (N, Q).

    Eq. 14 turns any outputs into plausible confidences, so a failure must be caught here. To tell
    whether the scale of X caused one, the same training is tried on standardised features.
    """
    fit = fit_network(X, targets, training, progress)
    if fit.beats_constant or not is_far_from_standard(X):
        return fit

    control = fit_network(fit_scaling(X).apply(X), targets, training, progress)
    margin = 0.01 * abs(fit.constant_loss) + 0.001
    control_worked = control.final_loss < fit.constant_loss + margin
    if control_worked and control.final_loss < fit.final_loss - margin:
        raise ValueError(
            f"training failed because X is not scaled: its loss is {fit.final_loss:.3g}, where one "
            f"constant output has {fit.constant_loss:.3g} and standardised features reach "
            f"{control.final_loss:.3g}; pass standardize(X)"
        )
    return fit


def fit_network(X: Floats, targets: Floats, training: Training, progress: Progress) -> Fit:
    """Train a new network on X (N, M), and score it beside a constant output."""
    N, Q = targets.shape
    targets = targets.astype(training.dtype)
    if training.loss is None:
        loss = squared_error(targets)
        block_rows = BLOCK_ROWS
    else:
        loss = callers_loss(training.loss, targets)
        block_rows = min(training.batch_size or N, N)

    rng = np.random.default_rng(training.seed)
    network = initial_network((X.shape[1], *training.hidden, Q), rng, training.dtype)
    losses = train(
        network,
        X,
        loss,
        rng,
        epochs=training.epochs,
        learning_rate=training.learning_rate,
        batch_size=training.batch_size,
        block_rows=block_rows,
        threads=training.threads,
        progress=progress,
    )
    outputs = outputs_of(network, X)

    def mean_loss(o: Floats) -> float:
        total = 0.0
        for rows in row_blocks(N, block_rows):
            n = rows.stop - rows.start
            total += n * loss(o[rows], rows, n)[0]
        return total / N

    # The mean target is the best constant for Eq. 10. For another loss, the mean output may be.
    means = targets.mean(axis=0, dtype=np.float64), outputs.mean(axis=0)
    constant_loss = min(mean_loss(np.broadcast_to(mean, (N, Q))) for mean in means)
    return Fit(network, losses, outputs, mean_loss(outputs), constant_loss)


def train(
    network: Network,
    X: Floats,
    loss: Loss,
    rng: np.random.Generator,
    *,
    epochs: int,
    learning_rate: float,
    batch_size: int | None = None,
    block_rows: int = BLOCK_ROWS,
    threads: int = 1,
    progress: Progress = no_progress,
    after_step: Callable[[], None] = lambda: None,
) -> Floats:
    """Fit `network` in place to the items X (N, M). Returns each epoch's mean loss (epochs,).

    A batch's gradient is added up over blocks of `block_rows` items. `after_step` lets a loss that
    has parameters of its own update them.
    """
    adam = Adam(network.parameters, learning_rate)
    losses = []
    with thread_map(threads) as run, np.errstate(over="ignore", invalid="ignore"):
        X = np.ascontiguousarray(X, network.parameters.dtype)
        of_block = partial(loss_and_gradient, network, X, loss)
        sum_over_blocks = BlockSums(network.sizes[1:-1], X.dtype, run, block_rows)
        for epoch in range(1, epochs + 1):
            epoch_loss = 0.0
            for batch in batches(len(X), batch_size, rng):
                batch_loss, gradient = sum_over_blocks(of_block, batch)
                adam.step(gradient)
                after_step()
                if isinstance(batch, slice):  # the full batch
                    epoch_loss = batch_loss
                else:
                    epoch_loss += batch_loss * len(batch) / len(X)
            losses.append(epoch_loss)
            if not math.isfinite(epoch_loss):
                break
            progress("training", epoch, epochs)
    _refuse_divergence(losses, adam)
    return np.array(losses)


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


def _refuse_divergence(losses: list[float], adam: Adam) -> None:
    # An overflow in v would freeze its weights without showing in the loss.
    finite = math.isfinite(losses[-1]) and np.isfinite(adam.v).all()
    exploded = losses[-1] > 1000 * max(losses[0], 1)
    if exploded or not finite:
        raise ValueError(
            f"training diverged: the loss is {losses[-1]:.3g} at epoch {len(losses)}; "
            "standardize X or lower learning_rate"
        )
