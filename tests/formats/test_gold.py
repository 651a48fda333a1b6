import csv
import re
import shlex

import pandas as pd
import pytest

from ldlcc_ref.cli import main
from ldlcc_ref.formats import read_gold, read_result, read_votes

ITEMS, CLASSES = ("a", "b", "c"), ("oak", "elm")
RESULT = "item,label,confidence,raw_confidence,votes,status,expert\na,elm,1,1,3,ok,oak\n"


@pytest.mark.parametrize(
    "content",
    [
        "item,label\nb,elm\na,oak\nz,ash\n",
        "Truth;ID\r\nOAK;a\r\nelm ;b\r\nElm;b\r\n;c\r\n",
        "item,label,is_gold\na,oak,1\nb,elm,1\nc,NA,0\n",
        {"b": "elm", "a": "oak", "c": None},
        "_unit_id,_golden,_worker_id,tree,tree_gold\na,true,w,elm,oak\nb,true,w,oak,elm\n",
        "@relation r\n@attribute class {elm,oak}\n@data\noak\nelm\n?\n@ID-MAP\na\nb\nc\n",
    ],
)
def test_forms_of_a_file(save, content):
    labels = read_gold(save(content), ITEMS, CLASSES).labels
    assert list(labels.items()) == [("a", "oak"), ("b", "elm")]


@pytest.mark.parametrize(
    "source",
    [
        {1: "elm", 0: "oak"},
        pd.Series(["elm", "oak"], [1, 0], name="species"),
        pd.Series(["oak", "elm", None]),
        ["oak", "elm", None],
        pd.DataFrame({"id": [1, 0, None], "gold": ["elm", "oak", None]}),
    ],
)
def test_forms_in_memory(source):
    assert read_gold(source, range(3), CLASSES).labels == {"0": "oak", "1": "elm"}


@pytest.mark.parametrize("source", [{}, [], {"item": [], "label": []}, pd.Series([], dtype=str)])
def test_nothing_in_memory_is_no_gold(source):
    assert read_gold(source, ITEMS, CLASSES).labels == {}


def test_other_items_are_reported():
    gold = read_gold({"a": "oak", "z": "birch"}, ITEMS, CLASSES)
    assert gold.labels == {"a": "oak"} and "not in the job: 'z'" in gold.notes[0]


def test_cekas_gold_is_known_by_its_name(save):
    assert read_gold(save("a\toak\n", "x.gold.txt"), ITEMS, CLASSES).labels == {"a": "oak"}


def test_none_is_gold_where_it_is_a_class():
    gold = {"a": "none", "b": "mild"}
    assert read_gold(gold, ITEMS, ["none", "mild"]).labels == gold
    assert read_gold(gold, ITEMS, ["severe", "mild"]).labels == {"b": "mild"}


def test_numbers_stand_for_declared_classes_if_they_start_at_0():
    found = read_gold({"a": 0, "b": 1}, ITEMS, CLASSES, declared=True).labels
    assert found == {"a": "oak", "b": "elm"}
    for gold, declared in (
        ({"a": 0, "b": 1}, False),
        ({"a": 1, "b": 2}, True),
        ({"a": 0, "b": 2}, True),
    ):
        with pytest.raises(ValueError, match="is not one of the classes"):
            read_gold(gold, ITEMS, CLASSES, declared=declared)


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("item,label\na,oak\nb,elm\na,elm\n", None, "line 4: item 'a' has other values"),
        ("item,label\na,yes\nb,no\n", None, "'yes' is not one of the classes"),
        ("item,label\na,\n", None, "no label for any item"),
        ("item,label\na,oak\n,elm\n", None, "line 3 has no item id"),
        ("item,label\na,oak|elm\n", None, "line 2.*not one of the classes"),
        ("a,oak\nb,elm\n", None, "no usual title"),
        (RESULT, None, "not the truth"),
        (RESULT, "label", "not the truth"),
        ("item,label,answer,ticket\na,oak,elm,t\n", None, "not the truth"),
    ],
)
def test_refusals(save, content, column, message):
    with pytest.raises(ValueError, match=message):
        read_gold(save(content), ITEMS, CLASSES, column=column)


def test_a_column_added_to_a_result_is_gold_by_name(save):
    assert read_gold(save(RESULT), ITEMS, CLASSES, column="expert").labels == {"a": "oak"}


@pytest.mark.parametrize(
    ("gold", "labels_after_each_remedy"),
    [
        ("item,label,gold\na,elm,oak\n", ["elm", "oak"]),
        ("item,the expert's\na,elm\n", ["elm"]),
        *[
            (f'item,label\nb,elm\na,"{slip}"\n', ["oak", slip])
            for slip in ("-1", "Don't know", "birch", "oak, I think")
        ],
    ],
)
def test_each_remedy_works_when_typed(save, tmp_path, capsys, gold, labels_after_each_remedy):
    votes = save("item,worker,label\na,v,oak\na,w,oak\nb,v,elm\nb,w,elm\n", "votes.csv")
    result = tmp_path / "result.csv"
    command = ["calibrate", str(votes), "--gold", str(save(gold)), "-o", str(result)]
    assert main(command) == 2
    labels = []
    for remedy in re.findall("`(--[^`]+)`", capsys.readouterr().err):
        assert main([*command, *shlex.split(remedy)]) == 0
        labels.append(read_result(result).labels[0])
    assert labels == labels_after_each_remedy


@pytest.mark.parametrize(
    "content",
    [
        "item,question,label\na,Tree,oak\na,tags/dry,1\nb,tags/dry,0\n",
        "item,tree,dry\na,oak,true\nb,,false\n",
        "item,question,tree,tags/dry\na,Which?,oak,yes\nb,Why?,,no\n",
    ],
)
def test_several_questions(save, content):
    classes = {"tree": CLASSES, "tags/dry": ("no", "yes"), "size": ("s", "l")}
    path = save(content)
    found = [
        read_gold(path, ITEMS, names, question=question, questions=list(classes)).labels
        for question, names in classes.items()
    ]
    assert found == [{"a": "oak"}, {"a": "yes", "b": "no"}, {}]
    with pytest.raises(ValueError, match="no gold for the questions 'size'"):
        read_gold(path, ITEMS, ["s", "l"], question="size", questions=["size"])


def test_a_question_may_be_called_label():
    gold = {"item": ["a", "b"], "question": ["label", "other"], "label": ["oak", "elm"]}
    assert read_gold(gold, ITEMS, CLASSES, question="label").labels == {"a": "oak"}


@pytest.mark.parametrize(
    ("votes", "gold", "missing"),
    [
        ("misread/goldflag_votes.csv", "misread/goldflag_gold.csv", []),
        ("faults/reports/gold_minus_one.csv", "faults/reports/gold_minus_one.gold.csv", ["-1"]),
        ("faults/outside/range_index.parquet", "faults/outside/range_index.gold.csv", []),
        ("faults/defaults/class_with_colon.csv", "faults/defaults/class_with_colon.gold.csv", []),
        ("faults/jobs/share.csv", "faults/jobs/share.gold.csv", []),
        ("faults/jobs/balanced_gold.csv", "faults/jobs/balanced_gold.gold.csv", []),
        ("hard_inputs/16_gold.votes.csv", "hard_inputs/16_gold.gold.csv", ["bird"]),
    ],
)
def test_the_samples(samples_folder, votes, gold, missing):
    layout = "wide" if votes.endswith(".parquet") else None
    votes, path = read_votes(samples_folder / votes, format=layout).votes, samples_folder / gold
    rows = list(csv.reader(path.read_text().splitlines()))[1:]
    expected = {row[0]: row[1] for row in rows if row[0] in votes.items and row[1] not in missing}
    assert read_gold(path, votes.items, votes.classes, missing=missing).labels == expected
    if missing:
        with pytest.raises(ValueError, match=f"--missing.{missing[0]}"):
            read_gold(path, votes.items, votes.classes)
