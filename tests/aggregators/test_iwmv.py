import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import naive
from jobs import votes_from_grid
from ldlcc_ref.aggregators import iwmv
from ldlcc_ref.aggregators.iwmv import iwmv_scores
from ldlcc_ref.paper.labels import winning_labels

grids = arrays(int, (9, 4), elements=st.integers(-1, 2), fill=st.nothing())


@settings(max_examples=100)
@given(grids.filter(lambda grid: grid.max() >= 0))
def test_the_most_probable_class_is_the_methods_own_label(grid):
    assert winning_labels(iwmv(votes_from_grid(grid, 3))).tolist() == naive.iwmv_labels(grid, 3)


def test_an_item_without_a_positive_score_goes_to_its_highest_scores():
    votes = votes_from_grid([[1, 1, 0]] * 5 + [[-1, -1, 0], [-1, -1, -1]], 3)
    assert iwmv_scores(votes, 50)[5].tolist() == [-1, 0, 0]
    np.testing.assert_allclose(iwmv(votes)[5:], [[0, 1 / 2, 1 / 2], [1 / 3, 1 / 3, 1 / 3]])


def test_rounds_must_be_positive():
    with pytest.raises(ValueError, match="max_rounds must be a whole number"):
        iwmv(votes_from_grid([[0]], 1), max_rounds=0)
