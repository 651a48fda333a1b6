"""Label aggregation with graph neural networks (Ying et al. 2024), on the graph of workers."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.needs import gold_indices, within_limit
from ldlcc_ref.aggregators.overlap import Overlap
from ldlcc_ref.aggregators.rows import weighted_counts
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Progress, no_progress
from ldlcc_ref.paper.fast.threads import row_blocks
from ldlcc_ref.votes import Votes, only_items, require_votes, without_idle_workers

MAX_WORKERS = 5_000  # the graph is a dense workers x workers matrix
MAX_PARAMETERS = 20_000_000
_BLOCK_CELLS = 2**20


def lagnn(
    votes: Votes,
    *,
    gold: ArrayLike | None = None,
    depth: int = 3,
    epochs: int = 50,
    progress: Progress = no_progress,
) -> Floats:
    """Softmax of the network's class scores. (N, Q).

    Without gold it is the untrained network: a vote weighted by u = A^depth 1.

    votes: the job, with its workers.
    gold: known class indices (N,), with -1 for unknown.
    depth: the number of layers.
    epochs: the steps of gradient descent, at rate 1, that the gold trains it by.
    progress: called as `progress(stage, done, total)` during long work.

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2], list("xyzxy"), list("AABBB"))
    >>> lagnn(votes).argmax(axis=1).tolist()
    [0, 1]
    """
    require_votes(votes, "LAGNN")
    depth = checks.whole_number("depth", depth, 1)
    epochs = checks.whole_number("epochs", epochs, 1)
    votes = without_idle_workers(votes)  # each would still add to every degree
    R, Q = votes.n_workers, votes.n_classes
    within_limit("LAGNN", R, MAX_WORKERS, "workers")
    truth = gold_indices(votes, gold)
    known = truth >= 0
    if not known.any():
        graph = worker_graph(votes)
        weights = np.ones(R)
        for _ in range(depth):
            weights = graph @ weights
        return scipy.special.softmax(weighted_counts(votes, weights), axis=1)

    unit = "parameters (depth x classes x workers x workers)"
    within_limit("LAGNN with gold", depth * Q * R * R, MAX_PARAMETERS, unit)
    network = GraphNetwork(worker_graph(votes), depth, Q)
    examples = only_items(votes, known)
    for epoch in range(epochs):
        d_theta, d_readout = network.gradient(examples, truth[known])
        network.theta -= d_theta
        network.readout -= d_readout
        progress("LAGNN", epoch + 1, epochs)
    return network.predict(votes)


def worker_graph(votes: Votes) -> Floats:
    """A_rs = B_rs / sqrt(d_r d_s), for agreement B (0.5 between strangers), d = B 1. (R, R)."""
    overlap = Overlap(votes.worker, votes.item, votes.label, votes.n_workers)
    graph = np.empty((votes.n_workers, votes.n_workers))
    for rows in row_blocks(votes.n_workers, 256):
        graph[rows] = overlap.agreement(rows, otherwise=0.5)
    root_degree = np.sqrt(graph.sum(axis=1))
    graph /= root_degree
    graph /= root_degree[:, None]
    return graph


class GraphNetwork:
    """For each class q: h_t = relu((theta_tq * A) h_(t-1)), and the score is readout_q . h_last.

    h_0 marks the workers who gave the item the label q.
    """

    def __init__(self, graph: Floats, depth: int, n_classes: int) -> None:
        self.graph = graph
        self.theta = np.ones((depth, n_classes, *graph.shape))
        self.readout = np.ones((n_classes, len(graph)))
        self.block_rows = max(1, _BLOCK_CELLS // self.readout.size)

    def forward(self, layers: Floats, votes: Votes, rows: slice) -> tuple[list[Floats], Floats]:
        """Every h (Q, n, R) and the distributions (n, Q) of the items `rows`."""
        first, last = np.searchsorted(votes.item, [rows.start, rows.stop])
        v = slice(first, last)  # the votes on those items
        h: list[Floats] = [np.zeros((votes.n_classes, rows.stop - rows.start, votes.n_workers))]
        h[0][votes.label[v], votes.item[v] - rows.start, votes.worker[v]] = 1
        for layer in layers:
            h.append(np.maximum(h[-1] @ layer.mT, 0))
        scores = np.einsum("qir,qr->iq", h[-1], self.readout)
        return h, scipy.special.softmax(scores, axis=1)

    def predict(self, votes: Votes) -> Floats:
        layers = self.theta * self.graph
        P = np.empty((votes.n_items, votes.n_classes))
        for rows in row_blocks(votes.n_items, self.block_rows):
            _, P[rows] = self.forward(layers, votes, rows)
        return P

    def gradient(self, votes: Votes, truth: Ints) -> tuple[Floats, Floats]:
        """Of the mean cross-entropy against `truth` (N,), by theta and by readout."""
        layers = self.theta * self.graph
        d_theta = np.zeros_like(self.theta)
        d_readout = np.zeros_like(self.readout)
        for rows in row_blocks(votes.n_items, self.block_rows):
            h, P = self.forward(layers, votes, rows)
            one_hot = truth[rows, None] == np.arange(votes.n_classes)
            error = (P - one_hot) / votes.n_items
            d_readout += np.einsum("iq,qir->qr", error, h[-1])
            delta = np.einsum("iq,qr->qir", error, self.readout)
            for t in reversed(range(len(layers))):
                delta *= h[t + 1] > 0
                d_theta[t] += self.graph * (delta.mT @ h[t])
                delta = delta @ layers[t]
        return d_theta, d_readout
