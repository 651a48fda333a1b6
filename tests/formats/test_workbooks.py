"""A workbook is read as its spreadsheet shows it."""

import openpyxl
import pytest
from openpyxl.comments import Comment

from ldlcc_ref.errors import with_flags
from ldlcc_ref.formats import read_votes
from ldlcc_ref.formats.tables import as_table

HEADER = ["item", "worker", "label"]


def book_of(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


@pytest.fixture
def read(tmp_path):
    def table_of(book, **options):
        book.save(tmp_path / "job.xlsx")
        return as_table(tmp_path / "job.xlsx", **options)

    return table_of


def test_the_table_is_found_among_titles_and_other_sheets(read):
    rows = [["Survey"], [], [None, *HEADER], [None, 7.0, "x", True], [None, 8, "x"]]
    table = read(book_of(about=[["Read me"], ["Trees of the park"]], votes=rows))
    assert table.head == [["", "7", "x", "True"], ["", "8", "x", ""]]
    assert "only 'votes' was read" in table.notes[0]


@pytest.mark.parametrize("second", [[HEADER, ["b", "y", "elm"]], [["b", "x", "elm"]]])
def test_a_second_sheet_of_rows_is_never_dropped(read, second):
    book = book_of(first=[HEADER, ["a", "x", "oak"]], second=second)
    with pytest.raises(ValueError, match="'first', 'second'") as error:
        read(book)
    assert with_flags(error.value).endswith("--sheet")
    with pytest.raises(ValueError, match="no sheet 'third'"):
        read(book, sheet="third")
    assert read(book, sheet="first").head == [["a", "x", "oak"]]


def test_an_empty_row_keeps_its_place_where_rows_go_by_position(read):
    table = read(book_of(votes=[["ada", "bea"], ["oak", "oak"], [], ["elm", "elm"]]))
    assert table[0].cells() == ["oak", "elm"]
    assert table.with_empty_rows()[0].cells() == ["oak", "", "elm"]


def test_a_hidden_sheet_is_passed_over(read):
    book = book_of(lists=[HEADER, ["z", "z", "z"]], votes=[HEADER, ["a", "x", "oak"]])
    book["lists"].sheet_state = "hidden"
    table = read(book)
    assert (table.head, table.notes) == ([["a", "x", "oak"]], [])


def test_merged_cells_hold_their_value_throughout(read):
    rows = [["Trees"], ["item", "ada", "bea"], ["a", "oak"], [None, "elm", "ash"], ["The end"]]
    book = book_of(votes=rows)
    for area in ("A1:C1", "A3:A4", "B3:C3", "A5:C5"):
        book["votes"].merge_cells(area)
    assert read(book).head == [["a", "oak", "oak"], ["a", "elm", "ash"], ["The end", "", ""]]


def test_errors_formulas_escapes_and_comments(read):
    rows = [HEADER, ["a", "x", "oak_x000D_"], ["a", "y", "#REF!"], ["a", "z", "=C2"]]
    book = book_of(votes=rows)
    book["votes"]["C2"].comment = Comment("or elm", "x")
    table = read(book)
    assert table[2].cells() == ["oak", "", ""]
    notes = " ".join(table.notes)
    assert "1 formula without a value read as empty ('C4')" in notes
    assert "1 cell of '#REF!' read as empty" in notes and "has comments" in notes


def test_a_far_cell_cannot_make_a_small_file_a_huge_table(read, monkeypatch):
    monkeypatch.setattr("ldlcc_ref.formats.tables.table.MAX_CELLS", 30_000)
    book = book_of(votes=[HEADER, ["a", "x", "oak"]])
    book["votes"]["XFD1"] = "stray"
    with pytest.raises(ValueError, match="spans 16,384 columns"):
        read(book)


def test_no_digits_are_invented_for_long_numbers(read, tmp_path):
    ids = [999_999_999_999_999, 1_234_567_890_123_450, "1234567890123456789"]
    table = read(book_of(votes=[HEADER, *([item, "x", "oak"] for item in ids)]))
    assert table[0].cells() == ["999999999999999", "1.23456789012345e+15", "1234567890123456789"]
    assert table.stored_as_text(0).tolist() == [False, False, True]
    with pytest.raises(ValueError, match="round"):
        read_votes(tmp_path / "job.xlsx")
