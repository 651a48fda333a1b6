"""The one way in: from a path, a frame, a dict or an array to a Table."""

import os
import re
from typing import Any
from urllib.parse import unquote

from ldlcc_ref.formats.table.arff import arff_table, is_arff
from ldlcc_ref.formats.table.cells import cell_text, is_error, is_gap, opened
from ldlcc_ref.formats.table.columns import Column, Table, concatenate, title_key
from ldlcc_ref.formats.table.delimited import delimited_table
from ldlcc_ref.formats.table.memory import memory_table, npy_table, parquet_table
from ldlcc_ref.formats.table.numbers import numbers_in
from ldlcc_ref.formats.table.records import is_json, json_table
from ldlcc_ref.formats.table.sources import File, PathLike, as_utf8, files_at, only_file
from ldlcc_ref.formats.table.workbook import WORKBOOK_STARTS, workbook_table

__all__ = [
    "Column",
    "PathLike",
    "Table",
    "cell_text",
    "concatenate",
    "is_error",
    "is_gap",
    "numbers_in",
    "open_table",
    "open_tables",
    "opened",
    "read_text",
    "title_key",
]
_PARTITION = re.compile(r"([^/=]+)=([^/]*)/")  # a folder `question=tree` stands for a column


def open_table(
    source: Any,
    *,
    name: str = "the table",
    encoding: str | None = None,
    sheet: str | None = None,
    has_header: bool = True,
) -> Table:
    """The table at a path, or in a frame, a Series, a dict, a list of rows or an array.

    `name` is what messages call a `source` in memory. `encoding` is that of a text file, and
    `sheet` names a workbook's. Unless it `has_header`, a file's columns are titled 0, 1, 2, ...

    >>> open_table({"item": [7, 8], "label": ["oak", None]}).column(1).cells()
    ['oak', '']
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        source = only_file(source)
    if not isinstance(source, File):
        return memory_table(name, source)
    table = _parsed(source, encoding, sheet, has_header)
    table.path = source.path
    table.notes += source.notes
    return table


def open_tables(sources: Any, **options: Any) -> list[Table]:
    """A table for each of several sources, and for each file in a folder or zip."""
    are_several = isinstance(sources, list | tuple) and sources and all(map(_is_whole, sources))
    tables = []
    for source in sources if are_several else [sources]:
        if not isinstance(source, str | os.PathLike):
            tables.append(open_table(source, **options))
            continue
        for file in files_at(source):
            table = open_table(file, **options)
            for title, value in _PARTITION.findall(file.name.removeprefix(str(source))):
                if title not in table.titles:
                    table.titles.append(title)
                    table.cells = [*table.cells, [unquote(value)] * len(table)]
            tables.append(table)
    return [table for table in tables if table.titles] or tables  # such as an idle worker's `[]`


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """The text of one file."""
    return as_utf8(only_file(path), encoding).decode()


def _is_whole(source: Any) -> bool:
    """Whether an entry of a list is a table, and not a row of one."""
    return isinstance(source, str | os.PathLike | Table) or hasattr(source, "columns")


def _parsed(file: File, encoding: str | None, sheet: str | None, has_header: bool) -> Table:
    """The table in a file, by its content and whatever it is called."""
    if file.data.startswith(WORKBOOK_STARTS):
        return workbook_table(file, sheet, has_header)
    if sheet is not None:
        raise ValueError(f"{file.name} is not a workbook; leave out --sheet")
    if file.data.startswith(b"PAR1\x15"):
        return parquet_table(file)
    if file.data.startswith(b"\x93NUMPY"):
        return npy_table(file)
    file.data = as_utf8(file, encoding)
    if is_json(file):
        return json_table(file)
    return arff_table(file) if is_arff(file) else delimited_table(file, has_header)
