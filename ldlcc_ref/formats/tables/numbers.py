"""Columns of numbers as people write them. What could be read in two ways is refused."""

import math
import re
import unicodedata
from array import array
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ldlcc_ref.checks import Floats, Ints
from ldlcc_ref.formats.messages import show
from ldlcc_ref.formats.spellings import MISSING_WORDS
from ldlcc_ref.formats.tables.columns import Coder, Column
from ldlcc_ref.formats.tables.table import Table, line_numbers
from ldlcc_ref.names import NUMBER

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
    table: Table, text_indices: Sequence[int], indices: Sequence[int], remedy: str = ""
) -> tuple[Ints, list[Column], dict[int, Floats | Column]]:
    """Lines, the text columns, and `indices` as numbers (NaN where missing) or else as text."""
    comma = _uses_decimal_commas(table, indices)
    chunk_lines, coders = [], {index: Coder() for index in text_indices}
    plain = {index: array("d") for index in indices}
    for numbers, rows in table.chunks():
        chunk_lines.append(numbers)
        cells = list(zip(*rows, strict=True))
        for index, coder in coders.items():
            coder.add(cells[index])
        for index in list(plain):
            try:
                plain[index].fromlist(_plain_numbers(cells[index], comma))
            except ValueError:
                del plain[index]
    lines = line_numbers(chunk_lines)
    if len(lines) == 0:
        raise ValueError(f"{table.name} has nothing under its header; export it again")
    found: dict[int, Floats | Column] = {index: np.asarray(plain[index]) for index in plain}
    if others := [index for index in indices if index not in plain]:  # a second, careful pass
        for index, column in zip(others, table.columns(others)[1], strict=True):
            found[index] = _interpreted(table, index, column, lines, comma, remedy)
    for index, values in found.items():
        if not isinstance(values, Column) and np.isinf(values).any():
            raise ValueError(
                f"{table.place(lines[np.argmax(np.isinf(values))])}: column "
                f"{show(table.header[index])} is infinite; write a number, or leave the cell empty"
            )
    texts = [table.cleaned(coder.column(), lines) for coder in coders.values()]
    return lines, texts, {i: found[i] for i in indices}


def require_numbers(table: Table, index: int, values: Floats | Column, lines: Ints) -> Floats:
    if not isinstance(values, Column):
        return values
    is_word = values.where(lambda cell: not _is_missing(cell) and not NUMBER.fullmatch(cell))
    row = int(np.argmax(is_word))
    raise ValueError(
        f"{table.place(lines[row])}: column {show(table.header[index])} has {show(values[row])} "
        "where a number is needed; correct the cell, or remove the column"
    )


def _uses_decimal_commas(table: Table, indices: Sequence[int]) -> bool:
    """Whether the first rows show decimal commas and no decimal points."""
    if table.separator in ("", ","):  # then each column has to show it for itself
        return False
    cells = [row[index] for row in table.head() for index in indices]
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


def _interpreted(
    table: Table, index: int, column: Column, lines: Ints, table_comma: bool, remedy: str
) -> Floats | Column:
    """A column that float() cannot read: numbers in a local style, a mistake, or categories."""
    cells = list(map(_tidied, column.names))
    comma = table_comma or any(map(_has_decimal_comma, cells))
    values = [_number(cell, comma) for cell in cells]
    if None not in values:
        if comma and not table_comma:
            table.note(f"commas in column {show(table.header[index])} were read as decimal marks")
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
    raise ValueError(
        f"{table.place(lines[column.first_row(column.names[code])])}: {show(column.names[code])} "
        f"in column {show(table.header[index])} {cause}{remedy}"
    )


def _number(cell: str, comma: bool) -> float | None:
    if _is_missing(cell):
        return math.nan
    if comma and _COMMA_NUMBER.fullmatch(cell):
        return float(cell.replace(",", "."))
    if NUMBER.fullmatch(cell) and not (comma and _MAYBE_THOUSANDS.fullmatch(cell)):
        return float(cell)
    return None


def _tidied(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell.replace("²", "^2").replace("³", "^3"))
    cell = cell.replace("−", "-")
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace("".join(grouped.groups("")), "") if grouped else cell


def _has_decimal_comma(cell: str) -> bool:
    return bool(_COMMA_NUMBER.fullmatch(cell)) and not _MAYBE_THOUSANDS.fullmatch(cell)


def _is_missing(cell: str) -> bool:
    word = cell.strip().lower()
    return not word or word in MISSING_WORDS
