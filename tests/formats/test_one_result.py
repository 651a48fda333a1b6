"""One table gives one result, as a frame, a dict, CSV, JSON Lines, Parquet or a workbook."""

import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldlcc_ref import label_items
from ldlcc_ref.names import as_text

ITEMS = [[3, 10, 7, 200], ["a", "b ", "007", "é"], ["x,1", 'say "2"', "3\n4", "4;5"]]
WORKERS = [[1, 2, 3], ["ada", "bea", "ada "], ["ada", "bea", None]]
LABELS = [
    ["oak", "elm", None],
    ["oak", "OAK ", "elm", "#REF!"],
    ["none", "mild", "NA"],
    ["cat", "dog", "cat|dog"],
    [0, 1, 2, None],
    [0.5, 1.0, 1.5],
    [True, False, None],
    ["1", "2", "?"],
    ["True", "true", "False"],
]
EXTRAS = {
    "submitted_at": [datetime.datetime(2024, 1, day, hour) for day in (1, 13) for hour in (0, 15)],
    "status": ["Approved", "Approved", "Rejected"],
    "notes": ["fine", "hard to see", None],
}


def column(draw, values, n_rows):
    return draw(st.lists(st.sampled_from(values), min_size=n_rows, max_size=n_rows))


@st.composite
def votes_tables(draw, items):
    labels = draw(st.sampled_from(LABELS))
    if draw(st.booleans()):
        table = {"item": items}
        for worker in ("ada", "bea", "cy"):
            table[worker] = column(draw, labels, len(items))
    else:
        workers = draw(st.sampled_from(WORKERS))
        pairs = [(item, worker) for item in items for worker in workers]
        pairs += draw(st.lists(st.sampled_from(pairs), max_size=2))  # second answers
        table = {"item": [pair[0] for pair in pairs], "worker": [pair[1] for pair in pairs]}
        table["label"] = column(draw, labels, len(pairs))
    for name in draw(st.lists(st.sampled_from(list(EXTRAS)), max_size=2, unique=True)):
        table[name] = column(draw, EXTRAS[name], len(table["item"]))
    return table, labels


@st.composite
def jobs(draw):
    """The tables that `label_items` takes, by the names of its arguments."""
    items = draw(st.sampled_from(ITEMS))
    votes, labels = draw(votes_tables(items))
    tables = {"votes": votes}
    if draw(st.booleans()):
        tables["features"] = {
            "item": items[::-1],
            "kg": column(draw, [0.1, 2.0, -3.25, None], len(items)),
            "tall": column(draw, [True, False], len(items)),
            "coat": column(draw, ["long", "Long", "short"], len(items)),
        }
    if draw(st.booleans()):
        tables["gold"] = {"item": items[:2], "gold": column(draw, labels, 2)}
    return tables


def saved(suffix, write):
    def form(columns, stem):
        write(columns, stem.with_suffix(suffix))
        return stem.with_suffix(suffix)

    return form


def write_json_lines(columns, path):
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    path.write_text("\n".join(json.dumps(row, default=str) for row in rows))


FORMS = {
    "pandas": lambda columns, _: pd.DataFrame(columns),
    "indexed": lambda columns, _: pd.DataFrame(columns).set_index("item"),
    "polars": lambda columns, _: pl.DataFrame(columns),
    "arrow": lambda columns, _: pa.table(columns),
    "csv": saved(".csv", lambda columns, path: pd.DataFrame(columns).to_csv(path, index=False)),
    "jsonl": saved(".jsonl", write_json_lines),
    "parquet": saved(".parquet", lambda columns, path: pd.DataFrame(columns).to_parquet(path)),
    "xlsx": saved(".xlsx", lambda columns, path: pd.DataFrame(columns).to_excel(path, index=False)),
}


def outcome(sources, options):
    """The result with its ids and labels as text, as a file gives them; None for a refusal."""
    try:
        columns = label_items(**sources, **options).columns
    except ValueError:
        return None
    items = [as_text(item).strip() for item in columns["item"]]
    labels = [as_text(label).strip().removesuffix(".0") for label in columns["label"]]
    confidences = np.nan_to_num(columns["confidence"], nan=-1).tolist()
    return items, labels, list(columns["votes"]), confidences


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("forms")


def test_one_table_gives_one_result(folder):
    were_read = []

    @settings(max_examples=25)
    @given(jobs())
    def check(tables):
        options = {"keep_last": True, "missing": ["NA", "?"], "format": "long"}
        if "ada" in tables["votes"]:
            options |= {"worker": "ada,bea,cy", "format": "wide"}
        expected = outcome(tables, options)
        were_read.append(expected is not None)
        for form, convert in FORMS.items():
            sources = {name: convert(columns, folder / name) for name, columns in tables.items()}
            assert outcome(sources, options) == expected, form

    check()
    assert np.mean(were_read) > 0.5
