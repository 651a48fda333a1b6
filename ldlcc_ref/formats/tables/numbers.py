"""Columns of numbers as people write them. What could be read in two ways is refused."""

import math
import re
import unicodedata
from array import array
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import show
from ldlcc_ref.formats.spellings import MISSING_WORDS
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import NUMBER
from ldlcc_ref.paper.checks import Floats

_COMMA_NUMBER = re.compile(r"[+-]?[0-9]*,[0-9]+([eE][+-]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# Thousands separators that cannot be decimal marks: spaces, or those before the other mark.
_GROUPED = re.compile(
    r"[+-]?[0-9]{1,3}(?:( )[0-9]{3}(?: [0-9]{3})*(?:[.,][0-9]+)?"
    r"|(,)[0-9]{3}(?:,[0-9]{3})*\.[0-9]+|(\.)[0-9]{3}(?:\.[0-9]{3})*,[0-9]+)"
)
# A number with a currency, a unit, brackets or separators; "1st" and "18-25" are not.
_DRESSED_NUMBER = re.compile(
    r"[-+–(<>~$€£¥ ]*+[.,]?[0-9][0-9.,'’_ ]*+"
    r"(?!st|nd|rd|th)([-)%$€£¥ ]*|[a-zμ°/]{1,10}|°[CF]|[A-Z]{3})"
)


def read_numbers(
    table: Table, texts: Sequence[int], indices: Sequence[int], remedy: str = ""
) -> dict[int, Floats | Column]:
    """The columns `indices` as numbers (NaN where missing) or else as text. `texts` are held."""
    comma, head, wanted = _uses_decimal_commas(table, indices), table.head, set(indices)
    if not head:
        raise ValueError(f"{table.name} has nothing under its header; export it again")
    words = [i for i, cell in enumerate(head[0]) if i not in wanted or not NUMBER.fullmatch(cell)]
    found: dict[int, Any]
    matrix = None if comma else table.at_once(words, float)
    if is_plain := matrix is not None and not np.isinf(matrix).any():
        found = {index: matrix[:, index] for index in wanted.difference(words)}
    else:
        found = {index: array("d") for index in indices}
        for _, rows in table.blocks():
            cells = list(zip(*rows, strict=True))
            for index in list(found):
                try:
                    found[index].fromlist(_plain_numbers(cells[index], comma))
                except ValueError:
                    del found[index]
    table.columns([*texts, *wanted.difference(found)])
    for index in sorted(wanted.difference(found if is_plain else ())):
        values = np.asarray(found[index]) if index in found else None
        found[index] = _interpreted(table, index, comma, remedy) if values is None else values
        if not isinstance(found[index], Column) and np.isinf(found[index]).any():
            cause = f"has infinity in {show(table.header[index])}; write a number, or nothing"
            table.refuse(np.isinf(found[index]), cause)
    return found


def require_numbers(table: Table, index: int, values: Floats | Column) -> Floats:
    if not isinstance(values, Column):
        return values
    words = (cell for cell in values.names if not _is_missing(cell) and not NUMBER.fullmatch(cell))
    cause = f"in column {show(table.header[index])} is not a number; correct it, or drop the column"
    raise table.bad_cell(values, next(words), cause)


def _uses_decimal_commas(table: Table, indices: Sequence[int]) -> bool:
    """Whether the first rows show decimal commas and no decimal points."""
    if table.separator in ("", ","):  # then each column has to show it for itself
        return False
    cells = [row[index] for row in table.head for index in indices]
    points = [cell for cell in cells if "." in cell and NUMBER.fullmatch(cell)]
    if not all(map(_MAYBE_THOUSANDS.fullmatch, points)):
        return False
    comma = any(map(_has_decimal_comma, cells))
    if points and not comma and table.separator == ";":
        raise ValueError(
            f"{table.name}: in a file with semicolons, the point in {show(points[0])} may mark "
            "thousands or decimals; save it without thousands separators, or with tabs or commas"
        )
    return comma


def _plain_numbers(cells: Sequence[str], comma: bool) -> list[float]:
    joined = "".join(cells)
    if "_" in joined or (comma and "." in joined):  # float() would read 1_2 as 12
        raise ValueError
    if comma:
        cells = [cell.replace(",", ".") for cell in cells]
    with suppress(ValueError):
        return list(map(float, cells))
    return [math.nan if _is_missing(cell) else float(cell) for cell in cells]


def _interpreted(table: Table, index: int, table_comma: bool, remedy: str) -> Floats | Column:
    """A column that float() cannot read: numbers in a local style, a mistake, or categories."""
    column, title = table[index], show(table.header[index])
    cells = list(map(_tidied, column.names))
    comma = table_comma or any(map(_has_decimal_comma, cells))
    values = [_number(cell, comma) for cell in cells]
    if None not in values:
        if comma and not table_comma:
            table.note(f"commas in column {title} were read as decimal marks")
        return np.array(values, np.float64)[column.codes]
    numeric = np.array([bool(_DRESSED_NUMBER.fullmatch(c) or NUMBER.fullmatch(c)) for c in cells])
    words = ~numeric & ~np.array(list(map(_is_missing, cells)))
    counts = column.counts()
    if numeric.sum() <= words.sum() and counts[numeric].sum() < counts[words].sum():
        return column
    code = values.index(None)
    cause = "is not a plain number; write it as one"
    if _MAYBE_THOUSANDS.fullmatch(cells[code]):
        cause = "may have a thousands separator or a decimal mark; save the file without the former"
    raise table.bad_cell(column, column.names[code], f"in column {title} {cause}{remedy}")


def _number(cell: str, comma: bool) -> float | None:
    if _is_missing(cell):
        return math.nan
    if comma and _COMMA_NUMBER.fullmatch(cell):
        return float(cell.replace(",", "."))
    is_plain = NUMBER.fullmatch(cell) and not (comma and _MAYBE_THOUSANDS.fullmatch(cell))
    return float(cell) if is_plain or cell.lower().lstrip("+-") == "inf" else None


def _tidied(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell.replace("²", "^2").replace("³", "^3"))
    cell = cell.replace("−", "-")
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace("".join(grouped.groups("")), "") if grouped else cell


def _has_decimal_comma(cell: str) -> bool:
    return bool(_COMMA_NUMBER.fullmatch(cell)) and not _MAYBE_THOUSANDS.fullmatch(cell)


def _is_missing(cell: str) -> bool:
    return not cell.strip() or cell.strip().lower() in MISSING_WORDS
