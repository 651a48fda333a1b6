"""One `Labels` for a fresh result, a stored one, and anyone's table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldlcc_ref import label_items
from ldlcc_ref.formats import read_distributions, read_result
from ldlcc_ref.formats.labels import RESULT_COLUMNS
from ldlcc_ref.formats.results import read_labels
from ldlcc_ref.formats.writing import write_files

HEADER = ",".join(RESULT_COLUMNS)
# As the first release wrote them. These must open in every later one.
STORED = {
    "result.csv": f"{HEADER},p_-1,p_oak\n'=a,-1,0.7,0.5,2,tie+novel,0.7,0.3\n007,,,,0,no_votes,,\n",
    "result.jsonl": '{"item": "=a", "label": "-1", "confidence": 0.7, "raw_confidence": 0.5, '
    '"votes": 2, "status": "tie+novel", "p_-1": 0.7, "p_oak": 0.3}\n'
    '{"item": "007", "label": null, "confidence": null, "raw_confidence": null, '
    '"votes": 0, "status": "no_votes", "p_-1": null, "p_oak": null}\n',
}
AWKWARD_CLASSES = ["ratio: 1, low", "a+b", "gold", "x: 2", '"q"']
letters = st.sampled_from("=+-@'\" ,;\t\r\n1.é") | st.characters(codec="utf-8", min_codepoint=1)


def as_labels(source, **options):
    return read_labels(source, **options)[""]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="result.csv"):
    Path(name).write_text(text, "utf-8")
    return name


def majority_of(labels):
    columns = labels.columns
    ties = [tuple(json.loads(cell)) for cell in columns["majority_tie"]]
    return columns["majority"], columns["majority_share"].tolist(), ties


@settings(max_examples=15)
@given(
    answers=st.lists(
        st.lists(st.sampled_from(AWKWARD_CLASSES), min_size=1, max_size=4), min_size=1
    ),
    aggregator=st.sampled_from(["crossvote", "mv"]),
    suffix=st.sampled_from(["csv", "jsonl", "parquet"]),
)
def test_a_stored_result_is_the_fresh_one(tmp_path_factory, answers, aggregator, suffix):
    rows = [(i, w, label) for i, given in enumerate(answers) for w, label in enumerate(given)]
    votes = tuple(zip(*rows, strict=True))
    result = label_items(votes, classes=AWKWARD_CLASSES, aggregator=aggregator)
    path = tmp_path_factory.getbasetemp() / f"fresh.{suffix}"
    write_files([(path, result.columns)], inputs=())
    fresh, stored = as_labels(result), as_labels(path)
    assert (stored.items, stored.labels, stored.status) == (fresh.items, fresh.labels, fresh.status)
    assert sorted(stored.classes) == sorted(AWKWARD_CLASSES)
    np.testing.assert_array_equal(stored.confidence, fresh.confidence)
    if aggregator == "crossvote":
        assert majority_of(stored) == majority_of(fresh)


@settings(max_examples=100)
@given(
    table=st.dictionaries(
        st.text(letters, min_size=1, max_size=5),
        st.tuples(st.text(letters, min_size=1, max_size=5), st.floats(0, 1) | st.just(np.nan)),
        min_size=1,
    ),
    suffix=st.sampled_from(["csv", "tsv", "jsonl", "parquet"]),
)
def test_any_result_reads_back_exactly(tmp_path_factory, table, suffix):
    path = tmp_path_factory.getbasetemp() / f"result.{suffix}"
    items = tuple(table)
    labels, confidence = zip(*table.values(), strict=True)
    cells = items, labels, confidence, confidence, range(len(items)), ["ok"] * len(items)
    write_files([(path, dict(zip(RESULT_COLUMNS, map(list, cells), strict=True)))], inputs=())
    result = read_result(path)
    assert (result.items, result.labels) == (items, labels)
    np.testing.assert_array_equal([result.confidence, result.raw_confidence], [confidence] * 2)


@pytest.mark.parametrize("name", STORED)
def test_results_of_version_1_open_whole(name):
    result = read_result(saved(STORED[name], name))
    assert read_distributions(name).P.tolist() == [[0.7, 0.3]]
    assert (result.items, result.labels, result.classes) == (
        ("=a", "007"),
        ("-1", ""),
        ("-1", "oak"),
    )
    assert (result.votes.tolist(), result.status) == ([2, 0], ("tie+novel", "no_votes"))
    assert result.marked("tie").tolist() == [True, False]
    np.testing.assert_array_equal(result.confidence, [0.7, np.nan])
    np.testing.assert_array_equal(result.columns["p_oak"], [0.3, np.nan])


def test_version_1_gets_its_classes_from_the_tally():
    rows = [
        'a,"ratio: 1, low",0.9,0.67,3,ok,"ratio: 1, low: 2, rare: 1"',
        'b,"ratio: 1, low",0.6,0.2,5,overrules_majority,"high: 2, odd: 2, ratio: 1, low: 1"',
    ]
    labels = as_labels(saved("\n".join([f"{HEADER},tally", *rows])))
    assert labels.classes == ("high", "odd", "rare", "ratio: 1, low")


def test_a_tally_that_a_spreadsheet_made_a_time_of_is_not_believed():
    labels = as_labels(saved(f"{HEADER},tally\na,1,0.9,1,3,ok,01:03:00\n"))
    assert labels.classes == ("1",)


def test_any_table_of_ids_and_labels():
    table = {"id": [7, 8, 9], "question": ["Why?", "How?", "Why?"], "prediction": [1, None, 0]}
    labels = as_labels(pd.DataFrame(table), classes=[2])
    assert (labels.items, labels.labels) == (("7", "8", "9"), ("1", "", "0"))
    assert (labels.columns["item"], labels.classes) == ([7, 8, 9], (2, 0, 1))
    assert not labels.has_confidence


def test_anyone_elses_labels_are_respelled_as_votes_are():
    labels = as_labels(saved("item,label\na,cat\nb,Cat\nc,cat\nd,dog\n"))
    assert labels.labels == ("cat", "cat", "cat", "dog")
    assert as_labels(saved("item,label\na,1\nb,NA\nc,2.0\n")).labels == ("1", "", "2")


@pytest.mark.parametrize(
    ("given", "classes", "read"),
    [
        ("Cat.|Cat|cat\u200b|Cat", None, "Cat|Cat|Cat|Cat"),
        ("1.0|1.0|1|1.5|*", None, "1.0|1.0|1.0|1.5|"),
        ("0,5|0.5|0.50|#REF!", None, "0,5|0.5|0.50|"),
        ("Yes.|1|true", ["no", "yes"], "yes|1|true"),
        ("1.10|1.100|01", ["1.1", "1.10", "1"], "1.10|1.100|1"),
    ],
)
def test_anyones_labels_are_spelled_as_when_stored_sheets_were_drawn(given, classes, read):
    labels = given.split("|")
    table = {"item": range(len(labels)), "label": labels}
    assert as_labels(table, classes=classes).labels == tuple(read.split("|"))


def test_a_label_beside_a_prediction_may_be_the_truth():
    with pytest.raises(ValueError, match="'label', 'prediction' could each be"):
        as_labels({"id": [1, 2], "label": ["a", "b"], "prediction": ["a", "a"]})


def test_anyones_probabilities_are_numbers_beside_a_label():
    columns = as_labels(saved("item,label,p_oak,p_name\na,oak,0.75,Jo\n")).columns
    assert (columns["p_oak"].tolist(), columns["p_name"]) == ([0.75], ["Jo"])


def test_a_strangers_status_settles_no_item():
    table = {"id": [1, 2], "label": ["a", "b"], "status": ["expert", "gold+expert"]}
    assert as_labels(table).marked("expert").tolist() == [False, True]


def test_probabilities_may_be_headed_by_their_classes_alone():
    assert as_labels({"id": [1, 2], "cat": [0.9, 0.2], "dog": [0.1, 0.8]}).labels == ("cat", "dog")


def test_one_column_of_probabilities_is_two_classes():
    labels = as_labels(saved("item,p_1\na,0.75\nb,0.125\n"))
    assert (labels.labels, labels.confidence.tolist()) == (("1", "0"), [0.75, 0.875])


def test_each_question_has_its_own_classes():
    path = saved("question,item,label\ntopic,a,food\ntone,a,glad\ntopic,b,rent\n")
    found = {name: labels.classes for name, labels in read_labels(path).items()}
    assert found == {"topic": ("food", "rent"), "tone": ("glad",)}
    rows = [f"{question},a,food,1,1,3,ok" for question in found]
    with pytest.raises(ValueError, match="several questions"):
        read_result(saved("\n".join([",".join(["question", *RESULT_COLUMNS]), *rows])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,label\na,oak\n", "no column 'confidence'"),
        (f"{HEADER}\n", "no rows"),
        (f"{HEADER}\na,oak,1.5,1,3,ok\n", "line 2 has a confidence outside"),
        (f"{HEADER}\na,oak,high,1,3,ok\n", "line 2.*'high'"),
        (f"{HEADER}\na,oak,1,1,,ok\n", "line 2 has no whole number"),
        (f"{HEADER}\na,oak,1,1,3,\n", "line 2 has no status"),
        (f"{HEADER}\n,oak,1,1,3,ok\n", "line 2 has no item id"),
        (f"{HEADER}\na,oak,1,1,3,ok\na,elm,1,1,3,ok\n", "line 3 repeats"),
        pytest.param(
            f"question,{HEADER}" + "".join(f"\nq{n},a,oak,1,1,3,ok" for n in range(1001)),
            "limit of 1,000 questions",
            id="questions",
        ),
        (f"{HEADER},other_classes\na,oak,1,1,3,ok,elm\n", "'elm' is not a JSON list"),
    ],
)
def test_damaged_results(content, message):
    with pytest.raises(ValueError, match=message):
        read_result(saved(content))


def test_a_result_that_a_spreadsheet_saved_keeps_its_classes():
    labels = as_labels(saved(f"{HEADER},p_false,p_true\na,TRUE,0.9,1,3,OK,0.1,0.9\n"))
    assert (labels.class_names, labels.status) == (("false", "TRUE"), ("ok",))


def test_a_final_file_keeps_the_crowds_labels_and_the_experts_word():
    labels = as_labels(saved("item,label,source,crowd_label\na,oak,expert,elm\nb,elm,crowd,elm\n"))
    assert labels.columns["crowd_label"] == ["elm", "elm"]
    assert labels.marked("expert").tolist() == [True, False]


def test_declared_classes_come_first_in_a_fresh_result_too():
    result = label_items(([1, 1, 2], ["a", "b", "a"], ["oak", "oak", "elm"]), aggregator="mv")
    labels = as_labels(result, classes=["yew", "Oak"])
    assert (labels.class_names, labels.labels) == (("yew", "oak", "elm"), ("oak", "elm"))


def test_a_table_with_neither_labels_nor_probabilities():
    with pytest.raises(ValueError, match="without a column 'label' or 'prediction'"):
        as_labels({"item": [1], "species": ["oak"]})
