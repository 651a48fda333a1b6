"""What gold teaches, and the range of a job's accuracy."""

import numpy as np
import pytest

from jobs import independent_crowd, votes_from_grid
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.crossvote.gold import how_picked
from ldlcc_ref.crossvote.warnings import Concern

VOTES, _ = independent_crowd(np.linspace(0.4, 0.8, 4), 2000, 3, frequencies=[0.5, 0.3, 0.2])
PLAIN = cross_vote(VOTES)
# The truth is drawn from the result, so that its confidences are right until a test spoils them.
TRUTH = np.random.default_rng(0).multinomial(1, PLAIN.distribution).argmax(axis=1)


def gold_on(items, truth=TRUTH):
    return np.where(np.isin(np.arange(len(truth)), items), truth, -1)


def width(bounds):
    return bounds[1] - bounds[0]


@pytest.mark.parametrize(
    ("items", "sign"),
    [
        (np.flatnonzero(PLAIN.labels != TRUTH)[:12], "contradict the votes"),
        (np.flatnonzero(TRUTH == 0)[:20], "of one class"),
        (np.flatnonzero(TRUTH != 0)[:60], "the job's proportions"),
        (np.argsort(PLAIN.confidence)[:400:8], "less sure items"),
    ],
)
def test_picked_gold_is_named_and_changes_no_other_item(items, sign):
    result = cross_vote(VOTES, gold=gold_on(items))
    assert sign in result.warnings[0] and not result.gold_is_random
    assert result.warnings[0].concern is Concern.PICKED_GOLD
    assert np.array_equal(*(np.delete(r.distribution, items, axis=0) for r in (result, PLAIN)))
    assert np.array_equal(result.labels[items], TRUTH[items])
    assert width(result.accuracy_range) > 0.9 * width(PLAIN.accuracy_range)


@pytest.mark.parametrize("size", [10, 50, 1000])
def test_a_random_sample_is_seldom_refused(size):
    rng, majority = np.random.default_rng(0), VOTES.counts().argmax(axis=1)
    draws = (gold_on(rng.choice(2000, size, replace=False)) for _ in range(200))
    refused = [how_picked(PLAIN.labels, PLAIN.confidence, gold, majority) for gold in draws]
    assert sum(sign is not None for sign in refused) <= 5


def test_corrections_mixed_into_a_sample_change_no_label():
    truth = np.where(np.arange(2000) < 50, (PLAIN.labels + 1) % 3, TRUTH)
    result = cross_vote(VOTES, gold=gold_on(range(80), truth))
    assert "far more often than expected" in result.warnings[0]
    assert np.array_equal(result.labels[80:], PLAIN.labels[80:])


def test_the_range_narrows_with_random_gold_and_keeps_covering():
    results = [cross_vote(VOTES, gold=gold_on(range(n))) for n in (0, 50, 500, 2000)]
    widths = [width(result.accuracy_range) for result in results]
    assert 0.4 > widths[0] > 1.5 * widths[1] > 3 * widths[2] > widths[3] == 0
    for result in results:
        low, high = result.accuracy_range
        assert low <= np.mean(result.labels == TRUTH) <= high


def test_the_range_follows_gold_that_contradicts_the_votes():
    truth = np.where(np.arange(2000) % 3, TRUTH, (TRUTH + 1) % 3)
    result = cross_vote(VOTES, gold=gold_on(range(100), truth))
    low, high = result.accuracy_range
    assert low < np.mean(result.labels == truth) < high < PLAIN.confidence.mean() - 0.1


def test_the_range_of_other_labels_and_of_some_items():
    sure = PLAIN.confidence > np.median(PLAIN.confidence)
    majority = VOTES.counts().argmax(axis=1)
    for labels, among in [((PLAIN.labels + 1) % 3, None), (PLAIN.labels, sure), (majority, ~sure)]:
        low, high = PLAIN.range_of(labels, among)
        assert 0 <= low < np.mean((labels == TRUTH)[among]) < high <= 1 and high - low < 0.5
    assert PLAIN.range_of(PLAIN.labels, sure)[0] > PLAIN.accuracy_range[0]
    assert np.isnan(PLAIN.range_of(PLAIN.labels, sure & False)).all()


def panel_with_one_good_judge():
    """Four judges share one belief, which is wrong on a third of the items. The fifth is right."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=900)
    belief = np.where(rng.random(900) < 1 / 3, 1 - truth, truth)
    grid = np.column_stack([belief] * 4 + [truth])
    slips = rng.random(grid.shape) < 0.05
    return votes_from_grid(np.where(slips, 1 - grid, grid), 2), truth


def test_only_gold_that_is_vouched_for_teaches_whom_to_believe():
    votes, truth = panel_with_one_good_judge()
    gold = gold_on(range(150), truth)
    unvouched = cross_vote(votes, gold=gold)
    vouched = cross_vote(votes, gold=gold, random_gold=True)
    assert np.array_equal(unvouched.labels[150:], cross_vote(votes).labels[150:])
    assert np.mean((unvouched.labels == truth)[150:]) < 0.7
    assert np.mean((vouched.labels == truth)[150:]) > 0.9
    assert vouched.gold_is_random and vouched.warnings == ()
    assert np.mean(vouched.model.apply(votes).argmax(axis=1) == truth) > 0.9


def test_unvouched_gold_never_weighs_workers():
    result = cross_vote(VOTES, gold=gold_on(range(200)))
    assert result.gold_is_random and result.model.lesson.offsets.any()
    assert not result.model.lesson.worker_weights.any()


def test_a_few_vouched_answers_move_little_and_none_move_nothing():
    few = cross_vote(VOTES, gold=gold_on(range(3)), random_gold=True)
    assert 0 < abs(few.distribution - PLAIN.distribution)[3:].mean() < 0.1
    assert np.mean(few.labels == PLAIN.labels) > 0.9
    none = cross_vote(VOTES, random_gold=True)
    assert np.array_equal(none.distribution, PLAIN.distribution) and not none.gold_is_random


def test_picked_gold_is_recognised_from_any_labels_even_if_some_are_missing():
    labels = np.tile([0] * 8 + [1, -1], 100)
    confidence = np.where(labels >= 0, 0.9, np.nan)
    half_and_half = [*np.flatnonzero(labels == 0)[:30], *np.flatnonzero(labels == 1)[:30]]
    truth = abs(labels)
    assert "proportions" in how_picked(labels, confidence, gold_on(half_and_half, truth))
    assert how_picked(labels, confidence, gold_on(range(60), truth)) is None
