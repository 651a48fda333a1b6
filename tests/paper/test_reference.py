"""`calibrate` against its specification, and the specification against arithmetic."""

import inspect
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import naive
from ldlcc_ref import calibrate, majority_vote, reference, standardize
from ldlcc_ref.paper.algorithm import READINGS
from ldlcc_ref.paper.fast.gradients import BLOCK_ROWS
from ldlcc_ref.paper.neighbors import is_large
from real_sets import load
from strategies import aggregated_items

K, SEEDS = st.integers(1, 6), st.integers(0, 2**40)


def assert_same(X, P, **options):
    spec, ours = reference.ldlcc(X, P, **options), calibrate(X, P, dtype=np.float64, **options)
    assert ours.refinement.neighbors.tolist() == [n.tolist() for n in spec.neighbors.values()]
    for expected, layer in zip(spec.layers, ours.network.layers, strict=True):
        np.testing.assert_allclose(np.vstack(layer), expected, rtol=0, atol=1e-9)
    for name, expected in vars(spec).items():
        if name not in ("neighbors", "layers"):
            found = getattr(ours if hasattr(ours, name) else ours.refinement, name)
            np.testing.assert_allclose(1.0 * found, expected, rtol=0, atol=1e-9, err_msg=name)
    return spec, ours


def labels_for(P):
    return arrays(int, len(P), elements=st.integers(0, P.shape[1] - 1), fill=st.nothing())


def simulated(n_items, n_features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_items, n_features))
    counts = rng.multinomial(5, [0.4, 0.3, 0.3], n_items) + 3 * (X[:, :1] > 0) * [0, 1, 0]
    return X, counts / counts.sum(axis=1, keepdims=True)


@given(aggregated_items(), K, SEEDS, st.integers(1, 25))
def test_calibrate_equals_the_reference(job, k, seed, epochs):
    assert_same(*job, k=k, seed=seed, epochs=epochs)


@given(aggregated_items(), K, st.data())
def test_with_given_labels(job, k, data):
    assert_same(*job, k=k, epochs=3, labels=data.draw(labels_for(job[1])))


@given(aggregated_items(), SEEDS, st.data())
def test_with_any_batch_size(job, seed, data):
    assert_same(*job, seed=seed, epochs=2, batch_size=data.draw(st.integers(1, len(job[1]) + 1)))


@pytest.mark.parametrize("reading", READINGS)
@given(aggregated_items(), SEEDS, st.data())
def test_with_each_reading(reading, job, seed, data):
    options = {"epochs": 2, "seed": seed, "labels": data.draw(labels_for(job[1]))}
    spec, expected = reference.ldlcc(*job, **options), []
    for o, label in zip(spec.outputs, spec.labels, strict=True):
        o = o.clip(min=0) if reading == "clipped" else o
        top = o[label] if reading == "label" else o.max()
        expected.append(max(top, 0) / np.abs(o).sum() if o.any() else 1 / len(o))
    found = calibrate(*job, reading=reading, dtype=np.float64, **options).confidence
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)
    assert ((found >= 0) & (found <= 1)).all()


def test_with_every_default():
    spec, _ = assert_same(*simulated(12, 1))
    assert spec.losses.shape == (1000,) and {len(n) for n in spec.neighbors.values()} == {3}


@pytest.mark.parametrize(("n_features", "batch_size"), [(2, None), (12, BLOCK_ROWS + 7)])
def test_on_a_job_large_enough_for_the_fast_search_and_blocks(n_features, batch_size):
    spec, _ = assert_same(*simulated(5000, n_features), epochs=2, batch_size=batch_size)
    assert is_large(spec.high.sum(), n_features, 3)


def test_on_music_for_the_full_1000_epochs(data_folder):
    job = load(data_folder, "music")
    assert_same(standardize(job.features), majority_vote(job.votes))


def test_rounding_decides_neither_a_label_nor_eq_5():
    P = [[0.5 - 1e-16, 0.5 + 1e-16], [0.5 - 1e-9, 0.5 + 1e-9], [0.5 - 2e-9, 0.5 + 2e-9]]
    spec, _ = assert_same([[0], [1], [2]], P, epochs=1)
    assert (spec.labels.tolist(), spec.high.tolist()) == ([0, 1, 1], [True, False, True])
    assert assert_same([[0]] * 3, [[0.8, 0.2]] * 3, epochs=1)[0].high.all()  # the mean is above 0.8


def test_a_shortfall_of_exactly_the_tolerance_is_forgiven():
    P = [[0.5 - 1e-12, 0.5], [0, 1], [2e-12, 1 - 2e-12]]
    assert assert_same([[0]], P[:1], epochs=1)[0].labels.tolist() == [0]
    assert assert_same([[0], [1]], P[1:], labels=[0, 0], epochs=1)[0].high.all()


def test_the_references_gradient_matches_central_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(3, 5), (6, 4), (5, 3)]]
    X, P = simulated(7, 2)
    _, gradients = reference._loss_and_gradients(layers, X, P)
    for layer, gradient in zip(layers, gradients, strict=True):
        slopes = naive.slopes_by_differences(
            lambda: reference._loss_and_gradients(layers, X, P)[0], layer
        )
        np.testing.assert_allclose(gradient, slopes, atol=1e-6)


def test_equation_14_where_outputs_are_zero_or_negative(monkeypatch):
    outputs = np.array([[0, 0, 0, 0], [3, -1, 0, 0], [-1, -1, -1, -1]])
    monkeypatch.setattr(reference, "_train", lambda *_: ([np.vstack([outputs, [0] * 4])], None))
    assert reference.ldlcc(np.eye(3), np.eye(3, 4)).confidence.tolist() == [0.25, 0.75, 0]


def test_the_reference_imports_numpy_alone():
    imported = re.findall(r"^\s*(?:from|import) (\w+)", inspect.getsource(reference), re.MULTILINE)
    assert set(imported) - sys.stdlib_module_names == {"numpy"}


def test_the_walk_through_in_the_notes_is_true():
    notes = (Path(__file__).parents[2] / "paper_notes.md").read_text("utf-8")
    section, names = notes.split("## Six items, step by step")[1].split("\n## ")[0], {}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    rows = [
        line.split()
        for line in re.search(r"```text\n.*?\n(.*?)```", section, re.DOTALL)[1].splitlines()
    ]
    assert [row[0] for row in rows] == list(names["trace"])
    for name, *cells in rows:
        shown = [float({"yes": 1, "no": 0}.get(cell, cell)) for cell in cells[-6:]]
        np.testing.assert_allclose(1.0 * names["trace"][name], shown, atol=0.006, err_msg=name)
