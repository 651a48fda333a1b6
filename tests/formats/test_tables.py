"""Frames, dicts, arrays and binary files as one kind of table."""

import datetime
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ldlcc_ref.formats.tables import as_table, as_tables
from ldlcc_ref.formats.tables.numbers import number_columns

LIBRARIES = [dict, pd.DataFrame, pl.DataFrame, pa.table]


def text_of(source, **options):
    """The header and the rows, which must be the same by column as by row."""
    table = as_table(source, **options)
    columns = [column.cells() for column in table.columns(range(len(table.header)))]
    rows = [row for _, row in table.rows()]
    assert rows == [list(row) for row in zip(*columns, strict=True)]
    return [table.header, *rows]


@pytest.mark.parametrize("library", LIBRARIES)
def test_typed_values_become_text_by_one_rule(library):
    columns = {
        "n": [7, None, 2**40],
        "x": [7.0, 0.5, 1.5e17],
        "yes": [True, None, False],
        "word": [" oak ", None, "#REF!"],
        "at": [datetime.datetime(2024, 1, 2), datetime.datetime(2024, 1, 2, 15, 4), None],
        "tags": [["a"], [], ["a", "b"]],
    }
    assert text_of(library(columns)) == [
        ["n", "x", "yes", "word", "at", "tags"],
        ["7", "7", "True", "oak", "2024-01-02", "a"],
        ["", "0.5", "", "", "2024-01-02 15:04:00", "[]"],
        ["1099511627776", "1.5e+17", "False", "", "", '["a", "b"]'],
    ]


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_callers_own_values_can_be_had_back(library):
    table = as_table(library({"n": [7, None], "yes": [True, False], "word": ["oak", "elm "]}))
    assert repr(table.typed(0)) == "{'7': 7}"
    assert table.typed(1)["True"] is True
    assert table.typed(2) == {"elm": "elm "}
    assert table.stored_as_text(2).all() and not table.stored_as_text(0).any()


def test_true_and_one_stay_apart():
    assert text_of({"label": [True, 1, 1.0, "1"]})[1:] == [["True"], ["1"], ["1"], ["1"]]


@pytest.mark.parametrize("library", LIBRARIES)
def test_numbers_and_vectors_keep_their_type_and_bits(library):
    vectors = np.random.default_rng(0).random((3, 4), np.float32)
    found = number_columns(as_table(library({"x": vectors[:, 0], "v": list(vectors)})), [0, 1])
    assert found[0].dtype == found[1].dtype == np.float32
    assert np.array_equal(found[0], vectors[:, 0]) and np.array_equal(found[1], vectors)


def test_booleans_and_vectors_are_the_same_numbers_in_text(save):
    frame = {"item": ["a", "b", "c"], "on": [True, False, None], "v": [[1, 2.5], None, [3, 4]]}
    path = save('item,on,v\na,TRUE,"[1, 2.5]"\nb,false,\nc,,[3 4]\n')
    for source in (frame, path):
        found = number_columns(as_table(source), [1, 2])
        np.testing.assert_array_equal(found[1], [1, 0, np.nan])
        np.testing.assert_array_equal(found[2], [[1, 2.5], [np.nan, np.nan], [3, 4]])


def test_a_point_beside_decimal_commas_is_no_decimal_point(save):
    for source in ({"kg": ["1,5", "2"], "n": ["4", "5.000"]}, save('kg,n\n"1,5",4\n2,5.000')):
        with pytest.raises(ValueError, match="'5.000' in column 'n' may have a thousands"):
            number_columns(as_table(source), [0, 1])


def test_declared_categories_are_no_numbers():
    table = as_table(pd.DataFrame({"zone": pd.Categorical([3, 1, 3])}))
    assert table.nominal == {0: ("1", "3")}
    assert number_columns(table, [0])[0].cells() == ["3", "1", "3"]


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.RangeIndex(2), [["ada"], ["oak"], ["elm"]]),
        (pd.RangeIndex(1, 3), [["", "ada"], ["1", "oak"], ["2", "elm"]]),
        (pd.RangeIndex(9, 0, -5, name="item"), [["item", "ada"], ["9", "oak"], ["4", "elm"]]),
        (pd.Index(["x", "y"]), [["", "ada"], ["x", "oak"], ["y", "elm"]]),
        (pd.Index([5, 2], name="item"), [["item", "ada"], ["5", "oak"], ["2", "elm"]]),
    ],
)
def test_a_pandas_index_is_the_first_column_wherever_it_is_stored(tmp_path, index, expected):
    frame = pd.DataFrame({"ada": ["oak", "elm"]}, index)
    frame.to_parquet(tmp_path / "job.parquet")
    for source in (frame, frame["ada"], pa.table(frame), tmp_path / "job.parquet"):
        assert text_of(source) == expected


def test_the_row_numbers_that_a_slice_leaves_are_marked():
    frame = pd.DataFrame({"ada": ["oak", "elm"]})
    assert as_table(frame[1:]).index_is_range
    assert not as_table(frame.set_axis([5, 9])).index_is_range


def test_a_stored_range_is_dropped_once_rows_are_filtered():
    frame = pa.table(pd.DataFrame({"ada": ["oak", "elm"]}, pd.RangeIndex(1, 3, name="item")))
    assert text_of(frame.slice(1)) == [["ada"], ["elm"]]


def test_other_shapes_in_memory():
    assert text_of({"a": "oak", 7: None}) == [["item", "value"], ["a", "oak"], ["7", ""]]
    assert text_of({"a": [1, 2]}, items=["a"]) == [["item", "value"], ["a", "[1, 2]"]]
    assert text_of([{"a": 1}, {"b": 2}]) == [["a", "b"], ["1", ""], ["", "2"]]
    assert text_of([[1, "oak"], [None, None]]) == [["0", "1"], ["1", "oak"], ["", ""]]
    assert text_of(np.ma.masked_equal([[1, 9]], 9)) == [["0", "1"], ["1", ""]]
    assert text_of(pl.Series(["oak"])) == text_of(pd.Series(["oak"])) == [["value"], ["oak"]]
    matrix = np.eye(2)
    assert as_table(matrix).matrix is matrix and as_table(matrix).by_position


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (3, "votes must be a data frame"),
        ({"a": [1], "b": [1, 2]}, "differ in length"),
        ({"ada": {0: "oak"}}, "a dict of dicts"),
        ([[1], [1, 2]], "rows of different lengths"),
        (np.zeros((2, 2, 2)), "the shape"),
    ],
)
def test_what_is_no_table_is_refused_by_name(source, message):
    with pytest.raises(ValueError, match=message):
        as_table(source, name="votes")


def test_empty_rows_and_repeated_headers_go_from_a_frame_as_from_its_csv(save):
    frame = pd.DataFrame({"ada": ["oak", None, "ada", "elm"], "bea": ["oak", " ", "bea", None]})
    for source in (frame, save(frame.to_csv(index=False))):
        table = as_table(source)
        assert text_of(table)[1:] == [["oak", "oak"], ["elm", ""]]
        assert "the header is repeated" in table.notes[0]
        assert table.with_empty_rows()[0].cells() == ["oak", "", "elm"]
        assert text_of(table.take(np.array([1, 0])))[1:] == [["elm", ""], ["oak", "oak"]]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_the_key_of_a_partition_is_a_column(tmp_path, suffix):
    for folder, label in [("question=a%20tree", "oak"), ("question=state", "torn")]:
        (tmp_path / folder).mkdir()
        part = pl.DataFrame({"item": [1], "label": [label]})
        getattr(part, f"write_{suffix}")(tmp_path / folder / f"part-0.{suffix}")
    (table,) = as_tables(tmp_path)
    assert text_of(table) == [
        ["item", "label", "question"],
        ["1", "oak", "a tree"],
        ["1", "torn", "state"],
    ]


def test_nanoseconds_are_read_without_pandas(tmp_path):
    times = pa.array([1_700_000_000_000_000_001], pa.timestamp("ns"))
    nested = pa.StructArray.from_arrays([times], ["at"])
    columns = {"at": times, "utc": times.cast(pa.timestamp("ns", "+00:00")), "in": nested}
    pq.write_table(pa.table(columns), tmp_path / "job.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError")
    code = (
        "import sys; sys.path.insert(0, sys.argv[1])\n"
        "from ldlcc_ref.formats.tables import as_table\n"
        "print(*as_table(sys.argv[1] + '/job.parquet').head[0], sep='|')"
    )
    said = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True)
    assert said.stdout.strip().split("|") == [
        "2023-11-14 22:13:20.000000001",
        "2023-11-14 22:13:20+00:00",
        '{"at": "2023-11-14 22:13:20"}',
    ], said.stderr


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_name_that_a_zip_holds_twice_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "job.zip", "w") as archive:
        archive.writestr("votes.csv", "item,label\na,oak")
        archive.writestr("votes.csv", "item,label\nb,elm")
    with pytest.raises(ValueError, match="2 files called 'votes.csv'"):
        as_tables(tmp_path / "job.zip")


def test_sound_files_that_cannot_be_read_are_not_called_damaged(tmp_path):
    with zipfile.ZipFile(tmp_path / "locked.zip", "w") as archive:
        archive.writestr("votes.csv", "item,label\na,oak")
        archive.infolist()[0].flag_bits |= 1  # it needs a password
    np.save(tmp_path / "objects.npy", np.array([{}]))
    for name, remedy in [("locked.zip", "unpack the zip"), ("objects.npy", "save the data as")]:
        with pytest.raises(ValueError, match=remedy) as error:
            as_table(tmp_path / name)
        assert "damaged" not in str(error.value)


@pytest.mark.parametrize(("depth", "is_refused"), [(100, False), (101, True), (5000, True)])
def test_the_limit_on_nesting_is_the_same_in_every_format(save, depth, is_refused):
    value = "x"
    for _ in range(depth):
        value = {"a": value}
    cell = '{"a":' * depth + '"[x"' + "}" * depth
    for source in ({"data": [value]}, save(f"item\tdata\n1\t{cell}\n"), save(cell, "job.jsonl")):
        if is_refused:
            with pytest.raises(ValueError, match="the limit of 100 levels"):
                text_of(source)
        else:
            assert len(text_of(source)) == 2
