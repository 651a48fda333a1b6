"""Eight items whose results come from separate prototypes, not from the methods' authors."""

from functools import partial

import numpy as np

from jobs import votes_from_grid
from ldlcc_ref.aggregators import iwmv, kfnn, lagnn, majority_vote, mnldp
from ldlcc_ref.aggregators.iwmv import worker_weights
from ldlcc_ref.aggregators.kfnn import pool_neighbors, whiten
from ldlcc_ref.aggregators.lagnn import worker_graph
from ldlcc_ref.aggregators.mnldp import neighbor_share
from ldlcc_ref.aggregators.overlap import Overlap
from ldlcc_ref.paper.labels import winning_labels

BY_WORKER = [[0, 0, 0, 1, 1, 0, 1, 0], [0, 0, 1, 1, -1, 1, 1, 0], [1, -1, 1, 0, 1, -1, 1, 0]]
VOTES = votes_from_grid(np.transpose(BY_WORKER), 2)
X = np.transpose([[0, 1, 0, 4, 5, 2, 6, 1.5], [0, 0, 2, 5, 3, 3.5, 6, 1]])

assert_four_decimals = partial(np.testing.assert_allclose, rtol=0, atol=5.1e-5)


def test_majority_vote():
    assert_four_decimals(majority_vote(VOTES)[:, 0], [2 / 3, 1, 1 / 3, 1 / 3, 0, 1 / 2, 0, 1])


def test_iwmv():
    P = iwmv(VOTES)
    assert_four_decimals(P[:, 0], [0.8146, 1, 0.4172, 0.1854, 0, 0.5122, 0, 1])
    assert_four_decimals(worker_weights(VOTES, winning_labels(P)), [0.75, 0.7143, 0.3333])


def test_lagnn():
    expected = [0.7405, 0.8833, 0.2694, 0.2595, 0.1218, 0.4944, 0.0475, 0.9525]
    assert_four_decimals(lagnn(VOTES)[:, 0], expected)
    weights = np.linalg.matrix_power(worker_graph(VOTES), 3).sum(axis=1)
    assert_four_decimals(weights, [1.0007, 1.0231, 0.9750])


def test_mnldp():
    alpha = [0.8125, 0.625, 0.8125, 0.8125, 0.625, 1, 0.5625, 0.5625]
    assert_four_decimals(neighbor_share(VOTES, 0.5), alpha)
    expected = [0.9072, 0.9627, 0.8355, 0.1477, 0.1267, 0.4916, 0.0831, 0.9790]
    assert_four_decimals(mnldp(VOTES, X, k=2)[:, 0], expected)


def test_kfnn():
    assert_four_decimals(kfnn(VOTES, X)[:, 0], [0.8333, 1, 0.3333, 0.3333, 0, 0.4167, 0, 1])
    shares = majority_vote(VOTES)
    views = [whiten(X, X[winning_labels(shares) == q]) for q in (0, 1)]
    overlap = Overlap(VOTES.item, VOTES.worker, VOTES.label, 8)
    _, sizes = pool_neighbors(shares, views, overlap, slice(0, 8))
    assert sizes.tolist() == [2, 1, 1, 1, 1, 2, 1, 1]
