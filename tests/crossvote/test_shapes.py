"""Job shapes that mislead simpler methods, and what the user is told about them."""

import pickle

import numpy as np
import pytest

from benchmarks import shapes
from benchmarks.datasets import load
from jobs import coded_rows, from_rows, from_words, independent_crowd, votes_from_grid
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.crossvote.copies import count_once, speakers
from ldlcc_ref.crossvote.warnings import Concern, vote_warnings
from ldlcc_ref.votes import Votes

SHAPES = {title: shape for title, shape in shapes.shapes() if "1000 classes" not in title}


@pytest.mark.parametrize("title", SHAPES)
def test_the_shape_holds(title):
    assert SHAPES[title](np.random.default_rng(0)).holds


def test_copies_are_named_in_a_warning_unless_the_user_grouped_them():
    rng = np.random.default_rng(0)
    grid = shapes.answers(rng, rng.integers(2, size=500), [0.9, 0.9, 0.9, 0.7], 2)
    votes = votes_from_grid(grid[:, [0, 1, 2, 3, 3, 3]], 2)
    found, grouped = cross_vote(votes), cross_vote(votes, groups=[[3, 4], [5, 4]])
    assert found.copies == ((3, 4, 5),) and found.warnings[0].endswith("once: '3', '4', '5'")
    assert grouped.copies == grouped.warnings == ()
    assert np.array_equal(found.distribution, grouped.distribution)
    once = cross_vote(votes_from_grid(grid, 2))
    np.testing.assert_allclose(found.distribution, once.distribution, atol=1e-12)


def test_agreeing_on_one_test_question_makes_no_copies():
    rng = np.random.default_rng(0)
    grid = shapes.answers(rng, rng.integers(5, size=600), [0.68] * 400, 5)
    rows = coded_rows(shapes.cast(rng, grid, 5, per_item=5))
    rows += [(600, worker, 1) for worker in range(100)]
    assert cross_vote(from_rows(rows)).copies == ()


def test_one_group_of_everybody_leaves_no_overlap():
    result = cross_vote(from_words("001 111 000 " * 50, 2), groups=[[0, 1, 2]])
    assert result.assumed.all() and "no item has two votes" in result.warnings[0]


def test_a_group_casts_its_commonest_label_or_each_of_those_tied():
    merged = count_once(from_words("0110 012. 1..0", 3), speakers(4, [[0, 1, 2]]))
    assert merged.counts().tolist() == [[1, 1, 0], [1, 1, 1], [1, 1, 0]]


def test_sources_that_only_say_one_thing_keep_their_labels_but_earn_no_trust():
    rng = np.random.default_rng(0)
    truth, says = rng.integers(2, size=600), np.array([1, 1, 1, 0, 0])
    fires = rng.random((600, 5)) < np.where(truth[:, None] == says, 0.6, 0.1)
    votes = votes_from_grid(np.where(fires, says, -1), 2)
    result, counts = cross_vote(votes), votes.counts()
    unopposed = (counts > 0).sum(axis=1) == 1
    assert np.mean((result.labels == counts.argmax(axis=1))[unopposed]) > 0.99
    assert result.assumed.all() and result.accuracy_range == (0, 1)
    assert "always give the same label" in result.warnings[-1]


def test_one_dissent_gets_one_message():
    result = cross_vote(from_words("001 " + "000 " * 199, 2))
    (message,) = result.warnings
    assert "'0' dominates" in message and "raw agreement is 99.7%" in message
    assert result.confidence.mean() > 0.95 and not result.assumed.any()


def test_a_warning_keeps_its_concern_through_a_pickle():
    (warning,) = vote_warnings(from_words("00 00", 2))
    copied = pickle.loads(pickle.dumps(warning))
    assert copied == warning and copied.concern is Concern.ONE_CLASS


def test_constant_workers_are_named_and_do_not_make_the_others_look_random():
    rng = np.random.default_rng(0)
    grid = shapes.answers(rng, (rng.random(300) < 0.3).astype(int), [0.9] * 3, 2)
    (message,) = vote_warnings(votes_from_grid(np.hstack([grid, np.ones_like(grid)]), 2))
    assert message.endswith("show nothing of an item: '3', '4', '5'")


def test_votes_without_workers_are_judged_like_those_of_equal_workers():
    named, _ = independent_crowd([0.7] * 5, 500, 3)
    found = cross_vote(Votes.from_columns(named.item, None, named.label))
    assert found.copies == found.warnings == () and not found.assumed.any()
    assert abs(found.confidence - cross_vote(named).confidence).mean() < 0.03


def test_grades_in_order_give_the_chance_of_being_within_one():
    rng = np.random.default_rng(0)
    truth = rng.integers(7, size=600)
    grid = np.clip(np.round(truth[:, None] + rng.normal(size=(600, 4))), 0, 6).astype(int)
    votes = votes_from_grid(grid, 7)
    result = cross_vote(votes, ordered=True)
    near = abs(np.arange(7) - result.labels[:, None]) <= 1
    np.testing.assert_allclose(result.within_one, (result.distribution * near).sum(axis=1))
    by_chance = near.mean()
    assert 1.5 * by_chance < result.within_one.mean() < near[range(600), truth].mean()  # modest
    assert cross_vote(votes).within_one is None


@pytest.mark.parametrize("name", ["nyt_relevance", "politifact"])
def test_real_workers_who_barely_agree_give_no_certainty(further_data_folder, name):
    data = load(further_data_folder, name)
    result = cross_vote(data.votes)
    low, high = result.accuracy_range
    assert low < np.mean(result.labels == data.gold) < high
    assert result.confidence.max() < 0.95


def test_the_real_set_with_a_crowded_item_has_no_copies(data_folder):
    assert cross_vote(load(data_folder, "weather_cf").votes).copies == ()
