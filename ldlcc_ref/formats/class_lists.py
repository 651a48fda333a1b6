"""A list of classes, as it is typed or saved."""

import os
from pathlib import Path

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.classes import check_classes
from ldlcc_ref.formats.guards import unguard
from ldlcc_ref.formats.messages import show
from ldlcc_ref.formats.tables.delimited import split_cells
from ldlcc_ref.formats.tables.headers import header_key
from ldlcc_ref.formats.tables.records import cell_text, parse_json
from ldlcc_ref.formats.tables.sources import PathLike, read_lines

_SUFFIXES = (".txt", ".csv", ".tsv", ".json")
_HEADERS = ("class", "classes", "label", "labels", "name")


def read_classes(file_or_comma_list: PathLike, *, encoding: str | None = None) -> list[str]:
    """Class names in order.

    file_or_comma_list: `cat,dog,bird`, or a file with a name on each line or a JSON list.
    encoding: of a file that is neither Unicode nor Windows-1252.

    >>> read_classes("oak, elm")
    ['oak', 'elm']
    """
    given = os.fspath(file_or_comma_list)
    if not os.path.exists(given) and not given.lower().endswith(_SUFFIXES):
        return check_classes(f"the list {show(given)}", map(str.strip, split_cells(given)))
    lines = [line for _, line in read_lines(given, encoding)]
    suffix = Path(given).suffix.lower()
    if suffix == ".json":
        names = parse_json("\n".join(lines), given)
        if not isinstance(names, list):
            raise InputError(f'{given} is not a JSON list; write it like ["cat", "dog"]')
        return check_classes(given, map(cell_text, names))
    if len(lines) == 1:
        return check_classes(given, map(str.strip, split_cells(lines[0])))
    if suffix == ".csv" and lines:
        if header_key(lines[0]) in _HEADERS:
            lines = lines[1:]
        lines = [unguard(",".join(split_cells(line))) for line in lines]
    return check_classes(given, lines)
