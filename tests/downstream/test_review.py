from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import naive
from ldlcc_ref.downstream.review import review_queue

TWENTIETHS = st.integers(0, 20).map(lambda n: Fraction(n, 20))
CONFIDENCES = st.lists(TWENTIETHS | st.none(), min_size=1, max_size=30)


def as_floats(confidences):
    return np.array([np.nan if c is None else float(c) for c in confidences])


def test_the_default_target_is_95_percent():
    queue = review_queue([0.99, 0.6, np.nan, 0.92, 0.8])
    assert queue.order.tolist() == [2, 1, 4, 3, 0]
    assert queue.review.tolist() == [False, True, True, False, True]
    assert (queue.target_accuracy, queue.budget, queue.threshold) == (0.95, None, 0.92)
    assert (queue.accepted.count, queue.reviewed.count) == (2, 3)
    assert queue.accepted.expected_accuracy == pytest.approx(0.955)
    assert queue.reviewed.expected_errors == pytest.approx(1 + 0.4 + 0.2)


@given(CONFIDENCES, TWENTIETHS.filter(bool))
def test_a_target_accepts_as_many_as_exact_arithmetic_allows(confidences, target):
    queue = review_queue(as_floats(confidences), target_accuracy=float(target))
    labelled = [c for c in confidences if c is not None]
    assert queue.accepted.count == naive.most_labels_reaching(labelled, target)


@given(CONFIDENCES, st.integers(0, 35))
def test_a_budget_takes_the_least_confident_and_every_unlabelled_item(confidences, budget):
    values = as_floats(confidences)
    queue = review_queue(values, budget=budget)
    assert queue.review.sum() == min(max(budget, confidences.count(None)), len(values))
    assert queue.review[queue.order[: queue.reviewed.count]].all()
    ranked = np.nan_to_num(values, nan=-1)[queue.order]
    assert (np.diff(ranked) >= 0).all()
    errors = queue.accepted.expected_errors + queue.reviewed.expected_errors
    assert errors == pytest.approx(np.sum(1 - np.nan_to_num(values)))
    np.testing.assert_array_equal(values, as_floats(confidences))


def test_confidences_that_differ_by_rounding_stay_together():
    assert review_queue([1, 0.1 + 0.2, 0.3], target_accuracy=0.6).accepted.count == 1


def test_a_budget_takes_equal_confidences_in_row_order():
    queue = review_queue([0.5, 0.9, 0.5, 0.5], budget=1)
    assert queue.review.tolist() == [True, False, False, False]


def test_an_unreachable_target_accepts_nothing():
    queue = review_queue([0.9, 0.8], target_accuracy=0.99)
    assert queue.review.all()
    assert np.isnan([queue.threshold, queue.accepted.expected_accuracy]).all()


def test_many_labels_exactly_at_the_target_are_accepted():
    assert review_queue(np.full(1_000_000, 0.95)).reviewed.count == 0


@pytest.mark.parametrize(
    ("confidence", "options", "message"),
    [
        ([0.5], {"target_accuracy": 0.9, "budget": 1}, "not both"),
        ([0.5], {"target_accuracy": 95}, "0.95 means 95%"),
        ([0.5], {"target_accuracy": float("nan")}, "--target-accuracy"),
        ([0.5], {"budget": -1}, "budget"),
        ([0.5], {"budget": 0.1}, "budget"),
        ([0.5, 1.5], {}, r"confidence\[1\]"),
        ([np.inf], {}, "finite"),
        ([], {}, "empty"),
    ],
)
def test_bad_input_is_named(confidence, options, message):
    with pytest.raises(ValueError, match=message):
        review_queue(confidence, **options)


@pytest.mark.parametrize("goal", [{"target_accuracy": 0.5}, {"budget": 0}])
def test_a_doubted_label_is_never_accepted(goal):
    doubted = [False, True, False, True]
    queue = review_queue([0.6, 0.99, np.nan, 0.9], doubted=doubted, **goal)
    assert queue.order.tolist() == [2, 3, 1, 0]
    assert queue.review.tolist() == [False, True, True, True]
