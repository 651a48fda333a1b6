import dataclasses
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from ldlcc_ref import calibrate, confidence_from_outputs, refine
from ldlcc_ref.paper.algorithm import READINGS
from ldlcc_ref.reference import ldlcc
from ldlcc_ref.testing import check_calibrator
from strategies import aggregated_items

X = np.array([[0.0, 1], [1, 1], [2, 1], [8, 1], [9, 1], [10, 1]])  # one column is constant
P = np.array([[0.8, 0.2, 0]] * 3 + [[0.3, 0.7, 0]] * 3)  # one class never wins
OUTPUTS = arrays(
    float,
    array_shapes(min_dims=2, max_dims=2),
    elements=st.floats(allow_nan=False, allow_infinity=False),
)


@given(OUTPUTS, st.sampled_from(READINGS))
def test_confidence_is_within_0_and_1(outputs, reading):
    confidence = confidence_from_outputs(outputs, reading=reading, labels=[0] * len(outputs))
    assert ((confidence >= 0) & (confidence <= 1)).all()


@given(OUTPUTS)
def test_confidence_is_at_least_chance_without_negatives(outputs):
    assert (confidence_from_outputs(np.abs(outputs)) >= 1 / outputs.shape[1]).all()


@pytest.mark.parametrize(
    ("reading", "expected"),
    [("max", [0.6, 0, 1 / 3]), ("clipped", [2 / 3, 1 / 3, 1 / 3]), ("label", [0.3, 0, 1 / 3])],
)
def test_readings_of_equation_14(reading, expected):
    outputs = [[0.6, 0.3, -0.1], [-1, -2, -3], [0, 0, 0]]
    found = confidence_from_outputs(outputs, reading=reading, labels=[1, 1, 1])
    np.testing.assert_allclose(found, expected)


@given(aggregated_items(), st.data())
def test_labels_and_inputs_never_change(job, data):
    X, P = job
    labels = data.draw(arrays(int, len(P), elements=st.integers(0, P.shape[1] - 1)))
    before = [array.copy() for array in (X, P, labels)]
    result = calibrate(X, P, labels=labels, epochs=3)
    for array, copy in zip((X, P, labels, result.labels), [*before, labels], strict=True):
        np.testing.assert_array_equal(array, copy)
    assert not np.shares_memory(result.labels, labels)


@given(aggregated_items(), st.integers(0, 2**40), st.sampled_from([None, 4]))
def test_one_seed_gives_one_result(job, seed, batch_size):
    first, again, other = (
        calibrate(*job, epochs=3, seed=s, batch_size=batch_size) for s in (seed, seed, seed + 1)
    )
    np.testing.assert_array_equal(first.outputs, again.outputs)
    assert not np.array_equal(first.outputs, other.outputs)


@pytest.mark.parametrize("dtype", [np.float32, "float64"])
def test_the_network_learns_the_refined_targets_and_scores_new_items(dtype):
    result = calibrate(X, P, k=2, dtype=dtype)
    np.testing.assert_allclose(result.outputs, np.eye(3)[[0, 0, 0, 1, 1, 1]], atol=0.05)
    np.testing.assert_array_equal(result.raw_confidence, [0.8] * 3 + [0.7] * 3)
    assert result.losses.shape == (1000,)
    assert result.network.parameters.dtype == dtype
    assert result.network.sizes == (2, 64, 128, 3)
    assert result.network.predict([[0.5, 1], [9.5, 1]]).argmax(axis=1).tolist() == [0, 1]
    with pytest.raises(ValueError, match="X has 1 columns, but the network takes 2"):
        result.network.predict([[0.5]])
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.confidence = None


def test_ablations():
    unrefined = calibrate(X, P, k=2, refinement=False)
    assert unrefined.refinement is None
    np.testing.assert_allclose(unrefined.outputs, P, atol=0.05)
    unlearned = calibrate(X, P, k=2, learning=False)
    assert unlearned.network is None
    np.testing.assert_array_equal(unlearned.confidence, refine(X, P, k=2).targets.max(axis=1))


def test_a_label_that_the_outputs_do_not_favour_is_flagged():
    result = calibrate(X, P, labels=[1, 0, 0, 1, 1, 1], refinement=False, learning=False)
    assert result.disagrees.tolist() == [True] + [False] * 5
    assert (result.raw_confidence[0], result.confidence[0]) == (0.2, pytest.approx(0.8))


@pytest.mark.parametrize("reading", READINGS)
def test_it_passes_our_own_checks(reading):
    check_calibrator(lambda X, P: calibrate(X, P, epochs=50, reading=reading), examples=3)


def test_the_trace_names_its_classes_and_leaves_out_a_step_that_was_off():
    result = calibrate(X, P, refinement=False, learning=False)
    trace = result.trace(["a", "b", "c"])
    assert " ".join(trace) == "label raw_confidence output_a output_b output_c confidence"
    for names in ("ab", "abb", "abbc"):
        with pytest.raises(ValueError, match="classes must be 3 different names"):
            result.trace(names)


@given(aggregated_items(), st.integers(1, 4))
def test_the_trace_follows_the_reference(job, k):
    trace, spec = calibrate(*job, k=k, learning=False).trace(), ldlcc(*job, k, epochs=1)
    np.testing.assert_allclose(trace["class_mean"], spec.class_means[spec.labels])
    for i, label in enumerate(spec.labels):
        near = [column[i] for name, column in trace.items() if name.startswith("neighbor")]
        if i in spec.neighbors:
            assert near == spec.neighbors[i].tolist()
            assert trace["s"][i] == any(spec.labels[j] != label for j in near)
        else:
            assert {*near, trace["s"][i]} == {-1}


def test_one_item_and_one_class():
    assert calibrate([[1.0]], [[0.25, 0.75]]).confidence == pytest.approx([0.75], abs=0.01)
    assert calibrate(X, np.ones((6, 1))).confidence.tolist() == [1] * 6


def test_data_frames_are_accepted():
    framed = calibrate(pd.DataFrame(X), pd.DataFrame(P), epochs=2)
    np.testing.assert_array_equal(framed.confidence, calibrate(X, P, epochs=2).confidence)


def test_progress_reaches_the_end_of_each_stage():
    calls = []
    calibrate(X, P, epochs=2, progress=lambda *call: calls.append(call))
    assert [stage for stage, done, total in calls if done == total] == ["neighbours", "training"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.where(X == 8, np.nan, X)}, r"X\[3, 0\] is nan"),
        ({"X": np.where(X == 8, -np.inf, X)}, r"X\[3, 0\] is -inf"),
        ({"X": X[:, 0]}, "X must be 2-dimensional"),
        ({"X": X[:5]}, "X has 5 rows, but there are 6 items"),
        ({"X": X[:, :0]}, "X is empty"),
        ({"X": X.astype(str)}, "X must be a rectangular array of real numbers"),
        ({"X": X + 1j}, "X must be a rectangular array of real numbers"),
        ({"X": [[1], [1, 2]]}, "X must be a rectangular array"),
        ({"X": np.ma.masked_equal(X, 8)}, "X has masked entries"),
        ({"X": [], "P": []}, "P is empty"),
        ({"P": P * 2}, "row 0 has minimum 0 and sum 2"),
        ({"P": P + [0.3, -0.3, 0]}, "row 0 has minimum -0.1"),
        ({"P": P * np.nan}, "P must be finite"),
        ({"labels": [0, 0, 0, 1, 1, 3]}, r"labels\[5\] is 3"),
        ({"labels": [0, 0, 0, 1, 1, -1]}, r"labels\[5\] is -1"),
        ({"labels": [0, 0, 0, 1, 1, 0.5]}, r"labels\[5\] is 0.5"),
        ({"labels": [0]}, "labels has 1 entries"),
        ({"k": 0}, "k must be"),
        ({"k": 0, "refinement": False}, "k must be"),
        ({"threads": 0, "refinement": False}, "threads must be"),
        ({"epochs": 0}, "epochs must be"),
        ({"seed": None}, "seed must be"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"learning_rate": np.nan}, "learning_rate must be"),
        ({"reading": "min"}, "reading must be one of"),
        ({"dtype": np.float16}, "dtype must be"),
        ({"learning_rate": 1e12}, "training diverged"),
        ({"learning_rate": 100, "epochs": 5}, "training diverged"),
        ({"X": X * 1e13}, "training diverged"),
        ({"X": X * 1e60}, "training diverged"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        calibrate(**{"X": X, "P": P, "epochs": 20} | change)


def test_equation_14_neither_overflows_nor_guesses_a_label():
    assert confidence_from_outputs([[1e308, 1e308], [1e-320, 0]]).tolist() == [0.5, 1]
    with pytest.raises(ValueError, match="needs labels"):
        confidence_from_outputs([[1, 2]], reading="label")
    with pytest.raises(ValueError, match="reading must be one of"):
        confidence_from_outputs([[1, 2]], reading="min")


def test_equation_14_is_in_float64_whatever_the_type_and_layout_of_the_outputs():
    outputs = np.random.default_rng(0).normal(size=(50, 20)).astype(np.float32)
    np.testing.assert_array_equal(
        confidence_from_outputs(np.asfortranarray(outputs)),
        confidence_from_outputs(outputs.tolist()),
    )


def test_float32_training_sees_its_targets_in_float32():
    exact, rounded = (calibrate(X, p, refinement=False, epochs=9) for p in (P, np.float32(P)))
    np.testing.assert_array_equal(exact.outputs, rounded.outputs)


def test_the_outputs_are_never_the_callers_array():
    assert not np.shares_memory(calibrate(X, P, refinement=False, learning=False).outputs, P)


@pytest.mark.parametrize("options", [{}, {"threads": 2}])
def test_threads_start_in_both_stages_and_only_when_asked(options):
    X, P = np.random.default_rng(0).normal(size=(5000, 2)), np.ones((5000, 1))
    before, started = threading.active_count(), {}

    def progress(stage, done, total):
        started[stage] = threading.active_count() > before

    calibrate(X, P, epochs=1, progress=progress, **options)
    assert started == dict.fromkeys(["neighbours", "training"], bool(options))
