import numpy as np
import pytest

import naive
from benchmarks.paper import rivals
from benchmarks.paper.rivals import cross_entropy, focal_loss, rival_confidence
from jobs import simulated_job
from ldlcc_ref.paper.fast.gradients import Workspace
from ldlcc_ref.paper.network import initial_network
from ldlcc_ref.paper.training import loss_and_gradient

LABELS = np.array([0, 2, 1, 1, 0])
LOSSES = {
    "plain": cross_entropy(LABELS, 3, 0),
    "smoothed": cross_entropy(LABELS, 3, 0.1),
    "focal": focal_loss(LABELS, 3),
}


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("batch", [np.arange(5), np.array([3, 1])])
def test_gradients_through_the_network_match_central_differences(name, batch):
    rng = np.random.default_rng(0)
    network = initial_network((2, 4, 5, 3), rng, np.float64)
    X, work = 3 * rng.normal(size=(5, 2)), Workspace((4, 5), np.float64)

    def mean_loss():
        return loss_and_gradient(network, X, LOSSES[name], batch, len(batch), work)

    expected = naive.slopes_by_differences(lambda: mean_loss()[0], network.parameters)
    np.testing.assert_allclose(mean_loss()[1], expected, atol=1e-8)


def test_values_worked_by_hand():
    values = {
        name: loss(np.log([[0.5, 0.25, 0.25]]), slice(0, 1), 1)[0] for name, loss in LOSSES.items()
    }
    in_bits = {"plain": 1, "smoothed": 0.9 + 0.1 * 5 / 3, "focal": 1 / 8}
    assert values == pytest.approx({name: bits * np.log(2) for name, bits in in_bits.items()})


@pytest.mark.parametrize("name", LOSSES)
def test_extreme_outputs_stay_finite(name):
    value, gradient = LOSSES[name](np.float32([[900, 0, -900]] * 2), slice(0, 2), 2)
    assert np.isfinite(value) and np.isfinite(gradient).all() and gradient.dtype == np.float32


def test_temperature_divides_the_log_odds_by_three(monkeypatch):
    _, X, truth = simulated_job(0, n_classes=2)
    softened = rival_confidence("ts", X, truth, 2, epochs=20, seed=0)
    monkeypatch.setattr(rivals, "TEMPERATURE", 1)
    plain = rival_confidence("ts", X, truth, 2, epochs=20, seed=0)
    np.testing.assert_allclose(3 * np.log(softened / (1 - softened)), np.log(plain / (1 - plain)))
