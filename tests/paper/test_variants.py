"""Other networks and losses, and training that learns nothing."""

import re
from pathlib import Path

import numpy as np
import pytest

import naive
from ldlcc_ref import calibrate, reference
from ldlcc_ref.paper.adam import Adam
from ldlcc_ref.paper.fast.gradients import BLOCK_ROWS
from ldlcc_ref.paper.network import initial_network, network_from_arrays, network_to_arrays


def job(n_items):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_items, 3))
    odds = np.exp(2 * X[:, :2])
    return X, odds / odds.sum(axis=1, keepdims=True)


def squared(outputs, targets):
    error = outputs - targets
    return np.sum(error**2) / len(error), 2 * error / len(error)


def log_cosh(outputs, targets):
    error = outputs - targets
    return np.sum(np.log(np.cosh(error))) / len(error), np.tanh(error) / len(error)


def gap_of_means(outputs, targets):
    """No sum over items, so it would be wrong on parts of a batch."""
    gap = outputs.mean(axis=0) - targets.mean(axis=0)
    return np.sum(gap**2), np.broadcast_to(2 * gap / len(outputs), outputs.shape)


@pytest.mark.parametrize("hidden", [(), (5,), (4, 6, 3)])
@pytest.mark.parametrize("loss", [None, log_cosh, gap_of_means])
def test_the_first_step_follows_central_differences(hidden, loss, monkeypatch):
    X, P = job(BLOCK_ROWS + 50)
    gradients = []
    monkeypatch.setattr(Adam, "step", lambda self, g: gradients.append(g.copy()))
    result = calibrate(X, P, hidden=hidden, loss=loss, epochs=1, refinement=False, dtype="float64")
    network = initial_network((3, *hidden, 2), np.random.default_rng(0), np.float64)

    def plain_loss():
        outputs = reference._forward([np.vstack(layer) for layer in network.layers], X)[-1]
        return (loss or squared)(outputs, P)[0]

    assert result.losses[0] == pytest.approx(plain_loss(), rel=1e-12)
    expected = naive.slopes_by_differences(plain_loss, network.parameters)
    np.testing.assert_allclose(gradients[0], expected, atol=1e-7)


@pytest.mark.parametrize("batch_size", [None, 7])
def test_equation_10_given_as_a_loss_equals_the_reference(batch_size):
    options = {"epochs": 10, "batch_size": batch_size}
    ours = calibrate(*job(30), hidden=[64, 128], loss=squared, dtype="float64", **options)
    expected = reference.ldlcc(*job(30), **options)
    np.testing.assert_allclose(ours.outputs, expected.outputs, atol=1e-9)


def test_a_loss_may_change_its_arguments():
    def in_place(outputs, targets):
        targets -= outputs
        outputs[:] = 0
        return np.sum(targets**2) / len(targets), -2 * targets / len(targets)

    found, expected = (calibrate(*job(9), loss=f, epochs=5) for f in (in_place, squared))
    np.testing.assert_array_equal(found.outputs, expected.outputs)


@pytest.mark.parametrize("hidden", [(), (4, 6, 3)])
def test_a_network_of_any_depth_can_be_saved(hidden):
    X, P = job(9)
    result = calibrate(X, P, hidden=hidden, epochs=2)
    network = network_from_arrays(network_to_arrays(result.network))
    np.testing.assert_array_equal(network.predict(X), result.outputs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hidden": 64}, "hidden must be a sequence of widths"),
        ({"hidden": "64,32"}, "hidden must be a sequence of widths"),
        ({"hidden": (64, 0)}, "each width in hidden must be a whole number of at least 1"),
        ({"loss": "mse"}, "loss must be a function"),
        ({"loss": lambda o, t: 0.5}, "return both"),
        ({"loss": lambda o, t: ((o - t) ** 2, o - t)}, "take the mean over the batch"),
        ({"loss": lambda o, t: (0.5, o[0])}, r"of shape \(9, 2\), but that has shape \(2,\)"),
        ({"loss": lambda o, t: (np.nan, o)}, "training diverged"),
    ],
)
def test_bad_variants(options, message):
    with pytest.raises(ValueError, match=message):
        calibrate(*job(9), **options)


@pytest.mark.parametrize(
    ("unscale", "loss"),
    [
        (lambda X: X + 2020, None),
        (lambda X: X + 2020, squared),
        (lambda X: np.column_stack([X, 1.7e9 + 1e5 * np.arange(len(X))]), None),
        (lambda X: X * 1e-6, None),
    ],
)
def test_training_that_fails_for_want_of_scaling_is_an_error(unscale, loss):
    X, P = job(60)
    with pytest.raises(ValueError, match=r"X is not scaled.*pass standardize\(X\)"):
        calibrate(unscale(X), P, loss=loss, epochs=300)


def test_a_failure_with_another_cause_is_marked_and_not_refused():
    X, P = job(60)
    assert calibrate(0 * X, P, epochs=300).no_better_than_constant
    assert calibrate(0 * X + 50, P, epochs=300).no_better_than_constant
    assert calibrate(X, P, epochs=1).no_better_than_constant
    assert calibrate(30 * X, P, epochs=1).no_better_than_constant


def test_success_is_not_marked():
    X, P = job(60)
    assert not calibrate(X, P, epochs=100).no_better_than_constant
    assert not calibrate(30 * X, P, epochs=300).no_better_than_constant
    assert not calibrate([[2020]], [[0.25, 0.75]]).no_better_than_constant


def test_the_variant_in_the_notes_runs(capsys):
    notes = (Path(__file__).parents[2] / "paper_notes.md").read_text("utf-8")
    section = notes.split("## A variant of your own")[1]
    code = re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]
    assert len(code.splitlines()) < 20
    names = {"calibrate": calibrate}
    exec(code, names)
    paper, variant = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert 0 < paper < 0.5 and 0 < variant < 0.5 and paper != variant

    X, P = job(5)
    outputs = X[:, :2].copy()
    slopes = naive.slopes_by_differences(lambda: names["absolute_error"](outputs, P)[0], outputs)
    np.testing.assert_allclose(names["absolute_error"](outputs, P)[1], slopes, atol=1e-6)
