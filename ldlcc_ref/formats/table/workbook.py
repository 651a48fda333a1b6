"""Workbooks, read with python-calamine and written with XlsxWriter."""

import io
import re
from collections.abc import Callable, Mapping
from typing import Any

from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.limits import MAX_EMPTY_CELLS
from ldlcc_ref.formats.table.cells import cell_text, guard, unguard
from ldlcc_ref.formats.table.columns import Table
from ldlcc_ref.formats.table.rows import table_of_rows
from ldlcc_ref.formats.table.sources import ZIP_START, File, open_zip, parsing
from ldlcc_ref.messages import listing, show
from ldlcc_ref.names import LONG_NUMBER

WORKBOOK_STARTS = (ZIP_START, b"\xd0\xcf\x11\xe0")  # .xlsx; .xls, or one with a password
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 2**20, 2**14, 2**15 - 1  # Excel's limits
_SHEET_PART = re.compile(r"xl/worksheets/[^/]+")
_FILLED_COLUMN = re.compile(rb' r="([A-Z]{1,3})[0-9]++"[^<>/]*+>')
_ROW_NUMBER = re.compile(rb' r="[A-Z]*([0-9]{1,9})')


def workbook_table(file: File, sheet: str | None, has_header: bool) -> Table:
    """The table on the sheet called `sheet`, or else on the one visible sheet that has a table."""
    calamine = import_extra("python_calamine", "xlsx", f"reading {file.name}")
    with parsing(file.name, "a workbook"):
        if file.data.startswith(ZIP_START):
            _check_span(file)
        book = calamine.load_workbook(io.BytesIO(file.data))
        visible = calamine.SheetVisibleEnum.Visible
        titles = [entry.name for entry in book.sheets_metadata if entry.visible == visible]
        page = _only_table(file.name, book, [sheet] if sheet else titles)
        rows = page.to_python(skip_empty_area=False, preserve_errors=True)
        areas = page.merged_cell_ranges or []
        for (top, left), (bottom, _) in areas:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    if page.start and page.start[1]:  # empty columns on the left
        rows = [row[page.start[1] :] for row in rows]

    def text(value: Any) -> str:
        is_error = isinstance(value, calamine.CellError)
        return value.value if is_error else cell_text(value).replace("\0", "\ufffd")

    name = f"{file.name}, sheet {show(page.name)}"
    block = range(1, len(rows) + 1), [list(map(text, row)) for row in rows]
    table = table_of_rows(name, "row", iter([block]), has_header)
    table.sheet_rows = rows
    merged = set(table.lines) & {top + 1 for (top, left), (_, right) in areas if right > left}
    if merged:
        raise ValueError(f"{name}, row {min(merged)} has cells merged across columns; unmerge them")
    return table


def _check_span(file: File) -> None:
    """Refuse a sheet that is nearly all empty, as calamine takes memory for each of its cells."""
    archive = open_zip(file)
    for member in filter(_SHEET_PART.fullmatch, archive.namelist()):
        xml = archive.read(member)
        letters = max(set(_FILLED_COLUMN.findall(xml)), key=lambda a: (len(a), a), default=b"")
        width = sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))
        last = _ROW_NUMBER.match(xml, xml.rfind(b' r="', 0, xml.rfind(b"</c>")))
        if last and width * int(last[1]) > len(xml) + MAX_EMPTY_CELLS:
            raise ValueError(
                f"{file.name} reaches column {letters.decode()} and row {int(last[1])}, past the "
                f"limit of {MAX_EMPTY_CELLS:,} empty cells; delete what lies outside the table"
            )


def _only_table(name: str, book: Any, titles: list[str]) -> Any:
    if not set(titles) <= set(book.sheet_names):
        choice = f"give --sheet one of {listing(book.sheet_names)}"
        raise ValueError(f"{name} has no sheet {listing(titles)}; {choice}")
    pages = [book.get_sheet_by_name(title, load_merged_cells=True) for title in titles]
    tables = [page for page in pages if page.width > 1 and page.height > 1]
    tables = tables or [page for page in pages if page.height] or pages[:1]
    if len(tables) > 1:
        raise ValueError(
            f"{name} has tables on the sheets {listing([page.name for page in tables])}; "
            "hide or delete all but one, or for votes, name their sheet with --sheet"
        )
    return tables[0]


def workbook_bytes(
    columns: Mapping[str, Any],
    title: str = "table",
    decorate: Callable[[Any, Any], None] | None = None,
) -> bytes:
    """An .xlsx file with the columns on the sheet `title`.

    `decorate` gets XlsxWriter's workbook and worksheet, to add formats for whole columns.
    """
    xlsxwriter = import_extra("xlsxwriter", "xlsx", "writing a workbook")
    n_rows = max(map(len, columns.values()))
    if n_rows >= _MOST_ROWS or len(columns) > _MOST_COLUMNS:
        raise ValueError(
            f"a workbook cannot hold {n_rows:,} rows of {len(columns):,} cells; write a .csv file"
        )
    file = io.BytesIO()
    book = xlsxwriter.Workbook(file, {"in_memory": True})
    page = book.add_worksheet(title)
    for index, (name, cells) in enumerate(columns.items()):
        put(page, 0, index, name)
        for row, value in enumerate(cells, 1):
            if type(value) in (int, float) and abs(value) < LONG_NUMBER:
                page.write_number(row, index, value)
            else:
                put(page, row, index, cell_text(value))
    page.freeze_panes(1, 0)
    if decorate:
        decorate(book, page)
    book.close()
    return file.getvalue()


def put(page: Any, row: int, column: int, text: str, format: Any = None) -> None:
    """Write a cell as text, which no spreadsheet runs or takes for a number."""
    if unguard(text) != text:  # so that it reads back as it is
        text = guard(text)
    if len(text) > _LONGEST_TEXT:
        raise ValueError(f"{show(text)} is too long for a workbook's cell; write a .csv file")
    text = text.encode(errors="replace").decode()
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        page.write_rich_string(row, column, "<", "r", text[2:], *filter(None, [format]))
    elif text or format:
        page.write_string(row, column, text, format)
