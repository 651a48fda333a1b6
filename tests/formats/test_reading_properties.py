"""Two laws: cells never change a reading, and every layout gives its job back."""

import csv
import json
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from advice import read, triples
from ldlcc_ref.formats.votes import VOTE_FORMATS

CLASSES = ["oak", "elm", "ash"]
QUICK = settings(max_examples=15, deadline=None, derandomize=True, database=None)
ITEMS, WORKERS = ["007", "7", "a,b", "é 1", "x.png"], ["ada", "bea", "c y", "1"]
JOBS = st.dictionaries(
    st.tuples(st.sampled_from(ITEMS), st.sampled_from(WORKERS)),
    st.sampled_from(CLASSES),
    min_size=1,
).map(lambda job: sorted((*pair, label) for pair, label in job.items()))


def by_item(job):
    found = {}
    for item, worker, label in job:
        found.setdefault(item, {})[worker] = label
    return found.items()


def by_worker(job):
    return by_item([(worker, item, label) for item, worker, label in job])


def rows(*titles, **constants):
    return lambda job: [dict(zip(titles, vote, strict=True)) | constants for vote in job]


def records(write):
    return lambda job: [write(item, labels) for item, labels in by_item(job)]


def each(labels, write):
    return [write(worker, label) for worker, label in labels.items()]


def slots(item, labels):
    row = {"item": item}
    for n, (worker, label) in enumerate(labels.items()):
        row |= {f"Worker{n}": worker, f"Answer{n}": label}
    return row


def choice(worker, label):
    result = [{"from_name": "tree", "value": {"choices": [label]}}]
    return {"completed_by": {"email": worker}, "result": result}


def zooniverse(job):
    return [
        {"classification_id": 1, "subject_ids": item, "user_name": worker}
        | {"annotations": json.dumps([{"task": "T0", "value": label}])}
        for item, worker, label in job
    ]


def sagemaker(worker, label):
    content = json.dumps({"crowd-classifier": {"label": label}})
    return {"workerId": worker, "annotationData": {"content": content}}


def doccano(job):
    return {
        f"{worker}.jsonl": each(labels, lambda i, q: {"id": i, "label": [q], "Comments": []})
        for worker, labels in by_worker(job)
    }


def one_hot(job):
    return [{"item": i, "worker": w} | {c: int(c == q) for c in CLASSES} for i, w, q in job]


# The file's name, its flags, and its rows or JSON for a job.
LAYOUTS = {
    "long": ("a.csv", "", rows("Item ID", "annotator", "Answer")),
    "crowdkit": ("a.csv", "--format crowdkit", rows("task", "worker", "label")),
    "ceka": ("a.txt", "--format ceka", lambda job: [(w, i, q) for i, w, q in job]),
    "positions": ("a.txt", "--item 1 --worker 2 --label 3", list),
    "wide": ("a.csv", "--format wide", records(lambda item, labels: {"id": item} | labels)),
    "transposed": (
        "a.csv",
        "--format transposed",
        lambda job: [{"rater": worker} | labels for worker, labels in by_worker(job)],
    ),
    "ticks": ("a.csv", "--format counts", one_hot),
    "slots": ("a.csv", "--worker Worker* --label Answer*", records(slots)),
    "lists": (
        "a.jsonl",
        "--worker who --label said",
        records(lambda i, labels: {"id": i, "who": [*labels], "said": [*labels.values()]}),
    ),
    "joined": (
        "a.json",
        "--item :key --worker *.who --label *.said --split ,",
        lambda job: {
            item: {"who": ",".join(labels), "said": ",".join(labels.values())}
            for item, labels in by_item(job)
        },
    ),
    "peerannot": ("a.json", "--format peerannot", lambda job: dict(by_item(job))),
    "peerannot-by-worker": ("a.json", "--format peerannot-by-worker", lambda j: dict(by_worker(j))),
    "mturk": ("a.csv", "", rows("Input.url", "WorkerId", "Answer.tree.label", HITId="H")),
    "toloka": ("a.csv", "", rows("INPUT:url", "ASSIGNMENT:worker_id", "OUTPUT:tree")),
    "appen": ("a.csv", "", rows("_unit_id", "_worker_id", "tree", _tainted="false")),
    "zooniverse": ("a.csv", "", zooniverse),
    "labelstudio as CSV": ("a.csv", "", rows("id", "annotator", "tree", annotation_id=1)),
    "labelstudio": (
        "a.json",
        "",
        records(lambda i, labels: {"id": i, "data": {"n": i}, "annotations": each(labels, choice)}),
    ),
    "prodigy": ("a.jsonl", "", rows("_input_hash", "_annotator_id", "accept", answer="accept")),
    "doccano": ("", "", doccano),
    "argilla": (
        "a.json",
        "",
        records(
            lambda i, labels: {
                "id": i,
                "t.responses": [*labels.values()],
                "t.responses.users": [*labels],
            }
        ),
    ),
    "sagemaker": (
        "a.json",
        "",
        records(lambda i, labels: {"datasetObjectId": i, "annotations": each(labels, sagemaker)}),
    ),
}


def write(path, content):
    if not path.suffix:
        for name, own in content.items():
            write(path / name, own)
    elif path.suffix == ".json":
        path.write_text(json.dumps(content))
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, content)))
    else:
        if path.suffix == ".csv":
            titles = list({title: None for row in content for title in row})
            content = [titles, *([row.get(title) for title in titles] for row in content)]
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(content)


def written_and_read(name, content, flags):
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, name), content)
        return triples(read(Path(folder, name), f"{flags} --classes oak,elm,ash"))


@pytest.mark.parametrize("layout", LAYOUTS)
@QUICK
@given(JOBS, st.randoms(use_true_random=False))
def test_a_job_comes_back_from_each_layout(layout, job, random):
    name, flags, content = LAYOUTS[layout]
    assert written_and_read(name, content(random.sample(job, len(job))), flags) == job


@QUICK
@given(JOBS)
def test_a_job_comes_back_from_the_layouts_without_names(job):
    counts = [{"item": item} | Counter(labels.values()) for item, labels in by_item(job)]
    unnamed = sorted((item, "", label) for item, _, label in job)
    assert written_and_read("a.csv", counts, "--format counts") == unnamed

    grid = [[-1] * len(WORKERS) for _ in ITEMS]
    for item, worker, label in job:
        grid[ITEMS.index(item)][WORKERS.index(worker)] = CLASSES.index(label)
    numbered = sorted((str(ITEMS.index(i)), str(WORKERS.index(w)), q) for i, w, q in job)
    assert written_and_read("a.txt", grid, "--format matrix") == numbered
    titled = [{str(n): cell for n, cell in enumerate(row)} | {"x": -1} for row in grid]
    assert written_and_read("a.csv", titled, "--format cleanlab --missing=-1") == numbered


def test_every_format_has_a_round_trip():
    assert set(VOTE_FORMATS) <= {*LAYOUTS, "counts", "matrix", "cleanlab"}


# Cells that a reader could be tempted to draw conclusions from.
TEMPTING = ["", "0", "1", "2", "7", "-1", "0.5", "oak", "elm", "NA", "none", "true", "rejected"]
TEMPTING += ["gold", "a;b", "2024-01-01", "2024-01-02", "a long sentence, as free text is"]
# Titles, flags, and where each row's votes must then be: the item, the worker and the label.
READINGS = [
    ("item worker label", "", [("item", "worker", "label")]),
    ("id annotator answer correct status date", "", [("id", "annotator", "answer")]),
    ("task rater label text n", "--keep-last", [("task", "rater", "label")]),
    ("item worker label question", "--format long", [("item", "worker", "label")]),
    ("a b c d", "--item c --worker a --label d", [("c", "a", "d")]),
    ("item yes no", "", []),
    ("item rater1 rater2", "", [("item", None, "rater1"), ("item", None, "rater2")]),
    ("item a b c", "--worker a,b", [("item", None, "a"), ("item", None, "b")]),
    ("item a b", "--format wide", [("item", None, "a"), ("item", None, "b")]),
    ("id w1 a1 w2 a2", "--worker w* --label a*", [("id", "w1", "a1"), ("id", "w2", "a2")]),
    ("annotation_id annotator id tree", "", [("id", "annotator", "tree")]),
]


@pytest.mark.parametrize(("titles", "flags", "places"), READINGS)
def test_any_cells_give_the_same_reading_or_a_refusal(titles, flags, places):
    row = st.fixed_dictionaries(dict.fromkeys(titles.split(), st.sampled_from(TEMPTING)))
    readings = set()

    @settings(QUICK, max_examples=80)
    @given(st.lists(row, min_size=1, max_size=6))
    def check(table):
        try:
            file = read(table, flags)
        except ValueError:
            return
        readings.add((file.format, file.reading, frozenset(file.unused)))
        written = {
            (row[item], row[worker] if worker else label, row[label])
            for row in table
            for item, worker, label in places
            if row[label]
        }
        votes = triples(file)
        assert set(votes) <= written
        assert [vote[:2] for vote in votes] == sorted({vote[:2] for vote in written})

    check()
    assert len(readings) == bool(places)
