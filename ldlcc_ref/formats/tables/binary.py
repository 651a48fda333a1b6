"""Tables in binary files: a sheet of an .xlsx workbook, or Parquet."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.tables.headers import known_names
from ldlcc_ref.formats.tables.records import cell_text
from ldlcc_ref.formats.tables.sources import Source, open_zip, parsing
from ldlcc_ref.formats.tables.table import Row, Table
from ldlcc_ref.names import as_text, is_missing

_MAX_ROWS = 2**20  # the format's own


def workbook_table(source: Source, sheet: str | None, notes: list[str]) -> Table:
    """The sheet called `sheet`, or else the only one that looks like our kind of table."""
    name, sheets = source.name, _read_sheets(source, sheet)
    if sheet is not None and sheet not in sheets:
        raise ValueError(f"{source.name} has no sheet {show(sheet)}; choose from {listing(sheets)}")
    tables = {
        t: Table.under_titles(f"{name}, sheet {show(t)}", rows.__iter__, [], "row")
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
            "save each table in a file of its own, or for votes, name their sheet with --sheet"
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
    # openpyxl warns of the styles that it drops.
    with source.open() as stream, warnings.catch_warnings(action="ignore"), parsing():
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        return {s.title: _rows(s) if wanted in (None, s.title) else [] for s in book.worksheets}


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
    with source.open() as stream, parsing():
        names = parquet.ParquetFile(stream).schema_arrow.names
        size = 1 + 2**17 // len(names)

    def rows() -> Iterator[Row]:
        with source.open() as stream, parsing():
            for batch in parquet.ParquetFile(stream).iter_batches(size, use_threads=False):
                cells = (map(_cell, column.to_pylist()) for column in batch.columns)
                yield from map(list, zip(*cells, strict=True))

    header = [name.replace("__index_level_0__", "") for name in names]
    return Table(source.name, header, lambda: enumerate(rows(), 1), notes, "row", str)


def _cell(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return cell_text(value)
    return "" if is_missing(value) else as_text(value)
