"""Jobs far too small to learn from must still get sensible answers."""

import numpy as np
import pytest

from jobs import from_words
from ldlcc_ref.crossvote.algorithm import cross_vote

# Two clusters of four items, then a split vote in each, then an item without votes in the second.
CLUSTERED = from_words("00 00 00 00 11 11 11 11 10 10 ..", 2)
CLUSTER_X = np.array([0, 0.2, 0.1, 0.3, 5, 5.2, 5.1, 4.9, 0.15, 5.05, 5.1])[:, None]


@pytest.mark.parametrize("X", [None, [[0], [9], [1], [8], [0.5], [8.5]]])
def test_a_class_that_never_wins_keeps_a_share(X):
    result = cross_vote(from_words("200 111 000 112 000 111", 3), X)
    assert result.labels.tolist() == [0, 1, 0, 1, 0, 1]
    assert (result.distribution[[0, 3], 2] > 0.01).all()
    assert "too little to learn from" in result.warnings[0]


def test_one_vote_is_worth_less_than_three_even_from_a_new_worker():
    result = cross_vote(from_words("111. 000. 010. 111. .1.. ...0", 2))
    assert result.labels.tolist() == [1, 0, 0, 1, 1, 0]
    assert result.confidence[4] < result.confidence[0] < 1
    assert result.confidence[5] < result.confidence[1] < 1
    assert not result.assumed.any()


def test_without_overlap_confidence_is_assumed_unless_there_is_enough_gold():
    votes = from_words("0. 1. .1 .0 " * 15, 2)
    result = cross_vote(votes)
    assert result.assumed.all() and "reliability cannot be measured" in result.warnings[0]
    assert ((result.confidence > 0.6) & (result.confidence < 0.9)).all()
    result = cross_vote(votes, gold=np.where(np.arange(60) < 50, votes.label, -1), random_gold=True)
    assert not result.assumed.any() and "rests on the gold" in result.warnings[0]


@pytest.mark.parametrize("n_classes", [1, 2])
def test_one_class_says_nothing(n_classes):
    result = cross_vote(from_words("00. 000 ..0", n_classes))
    assert not result.labels.any() and result.assumed.all()
    assert "only one class" in result.warnings[0]
    assert ((result.confidence < 1) == (n_classes == 2)).all()


@pytest.mark.parametrize("repeats", [1, 2, 7])
def test_workers_who_cannot_be_told_apart_tie_exactly(repeats):
    result = cross_vote(from_words("10 01 11 00 " * repeats, 2))
    np.testing.assert_allclose(result.distribution[:2], 0.5, rtol=0, atol=1e-13)
    assert result.labels[:4].tolist() == [0, 0, 1, 0]


def test_features_break_ties_and_label_an_item_without_votes():
    result = cross_vote(CLUSTERED, CLUSTER_X)
    assert result.labels.tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 0, 1, 1]
    assert result.confidence[-1] < result.confidence[4] and not result.assumed.any()


def test_an_item_without_features_is_judged_by_its_votes_and_named():
    result = cross_vote(CLUSTERED, CLUSTER_X, has_features=np.arange(11) != 5)
    assert result.labels[5] == 1 and result.warnings[-1].endswith(": '5'")


def test_an_item_with_neither_votes_nor_features_is_assumed():
    result = cross_vote(CLUSTERED)
    assert np.flatnonzero(result.assumed).tolist() == [10]
    assert result.confidence[10] == pytest.approx(0.5, abs=0.1)


def test_gold_overrules_the_votes_even_with_a_class_that_nobody_chose():
    result = cross_vote(from_words("100 111 000 111 000", 3), gold=[1, -1, -1, 2, 0])
    assert result.labels.tolist() == [1, 1, 0, 2, 0]
