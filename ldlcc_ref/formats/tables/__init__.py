"""From bytes to a table, whatever the file is called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ldlcc_ref.formats.tables import sources
from ldlcc_ref.formats.tables.arff import arff_table, is_arff
from ldlcc_ref.formats.tables.binary import parquet_table, workbook_table
from ldlcc_ref.formats.tables.delimited import delimited_table
from ldlcc_ref.formats.tables.records import is_json, read_records, records_table
from ldlcc_ref.formats.tables.table import Table

NPY_SIGNATURE = b"\x93NUMPY"


def read_table(
    source: sources.Source,
    encoding: str | None,
    notes: list[str],
    sheet: str | None = None,
    items: Sequence[str] | None = None,
) -> Table:
    """ARFF is read only for a job's `items`, which name its rows unless it has ids."""
    if source.start.startswith(sources.ZIP_SIGNATURE):
        return workbook_table(source, sheet, notes)
    if sheet is not None:
        raise ValueError(f"{source.name} is not an .xlsx workbook; leave out --sheet")
    if source.start.startswith(b"PAR1\x15"):
        return parquet_table(source, notes)
    if source.start.startswith(NPY_SIGNATURE):
        raise ValueError(f"{source.name} is a .npy array, which is for features; use CSV here")
    text = sources.decode(source, encoding, notes)
    if re.match(r"\s*<(!doctype|html|\?xml)", text.head, re.IGNORECASE):
        raise ValueError(f"{source.name} is a web page or XML; download the data as CSV or JSON")
    if is_json(text):
        return records_table(source.name, *read_records(text), notes)
    return arff_table(text, items, notes) if is_arff(text) else delimited_table(text, notes)


@dataclass(frozen=True, eq=False)
class TextColumns:
    """A whole table as text. An empty cell is ""."""

    header: list[str]
    columns: list[list[str]]
    table: Table  # for its `name`, and the place `at` a row


def read_columns(path: sources.PathLike) -> TextColumns:
    with sources.opened_file(path) as source:
        table = read_table(source, None, [])
        columns = [column.cells() for column in table.columns(range(len(table.header)))]
    return TextColumns(table.header, columns, table)
