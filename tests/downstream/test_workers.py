import tracemalloc

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from jobs import votes_from_grid
from ldlcc_ref import cross_vote, label_items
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


@given(
    vote_rows(), st.dictionaries(st.integers(0, 7), st.integers(0, 3), max_size=3), st.booleans()
)
def test_any_job_gives_intervals_that_hold_their_estimates(rows, known, random_gold):
    votes = Votes.from_columns(*zip(*rows, strict=True))
    gold = np.array([known.get(i, -1) for i in range(votes.n_items)]).clip(max=votes.n_classes - 1)
    table = worker_table(votes, gold=gold, random_gold=random_gold)
    assert table.votes.sum() == len(votes) >= table.judged.sum()
    if table.judged.any():
        ends = [0 * table.low, table.low, table.accuracy, table.high, 0 * table.low + 1]
        assert (np.diff(ends, axis=0) >= 0).all()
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


def test_random_gold_speaks_for_the_other_items_and_picked_gold_does_not():
    """Four judges share one belief, which is wrong on a third of the items. The fifth is right."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=3000)
    belief = truth ^ (rng.random(3000) < 1 / 3)
    votes = votes_from_grid(
        np.column_stack([belief] * 4 + [truth]) ^ (rng.random((3000, 5)) < 0.05), 2
    )
    gold = np.where(np.arange(3000) < 200, truth, -1)
    assert worker_table(votes, gold=gold).order[-1] == 4
    table = worker_table(votes, gold=gold, random_gold=True)
    assert table.order[0] == 4
    assert table.accuracy == pytest.approx([0.65] * 4 + [0.95], abs=0.08)


def test_one_who_only_settles_disputes_gets_no_figure_until_gold_judges_her():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1000)
    grid = truth[:, None] ^ (rng.random((1000, 3)) < [0.15, 0.15, 0.02])
    grid[grid[:, 0] == grid[:, 1], 2] = -1
    votes = votes_from_grid(grid, 2)
    table = worker_table(votes)
    assert np.isnan([table.accuracy[2], table.low[2], table.high[2]]).all()
    assert np.all((table.low[:2] < 0.85) & (table.high[:2] > 0.85))
    assert cross_vote(votes).warnings == (
        "workers whose accuracy is unknown, as the other votes on their items are split: '2'",
    )
    table = worker_table(votes, gold=np.where(np.arange(1000) < 150, truth, -1), random_gold=True)
    assert table.order[0] == 2 and table.low[2] < 0.98 < table.high[2]


def test_the_sample_with_an_adjudicator(samples_folder):
    result = label_items(samples_folder / "misread" / "adjudicator2.csv")
    assert np.isnan(result.workers["accuracy"][result.workers["worker"].index("senior")])
    assert result.warnings[0].endswith("are split: 'senior'")


def test_memory_follows_the_votes_however_many_classes_there_are():
    rng, item = np.random.default_rng(0), np.repeat(np.arange(2000), 3)
    votes = Votes.from_columns(item, *rng.integers(500, size=(2, len(item))))
    worker_table(from_grid("ab", "ab"))  # imports
    tracemalloc.start()
    worker_table(votes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * votes.n_items * votes.n_classes / 3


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
    assert table.accuracy[3] == pytest.approx(table.accuracy[:3].mean(), abs=0.05)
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
