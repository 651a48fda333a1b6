import tracemalloc

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

import naive
from ldlcc_ref.downstream.workers import worker_table
from ldlcc_ref.votes import Votes, votes_from_codes, with_items
from strategies import vote_rows


def from_grid(*lines):
    """One string per worker and one letter per item; a dot is no vote."""
    grid = np.array([list(line) for line in lines])
    worker, item = np.nonzero(grid != ".")
    names = [[str(n) for n in range(size)] for size in grid.shape[::-1]]
    label = np.array(["abc".index(letter) for letter in grid[worker, item]])
    return votes_from_codes(item, worker, label, *names, list("abc"))


def simulated(per_item, n_items=3000):
    """Twelve workers who err independently over three classes."""
    rng = np.random.default_rng(0)
    skill, truth = np.linspace(0.5, 0.95, 12), rng.integers(3, size=n_items)
    worker = rng.random((n_items, 12)).argsort()[:, :per_item].ravel()
    item = np.repeat(np.arange(n_items), per_item)
    slip = (rng.random(len(item)) > skill[worker]) * rng.integers(1, 3, len(item))
    return Votes.from_columns(item, worker, (truth[item] + slip) % 3), skill, truth


@given(vote_rows(), st.dictionaries(st.integers(0, 7), st.integers(0, 3), max_size=3))
def test_it_equals_judging_each_vote_by_the_others(rows, known):
    votes = Votes.from_columns(*zip(*rows, strict=True))
    gold = np.array([known.get(i, -1) for i in range(votes.n_items)]).clip(max=votes.n_classes - 1)
    named = {item: votes.classes[c] for item, c in zip(votes.items, gold, strict=True) if c >= 0}
    expected = naive.worker_accuracies(rows, votes.classes, named)
    table = worker_table(votes, gold=gold)
    np.testing.assert_allclose(table.accuracy, [expected.get(w, np.nan) for w in votes.workers])
    if expected:
        assert (np.diff([0 * table.low, table.low, table.accuracy, table.high], axis=0) >= 0).all()
        assert (np.diff(table.accuracy[table.order]) < 1e-9).all()


@pytest.mark.parametrize("per_item", [2, 3, 7])
def test_intervals_hold_simulated_skills_and_the_order_follows_them(per_item):
    votes, skill, _ = simulated(per_item)
    table = worker_table(votes)
    assert ((table.low <= skill) & (skill <= table.high)).sum() >= 11
    assert scipy.stats.spearmanr(table.accuracy, skill).statistic > 0.9


def test_gold_narrows_the_interval_to_the_binomial_one():
    votes, _, truth = simulated(3)
    table = worker_table(votes, gold=truth)
    right = np.bincount(votes.worker, votes.label == truth[votes.item]).astype(int)
    exact = scipy.stats.binomtest(right[4], table.votes[4]).proportion_ci()
    assert (table.low[4], table.high[4]) == pytest.approx(exact, abs=0.003)


def test_items_with_many_votes_are_judged_like_the_rest():
    """From 16 votes on, an item's chances are multiplied as logarithms."""
    rng = np.random.default_rng(0)
    rows = [(str(i), str(w), "abc"[rng.integers(3)]) for i in range(6) for w in range(13 + i)]
    votes = Votes.from_columns(*zip(*rows, strict=True))
    expected = naive.worker_accuracies(rows, votes.classes, {})
    np.testing.assert_allclose(worker_table(votes).accuracy, [expected[w] for w in votes.workers])


def test_memory_is_one_table_of_items_by_classes_however_many_labels_the_workers_use():
    rng, item = np.random.default_rng(0), np.repeat(np.arange(2000), 3)
    votes = Votes.from_columns(item, *rng.integers(500, size=(2, len(item))))
    worker_table(from_grid("ab", "ab"))  # imports and compiles
    tracemalloc.start()
    worker_table(votes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * 8 * votes.n_items * votes.n_classes


def test_anonymous_votes_are_refused():
    with pytest.raises(ValueError, match="the worker table needs to know which worker"):
        worker_table(Votes.from_columns([1, 1], None, ["a", "b"]))


def test_the_commonest_confusion_is_counted():
    right = "aaaabbbbcccc"
    table = worker_table(from_grid(right, right, right, "aaabbbbbaaac"))
    assert table.mistook.tolist() == [-1, -1, -1, 2]
    assert table.mistook_for.tolist() == [-1, -1, -1, 0]
    assert table.mistook_count.tolist() == [0, 0, 0, 3]


def test_a_worker_who_was_never_checked_gets_the_jobs_mean_and_a_wide_interval():
    table = worker_table(from_grid("abab.", "abab.", "abab.", "....b"))
    assert (table.votes[3], table.judged[3]) == (1, 0)
    assert table.accuracy[3] == pytest.approx(13 / 14)  # twelve agreeing votes, smoothed
    assert table.high[3] - table.low[3] > 0.6


def test_a_worker_or_an_item_without_votes_changes_nothing():
    plain = worker_table(from_grid("abab", "abbb", "abab"))
    padded = worker_table(with_items(from_grid("....", "abab", "abbb", "abab"), ["new"]))
    np.testing.assert_array_equal(padded.accuracy, [np.nan, *plain.accuracy])
    assert padded.order.tolist() == [1, 3, 2, 0]


@pytest.mark.parametrize("grid", [("ab..", "..ab"), ("aa.", ".aa")])
def test_nothing_is_claimed_without_overlap_or_a_second_class(grid):
    table = worker_table(from_grid(*grid))
    assert table.votes.tolist() == [2, 2]
    assert not table.judged.any()
    assert np.isnan([table.accuracy, table.low, table.high]).all()


def test_gold_lifts_the_worker_whom_the_majority_outvoted():
    votes = from_grid("aabab", "aabab", "babbb")
    assert worker_table(votes).order[-1] == 2
    assert worker_table(votes, gold=[1, 0, -1, -1, 2]).order[0] == 2


@pytest.mark.parametrize("gold", [[0], [0, 3], [0, -2]])
def test_bad_gold_is_named(gold):
    with pytest.raises(ValueError, match="gold"):
        worker_table(from_grid("ab", "ab"), gold=gold)
