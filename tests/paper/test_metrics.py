import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import naive
from ldlcc_ref import auroc, brier_score, calibration_bins, expected_calibration_error

VOTE_SHARES = st.lists(st.tuples(st.fractions(0, 1, max_denominator=20), st.booleans()), min_size=1)


@given(VOTE_SHARES, st.integers(1, 20))
def test_ece_matches_exact_fractions(pairs, bins):
    confidence, correct = zip(*pairs, strict=True)
    found = expected_calibration_error([float(c) for c in confidence], correct, bins)
    assert found == pytest.approx(naive.ece(confidence, correct, bins), abs=1e-12)


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1))
def test_ece_is_within_0_and_1(pairs):
    assert 0 <= expected_calibration_error(*zip(*pairs, strict=True)) <= 1


@pytest.mark.parametrize("bins", [3, 10, 15, 49])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_each_edge_belongs_to_the_bin_below(bins, dtype):
    edges = np.array([float(Fraction(t, bins)) for t in range(bins + 1)], dtype)
    assert calibration_bins(edges, [1] * len(edges), bins).counts.tolist() == [2] + [1] * (bins - 1)


def test_worked_example():
    table = calibration_bins([0.45, 0.5, 0.1 + 0.2], [1, 0, 0])
    assert table.counts.tolist() == [0, 0, 1, 0, 2, 0, 0, 0, 0, 0]
    assert (table.confidence[4], table.accuracy[4]) == (pytest.approx(0.475), 0.5)
    assert table.total_error[4] == pytest.approx(0.05)
    assert math.isnan(table.accuracy[0])
    assert brier_score([0.9, 0.5], [True, False]) == pytest.approx(0.13)


@given(VOTE_SHARES)
def test_auroc_counts_pairs(pairs):
    confidence, correct = zip(*pairs, (0.5, True), (0.25, False), strict=True)
    assert auroc(confidence, correct) == pytest.approx(naive.auroc(confidence, correct))


def test_auroc_is_undefined_without_a_wrong_label():
    assert math.isnan(auroc([0.2, 0.9], [1, 1]))


@pytest.mark.parametrize("metric", [expected_calibration_error, brier_score, auroc])
@pytest.mark.parametrize(
    ("confidence", "correct", "message"),
    [
        ([], [], "confidence is empty"),
        ([1.1], [1], r"confidence must lie in \[0, 1\]"),
        ([np.nan], [1], "confidence must be finite"),
        ([0.5], [2], "correct must hold only"),
        ([0.5], [1, 0], "correct has 2 entries"),
    ],
)
def test_bad_input(metric, confidence, correct, message):
    with pytest.raises(ValueError, match=message):
        metric(confidence, correct)
