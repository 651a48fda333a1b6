import tracemalloc
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given

from ldlcc_ref.downstream.agreement import agreement, cohen_kappa, krippendorff_alpha
from ldlcc_ref.downstream.workers import worker_table
from ldlcc_ref.votes import Votes, with_items
from strategies import vote_rows


def from_grid(*workers):
    """One string per worker and one character per item; a dot is no vote."""
    cells = [(i, w, label) for w, line in enumerate(workers) for i, label in enumerate(line)]
    return Votes.from_columns(*zip(*(cell for cell in cells if cell[2] != "."), strict=True))


def alpha_from_pairs(rows, ordered=False):
    """Alpha of rows (item, worker, label), by listing pairs. None when undefined."""
    by_item = {}
    for item, _, label in rows:
        by_item.setdefault(item, []).append(label)
    units = [labels for labels in by_item.values() if len(labels) > 1]
    values = [label for labels in units for label in labels]
    if len(set(values)) < 2:
        return None

    def distance(a, b):
        if not ordered:
            return Fraction(a != b)
        between = sum(min(a, b) <= value <= max(a, b) for value in values)
        return (between - Fraction(values.count(a) + values.count(b), 2)) ** 2

    within = sum(
        distance(*pair) / (len(unit) - 1) for unit in units for pair in permutations(unit, 2)
    )
    anywhere = sum(distance(*pair) for pair in permutations(values, 2))
    return float(1 - within / (anywhere / (len(values) - 1)))


def test_krippendorffs_example_with_four_observers_and_missing_data():
    # From "Computing Krippendorff's Alpha-Reliability".
    votes = from_grid("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    assert krippendorff_alpha(votes) == pytest.approx(0.743, abs=5e-4)


def test_wikipedias_example_with_three_coders():
    votes = from_grid(".....34121133.3", "1.213343.......", "..21344.21133.4")
    assert krippendorff_alpha(votes) == pytest.approx(0.691, abs=5e-4)


def test_krippendorffs_example_as_grades_in_order():
    votes = from_grid("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    assert krippendorff_alpha(votes, ordered=True) == pytest.approx(0.815, abs=5e-4)


@pytest.mark.parametrize("ordered", [False, True])
@given(vote_rows())
def test_it_equals_the_count_over_pairs(ordered, rows):
    votes = with_items(Votes.from_columns(*zip(*rows, strict=True)), ["unseen"])
    expected = alpha_from_pairs(rows, ordered)
    assert krippendorff_alpha(votes, ordered=ordered) == pytest.approx(
        np.nan if expected is None else expected, nan_ok=True, abs=1e-9
    )


def test_raw_agreement_and_that_of_each_class_count_shared_items_alone():
    found = agreement(from_grid("aabc", "aab.", "ab.."))
    assert found.raw == pytest.approx(6 / 8)
    np.testing.assert_allclose(found.by_class, [4 / 5, 2 / 3, np.nan])


def test_votes_need_no_workers():
    found = agreement(Votes.from_columns([1, 1, 1, 2, 2], None, [*"aaaab"]))
    assert (found.alpha, found.raw) == pytest.approx((0, 3 / 5))


@pytest.mark.parametrize("grid", [("ab..", "..ab"), ("aaa", "aa."), ("aab", "aa.")])
def test_it_is_undefined_without_overlap_or_a_second_class(grid):
    assert np.isnan(krippendorff_alpha(from_grid(*grid)))


@given(vote_rows())
def test_kappa_equals_its_definition_on_each_pairs_shared_items(rows):
    votes = Votes.from_columns(*zip(*rows, strict=True))
    grid = np.full((votes.n_workers, votes.n_items), -1)
    grid[votes.worker, votes.item] = votes.label
    kappa, shared = cohen_kappa(votes)
    for pair in np.ndindex(kappa.shape):
        both = (grid[list(pair)] >= 0).all(axis=0)
        first, second = grid[list(pair)][:, both]
        assert shared[pair] == both.sum()
        if len({*first, *second}) < 2:
            assert np.isnan(kappa[pair])
            continue
        by_chance = np.mean(first[:, None] == second)
        expected = (np.mean(first == second) - by_chance) / (1 - by_chance)
        assert kappa[pair] == pytest.approx(expected)


@pytest.mark.parametrize("statistic", [krippendorff_alpha, worker_table])
def test_memory_follows_the_votes_when_one_item_has_50_000(statistic):
    labels = np.random.default_rng(0).integers(3, size=50_000)
    votes = Votes.from_columns([0] * 50_000, range(50_000), labels)
    statistic(from_grid("ab", "ab"))  # imports and compiles
    tracemalloc.start()
    statistic(votes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * len(votes)
