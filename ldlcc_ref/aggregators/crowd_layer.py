"""Crowd Layer (Rodrigues and Pereira 2018), with a matrix per worker, on LDLCC's network."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, DTypeLike

from ldlcc_ref.aggregators.needs import required_features, within_limit
from ldlcc_ref.aggregators.rows import sparse_rows
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.adam import Adam
from ldlcc_ref.paper.checks import Floats, Ints, Progress, no_progress
from ldlcc_ref.paper.fast.gradients import Part, Rows
from ldlcc_ref.paper.network import HIDDEN_UNITS, Network, initial_network
from ldlcc_ref.paper.scaling import standardize
from ldlcc_ref.paper.training import train
from ldlcc_ref.votes import Votes, item_starts, require_votes

MAX_CELLS = 20_000_000


def crowd_layer(
    votes: Votes,
    X: ArrayLike | None,
    *,
    epochs: int = 1000,
    learning_rate: float = 0.001,
    batch_size: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Floats:
    """The softmax (N, Q) of a network on standardised X (N, M), trained to explain every vote.

    votes: the job, with its workers.
    X: the features (N, M), not yet scaled, with a row for each of `votes.items`.
    epochs: how many times training passes over the items.
    learning_rate: Adam's step size.
    batch_size: the items in a shuffled mini-batch; by default, every step sees them all.
    seed: decides the first weights and the mini-batches.
    progress: called as `progress(stage, done, total)` during long work.

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2], list("xyzxy"), list("AABBB"))
    >>> crowd_layer(votes, [[0.0], [1.0]], epochs=50).argmax(axis=1).tolist()
    [0, 1]
    """
    require_votes(votes, "Crowd Layer")
    features = required_features("Crowd Layer", votes, X)
    cells = votes.n_workers * votes.n_classes**2
    within_limit("Crowd Layer", cells, MAX_CELLS, "workers x classes x classes")
    epochs = checks.whole_number("epochs", epochs, 1)
    learning_rate = checks.positive_number("learning_rate", learning_rate)
    if batch_size is not None:
        batch_size = checks.whole_number("batch_size", batch_size, 1)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))

    scaled = standardize(features)
    network = glorot_network((scaled.shape[1], *HIDDEN_UNITS, votes.n_classes), rng, np.float32)
    loss = VoteLoss(votes, learning_rate)
    train(
        network,
        scaled,
        loss,
        rng,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        progress=progress,
        after_step=loss.step,
    )
    return scipy.special.softmax(network.predict(scaled), axis=1)


def glorot_network(sizes: tuple[int, ...], rng: np.random.Generator, dtype: DTypeLike) -> Network:
    """Weights uniform within +-sqrt(6 / (fan_in + fan_out)), and zero biases."""
    network = initial_network(sizes, rng, dtype)
    for weights, biases in network.layers:
        fan_in, fan_out = weights.shape
        weights *= np.sqrt(6 * fan_in / (fan_in + fan_out))  # from +-1/sqrt(fan_in)
        biases[:] = 0
    return network


class VoteLoss:
    """The sum over votes of -log softmax(p_i A_r)[l_ir], where p_i = softmax(o_i), over n.

    Each call also adds to the gradient of the workers' matrices A (R, Q, Q); `step` applies it.
    """

    def __init__(self, votes: Votes, learning_rate: float) -> None:
        self.votes = votes
        self.starts = item_starts(votes)
        self.matrices = np.tile(np.eye(votes.n_classes), (votes.n_workers, 1, 1))
        self.gradient = np.zeros_like(self.matrices)
        self.batch_size = 0
        self.adam = Adam(self.matrices, learning_rate)

    def __call__(self, outputs: Floats, rows: Rows, n: int) -> Part:
        Q = outputs.shape[1]
        row, vote = self._votes_on(rows)
        worker = self.votes.worker[vote]
        given = (np.arange(len(vote)), self.votes.label[vote])  # indexes each vote's own label

        # Forward: the item's classes p, and then the chances s of each vote's answers.
        p = scipy.special.softmax(outputs.astype(np.float64), axis=1)
        spread_p = self._in_workers_columns(p[row], worker)
        log_s = scipy.special.log_softmax(spread_p @ self.matrices.reshape(-1, Q), axis=1)
        loss = -float(log_s[given].sum()) / n

        # Backward, to the workers' matrices.
        delta = np.exp(log_s)
        delta[given] -= 1
        self.gradient += (spread_p.T @ delta).reshape(self.matrices.shape)
        self.batch_size = n

        # Backward, through those matrices and the first softmax, to the outputs.
        of_vote = self._in_workers_columns(delta, worker) @ self.matrices.mT.reshape(-1, Q)
        d_p = np.column_stack([np.bincount(row, column, len(outputs)) for column in of_vote.T])
        d_outputs = p * (d_p - np.sum(d_p * p, axis=1, keepdims=True))
        d_outputs[np.abs(d_outputs) < 1e-20] = 0  # these would turn denormal, which is slow
        return loss, d_outputs.astype(outputs.dtype) / n

    def step(self) -> None:
        self.adam.step(self.gradient / self.batch_size)
        self.gradient[:] = 0

    def _votes_on(self, rows: Rows) -> tuple[Ints, Ints]:
        """For each vote on the items `rows`: its item's position among them, and its own index."""
        first = self.starts[:-1][rows]
        counts = self.starts[1:][rows] - first
        row = np.repeat(np.arange(len(first)), counts)
        earlier = np.cumsum(counts) - counts  # the votes on the rows before each
        place_in_item = np.arange(len(row)) - earlier[row]
        return row, first[row] + place_in_item

    def _in_workers_columns(self, vectors: Floats, worker: Ints) -> Any:
        """Sparse (V, R Q): times the stacked matrices, each vector (V, Q) meets its worker's."""
        Q = self.votes.n_classes
        columns = worker[:, None] * Q + np.arange(Q)
        return sparse_rows(vectors, columns, self.votes.n_workers * Q)
