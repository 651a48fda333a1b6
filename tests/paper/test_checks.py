"""Functions on bare arrays say what to call when they are given something else."""

import numpy as np
import pandas as pd
import pytest

from ldlcc_ref import Votes, brier_score, calibrate, majority_vote, refine
from ldlcc_ref.aggregators import aggregate, lagnn, mnldp
from ldlcc_ref.aggregators.registry import AGGREGATORS
from ldlcc_ref.downstream import evaluate, worker_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FRAME = pd.DataFrame({"item": list("aabbc"), "worker": list("xyxyx"), "label": list("ABBBA")})
VOTES = Votes.from_columns(FRAME.item, FRAME.worker, FRAME.label)
FEATURES = pd.DataFrame({"x": [0.0, 1.0, 5.0]}, index=list("abc"))


@pytest.mark.parametrize("name", [*AGGREGATORS, "workers"])
def test_a_frame_where_votes_are_wanted(name):
    with pytest.raises(ValueError, match=r"not DataFrame.*Votes.from_columns.*label_items"):
        worker_table(FRAME) if name == "workers" else aggregate(name, FRAME, FEATURES)


def test_votes_or_their_frame_where_distributions_are_wanted():
    with pytest.raises(ValueError, match=r"P must be an array.*majority_vote\(votes\)"):
        calibrate(FEATURES.to_numpy(), VOTES)
    with pytest.raises(ValueError, match="P must be a rectangular array.*label_items"):
        calibrate(FEATURES.to_numpy(), FRAME)


@pytest.mark.parametrize("gold", [list("ABA"), {"a": 0}, pd.Series(["A", None, "B"])])
def test_names_where_class_indices_are_wanted(gold):
    with pytest.raises(ValueError, match=r"gold must hold.*classes.index.*label_items"):
        worker_table(VOTES, gold=gold)


def test_an_index_that_cannot_be_checked_is_warned_of():
    P = majority_vote(VOTES)
    with pytest.warns(UserWarning, match="X has an index.*by position.*label_items"):
        step = refine(FEATURES, P)
    np.testing.assert_array_equal(step.targets, refine(FEATURES.reset_index(drop=True), P).targets)


def test_an_index_of_the_items_is_checked():
    np.testing.assert_array_equal(mnldp(VOTES, FEATURES), mnldp(VOTES, FEATURES.to_numpy()))
    with pytest.raises(ValueError, match="X is indexed by the items, but not in the order"):
        mnldp(VOTES, FEATURES[::-1])
    with pytest.raises(ValueError, match="gold is indexed by the items, but not in the order"):
        lagnn(VOTES, gold=pd.Series({"b": 1, "a": 0, "c": 0}))


def test_row_numbers_left_by_sorting_are_not_taken_for_items():
    votes = Votes.from_columns([0, 1, 2], list("xyz"), list("ABA"))
    shuffled = FEATURES.set_axis([2, 0, 1])
    with pytest.warns(UserWarning, match="X has an index"):
        mnldp(votes, shuffled)
    with pytest.raises(ValueError, match="not in the order"):
        mnldp(votes, shuffled.rename_axis("item"))


@pytest.mark.parametrize("score", [brier_score, evaluate])
def test_two_columns_of_one_frame_need_no_warning(score):
    frame = pd.DataFrame({"confidence": [0.9, 0.6], "correct": [True, False]}, index=[7, 3])
    assert score(frame.confidence, frame.correct) == score([0.9, 0.6], [True, False])
    with pytest.warns(UserWarning, match="has an index"):
        score(frame.confidence, frame.correct.sort_index())
