"""What gold teaches, and the range of a job's accuracy."""

import numpy as np
import pytest

from jobs import independent_crowd, votes_from_grid
from ldlcc_ref.crossvote.algorithm import cross_vote

VOTES, _ = independent_crowd(np.linspace(0.4, 0.8, 4), 2000, 3, frequencies=[0.5, 0.3, 0.2])
PLAIN = cross_vote(VOTES)
# The truth is drawn from the result, so that its confidences are right until a test spoils them.
TRUTH = np.random.default_rng(0).multinomial(1, PLAIN.distribution).argmax(axis=1)


def gold_on(items, truth=TRUTH):
    return np.where(np.isin(np.arange(len(truth)), items), truth, -1)


def width(bounds):
    return bounds[1] - bounds[0]


def test_gold_that_is_not_said_to_be_random_changes_no_other_item():
    result = cross_vote(VOTES, gold=gold_on(range(200)))
    assert np.array_equal(result.labels[:200], TRUTH[:200]) and not result.gold_is_random
    assert np.array_equal(result.distribution[200:], PLAIN.distribution[200:])
    rest = np.arange(2000) >= 200
    assert result.range_of(result.labels, rest) == PLAIN.range_of(PLAIN.labels, rest)


def test_random_gold_judges_workers_who_never_meet():
    skills = np.array([0.1, 0.95])
    votes, truth = independent_crowd(skills, 2000, 3)
    turn = np.arange(2000) % 2
    grid = np.where(turn[:, None] == [0, 1], votes.label.reshape(2000, 2), -1)
    result = cross_vote(votes_from_grid(grid, 3), gold=gold_on(range(400), truth), random_gold=True)
    for worker in 0, 1:
        on_gold = (grid[:, worker] == truth)[worker:400:2].mean()
        skill = result.model.crowd.known[worker] / 200
        assert skill + (1 - skill) / 3 == pytest.approx(on_gold, abs=0.02)
        assert result.confidence[400 + worker :: 2].mean() == pytest.approx(on_gold, abs=0.04)


def test_random_gold_can_turn_a_workers_votes_against_their_label():
    votes, truth = independent_crowd([0.9], 600, 3)
    shifted = (truth + 1) % 3
    result = cross_vote(votes, gold=gold_on(range(300), shifted), random_gold=True)
    assert np.array_equal(result.labels, result.distribution.argmax(axis=1))
    assert np.all((result.labels != votes.label)[300:] & (result.runner_up != votes.label)[300:])


def test_the_range_narrows_with_random_gold_and_keeps_covering():
    results = [
        cross_vote(VOTES, gold=gold_on(range(n)), random_gold=True) for n in (0, 50, 500, 2000)
    ]
    widths = [width(result.accuracy_range) for result in results]
    assert 0.4 > widths[0] > 1.5 * widths[1] > 3 * widths[2] > widths[3] == 0
    for result in results:
        low, high = result.accuracy_range
        assert low <= np.mean(result.labels == TRUTH) <= high


def test_the_range_follows_gold_that_contradicts_the_votes():
    truth = np.where(np.arange(2000) % 3, TRUTH, (TRUTH + 1) % 3)
    result = cross_vote(VOTES, gold=gold_on(range(100), truth), random_gold=True)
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


def test_a_few_vouched_answers_move_little_and_none_move_nothing():
    few = cross_vote(VOTES, gold=gold_on(range(3)), random_gold=True)
    assert 0 < abs(few.distribution - PLAIN.distribution)[3:].mean() < 0.1
    assert np.mean(few.labels == PLAIN.labels) > 0.9
    none = cross_vote(VOTES, random_gold=True)
    assert np.array_equal(none.distribution, PLAIN.distribution) and not none.gold_is_random
