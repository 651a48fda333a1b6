"""Weka's ARFF, and CEKA's ARFFX, which lists each row's item id after `@ID-MAP`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ldlcc_ref.formats.messages import counted, show
from ldlcc_ref.formats.tables.headers import GOLD_NAMES, candidates
from ldlcc_ref.formats.tables.joins import check_row_numbers
from ldlcc_ref.formats.tables.sources import Text
from ldlcc_ref.formats.tables.table import Row, Rows, Table

Lines = list[tuple[int, str]]  # with their numbers
_START = re.compile(r"(\s*+%[^\r\n]*+)*+\s*+@(relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%]*+)\s*+(?:(,)|%.*|$)""")
_SPACED_VALUE = re.compile(rf"""({_QUOTED}|(?!['"])[^\s%]++)(?:\s*+(?:%.*|$)|(\s++))""")
_SPARSE_VALUE = re.compile(rf"\s*+([0-9]{{1,9}})\s++({_QUOTED}|[^,]++)\s*+(?:,|$)")


@dataclass(eq=False, kw_only=True)
class Arff(Table):
    """The attributes, and then the item id."""

    nominal: dict[int, tuple[str, ...]]  # declared categories, by column
    numeric: list[int]
    gold: int | None  # the `class` attribute


def is_arff(text: Text) -> bool:
    return text.source.suffix in (".arff", ".arffx") or bool(_START.match(text.head))


def arff_table(text: Text, items: Sequence[str] | None, notes: list[str]) -> Arff:
    name = text.source.name
    if items is None:
        raise ValueError(f"{name} is ARFF; pass it as --features or --gold")
    sections: dict[str, Lines] = {"": [], "@data": [], "@id-map": []}
    section = sections[""]
    for number, line in text.filled_lines():
        if (word := line[:20].partition("%")[0].strip().lower()) and word in sections:
            section = sections[word]
        elif line[0] != "%" and not word.startswith("@relation"):
            section.append((number, line))
    names, nominal, numeric = _attributes(name, sections[""])
    if not names or not sections["@data"]:
        raise ValueError(f"{name} lacks @attribute lines or rows under @data; export it again")

    data, ids = sections["@data"], [line for _, line in sections["@id-map"]]
    if not ids:
        check_row_numbers(name, len(data), items, notes)
    elif len(ids) != len(data):
        raise ValueError(
            f"{name} has {counted(len(data), 'row')} but {counted(len(ids), 'id')} under @ID-MAP; "
            "it may have been cut short, so export it again"
        )
    zeros = [nominal[index][0] if index in nominal else "0" for index in range(len(names))]
    rows = partial(_rows, name, data, ids or items, zeros)
    gold = max(candidates(names, [{"class"}, GOLD_NAMES | {"label"}]), default=None)
    header = [*names, "item id"]
    return Arff(name, header, rows, notes, clean=str, nominal=nominal, numeric=numeric, gold=gold)


def _attributes(name: str, lines: Lines) -> tuple[list[str], dict[int, tuple[str, ...]], list[int]]:
    names, nominal, numeric = list[str](), {}, []
    for number, line in lines:
        match = _ATTRIBUTE.fullmatch(line)
        kind = match[2] if match else ""
        word = re.split(r"[\s%\[]", kind.lower())[0]
        listed = re.fullmatch(r"\{(.*)\}\s*(%.*)?", kind)
        if listed and (values := _values(listed[1])):
            nominal[len(names)] = tuple(dict.fromkeys(values))
        elif word in ("numeric", "real", "integer"):
            numeric.append(len(names))
        elif word not in ("string", "date"):
            match = None
        if match is None:
            raise ValueError(
                f"{name}, line {number}: {show(line)} is not an @attribute that is numeric, a "
                "string, a date or {a, list}; correct it, or put @data above the first row"
            )
        names.append(_unquoted(match[1]))
    return names, nominal, numeric


def _rows(name: str, data: Lines, ids: Sequence[str], zeros: Row) -> Rows:
    for (number, line), item in zip(data, ids, strict=True):
        line = re.sub(r"[,\s]\s*+\{[0-9.]+\}$", "", line)  # the row's weight
        row = _sparse_values(line, zeros) if line[0] == "{" else _values(line)
        if row is None or len(row) != len(zeros):
            raise ValueError(
                f"{name}, line {number} does not have one value for each of the {len(zeros)} "
                "attributes; check its commas and quotes, and that the file was not cut short"
            )
        yield number, [*row, item]


def _values(line: str) -> Row | None:
    """Commas part the values, or else white space does."""
    if not any(mark in line for mark in "'\"%?"):
        return list(map(str.strip, line.split("," if "," in line else None)))
    values, start = [], 0
    pattern = _VALUE if "," in re.sub(_QUOTED, "", line).partition("%")[0] else _SPACED_VALUE
    while match := pattern.match(line, start):
        values.append(_unquoted(match[1]))
        if match[2] is None:
            return values
        start = match.end()
    return None


def _sparse_values(line: str, zeros: Row) -> Row | None:
    """`{1 x, 4 y}`: what is not listed is 0, or the first category."""
    row, start, end = zeros.copy(), 1, len(line) - 1
    while (match := _SPARSE_VALUE.match(line, start, end)) and int(match[1]) < len(row):
        row[int(match[1])], start = _unquoted(match[2]), match.end()
    return row if line[start:].strip() == "}" else None


def _unquoted(value: str) -> str:
    value = value.strip()
    if value.startswith(("'", '"')):
        return re.sub(r"\\(.)", r"\1", value[1:-1])
    return "" if value == "?" else value
