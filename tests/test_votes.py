import re
import tracemalloc
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ldlcc_ref import Votes, majority_vote
from ldlcc_ref.names import natural_order
from ldlcc_ref.votes import only_items, tally, with_classes, with_items
from strategies import vote_rows


def rows_of(votes):
    coded = zip(votes.item, votes.worker, votes.label, strict=True)
    return [(votes.items[i], votes.workers[w], votes.classes[c]) for i, w, c in coded]


def from_rows(rows):
    return Votes.from_columns(*zip(*rows, strict=True))


@given(vote_rows(), st.data())
def test_rows_come_back_in_one_order_however_they_went_in(rows, data):
    assert rows_of(from_rows(data.draw(st.permutations(rows)))) == sorted(rows)


def test_natural_order():
    names = ["-1", "0.5", "2", "007", "7", "10", "1e3", "a", "B", "w2", "w2b", "w10"]
    votes = Votes.from_columns(names[::-1], names[::-1], names[::-1])
    assert votes.items == votes.workers == votes.classes == tuple(names)


def by_words_and_numbers(name):
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(100), name.casefold()), name


@given(st.lists(st.text("0019aA-:é", max_size=8), unique=True))
def test_numbers_inside_names_are_ordered_by_value(endings):
    names = [f"w{ending}" for ending in endings] + ["w" + "1" * 65]
    assert [names[i] for i in natural_order(names)] == sorted(names, key=by_words_and_numbers)


@given(st.sampled_from(["", "w", "w1x", "-", "1.", "1e"]), st.sets(st.text("019", min_size=1)))
def test_a_word_that_all_ids_share_changes_no_order(word, endings):
    names = [word + ending for ending in endings]
    beside_another = [i for i in natural_order([*names, "zz"]) if i < len(names)]
    assert natural_order(names) == beside_another


def test_hashes_are_ordered_in_little_memory():
    names = [sha256(bytes(str(i), "ascii")).hexdigest() for i in range(15_000)]
    names.append("w" + "1" * 30)  # one long number must not widen all the others
    tracemalloc.start()
    order = natural_order(names)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [names[i] for i in order] == sorted(names, key=by_words_and_numbers)
    assert peak < 50 * len("".join(names))


def test_the_last_answer_counts():
    votes = Votes.from_columns(["a"] * 4, ["w"] * 4, ["cat", "cat", "cat", "dog"])
    assert (rows_of(votes), votes.repeats, votes.conflicts) == ([("a", "w", "dog")], 2, 1)


def test_declared_classes_give_the_columns_of_majority_vote():
    votes = Votes.from_columns([1, 1, 1, 2], [1, 2, 3, 1], list("aabb"), classes=["c", "b", "a"])
    np.testing.assert_allclose(majority_vote(votes), [[0, 1 / 3, 2 / 3], [0, 1, 0]])


def test_pandas_columns_and_mixed_spellings_of_a_number():
    frame = pd.DataFrame({"item": [7, "7"], "worker": [1, 2], "label": [1.0, 2.0]}, index=[5, 3])
    votes = Votes.from_columns(frame["item"], frame["worker"], frame["label"], classes=[2, 1])
    assert rows_of(votes) == [("7", "1", "1"), ("7", "2", "2")]


def test_adding_and_dropping_items_and_classes_keeps_each_vote():
    votes = from_rows([("i1", "w", "b"), ("i10", "w", "c")])
    wider = with_classes(with_items(votes, ["i2", "i1"]), ["a", "b"])
    assert (wider.items, wider.classes) == (("i1", "i2", "i10"), ("b", "c", "a"))
    assert rows_of(wider) == rows_of(votes)
    assert rows_of(only_items(wider, np.array([False, True, True]))) == [("i10", "w", "c")]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([], [], []), "no votes"),
        ((["a"], ["w", "v"], ["x"]), "same length"),
        ((["a", "b"], ["w", "w"], ["x", None]), r"labels\[1\] is missing"),
        ((["a"], [np.nan], ["x"]), r"workers\[0\] is missing"),
        (([pd.NA], ["w"], ["x"]), r"items\[0\] is missing"),
        ((["a"], ["w"], [["x", "y"]]), "labels must be a sequence of single names"),
        ((["a"], ["w"], [("x", "y")]), "several values"),
        (("ab", "ww", "xy"), "items must be a one-dimensional sequence"),
        ((["a"], ["w"], ["x"], ["y"]), "'x', which is not in classes"),
        ((["a"], ["w"], ["x"], ["x", "x"]), "'x' more than once"),
    ],
)
def test_bad_input(columns, message):
    with pytest.raises(ValueError, match=message):
        Votes.from_columns(*columns)


def test_anonymous_votes_all_count():
    votes = Votes.from_columns(["a", "b", "a", "a"], None, ["x", "y", "y", "x"])
    assert votes.anonymous
    assert votes.counts().tolist() == [[2, 1], [0, 1]]


@given(vote_rows())
def test_the_tally_agrees_with_the_table_of_counts(rows):
    votes = with_items(Votes.from_columns(*zip(*rows, strict=True)), ["i3", "z"])
    counts, cells = votes.counts(), tally(votes)
    top = counts.max(axis=1)
    assert cells.majority().tolist() == np.where(top > 0, counts.argmax(axis=1), -1).tolist()
    assert cells.leaders().tolist() == ((counts == top[:, None]) & (counts > 0)).sum(1).tolist()
    for label in range(votes.n_classes):
        assert cells.of(np.full(votes.n_items, label)).tolist() == counts[:, label].tolist()
