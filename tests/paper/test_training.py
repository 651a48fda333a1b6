from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import naive
from ldlcc_ref import reference
from ldlcc_ref.paper.adam import Adam
from ldlcc_ref.paper.fast.gradients import BLOCK_ROWS, BlockSums
from ldlcc_ref.paper.network import initial_network
from ldlcc_ref.paper.training import loss_and_gradient, squared_error, train


def problem(n_items, sizes=(3, 5, 4, 2), dtype=np.float64):
    rng = np.random.default_rng(0)
    X, targets = rng.normal(size=(n_items, sizes[0])), rng.dirichlet([1] * sizes[-1], n_items)
    return initial_network(sizes, rng, dtype), X, targets.astype(dtype)


def plain_outputs(network, X):
    return reference._forward([np.vstack(layer) for layer in network.layers], X)[-1]


def batch_gradient(network, X, targets, batch):
    part = partial(loss_and_gradient, network, X, squared_error(targets))
    return BlockSums(network.sizes[1:-1], X.dtype)(part, batch)


@pytest.mark.parametrize(
    ("n_items", "sizes"),
    [(1, (1, 3, 3, 1)), (7, (3, 64, 128, 2)), (4 * BLOCK_ROWS + 5, (3, 5, 4, 2))],
)
def test_gradient_matches_central_differences(n_items, sizes):
    network, X, targets = problem(n_items, sizes)
    loss, gradient = batch_gradient(network, X, targets, slice(0, n_items))

    def naive_loss():
        return np.sum((targets - plain_outputs(network, X)) ** 2) / len(X)

    assert loss == pytest.approx(naive_loss(), rel=1e-12)
    np.testing.assert_allclose(
        gradient, naive.slopes_by_differences(naive_loss, network.parameters), atol=1e-7
    )


@pytest.mark.parametrize("size", [9, BLOCK_ROWS + 9])
def test_a_mini_batch_has_the_gradient_of_its_rows_alone(size):
    network, X, targets = problem(2 * BLOCK_ROWS)
    rows = np.random.default_rng(1).permutation(len(X))[:size]
    _, of_batch = batch_gradient(network, X, targets, rows)
    _, alone = batch_gradient(network, X[rows], targets[rows], slice(0, size))
    np.testing.assert_allclose(of_batch, alone, rtol=1e-12)


def test_predict_matches_plain_forward_pass():
    network, X, _ = problem(BLOCK_ROWS + 3)
    np.testing.assert_allclose(network.predict(X), plain_outputs(network, X))


def test_initial_weights_fill_one_over_root_fan_in():
    network, _, _ = problem(1, (100, 64, 128, 50))
    for weights, biases in network.layers:
        for values in (weights, biases):
            assert 0.8 < np.abs(values).max() * np.sqrt(len(weights)) <= 1


@pytest.mark.parametrize("size", [1, 1e-4, 1e-8, 1e-12])
@given(st.lists(st.integers(-9, 9), min_size=1, max_size=120))
def test_adam_matches_scalar_transcription(size, steps):
    gradients, theta = [size * step for step in steps], np.zeros(1)
    adam = Adam(theta, 0.001)
    for gradient in gradients:
        adam.step(np.array([gradient]))
    assert theta[0] == pytest.approx(naive.adam(0.0, gradients, 0.001), rel=1e-9, abs=1e-17)


def test_moments_of_dead_units_never_turn_denormal():
    adam = Adam(np.zeros(1, np.float32), 0.001)
    for step in range(1500):
        adam.step(np.full(1, 1e-3 * (step == 0), np.float32))
        assert adam.m[0] == 0 or adam.m[0] >= np.finfo(np.float32).tiny


def fit(n_items, **options):
    network, X, targets = problem(n_items, dtype=np.float32)
    rng = np.random.default_rng(0)
    losses = train(network, X, squared_error(targets), rng, **{"learning_rate": 0.01} | options)
    return network, losses


def test_the_thread_count_changes_no_bit():
    alone, _ = fit(13 * BLOCK_ROWS, epochs=3)
    shared, _ = fit(13 * BLOCK_ROWS, epochs=3, threads=3)
    np.testing.assert_array_equal(shared.parameters, alone.parameters)


def test_mini_batches_cover_each_item_once():
    _, full = fit(50, epochs=1, learning_rate=1e-12)
    _, batched = fit(50, epochs=1, learning_rate=1e-12, batch_size=16)
    assert batched[0] == pytest.approx(full[0], rel=1e-5)


def test_a_batch_of_every_item_is_the_full_batch():
    full, batched = (fit(50, epochs=3, batch_size=size)[0] for size in (None, 50))
    np.testing.assert_array_equal(batched.parameters, full.parameters)


def test_a_loss_is_told_of_every_step():
    steps = []
    fit(50, epochs=2, batch_size=16, after_step=lambda: steps.append(1))
    assert len(steps) == 8


@pytest.mark.parametrize(
    ("losses", "fails_at"),
    [([2, 2000], None), ([2, 2001], 2), ([0.1, 1000], None), ([0.1, 1001], 2), ([np.inf, 1], 1)],
)
def test_training_has_diverged_when_its_loss_is_not_finite_or_grew_a_thousandfold(losses, fails_at):
    (network, X, _), scripted = problem(3), iter(losses)
    refused = pytest.raises(ValueError, match=f"diverged.* at epoch {fails_at};")
    with refused if fails_at else nullcontext():
        train(network, X, lambda o, *_: (next(scripted), 0 * o), None, epochs=2, learning_rate=1)
