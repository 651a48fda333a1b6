import numpy as np
import pytest
from hypothesis import given

import naive_crossvote
from ldlcc_ref.downstream.agreement import krippendorff_alpha
from ldlcc_ref.votes import Votes, with_items
from strategies import vote_rows


def from_grid(*workers):
    """One string per worker and one character per item; a dot is no vote."""
    cells = [(i, w, label) for w, line in enumerate(workers) for i, label in enumerate(line)]
    return Votes.from_columns(*zip(*(cell for cell in cells if cell[2] != "."), strict=True))


def test_krippendorffs_example_with_four_observers_and_missing_data():
    # From "Computing Krippendorff's Alpha-Reliability".
    votes = from_grid("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    assert krippendorff_alpha(votes) == pytest.approx(0.743, abs=5e-4)


def test_wikipedias_example_with_three_coders():
    votes = from_grid(".....34121133.3", "1.213343.......", "..21344.21133.4")
    assert krippendorff_alpha(votes) == pytest.approx(0.691, abs=5e-4)


@given(vote_rows())
def test_it_equals_the_count_over_pairs(rows):
    votes = with_items(Votes.from_columns(*zip(*rows, strict=True)), ["unseen"])
    expected = naive_crossvote.alpha_from_pairs(rows)
    assert krippendorff_alpha(votes) == pytest.approx(
        np.nan if expected is None else expected, nan_ok=True
    )


@pytest.mark.parametrize("grid", [("ab..", "..ab"), ("aaa", "aa."), ("aab", "aa.")])
def test_it_is_undefined_without_overlap_or_a_second_class(grid):
    assert np.isnan(krippendorff_alpha(from_grid(*grid)))
