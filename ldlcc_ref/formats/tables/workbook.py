"""A sheet of an .xlsx workbook as a table."""

import warnings
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.messages import first_line, listing, show
from ldlcc_ref.formats.tables.headers import known_names
from ldlcc_ref.formats.tables.sources import Source, open_zip
from ldlcc_ref.formats.tables.table import Row, Table, in_chunks, table_under_titles
from ldlcc_ref.names import as_text

_MAX_ROWS = 2**20  # the format's own


def workbook_table(source: Source, sheet: str | None, notes: list[str]) -> Table:
    """The sheet called `sheet`, or else the only one that looks like our kind of table."""
    sheets = _read_sheets(source, sheet)
    if sheet is not None and sheet not in sheets:
        raise ValueError(f"{source.name} has no sheet {show(sheet)}; choose from {listing(sheets)}")
    tables, own_notes = {}, {}
    for title, rows in sheets.items():
        if rows:
            own_notes[title] = list[str]()
            name, chunks = f"{source.name}, sheet {show(title)}", partial(in_chunks, rows)
            tables[title] = table_under_titles(name, chunks, own_notes[title], "row")
    if not tables:
        raise ValueError(f"{source.name} has only empty cells to read; export it again")
    wide_enough = [title for title, table in tables.items() if table.shortest > 1] or list(tables)
    likely = [title for title in wide_enough if known_names(tables[title].header)] or wide_enough
    if len(likely) > 1:
        raise ValueError(
            f"{source.name} has tables on the sheets {listing(likely)}; "
            "name the votes' sheet with --sheet, and save any other table in a file of its own"
        )
    if len(tables) > 1:
        notes.append(f"{source.name}: of {len(tables)} sheets, only {show(likely[0])} was read")
    notes.extend(own_notes[likely[0]])
    table = tables[likely[0]]
    width = max(len(row) for _, row in sheets[likely[0]])
    header = table.header + [""] * (width - len(table.header))
    return replace(table, header=header, notes=notes, shortest=0)  # empty cells are not stored


def _read_sheets(source: Source, wanted: str | None) -> dict[str, list[tuple[int, Row]]]:
    openpyxl = import_extra("openpyxl", "xlsx", f"reading {source.name}")
    with ExitStack() as stack:
        open_zip(source, stack)
        stream = stack.enter_context(source.open())
        stack.enter_context(warnings.catch_warnings(action="ignore"))  # on styles it drops
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            return {
                sheet.title: _rows(sheet) if wanted in (None, sheet.title) else []
                for sheet in book.worksheets
            }
        except MemoryError:
            raise
        except Exception as error:  # openpyxl lets any kind of error out of a damaged file
            raise ValueError(
                f"{source.name} is not a readable workbook ({first_line(error)}); "
                "save it again as .xlsx or CSV"
            ) from None


def _rows(sheet: Any) -> list[tuple[int, Row]]:
    sheet.reset_dimensions()  # some programs state a size that is too small
    rows = []
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _MAX_ROWS:
            raise ValueError(f"it has more than {_MAX_ROWS:,} rows")
        row = ["" if value is None else as_text(value) for value in values]
        while row and not row[-1].strip():
            row.pop()
        if row:
            rows.append((number, row))
    return rows
