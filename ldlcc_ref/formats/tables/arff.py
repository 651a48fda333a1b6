"""Weka's ARFF, and CEKA's ARFFX, which lists each row's item id after `@ID-MAP`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.messages import counted, show
from ldlcc_ref.formats.tables.cells import Row, Rows
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.formats.tables.text import Text

Lines = list[tuple[int, str]]  # with their numbers
_START = re.compile(r"(\s*+%[^\r\n]*+)*+\s*+@(relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%]*+)\s*+(?:(,)|%.*|$)""")
_SPACED_VALUE = re.compile(rf"""({_QUOTED}|(?!['"])[^\s%]++)(?:\s*+(?:%.*|$)|(\s++))""")
_SPARSE_VALUE = re.compile(rf"\s*+([0-9]{{1,9}})\s++({_QUOTED}|[^,]++)\s*+(?:,|$)")
_WEIGHT = re.compile(r"[,\s]\s*+\{[0-9.]+\}$")
_NUMERIC = ("numeric", "real", "integer")
_PROSE = ("string", "date")


@dataclass(eq=False)
class _Attributes:
    names: list[str] = field(default_factory=list)
    nominal: dict[int, tuple[str, ...]] = field(default_factory=dict)
    prose: list[int] = field(default_factory=list)


def is_arff(text: Text, suffix: str) -> bool:
    return suffix in (".arff", ".arffx") or bool(_START.match(text.head))


def arff_table(text: Text, notes: list[str]) -> Table:
    """The attributes, and then the item's id if the file lists them."""
    name = text.name
    declarations, data, id_map = _sections(text)
    attributes = _attributes(name, declarations)
    if not attributes.names or not data:
        raise InputError(f"{name} lacks @attribute lines or rows under @data; export it again")
    ids = [line for _, line in id_map]
    if ids and len(ids) != len(data):
        raise InputError(
            f"{name} has {counted(len(data), 'row')} but {counted(len(ids), 'id')} under @ID-MAP; "
            "it may have been cut short, so export it again"
        )
    width = len(attributes.names)
    zeros = [attributes.nominal.get(index, ("0",))[0] for index in range(width)]
    header = [*attributes.names, "item id"] if ids else attributes.names
    table = Table.of_rows(name, header, partial(_rows, name, data, ids, zeros), "line", notes)
    return replace(
        table.with_empty_rows(),
        clean=str,
        nominal=attributes.nominal,
        prose=attributes.prose,
        index=width if ids else None,
        by_position=not ids,
        is_arff=True,
    )


def _sections(text: Text) -> tuple[Lines, Lines, Lines]:
    """The lines above @data, under it, and under @ID-MAP."""
    declarations: Lines = []
    sections: dict[str, Lines] = {"@data": [], "@id-map": []}
    section = declarations
    for number, line in text.filled_lines():
        word = line[:20].partition("%")[0].strip().lower()
        if word in sections:
            section = sections[word]
        elif not line.startswith("%") and not word.startswith("@relation"):
            section.append((number, line))
    return declarations, sections["@data"], sections["@id-map"]


def _attributes(name: str, lines: Lines) -> _Attributes:
    attributes = _Attributes()
    for index, (number, line) in enumerate(lines):
        match = _ATTRIBUTE.fullmatch(line)
        kind = match[2] if match else ""
        word = re.split(r"[\s%\[]", kind.lower())[0]
        listed = re.fullmatch(r"\{(.*)\}\s*(%.*)?", kind)
        categories = _values(listed[1]) if listed else None
        if not match or not (categories or word in _NUMERIC + _PROSE):
            raise InputError(
                f"{name}, line {number}: {show(line)} is not an @attribute that is numeric, a "
                "string, a date or {a, list}; correct it, or put @data above the first row"
            )
        attributes.names.append(_unquoted(match[1]))
        if categories:
            attributes.nominal[index] = tuple(dict.fromkeys(categories))
        elif word in _PROSE:
            attributes.prose.append(index)
    return attributes


def _rows(name: str, data: Lines, ids: Sequence[str], zeros: Row) -> Rows:
    for position, (number, line) in enumerate(data):
        line = _WEIGHT.sub("", line)
        row = _sparse_values(line, zeros) if line.startswith("{") else _values(line)
        if row is None or len(row) != len(zeros):
            raise InputError(
                f"{name}, line {number} does not have one value for each of the {len(zeros)} "
                "attributes; check its commas and quotes, and that the file was not cut short"
            )
        yield number, [*row, ids[position]] if ids else row


def _values(line: str) -> Row | None:
    """Commas part the values, or else white space does."""
    if not any(mark in line for mark in "'\"%?"):
        return list(map(str.strip, line.split("," if "," in line else None)))
    unquoted = re.sub(_QUOTED, "", line).partition("%")[0]
    pattern = _VALUE if "," in unquoted else _SPACED_VALUE
    values = []
    start = 0
    while match := pattern.match(line, start):
        values.append(_unquoted(match[1]))
        if match[2] is None:
            return values
        start = match.end()
    return None


def _sparse_values(line: str, zeros: Row) -> Row | None:
    """`{1 x, 4 y}`: what is not listed is 0, or the first category."""
    row = zeros.copy()
    start = 1
    while match := _SPARSE_VALUE.match(line, start, len(line) - 1):
        index = int(match[1])
        if index >= len(row):
            return None
        row[index] = _unquoted(match[2])
        start = match.end()
    return row if line[start:].strip() == "}" else None


def _unquoted(value: str) -> str:
    value = value.strip()
    if value.startswith(("'", '"')):
        return re.sub(r"\\(.)", r"\1", value[1:-1])
    return "" if value == "?" else value
