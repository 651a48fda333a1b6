"""The testing kit catches each kind of fault, and names a small case."""

import re
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from ldlcc_ref import majority_vote
from ldlcc_ref.testing import check_aggregator, check_calibrator

CALLS = count(2)


def first_vote_wins(votes):
    return np.eye(votes.n_classes)[votes.label[np.unique(votes.item, return_index=True)[1]]]


def overwrites_the_labels(votes):
    votes.label.flags.writeable = True
    votes.label[:] = 0
    return majority_vote(votes)


def sorts_in_place(X, P):
    P.sort(axis=1)
    return P[:, -1]


@pytest.mark.parametrize(
    ("aggregator", "fault", "n_votes"),
    [
        (lambda votes: majority_vote(votes).T, r"shape is \(\d, \d\), not", 1),
        (lambda votes: votes.counts(), "not within 0 and 1", 2),
        (lambda votes: majority_vote(votes) / 2, "does not sum to 1", 1),
        (lambda votes: majority_vote(votes) * np.nan, "not within 0 and 1", 1),
        (lambda votes: 1 / 0, "it raised ZeroDivisionError", 1),
        (overwrites_the_labels, "the input was changed", 1),
        (first_vote_wins, "depends on the order of the votes", 2),
    ],
)
def test_a_faulty_aggregator_is_caught_on_the_fewest_votes(aggregator, fault, n_votes):
    with pytest.raises(AssertionError, match=fault) as caught:
        check_aggregator(aggregator)
    assert str(caught.value).count("('i") == n_votes


@pytest.mark.parametrize(
    ("calibrator", "fault"),
    [
        (lambda X, P: P, "shape is"),
        (lambda X, P: P.max(axis=1) - 0.6, "not within 0 and 1"),
        (lambda X, P: P.max(axis=1) + 1e-6, "not within 0 and 1"),
        (lambda X, P: P.max(axis=1) / next(CALLS), "two calls gave different answers"),
        (sorts_in_place, "the input was changed"),
        (lambda X, P: X.fill(0) or P.max(axis=1), "the input was changed"),
    ],
)
def test_a_faulty_calibrator_is_caught_on_one_item(calibrator, fault):
    with pytest.raises(AssertionError, match=fault) as caught:
        check_calibrator(calibrator)
    assert re.search(r"^X = \[\[[^],]*\]\]$", str(caught.value), re.MULTILINE)


def test_the_manual_shows_what_really_happens():
    page = (Path(__file__).parents[1] / "docs" / "testing.md").read_text("utf-8")
    faulty, *sound = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {}
    with pytest.raises(AssertionError, match="depends on the order of the votes") as caught:
        exec(faulty, names)
    printed = f"AssertionError: {caught.value}\n"
    assert re.sub(r"\d", "", printed) in re.sub(r"\d", "", page)  # either class may come first
    for block in sound:
        exec(block, names)
    names["test_kept_items_are_one_hot"]()
