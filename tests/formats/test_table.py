"""Any way of saving a table gives the same titles and cells, and damage is refused."""

import csv
import gzip
import io
import json
import re
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xlsxwriter

from ldlcc_ref.formats import limits
from ldlcc_ref.formats.table import (
    Column,
    concatenate,
    numbers_in,
    open_table,
    open_tables,
    opened,
    sources,
)
from ldlcc_ref.names import text_key

ROWS = [
    ["item", "worker", "label"],
    ["007", "Jürgen", "café"],
    ["8", "bea", ""],
    ["9", "cy", "thé"],
]
COLUMNS = {title: cells for title, *cells in zip(*ROWS, strict=True)}
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def rows_of(source, **options):
    table = open_table(source, **options)
    columns = [table.column(index).cells() for index in range(len(table.titles))]
    return [table.titles, *map(list, zip(*columns, strict=True))]


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(rows=ROWS, at=(0, 0), change=lambda book, page: None):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        page = book.add_worksheet("votes")
        for number, row in enumerate(rows):
            page.write_row(at[0] + number, at[1], row)
        change(book, page)
    return data.getvalue()


def second_sheet(book, page):
    other = book.add_worksheet("other")
    other.write_row(0, 0, ["a", "b"])
    other.write_row(1, 0, [1, 2])
    return other


def title_across(book, page):
    page.merge_range("B1:D1", "Round 2")


def groups_above(book, page):
    page.merge_range("A1:A2", "item")
    page.merge_range("B1:C1", "Vote")


WAYS = {
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in ";\t|"},
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": re.sub("[^,\n]+", r'"\g<0>"', CLEAN).replace(",", ", "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "titles": "Round 2\nSaved by,ada\n\n" + CLEAN,
    "padded titles": "Round 2,,\nSaved by,ada,\n,,\n" + CLEAN,
    "comment": "# saved on Monday, by ada\n" + CLEAN,
    "Markdown's rule": CLEAN.replace("007", "---,---,---\n007").replace(",", " | "),
    "a survey's questions": CLEAN.replace("007", 'Which?,Who?,What?\n"{""ImportId"": 1}",,\n007'),
    "repeated header": CLEAN.replace("8,", "\ufeffitem,worker,label\n8,"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "zip": zipped({"a/t.csv": CLEAN, "README.txt": "x", "__MACOSX/t.csv": "x"}),
    "JSON": json.dumps(RECORDS, indent=1),
    "JSON Lines": "\n\n".join(map(json.dumps, RECORDS)),
    "Parquet": pd.DataFrame(COLUMNS).to_parquet(),
    "Parquet with an index": pd.DataFrame(COLUMNS).set_index("item").to_parquet(),
    "workbook": workbook(),
    "workbook with a title": workbook(at=(2, 1), change=title_across),
    "workbook with groups": workbook(at=(1, 0), change=groups_above),
    "workbook with a hidden sheet": workbook(change=lambda *both: second_sheet(*both).hide()),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_way_of_saving_gives_the_clean_table(saved, way):
    assert rows_of(saved(WAYS[way])) == ROWS


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_read_as_a_file_is_and_keeps_its_types(kind):
    assert rows_of(kind(COLUMNS)) == rows_of(RECORDS) == ROWS
    table = open_table(kind({"id": [2**60 + 1, 7], "grade": [3, None], "ok": [True, False]}))
    assert rows_of(table)[1:] == [[str(2**60 + 1), "3", "True"], ["7", "", "False"]]
    assert repr(table.originals(1)["3"]) == "3"
    assert table.originals(2)["True"] is True


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table, lambda c: pd.DataFrame(c, dtype="Int64")])
def test_a_gap_does_not_round_long_ids(kind):
    assert rows_of(kind({"id": [2**60 + 1, None]}))[1:] == [[str(2**60 + 1)], [""]]


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_lists_in_a_frame_stay_lists(kind):
    table = open_table(kind({"tags": [["a", "b"], []], "v": [[1, 2], [3, 4]]}))
    assert table.values(0) == [["a", "b"], []]
    assert numbers_in(table, 1).tolist() == [[1, 2], [3, 4]]


def test_a_column_may_be_an_iterator():
    assert rows_of({"a": map(float, "12")}) == [["a"], ["1"], ["2"]]


def test_an_index_is_a_column_unless_it_only_counts_rows(saved):
    frame = pd.DataFrame({"a": ["x", "y", "z"]})
    for indexed, titles in [
        (frame, ["a"]),
        (frame[1:], ["", "a"]),
        (frame.iloc[[2, 0, 1]], ["", "a"]),
        (frame.rename_axis("item"), ["item", "a"]),
    ]:
        assert open_table(indexed).titles == titles
        assert rows_of(saved(indexed.to_parquet())) == rows_of(indexed)
    assert rows_of(pd.Series({"p": 1})) == [["", "value"], ["p", "1"]]
    assert open_table(frame["a"]).is_array


def test_arrays_go_by_position_and_are_not_copied(saved):
    matrix = np.eye(2, 3, dtype=np.float32)
    assert open_table(matrix).matrix is matrix
    file = io.BytesIO()
    np.save(file, matrix)
    for source in (matrix.tolist(), scipy.sparse.csr_array(matrix), saved(file.getvalue())):
        table = open_table(source)
        assert table.is_array
        assert table.matrix.tolist() == matrix.tolist()
    assert rows_of([["a", 1], [None, 2.0]]) == [["0", "1"], ["a", "1"], ["", "2"]]


def test_nested_values_stay_whole_and_numbers_stay_as_written(saved):
    table = open_table(saved('[{"id": 1.10, "votes": [{"by": 7}]}, {"id": 2}]'))
    assert table.column(0).cells() == ["1.10", "2"]
    assert table.values(1) == [[{"by": "7"}], None]
    assert [table.is_nested(0), table.is_nested(1)] == [False, True]
    assert opened("['a', {'b': None}]") == opened('["a", {"b": null}]') == ["a", {"b": None}]
    assert opened("[unclear]") == "[unclear]"


def test_an_object_is_one_row(saved):
    table = open_table(saved('{"a": "cat", "b": "dog"}'))
    assert rows_of(table) == [["a", "b"], ["cat", "dog"]]


def test_without_a_header_every_row_is_data(saved):
    expected = [["0", "1"], ["a", "b"], ["a", "b"]]
    assert rows_of(saved("a  b\n a\tb \n"), has_header=False) == expected
    assert rows_of(saved("a,\na,b\n"), has_header=False) == [["0", "1"], ["a", ""], ["a", "b"]]


def test_rows_know_their_lines_and_empty_ones_keep_their_numbers(saved):
    table = open_table(saved('a,b\n"x\ny",1\n\n,\n' + "p,2\n" * 300))
    assert [table.place(row).rpartition(" ")[2] for row in (0, 1, 300)] == ["2", "6", "305"]
    assert table.row_numbers()[:3].tolist() == [0, 2, 3]


def test_quotes_are_text_in_tab_separated_text_that_was_not_quoted(saved):
    rows = [["a", "b"], ['"so', "1"], ['it goes"', "2"]]
    assert rows_of(saved("\n".join(map("\t".join, rows)))) == rows


def test_a_folder_gives_its_data_files_with_their_partitions(saved, tmp_path):
    saved(CLEAN, "question=tree/ada.csv")
    saved(gzip.compress(CLEAN.encode()), "question=vine/bea.csv.gz")
    saved("x", "notes.md")
    saved("", "z.jsonl")
    first, second = open_tables(tmp_path)
    assert (second.path.parent.name, second.path.stem) == ("question=vine", "bea")
    assert second.column(second.find("question")).names == ["vine"]
    assert "'notes.md'" in first.notes[0]
    with pytest.raises(ValueError, match="several files"):
        open_table(tmp_path)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(WAYS["gzip"])))
    assert rows_of("-") == ROWS


def test_an_encoding_is_named_and_can_be_given(saved):
    assert "read as cp1252" in open_table(saved(WAYS["cp1252"])).notes[0]
    assert rows_of(saved("a,b\nżółć,1".encode("cp1250")), encoding="cp1250")[1] == ["żółć", "1"]
    assert rows_of(saved(CLEAN), encoding="cp1250") == ROWS


def test_a_workbook_is_read_as_it_is_shown(saved):
    def change(book, page):
        page.merge_range("A2:A3", "tile_x0000_y1")
        page.write_formula("C2", "=A0", None, "#REF!")
        second_sheet(book, page)

    path = saved(workbook([ROWS[0], ["", 1.5, ""], ["", "1.10", 7.0]], change=change))
    table = open_table(path, sheet="votes")
    assert rows_of(table)[1:] == [["tile_x0000_y1", "1.5", "#REF!"], ["tile_x0000_y1", "1.10", "7"]]
    assert [table.is_stored_as_text(row, 1) for row in (0, 1)] == [False, True]
    with pytest.raises(ValueError, match="'votes', 'other'.*--sheet"):
        open_table(path)


def test_rows_may_stop_short_of_mturks_last_columns(saved):
    assert rows_of(saved('"a","b","Approve","Reject"\n"1;","2"\n"3;","4"'))[1] == [
        "1;",
        "2",
        "",
        "",
    ]


def test_a_separator_inside_each_row_does_not_outvote_the_headers(saved):
    assert rows_of(saved("a,b,APPROVE\n1;,2\n3;,4"))[1] == ["1;", "2", ""]


def test_a_long_cell_is_read_and_the_limit_of_csv_is_left_alone(saved):
    before = csv.field_size_limit()
    assert rows_of(saved("a,b\n1," + "x" * 200_000))[1][1] == "x" * 200_000
    assert csv.field_size_limit() == before


def test_arff(saved):
    text = (
        "% about\n@RELATION r\n@attribute 'a b' real\n@attribute c {z,'y, x'}\n"
        "@data\n1.5, 'y, x' % note\n?,z\n3,z\n"
    )
    table = open_table(saved(text))
    assert rows_of(table) == [["a b", "c"], ["1.5", "y, x"], ["", "z"], ["3", "z"]]
    assert (table.categories, table.is_array) == ({1: ("z", "y, x")}, True)
    assert open_table(saved(text + "@ID-MAP\n4\n5\n6\n")).values(2) == ["4", "5", "6"]


DAMAGE = {
    "is empty": " \n",
    "line 3 has 2 cells.*cut short": "a,b,c\n1,2,3\n1,2",
    "line 3 has 4 cells.*quotes": "a,b,c\n1,2,3\n1,2,3,4\n1,2,3\n1,2,3\n",
    "line 2 has 4 cells": "a,b,c\n1,2,3,4\n1,2,3,4\n",
    "line 3 has a stray quote": 'a,b\n1,2\n1,"2\n3,4\n',
    "line 2: a quoted cell seems to hold whole rows": 'a,b,c\n1,"x,3\n2,y",4\n',
    "line 2 has a NUL|line 2 is not": "item,label\ncat\0,dog\n",
    "line 5 is not utf-8": CLEAN.encode() + "1,Jürgen,café".encode("cp1252"),
    "line 2: not valid JSON at column 6": '{"a": 1}\n{"a":',
    "the key 'a' twice": '[{"a": 1, "a": 2}]',
    "record 2 is not a JSON object": '[{"a": 1}, 2]',
    "cannot be read as gzip": WAYS["gzip"][:-9],
    "cannot be read as a zip file or workbook": workbook()[:-50],
    "cannot be read as Parquet": WAYS["Parquet"][:-9],
    "line 4 does not have one value": "@relation r\n@attribute a real\n@data\n1,2\n",
    "line 5 does not have one value.*sparse": "@relation r\n"
    + "@attribute a real\n" * 2
    + "@data\n{}",
    "row 3 has cells merged across": workbook(
        change=lambda _, page: page.merge_range("B3:C3", "x")
    ),
    "limit of 1,000,000 characters": "a,b\n1," + "x" * (limits.MAX_CELL + 3),
    "limit of 100,000 columns": "a," * (limits.MAX_COLUMNS + 1),
    "limit of 8,000,000 bytes": "a,b\n" + "," * (limits.MAX_LINE + 1),
    "limit of 100 levels": '[{"a":' + "[" * 5000,
    "limit of 250,000,000 cells": json.dumps([{str(key): 1} for key in range(16_000)]),
    "column XFD and row 600, past": workbook(change=lambda book, page: page.write("XFD600", "x")),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_refused_with_its_file_place_and_remedy(saved, cause):
    path = saved(DAMAGE[cause])
    with pytest.raises(ValueError, match=cause) as refusal:
        open_table(path)
    assert str(refusal.value).startswith(str(path))
    assert "; " in str(refusal.value)


@pytest.mark.parametrize("way", ["gzip", "zip", "workbook"])
def test_unpacking_stops_at_its_limit(saved, monkeypatch, way):
    monkeypatch.setattr(sources, "MAX_UNPACKED", 20)
    with pytest.raises(ValueError, match="limit of 20 unpacked bytes"):
        open_table(saved(WAYS[way]))


def test_a_cell_has_one_limit_in_every_format():
    with pytest.raises(ValueError, match="row 1: a cell is above the limit"):
        open_table({"a": ["", "x" * (limits.MAX_CELL + 3)]}).column(0)


def test_columns_are_found_by_title():
    table = open_table({"Worker ID": [1], "label": [1], "Label": [1]})
    assert (table.find("worker_id"), table.find("Label"), table.find("item")) == (0, 2, None)
    with pytest.raises(ValueError, match="'label', 'Label'; rename"):
        table.find("LABEL")
    with pytest.raises(ValueError, match="no column 'id', only 'Worker ID'"):
        table.require("id")


def test_columns_are_joined_by_name():
    joined = concatenate([Column.of("aba"), Column.of("cb")])
    assert (joined.cells(), joined.names) == (list("abacb"), list("abc"))


def test_the_same_text():
    assert text_key(" Cafe\u0301  Noir") == text_key("café noir")
    assert text_key("７.0") == text_key("7") != text_key("07")
    assert text_key("1.10") != text_key("1.1")


def numbers(saved, cells, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("n", "x"), *enumerate(cells)])
    return numbers_in(open_table(saved(text.getvalue())), 1)


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1.234", "", "2e3"], ",", [1.234, np.nan, 2000]),
        (["1.234", "NA", "#DIV/0!", "-2"], ";", [1.234, np.nan, np.nan, -2]),
        (["1,234", "0,5", ""], ";", [1.234, 0.5, np.nan]),
        (["1,5", "2"], ",", [1.5, 2]),
        (["TRUE", "false"], ",", [1, 0]),
        (["[1,2]", "", "[3, 4.5]"], ",", [[1, 2], [np.nan, np.nan], [3, 4.5]]),
    ],
)
def test_numbers_as_people_write_them(saved, cells, separator, expected):
    np.testing.assert_array_equal(numbers(saved, cells, separator), expected)


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    "cells",
    [
        *(["2", cell] for cell in ("1,234", "1 234", "1,234.5", "−2", "tall", "1_2")),
        ["1.5", "2,5"],
        ["0,5", "1.234"],
        ["[1, 2]", "[1]"],
        ["[1, 2]", "[3. 4.]"],
    ],
)
def test_unclear_numbers_are_refused(saved, cells, separator):
    with pytest.raises(ValueError, match="line 3: .* in column 'x' is not a (number|vector of 2)"):
        numbers(saved, cells, separator)


def test_one_column_shows_that_a_file_has_decimal_commas(saved):
    table = open_table(saved("a;b;c;d\n0,5;1,234;2.5;1.234\n1;2;3;950\n"))
    found = [numbers_in(table, index).tolist() for index in range(3)]
    assert found == [[0.5, 1], [1.234, 2], [2.5, 3]]
    with pytest.raises(ValueError, match="'1.234' in column 'd' is not a number"):
        numbers_in(table, 3)


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_vectors_in_a_frame_keep_their_precision(kind):
    vectors = np.arange(6, dtype=np.float32).reshape(2, 3)
    found = numbers_in(open_table(kind({"x": list(vectors)})), 0)
    assert (found.tolist(), found.dtype) == (vectors.tolist(), np.float32)


def test_a_file_whose_name_only_starts_like_a_licence_is_data(tmp_path):
    for name in ("LICENSE.txt", "license_plates.csv", "readme_votes.csv"):
        (tmp_path / name).write_text("a,b\n1,2\n")
    names = [table.path.name for table in open_tables(tmp_path)]
    assert names == ["license_plates.csv", "readme_votes.csv"]
