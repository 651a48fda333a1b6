"""Telling what kind of content a file has, whatever it is called."""

import re
from dataclasses import dataclass

from ldlcc_ref.formats.tables.delimited import delimited_table
from ldlcc_ref.formats.tables.parquet import parquet_table
from ldlcc_ref.formats.tables.records import Records, is_json, read_records, records_table
from ldlcc_ref.formats.tables.sources import PathLike, Source, opened_file
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.formats.tables.text import Text, decode
from ldlcc_ref.formats.tables.workbook import workbook_table

NPY_SIGNATURE = b"\x93NUMPY"
_ARFF_START = re.compile(r"^[ \t]*@(relation|attribute)\s", re.IGNORECASE | re.MULTILINE)
_MARKUP_START = re.compile(r"\s*<(!doctype|html|\?xml)", re.IGNORECASE)


def read_content(
    source: Source, encoding: str | None, notes: list[str], sheet: str | None = None
) -> Table | Records | Text:
    """A table, JSON records, or the text of an ARFF file."""
    if source.starts_with(b"PK\x03\x04"):
        return workbook_table(source, sheet, notes)
    if sheet is not None:
        raise ValueError(f"{source.name} is not an .xlsx workbook; leave out --sheet")
    if source.starts_with(b"PAR1\x15"):
        return parquet_table(source, notes)
    if source.starts_with(NPY_SIGNATURE):
        raise ValueError(f"{source.name} is a .npy array, which is for features; use CSV here")
    text = decode(source, encoding, notes)
    if _MARKUP_START.match(text.head):
        raise ValueError(f"{source.name} is a web page or XML; download the data as CSV or JSON")
    if is_json(text):
        return read_records(text, notes)
    could_be_arff = text.head.lstrip().startswith(("%", "@"))
    if source.suffix in (".arff", ".arffx") or (
        could_be_arff and _ARFF_START.search(text.head.replace("\r", "\n"))
    ):
        return text
    return delimited_table(text, notes)


def as_table(content: Table | Records | Text) -> Table:
    if isinstance(content, Text):
        raise ValueError(
            f"{content.source.name} is ARFF, which holds features and gold labels only; "
            "pass it as --features or --gold"
        )
    return records_table(content) if isinstance(content, Records) else content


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
        lines, columns = table.columns(range(len(table.header)))
    return TextColumns(table.header, [column.cells() for column in columns], lines.tolist(), table)
