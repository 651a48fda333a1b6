"""Tables in binary files: a sheet of an .xlsx workbook, or Parquet."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.messages import first_line, listing, show
from ldlcc_ref.formats.tables.headers import known_names
from ldlcc_ref.formats.tables.records import cell_text
from ldlcc_ref.formats.tables.sources import Source, open_zip
from ldlcc_ref.formats.tables.table import Chunk, Row, Table, in_chunks
from ldlcc_ref.names import as_text, is_missing

_MAX_ROWS = 2**20  # the format's own


def workbook_table(source: Source, sheet: str | None, notes: list[str]) -> Table:
    """The sheet called `sheet`, or else the only one that looks like our kind of table."""
    name, sheets = source.name, _read_sheets(source, sheet)
    if sheet is not None and sheet not in sheets:
        raise ValueError(f"{source.name} has no sheet {show(sheet)}; choose from {listing(sheets)}")
    tables = {
        t: Table.under_titles(f"{name}, sheet {show(t)}", partial(in_chunks, rows), [], "row")
        for t, rows in sheets.items()
        if rows
    }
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
    table, width = tables[likely[0]], max(len(row) for _, row in sheets[likely[0]])
    notes.extend(table.notes)
    header = table.header + [""] * (width - len(table.header))
    return replace(table, header=header, notes=notes, shortest=0)  # empty cells are not stored


def _read_sheets(source: Source, wanted: str | None) -> dict[str, list[tuple[int, Row]]]:
    openpyxl = import_extra("openpyxl", "xlsx", f"reading {source.name}")
    open_zip(source)  # checks the size
    with source.open() as stream, warnings.catch_warnings(action="ignore"):  # on styles it drops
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


def parquet_table(source: Source, notes: list[str]) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet", f"reading {source.name}")
    header: list[str] = []

    def chunks() -> Iterator[Chunk]:
        try:
            with source.open() as stream:
                file, start = parquet.ParquetFile(stream), 1
                header[:] = (n.replace("__index_level_0__", "") for n in file.schema_arrow.names)
                for batch in file.iter_batches(1 + 2**17 // len(header), use_threads=False):
                    cells = (map(_cell, column.to_pylist()) for column in batch.columns)
                    yield range(start, start := start + len(batch)), [*map(list, zip(*cells))]  # noqa: B905
        except Exception as error:  # pyarrow has many kinds
            raise EOFError(first_line(error)) from None

    next(chunks(), None)
    return Table(source.name, header, chunks, notes, "row", str)


def _cell(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return cell_text(value)
    return "" if is_missing(value) else as_text(value)
