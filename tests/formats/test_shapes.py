"""Any votes, in any shape and saved in any way, read back or are refused."""

import csv
import io
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs import vote_triples
from ldlcc_ref.errors import InputError
from ldlcc_ref.formats import read_votes

ITEMS = [f"leaf{n}.png" for n in range(8)]
CLASSES = [["chêne", "elm", "yew"], ["0", "1", "2"], ["1", "2"]]
WORKERS = [["w1", "w2", "w3", "w4"], ["ada", "bea", "cem", "dov"]]


@st.composite
def jobs(draw):
    workers, classes = draw(st.sampled_from(WORKERS)), draw(st.sampled_from(CLASSES))
    items = ITEMS[: draw(st.integers(1, len(ITEMS)))]
    cells = st.sampled_from([*classes, ""])
    votes = [(i, w, label) for i in items for w in workers if (label := draw(cells))]
    return votes or [(items[0], workers[0], classes[0])], items, workers, classes


def on(votes, item):
    return [(worker, label) for name, worker, label in votes if name == item]


def long(votes, items, workers, classes):
    return [["item", "worker", "label"], *votes]


def wide(votes, items, workers, classes):
    return [
        ["item", *workers],
        *([i, *(dict(on(votes, i)).get(w, "") for w in workers)] for i in items),
    ]


def transposed(*job):
    (_, *items), *rows = zip(*wide(*job), strict=True)
    return [["rater", *items], *rows]


def counts(votes, items, workers, classes):
    count = Counter((item, label) for item, _, label in votes)
    return [["item", *classes], *([i, *(count[i, c] for c in classes)] for i in items)]


def one_hot(votes, items, workers, classes):
    rows = ([item, worker, *(int(label == c) for c in classes)] for item, worker, label in votes)
    return [["item", "worker", *(f"tree.{c}" for c in classes)], *rows]


def slots(votes, items, workers, classes):
    header = [f"{role}_{n}" for n in range(1, 5) for role in ("worker", "answer")]
    rows = ([i, *(cell for pair in on(votes, i) for cell in pair), *[""] * 8][:9] for i in items)
    return [["item", *header], *rows]


def nested(votes, items, workers, classes):
    cells = ([{"by": {"user": w}, "label": v} for w, v in on(votes, i)] for i in items)
    return [["id", "annotations"], *zip(items, map(json.dumps, cells), strict=True)]


def lists(votes, items, workers, classes):
    rows = ([i, *(repr([pair[k] for pair in on(votes, i)]) for k in (0, 1))] for i in items)
    return [["item", "annotators", "labels"], *rows]


def maps(votes, items, workers, classes):
    return [["item", "votes"], *([i, json.dumps(dict(on(votes, i)))] for i in items)]


SHAPES = {
    long: {},
    wide: {"format": "wide"},
    transposed: {"format": "transposed"},
    counts: {"format": "counts"},
    one_hot: {"label": "tree"},
    slots: {},
    nested: {},
    lists: {},
    maps: {"format": "wide", "label": "votes.*"},
}
ways = st.tuples(
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([[], [["Tree survey"], []]]),
)


def saved(rows, separator=",", end="\n", encoding="utf-8", title=()):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator=end).writerows([*title, *rows])
    return buffer.getvalue().encode(encoding)


def outcome(path, data, **options):
    path.write_bytes(data)
    try:
        file = read_votes(path, **options)
    except InputError:
        return None
    assert file.rows_read == len(file.votes) + sum(file.skipped.values())
    return sorted(vote_triples(file.votes))


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=30)
@given(jobs(), ways)
def test_votes_read_back_or_are_refused(tmp_path_factory, shape, job, way):
    path, rows = tmp_path_factory.getbasetemp() / "shape.csv", shape(*job)
    votes = sorted((item, "" if shape is counts else w, label) for item, w, label in job[0])
    guessed = outcome(path, saved(rows))
    assert guessed in (votes, None)
    # One accented word can be too little to tell this code page from others.
    encoding = "cp1252" if "cp1252" in way else None
    assert outcome(path, saved(rows, *way), encoding=encoding) == guessed
    assert outcome(path, saved(rows, *way), encoding=encoding, **SHAPES[shape]) == votes


@pytest.mark.parametrize("shape", SHAPES)
def test_a_usual_job_needs_no_flags(tmp_path, shape):
    items, workers, classes = [f"leaf{n}" for n in range(30)], WORKERS[1], CLASSES[0]
    votes = [
        (item, worker, classes[(n + (n % 4 == k)) % 3])
        for n, item in enumerate(items)
        for k, worker in enumerate(workers)
    ]
    read = outcome(tmp_path / "job.csv", saved(shape(votes, items, workers, classes)))
    assert read == sorted((item, "" if shape is counts else w, label) for item, w, label in votes)


rows_of_all_kinds = st.lists(
    st.tuples(
        st.sampled_from(["a", "b", "c", ""]),
        st.sampled_from(["x", "y", "CURATION_USER", ""]),
        st.sampled_from(["oak", "OAK", "elm", "yew", "pass", "#REF!", ""]),
        st.sampled_from(["done", "done", "done", "rejected"]),
    ),
    max_size=25,
)


def first_fault(item, worker, label, status):
    faults = {
        "status rejected": status == "rejected",
        "known answer": worker == "CURATION_USER",
        "no label": label in ("", "#REF!"),
        "label listed as missing": label == "pass",
        "no item": not item,
        "no worker": not worker,
        "not one of the classes": label == "yew",
    }
    return next((reason for reason, applies in faults.items() if applies), None)


@settings(max_examples=100)
@given(rows_of_all_kinds)
def test_rows_read_are_votes_kept_and_rows_skipped(tmp_path_factory, rows):
    rows = [("d", "x", "oak", "done"), *rows]
    kept, skipped = {}, Counter()
    for item, worker, label, status in rows:
        reason = first_fault(item, worker, label, status)
        if reason is not None:
            skipped[reason] += 1
            continue
        if kept.get((item, worker)) == label.lower():
            skipped["repeat of the same answer"] += 1
        elif (item, worker) in kept:
            skipped["conflict with a later answer"] += 1
        kept[item, worker] = label.lower()

    path = tmp_path_factory.getbasetemp() / "rows.csv"
    path.write_bytes(saved([["item", "worker", "label", "status"], *rows]))
    rules = {"classes": ["oak", "elm"], "missing": ["pass"], "skip_others": True}
    file = read_votes(path, format="long", item="item", **rules)
    assert file.rows_read == len(rows)
    assert vote_triples(file.votes) == sorted((*pair, label) for pair, label in kept.items())
    assert file.skipped == skipped
