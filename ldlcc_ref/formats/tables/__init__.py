"""From bytes to a table, whatever the file is called."""

import re
from dataclasses import dataclass

from ldlcc_ref.formats.tables.binary import parquet_table, workbook_table
from ldlcc_ref.formats.tables.delimited import delimited_table
from ldlcc_ref.formats.tables.records import is_json, read_records, records_table
from ldlcc_ref.formats.tables.sources import PathLike, Source, opened_file
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.formats.tables.text import Text, decode

NPY_SIGNATURE = b"\x93NUMPY"
_ARFF_START = re.compile(r"(\s*+%[^\r\n]*+)*+\s*+@(relation|attribute)\s", re.IGNORECASE)


def read_content(
    source: Source, encoding: str | None, notes: list[str], sheet: str | None = None
) -> Table | Text:
    """A table, or the text of an ARFF file."""
    if source.starts_with(b"PK\x03\x04"):
        return workbook_table(source, sheet, notes)
    if sheet is not None:
        raise ValueError(f"{source.name} is not an .xlsx workbook; leave out --sheet")
    if source.starts_with(b"PAR1\x15"):
        return parquet_table(source, notes)
    if source.starts_with(NPY_SIGNATURE):
        raise ValueError(f"{source.name} is a .npy array, which is for features; use CSV here")
    text = decode(source, encoding, notes)
    if re.match(r"\s*<(!doctype|html|\?xml)", text.head, re.IGNORECASE):
        raise ValueError(f"{source.name} is a web page or XML; download the data as CSV or JSON")
    if is_json(text):
        return records_table(source.name, *read_records(text), notes)
    is_arff = source.suffix in (".arff", ".arffx") or _ARFF_START.match(text.head)
    return text if is_arff else delimited_table(text, notes)


def as_table(content: Table | Text) -> Table:
    if isinstance(content, Text):
        raise ValueError(f"{content.source.name} is ARFF; pass it as --features or --gold")
    return content


@dataclass(frozen=True, eq=False)
class TextColumns:
    """A whole table as text. An empty cell is ""."""

    header: list[str]
    columns: list[list[str]]
    lines: list[int]  # of each row
    table: Table  # for its `name`, its `notes`, `place(line)` and `find(role, name)`


def read_columns(
    path: PathLike, encoding: str | None = None, *, sheet: str | None = None
) -> TextColumns:
    with opened_file(path) as source:
        table = as_table(read_content(source, encoding, [], sheet))
        columns = [column.cells() for column in table.columns(range(len(table.header)))]
    return TextColumns(table.header, columns, table.lines.tolist(), table)
