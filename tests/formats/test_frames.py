"""Votes in memory are read as their own CSV is, and a saved model's batch as the whole job."""

import numpy as np
import pandas as pd
import pytest

from advice import refusal
from jobs import vote_triples
from ldlcc_ref.formats.votes import read_votes

VOTES = [("a", "x", "oak"), ("a", "y", "elm"), ("b", "x", "elm")]


def long(labels=("oak", "elm", "elm"), **columns):
    return {"item": ["a", "a", "b"], "worker": ["x", "y", "x"], "label": list(labels)} | columns


def labelled(*labels):
    return [(item, worker, label) for (item, worker, _), label in zip(VOTES, labels, strict=False)]


WIDE = {"item": ["a", "b"], "x": ["oak", "elm"], "y": ["elm", None]}
TIMES = pd.to_datetime(["2025-03-02", "2025-03-01", "2025-03-01"])
CASES = {
    "a later answer on an earlier row": (
        long(worker=["x", "x", "x"], timestamp=TIMES),
        VOTES[::2],
    ),
    "rejected work on MTurk": (
        {
            "HITId": ["a", "a"],
            "WorkerId": ["x", "y"],
            "AssignmentStatus": ["Approved", "Rejected"],
            "Answer.tree": ["oak", "elm"],
        },
        VOTES[:1],
    ),
    "gaps among numbers": (long([1, "?", "NA"]), labelled("1")),
    "a truth value and its text": (long([True, "true", True]), labelled("True", "True", "True")),
    "an id with a space": (long(item=["a", "a ", "b"]), VOTES),
    "a blank worker": (long(worker=["x", " ", "x"]), VOTES[::2]),
    "no column of workers": (
        {"item": ["a", "a", "b"], "label": ["oak", "elm", "elm"]},
        [("a", "", "elm"), ("a", "", "oak"), ("b", "", "elm")],
    ),
    "a summary and notes": (WIDE | {"majority": ["oak", "elm"], "notes": ["torn", ""]}, VOTES),
    "workers without ids": (
        {"x": ["oak", "elm"], "y": ["oak", "oak"]},
        [("0", "x", "oak"), ("0", "y", "oak"), ("1", "x", "elm"), ("1", "y", "oak")],
    ),
    "three workers' numbers": (
        {"x": [0, 1] * 3, "y": [0, 1] * 3, "z": [0, 1] * 3},
        [(str(item), worker, str(item % 2)) for item in range(6) for worker in "xyz"],
    ),
    "counts headed by classes": (
        {"item": range(12), "oak": [3, 0] * 6, "elm": [0, 3] * 6},
        [(str(item), "", "elm" if item % 2 else "oak") for item in range(12) for _ in range(3)],
    ),
    "two labels in one": (long(["oak", "elm", "oak|elm"]), "multi-label"),
    "free text": (
        {"item": range(40), "worker": ["x"] * 40, "label": [f"I see {n}" for n in range(40)]},
        "free text",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_frame_is_read_as_its_own_csv(tmp_path, name):
    columns, expected = CASES[name]
    frame = pd.DataFrame(columns)
    frame.to_csv(tmp_path / "votes.csv", index=False)
    for source in (frame, columns, tmp_path / "votes.csv"):
        if isinstance(expected, str):
            assert expected in str(refusal(source))
        else:
            assert vote_triples(read_votes(source).votes) == expected


def test_the_callers_own_values_come_back():
    file = read_votes(([7, 7, 8], [1.5, 2.5, 1.5], [True, False, False]))
    assert file.originals.items == {"7": 7, "8": 8}
    assert file.originals.workers == {"1.5": 1.5, "2.5": 2.5}
    assert file.originals.classes == {"True": True, "False": False}

    wide = pd.DataFrame({10: [0, 1], 11: [0, np.nan]}, index=[30, 20])
    file = read_votes(wide, classes=[0, 1, 2])
    assert (file.row_items, file.originals.workers) == (("30", "20"), {"10": 10, "11": 11})
    assert [type(label) for label in file.originals.classes.values()] == [int] * 3


def test_an_array_has_a_column_for_each_worker():
    file = read_votes(np.array([[0, 0, np.nan], [np.nan] * 3, [1, 0, 1]]))
    assert file.votes.counts().tolist() == [[2, 0], [0, 0], [1, 2]]
    assert (file.row_items, file.originals.items) == (("0", "1", "2"), {"0": 0, "1": 1, "2": 2})


def test_votes_that_were_read_before_take_new_classes():
    first = read_votes(long(["oak", "elm", "pass"]))
    assert read_votes(first.votes).votes is first.votes
    again = read_votes(first, classes=["oak", "elm"], missing=["pass"])
    assert (vote_triples(again.votes), again.votes.items) == (VOTES[:2], ("a", "b"))
    assert (again.rows_read, again.skipped) == (3, {"label listed as missing": 1})


@pytest.mark.parametrize("source", [[], [("a", "x", "oak")] * 3, {"item": {0: "a"}}, 3])
def test_what_is_no_table_of_votes(source):
    with pytest.raises(ValueError, match="^votes"):
        read_votes(source)


TREES = ["elm", "oak"]
OAKS = [("a", "x", "oak"), ("a", "y", "oak")]
BATCHES = {
    "counts of one item": ("item,elm,oak\na,0,2\n", TREES, [("a", "", "oak")] * 2),
    "numbers that look like counts": (
        "item,ada,bea\na,0,2\n",
        [0, 1, 2],
        [("a", "ada", "0"), ("a", "bea", "2")],
    ),
    "workers who disagree": ("item,x,y\na,oak,elm\n", TREES, VOTES[:2]),
    "a class that nobody set": ("item,worker,elm,oak\na,x,,x\na,y,,x\n", TREES, OAKS),
    "a rating that varies": (
        "annotation_id,annotator,id,tree,sure\n1,x,a,oak,very\n2,y,a,oak,quite\n",
        TREES,
        OAKS,
    ),
    "a list without a repeat": (
        '{"id": "a", "votes": ["elm", "oak"]}\n',
        TREES,
        [("a", "", "elm"), ("a", "", "oak")],
    ),
    "class numbers without a 0": ("w1,w2\n1,1\n", TREES, [("0", "w1", "oak"), ("0", "w2", "oak")]),
    "many second answers": (
        "item,worker,label\n" + "".join(f"{n},x,elm\n{n},x,oak\n" for n in range(9)),
        TREES,
        [(str(n), "x", "oak") for n in range(9)],
    ),
}


@pytest.mark.parametrize("name", BATCHES)
def test_a_batch_is_read_by_its_header_and_the_models_classes(save, name):
    content, classes, expected = BATCHES[name]
    file = read_votes(save(content, "batch"), classes=classes, batch=True)
    assert vote_triples(file.votes) == expected


def test_a_new_label_in_a_batch_is_never_passed_over():
    batch = {"item": list("abcde"), "x": ["oak"] * 5, "y": ["oak"] * 5, "z": ["yew"] * 5}
    assert "or fit a new model" in str(refusal(batch, classes=TREES, batch=True))
