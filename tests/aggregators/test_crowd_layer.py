import numpy as np
import pytest

import naive
from jobs import simulated_job, votes_from_grid
from ldlcc_ref.aggregators import crowd_layer
from ldlcc_ref.aggregators.crowd_layer import VoteLoss, glorot_network
from ldlcc_ref.paper.labels import winning_labels


@pytest.mark.parametrize("rows", [slice(2, 8), np.array([5, 7, 0, 3]), np.array([7])])
def test_the_loss_and_both_gradients_match_the_twin(rows):
    grid, rng = simulated_job(0, n_items=8)[0], np.random.default_rng(0)
    loss, outputs = VoteLoss(votes_from_grid(grid, 3), 0.001), rng.normal(size=(8, 3))[rows]
    loss.matrices += rng.normal(size=loss.matrices.shape)
    value, d_outputs = loss(outputs, rows, 1)

    def twin():
        return naive.crowd_layer_loss(grid[rows], outputs, loss.matrices)

    assert value == pytest.approx(twin())
    for gradient, parameters in ((d_outputs, outputs), (loss.gradient, loss.matrices)):
        np.testing.assert_allclose(
            gradient, naive.slopes_by_differences(twin, parameters), atol=1e-7
        )


def test_a_step_moves_only_the_matrices_of_workers_who_voted_and_starts_afresh():
    loss = VoteLoss(votes_from_grid([[0, -1]], 2), 0.01)
    loss(np.zeros((1, 2)), slice(0, 1), 1)
    loss.step()
    np.testing.assert_allclose(loss.matrices, [[[1.01, -0.01], [0.01, 0.99]], np.eye(2)], atol=1e-8)
    assert not loss.gradient.any()


def test_weights_start_within_glorots_bounds():
    for weights, biases in glorot_network((50, 64, 10), np.random.default_rng(0), float).layers:
        assert 0.98 < np.abs(weights).max() / np.sqrt(6 / sum(weights.shape)) <= 1
        assert not biases.any()


def test_one_seed_gives_one_result_and_mini_batches_learn():
    grid, X, truth = simulated_job(1, n_items=90)
    votes = votes_from_grid(grid, 3)
    first, again, other = (
        crowd_layer(votes, X, epochs=10, batch_size=16, seed=s) for s in (0, 0, 1)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert np.mean(winning_labels(first) == truth) > 0.75


@pytest.mark.parametrize("option", ["epochs", "learning_rate", "batch_size", "seed"])
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=f"{option} must be"):
        crowd_layer(votes_from_grid([[0]], 1), [[0]], **{option: -1})
