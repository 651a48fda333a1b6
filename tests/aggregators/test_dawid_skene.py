import numpy as np
import pytest
from hypothesis import given

import naive
from jobs import coded_rows, from_rows, independent_crowd, votes_from_grid
from ldlcc_ref.aggregators.dawid_skene import dawid_skene
from ldlcc_ref.aggregators.majority import majority_vote
from real_sets import load
from strategies import vote_rows


@given(vote_rows())
def test_rounds_match_the_naive_twin(rows):
    votes = from_rows(rows)
    expected = naive.vote_share_rows(coded_rows(votes), votes.n_items, votes.n_classes)
    for _ in range(3):
        expected = naive.dawid_skene_round(coded_rows(votes), expected, 0.01)
    found = dawid_skene(votes, max_rounds=3, tolerance=1e-300)
    np.testing.assert_allclose(found, expected, atol=1e-10)


@pytest.mark.parametrize("n_workers", [15, 16, 17, 40])
def test_long_products_match_sums_of_logarithms(n_workers):
    votes, _ = independent_crowd([0.3] * n_workers, 6, 3)
    expected = naive.dawid_skene_round(coded_rows(votes), majority_vote(votes), 0.01)
    np.testing.assert_allclose(dawid_skene(votes, max_rounds=1), expected, rtol=1e-9)


def test_thousands_of_votes_on_an_item_do_not_underflow():
    votes, truth = independent_crowd([0.2] * 4000, 12, 4)
    np.testing.assert_allclose(dawid_skene(votes), np.eye(4)[truth], atol=1e-9)


def test_a_worker_who_always_swaps_two_classes_is_evidence():
    truth = np.arange(40) % 2
    grid = np.column_stack([truth, truth, 1 - truth])
    grid[:2, :2] = -1
    assert dawid_skene(votes_from_grid(grid, 2)).argmax(axis=1).tolist() == truth.tolist()


def test_an_item_without_votes_gets_the_prior_and_changes_nothing():
    grid = [[0, 0], [0, 0], [0, 0], [1, 1]]
    P = dawid_skene(votes_from_grid([*grid, [-1, -1]], 2))
    np.testing.assert_allclose(P[-1], [0.75, 0.25], atol=0.01)
    np.testing.assert_allclose(P[:-1], dawid_skene(votes_from_grid(grid, 2)), atol=1e-4)


def test_it_stops_once_nothing_moves():
    votes, _ = independent_crowd([0.9] * 5, 50, 2)
    calls = []
    dawid_skene(votes, progress=lambda stage, done, total: calls.append(done))
    assert 2 < len(calls) < 30 and calls == [*range(1, len(calls)), 100]


@pytest.mark.parametrize("option", [{"max_rounds": 0}, {"tolerance": -1}, {"tolerance": np.nan}])
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        dawid_skene(votes_from_grid([[0, 1]], 2), **option)


def test_a_table_too_large_for_memory_is_refused():
    votes = from_rows([(v, 0, v) for v in range(23_000)])
    with pytest.raises(ValueError, match=r"too many classes \(23000\)"):
        dawid_skene(votes)


def test_it_is_more_accurate_than_majority_vote_on_labelme(data_folder):
    data = load(data_folder, "labelme")
    ours, majority = (f(data.votes).argmax(1) == data.gold for f in (dawid_skene, majority_vote))
    assert ours.sum() > majority.sum()
