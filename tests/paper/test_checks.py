"""Functions on bare arrays say what to call when they are given something else."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from ldlcc_ref import Votes, calibrate, majority_vote, refine
from ldlcc_ref.aggregators import aggregate, lagnn, mnldp
from ldlcc_ref.aggregators.registry import AGGREGATORS
from ldlcc_ref.downstream import worker_table
from ldlcc_ref.paper import checks

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FRAME = pd.DataFrame({"item": list("aabbc"), "worker": list("xyxyx"), "label": list("ABBBA")})
VOTES = Votes.from_columns(FRAME.item, FRAME.worker, FRAME.label)
FEATURES = pd.DataFrame({"x": [0.0, 1.0, 5.0]}, index=list("abc"))


@pytest.mark.parametrize("name", [*AGGREGATORS, "workers"])
def test_a_frame_where_votes_are_wanted(name):
    with pytest.raises(ValueError, match=r"not DataFrame.*Votes.from_columns.*label_items"):
        worker_table(FRAME) if name == "workers" else aggregate(name, FRAME, FEATURES)


@pytest.mark.parametrize("P", [VOTES, FRAME])
def test_votes_or_their_frame_where_distributions_are_wanted(P):
    with pytest.raises(ValueError, match="P must be a rectangular array of real numbers"):
        calibrate(FEATURES.to_numpy(), P)


@pytest.mark.parametrize("gold", [list("ABA"), {"a": 0}, pd.Series(["A", None, "B"])])
def test_names_where_class_indices_are_wanted(gold):
    with pytest.raises(ValueError, match=r"gold must hold.*classes.index.*label_items"):
        worker_table(VOTES, gold=gold)


def test_the_paper_takes_rows_by_position_whatever_their_index():
    P = majority_vote(VOTES)
    np.testing.assert_array_equal(refine(FEATURES, P).kept, refine(FEATURES.to_numpy(), P).kept)


def test_an_index_of_the_items_is_checked():
    np.testing.assert_array_equal(mnldp(VOTES, FEATURES), mnldp(VOTES, FEATURES.to_numpy()))
    with pytest.raises(ValueError, match="X is indexed by the items, but not in the order"):
        mnldp(VOTES, FEATURES[::-1])
    with pytest.raises(ValueError, match="gold is indexed by the items, but not in the order"):
        lagnn(VOTES, gold=pd.Series({"b": 1, "a": 0, "c": 0}))


def test_row_numbers_left_by_sorting_are_not_taken_for_items():
    votes = Votes.from_columns([0, 1, 2], list("xyz"), list("ABA"))
    shuffled = FEATURES.set_axis([2, 0, 1])
    np.testing.assert_array_equal(mnldp(votes, shuffled), mnldp(votes, shuffled.to_numpy()))
    with pytest.raises(ValueError, match="not in the order"):
        mnldp(votes, shuffled.rename_axis("item"))


def test_a_sparse_matrix_is_told_what_to_do():
    with pytest.raises(ValueError, match=r"pass X.toarray\(\)"):
        calibrate(scipy.sparse.csr_array(np.eye(3)), np.eye(3))


def test_calibrate_checks_each_array_once(monkeypatch):
    checked = []
    real_array = checks.real_array

    def counting(name, *arguments):
        checked.append(name)
        return real_array(name, *arguments)

    monkeypatch.setattr(checks, "real_array", counting)
    calibrate(FEATURES, majority_vote(VOTES), labels=[0, 1, 0], reading="label", epochs=1)
    assert sorted(checked) == ["P", "X", "labels"]
