import numpy as np
import pytest

import naive
from jobs import simulated_job, votes_from_grid
from ldlcc_ref.aggregators import lagnn
from ldlcc_ref.aggregators.lagnn import GraphNetwork, worker_graph
from ldlcc_ref.paper.labels import label_entries, winning_labels


@pytest.mark.parametrize("n_items, n_workers", [(30, 6), (4, 260)])
def test_the_closed_form_matches_its_twin(n_items, n_workers):
    grid, _, _ = simulated_job(0, n_items, n_workers)
    P = lagnn(votes_from_grid(grid, 3))
    np.testing.assert_allclose(P, naive.lagnn_untrained(grid, 3), atol=1e-12)


def test_the_closed_form_is_the_untrained_network():
    votes = votes_from_grid(simulated_job(1)[0][:, :-1], 3)
    np.testing.assert_allclose(GraphNetwork(worker_graph(votes), 3, 3).predict(votes), lagnn(votes))
    np.testing.assert_array_equal(lagnn(votes, gold=np.full(votes.n_items, -1)), lagnn(votes))


def test_gradients_match_central_differences():
    grid, _, truth = simulated_job(2, n_items=12, n_workers=5)
    votes, rng = votes_from_grid(grid[:, :-1], 3), np.random.default_rng(0)
    network = GraphNetwork(worker_graph(votes), 3, 3)
    network.theta += 1.5 * rng.normal(size=network.theta.shape)  # so that some units are off
    network.readout += rng.normal(size=network.readout.shape)
    network.block_rows = 5

    def loss():
        return -np.log(label_entries(network.predict(votes), truth)).mean()

    gradients = network.gradient(votes, truth)
    for gradient, parameters in zip(gradients, (network.theta, network.readout), strict=True):
        assert np.abs(gradient).max() > 1e-3
        np.testing.assert_allclose(
            gradient, naive.slopes_by_differences(loss, parameters), atol=1e-8
        )


def test_gold_teaches_it_to_distrust_a_clique_on_other_items():
    truth, guess = np.random.default_rng(0).integers(2, size=(2, 200))
    votes = votes_from_grid(np.transpose([truth, truth, guess, guess, guess]), 2)
    gold = np.where(np.arange(200) < 50, truth, -1)
    assert np.mean(winning_labels(lagnn(votes))[50:] == truth[50:]) < 0.6
    assert np.mean(winning_labels(lagnn(votes, gold=gold))[50:] == truth[50:]) > 0.95


def test_bad_gold_is_named():
    with pytest.raises(ValueError, match="gold must hold class indices from -1 to 1"):
        lagnn(votes_from_grid([[0], [1]], 2), gold=[0, 2])
