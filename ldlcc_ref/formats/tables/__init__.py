"""The one way in: from a path, a frame, a dict or an array to a Table."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.columns import Column, concatenate
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.tables import binary, sources
from ldlcc_ref.formats.tables.arff import arff_table, is_arff
from ldlcc_ref.formats.tables.delimited import delimited_table
from ldlcc_ref.formats.tables.memory import memory_table
from ldlcc_ref.formats.tables.records import is_json, json_table
from ldlcc_ref.formats.tables.sources import PathLike, Source
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.formats.tables.workbooks import workbook_table

_DATA_FILE = re.compile(r"(?!readme|licen[cs]e).*\.([ct]sv|txt|(nd)?jsonl?|xlsx|parquet)", re.I)
_NO_CONTENT = b"[] \t\r\n\xef\xbb\xbf"  # an empty list, white space and a byte-order mark
_MARKUP = re.compile(r"\s*<(!doctype|html|\?xml)", re.IGNORECASE)


@dataclass(frozen=True)
class _Options:
    encoding: str | None
    sheet: str | None
    notes: list[str]
    keep: Collection[str] = ()


def as_table(
    source: Any,
    *,
    name: str = "table",
    encoding: str | None = None,
    sheet: str | None = None,
    notes: list[str] | None = None,
    items: Collection[str] = (),
) -> Table:
    """The table at a path, or in a frame, a Series, a dict, a list of rows or an array.

    `name` is what messages call something in memory. `encoding` is that of a text file, and
    `sheet` names a workbook's. Guesses are added to `notes`. A dict of lists holds columns, unless
    one of its keys is in `items`: then it holds a list for each id.

    >>> as_table({"item": [7, 8], "label": ["oak", None]}).head
    [['7', 'oak'], ['8', '']]
    """
    notes = [] if notes is None else notes
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        return memory_table(name, source, notes, items)
    files = _data_files(source, sources.files_at(source), notes)
    if len(files) > 1 and all(file.suffix == ".parquet" for file in files):
        return _parquet_parts(source, files, notes)
    tables = _read_files(source, files, _Options(encoding, sheet, notes))
    if len(tables) > 1:
        raise InputError(f"{source} holds {len(tables)} files; give the path of a single file")
    return tables[0]


def as_tables(
    source: Any,
    *,
    name: str = "table",
    encoding: str | None = None,
    sheet: str | None = None,
    notes: list[str] | None = None,
    prefer: re.Pattern[str] | None = None,
    keep: Collection[str] = (),
) -> list[Table]:
    """As `as_table`, but a folder or zip gives a table for each of its files that has rows.

    If `prefer` is found in the paths of some of those files, the others are not opened. The words
    in `keep` are never read as empty cells, as R's `NA` and a spreadsheet's `#N/A` would be.
    """
    notes = [] if notes is None else notes
    if isinstance(source, str | os.PathLike):
        files = sources.files_at(source)
        preferred = [file for file in files if prefer and prefer.search(file.path.as_posix())]
        files = preferred or _data_files(source, files, notes)
        tables = _read_files(source, files, _Options(encoding, sheet, notes, keep))
    else:
        tables = [as_table(source, name=name, notes=notes)]
    return [replace(table, errors=table.errors.difference(keep)) for table in tables]


def _data_files(path: PathLike, files: list[Source], notes: list[str]) -> list[Source]:
    if len(files) == 1:
        return files
    found = []
    others = []
    for file in files:
        with sources.reading(file.name):
            if _DATA_FILE.fullmatch(file.path.name) and file.start.strip(_NO_CONTENT):
                found.append(file)
            else:
                others.append(file.path.name)
    if others:
        notes.append(f"{path}: files passed over: {listing(others)}")
    return found


def _read_files(path: PathLike, files: list[Source], options: _Options) -> list[Table]:
    notes = options.notes
    is_partitioned = any(map(binary.partition_keys, files))
    if is_partitioned and all(file.suffix == ".parquet" for file in files):
        return [_parquet_parts(path, files, notes)]
    tables = []
    without_rows = []
    for file in files:
        with sources.reading(file.name):
            table = _read_file(sources.unpacked(file), options)
            table = replace(_with_keys(table, binary.partition_keys(file)), path=file.path)
        if len(files) == 1 or table.head or table.lacks_header():
            tables.append(table)
        else:
            without_rows.append(file.path.name)
    if not tables:
        raise InputError(f"{path} holds no CSV, JSON or .xlsx file with rows; check the path")
    if without_rows:
        notes.append(f"{path}: files passed over: {listing(without_rows)}")
    if is_partitioned and all(table.header == tables[0].header for table in tables):
        return [_stacked(path, tables)]
    return tables


def _read_file(source: Source, options: _Options) -> Table:
    """By its content, whatever the file is called."""
    notes = options.notes
    if source.start.startswith(sources.ZIP_SIGNATURE):
        return workbook_table(source, options.sheet, notes)
    if options.sheet is not None:
        raise InputError(f"{source.name} is not an .xlsx workbook; leave out ", Option("sheet"))
    if source.start.startswith(binary.PARQUET_SIGNATURE):
        return binary.parquet_table(source.name, [source], notes)
    if source.start.startswith(binary.NPY_SIGNATURE):
        return binary.npy_table(source, notes)
    text = source.text(options.encoding, notes)
    if _MARKUP.match(text.head):
        raise InputError(f"{source.name} is a web page or XML; download the data as CSV or JSON")
    if is_json(text, source.suffix):
        return json_table(text, source.suffix, notes)
    if is_arff(text, source.suffix):
        return arff_table(text, notes)
    return delimited_table(text, notes, keep_na="NA" in options.keep)


def _parquet_parts(path: PathLike, files: Sequence[Source], notes: list[str]) -> Table:
    name = sources.name_of(path)
    with sources.reading(name):
        return replace(binary.parquet_table(name, files, notes), path=PurePath(name))


def _with_keys(table: Table, keys: dict[str, str]) -> Table:
    """With a column for each key that the names of its folders hold."""
    new = [key for key in keys if key not in table.header]
    if not new:
        return table
    columns = table.columns(range(len(table.header)))
    columns += [Column(np.zeros(table.n_rows, np.int32), [keys[key]]) for key in new]
    header = table.header + new
    wider = Table.of_columns(table.name, header, columns, table.lines, table.unit, table.notes)
    return replace(wider, lists=table.lists, separator=table.separator)


def _stacked(path: PathLike, parts: Sequence[Table]) -> Table:
    """The partitions of one table, with its rows numbered through."""
    first, name = parts[0], sources.name_of(path)
    columns = [concatenate([part[index] for part in parts]) for index in range(len(first.header))]
    lines = np.arange(len(columns[0].codes)) + 1
    whole = Table.of_columns(name, first.header, columns, lines, "row", first.notes)
    lists = {title for part in parts for title in part.lists}
    return replace(whole, path=PurePath(name), lists=lists, separator=first.separator)
