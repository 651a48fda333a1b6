"""A list of classes, as it is typed or saved."""

import os
import re
from pathlib import Path

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.classes import check_classes
from ldlcc_ref.formats.guards import unguard
from ldlcc_ref.formats.messages import show
from ldlcc_ref.formats.tables import as_table
from ldlcc_ref.formats.tables.delimited import split_cells
from ldlcc_ref.formats.tables.headers import candidates, header_key
from ldlcc_ref.formats.tables.nesting import cell_text
from ldlcc_ref.formats.tables.records import parse_json
from ldlcc_ref.formats.tables.sources import PathLike, read_lines
from ldlcc_ref.formats.tables.table import HEAD_ROWS, Table

_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".xlsx", ".parquet")
_HEADERS = ("class", "classes", "classname", "name", "label", "labels")
_CLUTTER = ("# ", "sep=", "```")


def read_classes(file_or_comma_list: PathLike, *, encoding: str | None = None) -> list[str]:
    """Class names in order.

    file_or_comma_list: `cat,dog,bird`, or a file: a name on each line, a table, or a JSON list.
    encoding: of a file that is neither Unicode nor Windows-1252.

    >>> read_classes("oak, elm")
    ['oak', 'elm']
    """
    given = os.fspath(file_or_comma_list)
    if not os.path.exists(given) and not given.lower().endswith(_SUFFIXES):
        return check_classes(f"the list {show(given)}", map(str.strip, split_cells(given)))
    suffix = Path(given).suffix.lower()
    if suffix in (".xlsx", ".parquet"):
        return check_classes(given, _names_in_table(as_table(given)))
    lines = [line for _, line in read_lines(given, encoding)]
    if suffix == ".json":
        names = parse_json("\n".join(lines), given)
        if not isinstance(names, list):
            raise InputError(f'{given} is not a JSON list; write it like ["cat", "dog"]')
        return check_classes(given, map(cell_text, names))
    if len(lines) == 1:
        return check_classes(given, map(str.strip, split_cells(lines[0])))
    if suffix not in (".csv", ".tsv"):
        return check_classes(given, lines)
    if any(map(_heads_several_columns, lines[:HEAD_ROWS])):
        return check_classes(given, _names_in_table(as_table(given, encoding=encoding)))
    return check_classes(given, _names_in_lines(given, lines))


def _heads_several_columns(line: str) -> bool:
    keys = [header_key(cell) for cell in re.split(r"[,;\t|]", line) if header_key(cell)]
    return len(keys) > 1 and any(key in _HEADERS for key in keys)


def _names_in_table(table: Table) -> list[str]:
    """The column with a header such as `class`, or the only column."""
    found = candidates(table.header, [{key} for key in _HEADERS])
    if not found:
        table = table.headless()
        found = [index for index in range(len(table.header)) if any(table[index].names)]
    if len(found) != 1:
        raise InputError(f"{table.name} has several columns; call only that of the names 'class'")
    return [name for name in table[found[0]].cells() if name]


def _names_in_lines(path: str, lines: list[str]) -> list[str]:
    """One column, in which a name may hold any separator, and any word may be a name."""
    names = []
    for line in lines:
        if line.count('"') % 2 and line.startswith('"'):
            raise InputError(f"{path}: {show(line)} has an open quote; give each name one line")
        name = ",".join(split_cells(line)).rstrip(",;")
        if name and not line.startswith(_CLUTTER):
            names.append(unguard(name))
    if names and header_key(names[0]) in _HEADERS:
        return names[1:]
    if any(header_key(name) in ("class", "classes") for name in names):
        raise InputError(
            f"{path} has {show(names[0])} above what may be its header; delete the rows above the "
            "header, or save the list as .txt if every line is a class"
        )
    return names
