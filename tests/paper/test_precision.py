"""Rounding decides nothing, in whichever type the input comes."""

import numpy as np
import pandas as pd
import pytest

from ldlcc_ref import brier_score, calibrate, calibration_bins, refine, standardize
from ldlcc_ref.paper.labels import winning_labels
from ldlcc_ref.paper.scaling import min_max_scale

every_type = pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])


def above(value, dtype):
    return np.nextafter(dtype(value), dtype(2))


def sums_of_shares(dtype):
    shares = np.random.default_rng(0).dirichlet([1, 1, 1], 200).astype(dtype)
    sums = shares[:, 0] + shares[:, 1] + shares[:, 2]
    assert len(set(sums)) > 1
    return sums


@every_type
@pytest.mark.parametrize("scale", [standardize, min_max_scale])
def test_a_column_that_is_constant_but_for_rounding_becomes_0(scale, dtype):
    X = np.column_stack([-1024 * sums_of_shares(dtype), np.arange(200, dtype=dtype)])
    assert scale(X)[:, 1].any()
    assert not scale(X)[:, 0].any()
    assert not scale(2 * X, like=X)[:, 0].any()


def test_each_column_of_a_frame_is_judged_by_its_own_type():
    seconds = 1.7e9 + np.arange(200.0)  # as float32, this would be rounding too
    scaled = standardize(pd.DataFrame({"sum": sums_of_shares(np.float32), "time": seconds}))
    np.testing.assert_allclose(scaled.std(axis=0), [0, 1])


@pytest.mark.parametrize("column", [[1e-300, 2e-300], [1e13, 1e13 + 1], np.float32([1e5, 1e5 + 1])])
def test_a_small_real_difference_stays_a_feature(column):
    assert standardize(np.reshape(column, (2, 1))).tolist() == [[-1], [1]]


@every_type
def test_rounding_is_allowed_for_at_0_and_at_1(dtype):
    high = above(1, dtype)
    P = np.array([[high, 1 - high], [0.5, 0.5]], dtype)
    assert calibrate([[0], [1]], P, epochs=1).raw_confidence.tolist() == [1, 0.5]
    assert brier_score(P[0], [True, False]) == 0


@pytest.mark.parametrize(("dtype", "excess"), [("f2", 0.02), ("f4", 1e-4), ("f8", 1e-7)])
def test_more_than_rounding_is_refused(dtype, excess):
    with pytest.raises(ValueError, match="must be a distribution"):
        refine([[0]], np.array([[1 + excess, -excess]], dtype))
    for wrong in (1 + excess, -excess):
        with pytest.raises(ValueError, match=r"must lie in \[0, 1\]"):
            brier_score(np.array([wrong], dtype), [True])


@every_type
def test_rows_sum_to_1_as_well_as_their_type_allows(dtype):
    P = np.full((2, 7), 1 / 7, dtype)
    np.testing.assert_allclose(refine([[0], [1]], P, labels=[0, 1]).targets.sum(axis=1), 1, 1e-6)


@every_type
def test_a_tie_goes_to_the_first_class(dtype):
    P = np.array([[0.4, above(0.4, dtype), 0.2], [0.39, 0.41, 0.2]], dtype)
    assert winning_labels(P).tolist() == [0, 1]
    assert calibrate([[0], [1]], P, learning=False).labels.tolist() == [0, 1]


@every_type
def test_equal_confidences_all_pass_equation_5(dtype):
    P = np.array([[0.7, 0.3], [above(0.7, dtype), 0.3]], dtype)
    assert refine([[0], [1]], P).high.all()
    assert calibrate([[0], [1]], P, learning=False).refinement.high.all()


@every_type
def test_a_confidence_on_an_edge_is_still_on_it_after_calibrate(dtype):
    P = np.array([[0.6, 0.4], [0.2, 0.8]], dtype)
    result = calibrate([[0], [1]], P, refinement=False, learning=False)
    for confidence in (result.raw_confidence, result.confidence):
        assert np.flatnonzero(calibration_bins(confidence, [1, 1]).counts).tolist() == [5, 7]


def test_float64_just_past_an_edge_is_in_the_next_bin():
    assert calibration_bins([0.6 + 1e-8], [1]).counts.argmax() == 6
