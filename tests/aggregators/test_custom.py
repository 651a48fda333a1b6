"""A caller's function meets only jobs of the kind that `check_aggregator` tried."""

import numpy as np
import pandas as pd
import pytest

from jobs import from_words
from ldlcc_ref import Votes, label_items, majority_vote
from ldlcc_ref.aggregators.custom import call_aggregator
from ldlcc_ref.testing import check_aggregator


def shares_from_a_grid(votes):
    """It needs a vote from each worker and on each item, and at most one for each pair."""
    grid = np.zeros((votes.n_items, votes.n_workers, votes.n_classes), np.float32)
    grid[votes.item, votes.worker, votes.label] = 1
    assert grid.any(axis=(0, 2)).all()
    return (grid.sum(axis=1) / grid.sum(axis=(1, 2))[:, None]).tolist()


@pytest.mark.parametrize(
    "votes",
    [from_words("001. .... 1.1.", 3), Votes.from_columns([1, 1, 1, 2], None, list("abab"))],
    ids=["an idle item and worker", "anonymous"],
)
def test_what_passes_the_check_works_on_any_job(votes):
    check_aggregator(shares_from_a_grid, examples=3)
    P = call_aggregator(shares_from_a_grid, votes)
    np.testing.assert_allclose(P, majority_vote(votes), atol=1e-6)


def test_it_serves_as_the_aggregator_of_a_job():
    votes = Votes.from_columns([1, 1, 1, 2], None, ["cat", "dog", "cat", "dog"])
    result = label_items(votes, aggregator=shares_from_a_grid, method="none")
    assert list(result.columns["label"]) == ["cat", "dog"]
    np.testing.assert_allclose(result.confidence, [2 / 3, 1], atol=1e-6)


def test_a_frame_is_read_by_the_names_of_its_classes_and_items():
    votes = Votes.from_columns(["a", "b"], ["w", "w"], ["cat", "dog"])
    frame = pd.DataFrame({"dog": [0, 1], "cat": [1, 0]}, index=["a", "b"])
    assert call_aggregator(lambda _: frame, votes).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match="not in the order of votes.items"):
        call_aggregator(lambda _: frame[::-1], votes)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda votes: votes.counts(), "each row of the aggregator's answer must be a distrib"),
        (lambda votes: votes.counts().argmax(axis=1), "must be 2-dimensional"),
        (lambda votes: [[1.0, 0.0]], r"\(2, 2\), but its shape is \(1, 2\)"),
    ],
)
def test_a_wrong_answer_is_refused(function, message):
    with pytest.raises(ValueError, match=message):
        call_aggregator(function, from_words("00 01", 2))
