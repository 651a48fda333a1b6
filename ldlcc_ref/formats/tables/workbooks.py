"""The table in an .xlsx workbook, with its cells as the spreadsheet shows them."""

import re
import warnings
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.tables.cells import Row, Rows, StoredText
from ldlcc_ref.formats.tables.headers import known_names
from ldlcc_ref.formats.tables.sources import Source, open_zip, parsing
from ldlcc_ref.formats.tables.table import Table, check_cells, table_under_titles
from ldlcc_ref.names import LONG_NUMBER, as_text

_MAX_ROWS = 2**20  # the format's own
_MERGE_OR_FORMULA = re.compile(rb"[<:](mergeCell|f)[\s>/]")
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")  # a control character, or `_` itself
Area = tuple[int, int, int, int]  # left, top, right and bottom, counted from 1


@dataclass(eq=False)
class _Tab:
    title: str
    is_visible: bool
    rows: dict[int, Row]  # those that are not empty, by their numbers
    merged: list[Area]
    without_value: list[str]  # the places of formulas that were never worked out

    @property
    def width(self) -> int:
        return max(map(len, self.rows.values()))

    def numbered_rows(self) -> Rows:
        """With the empty rows between them, which count where rows go by position."""
        for number in range(1, max(self.rows) + 1):
            yield number, self.rows.get(number, ["", ""])


def workbook_table(source: Source, sheet: str | None, notes: list[str]) -> Table:
    """The sheet called `sheet`, or else the only one that looks like our kind of table."""
    archive = open_zip(source)
    filled = [tab for tab in _read_tabs(source, archive, sheet) if tab.rows]
    visible = [tab for tab in filled if tab.is_visible] or filled
    chosen = _chosen_tab(source.name, visible)
    if len(visible) > 1:
        notes.append(f"{source.name}: of {len(visible)} sheets, only {show(chosen.title)} was read")
    table = _table(source.name, chosen, notes)
    if chosen.without_value:
        table.note(
            f"{counted(len(chosen.without_value), 'formula')} without a value read as empty "
            f"({listing(chosen.without_value, 3)}); open and save the file in a spreadsheet"
        )
    if any("comment" in member.lower() for member in archive.namelist()):
        notes.append(f"{source.name} has comments on cells, which are not read")
    _fill_across(chosen, table.header_line)
    return table


def _chosen_tab(name: str, tabs: list[_Tab]) -> _Tab:
    if not tabs:
        raise InputError(
            f"{name} has only empty cells to read; export it again, or if it holds "
            "formulas, open and save it in a spreadsheet"
        )
    header_of = {tab: _table(name, tab, notes=[]).header for tab in tabs}
    wide_enough = [tab for tab in tabs if any(header_of[tab][1:])] or tabs
    likely = [tab for tab in wide_enough if known_names(header_of[tab])] or wide_enough
    rivals = [tab.title for tab in tabs if tab in likely or _continues(tab, likely[0])]
    if len(rivals) > 1:
        raise InputError(
            f"{name} has tables on the sheets {listing(rivals)}; put the rows that belong "
            "together on one sheet of a file of its own, or for votes, name their sheet with ",
            Option("sheet"),
        )
    return likely[0]


def _table(name: str, tab: _Tab, notes: list[str]) -> Table:
    name = f"{name}, sheet {show(tab.title)}"
    # Empty cells are not stored, so no row is too short.
    return table_under_titles(name, tab.numbered_rows, "row", notes, width=tab.width, shortest=0)


def _continues(tab: _Tab, chosen: _Tab) -> bool:
    """Whether a sheet holds more rows of the chosen table: most of a column is found in it."""
    if tab.width != chosen.width or tab.width < 2:
        return False
    known = {pair for row in chosen.rows.values() for pair in enumerate(row) if pair[1]}
    shared = [0] * tab.width
    for row in tab.rows.values():
        for index, cell in enumerate(row):
            shared[index] += (index, cell) in known
    return 2 * max(shared) >= len(tab.rows)


def _read_tabs(source: Source, archive: ZipFile, wanted: str | None) -> list[_Tab]:
    openpyxl = import_extra("openpyxl", "xlsx", f"reading {source.name}")
    no_warnings = warnings.catch_warnings(action="ignore")  # of the styles that openpyxl drops
    with source.open() as stream, no_warnings, parsing(source.name, "a workbook"):
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        titles = [sheet.title for sheet in book.worksheets]
        if wanted is not None and wanted not in titles:
            choice = f"choose from {listing(titles)}"
            raise InputError(f"{source.name} has no sheet {show(wanted)}; {choice}")
        tabs = []
        for sheet in book.worksheets:
            if wanted in (None, sheet.title):
                merged, without_value = _unstreamed(archive.read(sheet._worksheet_path))
                is_visible = sheet.sheet_state == "visible"
                tabs.append(
                    _Tab(sheet.title, is_visible, _rows(source.name, sheet), merged, without_value)
                )
                _fill_down(tabs[-1])
        return tabs


def _rows(name: str, sheet: Any) -> dict[int, Row]:
    sheet.reset_dimensions()  # some programs state a size that is too small
    rows = {}
    width = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _MAX_ROWS:
            raise ValueError(f"it has more than {_MAX_ROWS:,} rows")
        row = ["" if value is None else _text(value) for value in values]
        while row and not row[-1].strip():
            row.pop()
        if row:
            rows[number] = row
            width = max(width, len(row))
            check_cells(name, len(rows), width)
    return rows


def _text(value: Any) -> str:
    if isinstance(value, str):
        return StoredText(_ESCAPED.sub(lambda code: chr(int(code[1], 16)), value))
    if isinstance(value, int) and abs(value) >= LONG_NUMBER:
        value = float(value)  # as every number in a workbook is, so the last digits are made up
    return as_text(value)


def _unstreamed(xml: bytes) -> tuple[list[Area], list[str]]:
    """What openpyxl leaves out when it streams a sheet: merged areas, and formulas' places."""
    from xml.etree.ElementTree import iterparse

    from openpyxl.utils import range_boundaries

    merged: list[Area] = []
    without_value: list[str] = []
    if not _MERGE_OR_FORMULA.search(xml):
        return merged, without_value
    for _, element in iterparse(BytesIO(xml)):
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            area = range_boundaries(element.get("ref"))
            if None not in area:
                merged.append(area)
        elif tag == "c" and element.find("{*}f") is not None:
            gives_text = element.get("t") in ("str", "inlineStr")  # which may be empty
            if not gives_text and not element.findtext("{*}v"):
                without_value.append(element.get("r", "?"))
        elif tag == "row":
            element.clear()
    return merged, without_value


def _fill_down(tab: _Tab) -> None:
    """A merged area stores its value in its first cell only, and shows it on each of its rows."""
    numbers = list(tab.rows)
    cells_left = len(numbers) * tab.width if numbers else 0
    for left, top, right, bottom in tab.merged:
        first_row = tab.rows.get(top, [])
        covered = numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
        cells_left -= len(covered) * (left <= len(first_row))
        if cells_left < 0:
            raise ValueError("its merged cells overlap")
        if left <= min(right, len(first_row)):
            for number in covered:
                _fill(tab.rows[number], left, left, first_row[left - 1])


def _fill_across(tab: _Tab, header_line: int) -> None:
    """And in each of its columns, unless it is a title or a footnote, alone on its row."""
    numbers = [number for number in tab.rows if number > header_line]
    width = tab.width
    for left, top, right, bottom in tab.merged:
        for number in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
            row = tab.rows[number]
            if left < right and left <= len(row) and sum(map(bool, row)) > 1:
                _fill(row, left, min(right, width), row[left - 1])


def _fill(row: Row, left: int, right: int, text: str) -> None:
    row.extend([""] * (right - len(row)))
    for index in range(left - 1, right):
        row[index] = row[index] or text
