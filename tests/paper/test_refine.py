import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ldlcc_ref import refine
from ldlcc_ref.paper.labels import winning_labels
from strategies import aggregated_items

K = st.integers(1, 5)


def test_worked_example():
    X = [[0], [1], [2], [10], [11], [3]]
    P = [[0.9, 0.1, 0], [0.9, 0.1, 0], [0.6, 0.4, 0], [0.2, 0.8, 0], [0.2, 0.8, 0], [0.2, 0.8, 0]]
    step = refine(X, P, k=1)
    np.testing.assert_allclose(step.class_means, [0.8, 0.8, np.nan])
    assert step.high.tolist() == [True, True, False, True, True, True]
    assert step.neighbors.tolist() == [[1], [0], [4], [3], [1]]
    assert step.kept.tolist() == [True, True, False, True, True, False]
    assert step.targets[:, 0].tolist() == [1, 1, 0.6, 0, 0, 0.2]


def test_three_neighbours_must_agree_by_default():
    X, P = [[0], [1], [2], [3], [9]], [[0.8, 0.2]] * 4 + [[0.2, 0.8]]
    assert refine(X, P).kept.tolist() == [True] * 4 + [False]
    assert not refine(X[1:], P[1:]).kept.any()


def test_a_given_label_is_judged_by_its_own_entry():
    step = refine([[0], [1], [2]], [[0.1, 0.9], [0.6, 0.4], [0.8, 0.2]], labels=[0, 0, 0])
    assert step.class_means[0] == pytest.approx(0.5)
    assert step.high.tolist() == [False, True, True]


@given(aggregated_items(), K)
def test_kept_rows_are_one_hot_and_the_rest_untouched(job, k):
    X, P = job
    step = refine(X, P, k=k)
    one_hot = np.eye(P.shape[1])[P.argmax(axis=1)]
    np.testing.assert_array_equal(step.targets, np.where(step.kept[:, None], one_hot, P))


@given(aggregated_items(), K)
def test_kept_is_within_high_and_shrinks_as_k_grows(job, k):
    step, wider = refine(*job, k=k), refine(*job, k=k + 1)
    assert (step.kept <= step.high).all()
    assert (wider.kept <= step.kept).all()


@given(aggregated_items(), st.integers(-(10**9), 10**9), st.data())
def test_unchanged_by_translation_and_by_renaming_classes(job, shift, data):
    X, P = job
    order = np.array(data.draw(st.permutations(range(P.shape[1]))))
    renamed = np.argsort(order)[winning_labels(P)]
    step, moved = refine(X, P), refine(X + shift, P[:, order], labels=renamed)
    np.testing.assert_array_equal(moved.high, step.high)
    np.testing.assert_array_equal(moved.kept, step.kept)
    np.testing.assert_array_equal(moved.targets, step.targets[:, order])


def test_a_large_class_of_equal_confidences_passes_whole():
    n = 500_000
    assert refine(np.zeros((n, 1)), np.tile([0.7, 0.3], (n, 1))).high.all()


def test_a_lone_high_item_is_not_sharpened():
    step = refine([[0], [1]], [[0.9, 0.1], [0.6, 0.4]])
    assert (step.high.tolist(), step.kept.tolist()) == ([True, False], [False, False])


def test_rounding_does_not_break_a_tie():
    assert winning_labels(np.array([[0.3, 0.1 + 0.2], [0.3, 0.31]])).tolist() == [0, 1]
