"""Columns of numbers as people write them. What could be read in two ways is refused."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import show
from ldlcc_ref.formats.spellings import is_gap
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import NUMBER
from ldlcc_ref.paper.checks import Floats, Ints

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
_BOOLEANS = {"true": 1.0, "false": 0.0}
_VECTOR_GAP = re.compile(r"""[\s,"']+""")


def number_columns(
    table: Table, indices: Sequence[int], remedy: str = ""
) -> dict[int, Floats | Column]:
    """Each column as numbers (N,) or vectors (N, d), with NaN for a gap, or else as text.

    `remedy` ends the error for a column of numbers that has a stray word.
    """
    if table.cells.is_empty():
        raise InputError(f"{table.name} has nothing under its header; export it again")
    undeclared = [index for index in indices if index not in table.nominal]
    commas_are_free = table.separator not in ("", ",")  # else each column has to show its own
    comma = commas_are_free and _uses_decimal_commas(table, undeclared)
    plain = table.cells.numbers(undeclared, comma)
    has_text = len(plain) < len(undeclared)
    if has_text and not commas_are_free and _mixes_marks(table, undeclared):
        comma = True
        plain = table.cells.numbers(undeclared, comma)
    table.columns([index for index in indices if index not in plain])
    found: dict[int, Floats | Column] = {}
    for index in indices:
        if index in table.nominal:
            found[index] = table[index]
        elif index in plain:
            found[index] = plain[index]
        else:
            found[index] = _interpreted(table, index, comma, remedy)
    _refuse_infinity(table, found)
    return found


def require_numbers(table: Table, index: int, values: Floats | Column) -> Floats:
    """One number for each row, from what `number_columns` gave for the column `index`."""
    if not isinstance(values, Column) and values.ndim == 1:
        return values
    column = table[index]
    for cell in column.names:
        if not is_gap(cell) and not NUMBER.fullmatch(cell):
            cause = f"in column {table.named([index])} is not a number"
            raise table.bad_cell(column, cell, f"{cause}; correct it, or drop the column")
    return np.array([_number(cell, comma=False) for cell in column.names], float)[column.codes]


def _refuse_infinity(table: Table, found: dict[int, Floats | Column]) -> None:
    numbers = {index: values for index, values in found.items() if not isinstance(values, Column)}
    # Columns that are cut from one matrix are far quicker to check all at once.
    wholes = {id(whole): whole for whole in map(_whole, numbers.values())}
    if not any(np.isinf(whole).any() for whole in wholes.values()):
        return
    for index, values in numbers.items():
        infinite = np.asarray(np.isinf(values).reshape(len(values), -1).any(axis=1))
        cause = f"has infinity in {table.named([index])}"
        table.refuse(infinite, f"{cause}; write a number, or nothing")


def _whole(values: Floats) -> Floats:
    base = values.base
    return base if isinstance(base, np.ndarray) and base.dtype == values.dtype else values


def _uses_decimal_commas(table: Table, indices: Sequence[int]) -> bool:
    """Whether the first rows show decimal commas and no decimal points."""
    cells = [row[index] for row in table.head for index in indices]
    points = [cell for cell in cells if "." in cell and NUMBER.fullmatch(cell)]
    if not all(map(_MAYBE_THOUSANDS.fullmatch, points)):
        return False
    comma = any(map(_has_decimal_comma, cells))
    if points and not comma and table.separator == ";":
        raise InputError(
            f"{table.name}: in a file with semicolons, the point in {show(points[0])} may mark "
            "thousands or decimals; save it without thousands separators, or with tabs or commas"
        )
    return comma


def _mixes_marks(table: Table, indices: Sequence[int]) -> bool:
    """Whether `1,5` stands beside `5.000`, which must not then be read as five."""
    cells = (row[index] for row in table.head for index in indices)
    has_point = any("." in cell and NUMBER.fullmatch(cell) for cell in cells)
    return has_point and _uses_decimal_commas(table, indices)


def _interpreted(table: Table, index: int, table_comma: bool, remedy: str) -> Floats | Column:
    """A column that float() cannot read: numbers in a local style, a mistake, or categories."""
    column, title = table[index], table.named([index])
    filled = [name for name in column.names if not is_gap(name)]
    if all(name.lower() in _BOOLEANS for name in filled):
        truths = [_BOOLEANS.get(name.lower(), math.nan) for name in column.names]
        return np.array(truths)[column.codes]
    if all(name.startswith("[") and name.endswith("]") for name in filled):
        return _vectors(column)
    cells = list(map(_tidied, column.names))
    comma = table_comma or any(map(_has_decimal_comma, cells))
    values = [_number(cell, comma) for cell in cells]
    if None not in values:
        if comma and not table_comma:
            table.note(f"commas in column {title} were read as decimal marks")
        return np.array(values, np.float64)[column.codes]
    if _is_mostly_words(cells, column.counts()):
        return column
    code = values.index(None)
    cause = "is not a plain number; write it as one"
    if _MAYBE_THOUSANDS.fullmatch(cells[code]):
        cause = "may have a thousands separator or a decimal mark; save the file without the former"
    raise table.bad_cell(column, column.names[code], f"in column {title} {cause}", remedy)


def _is_mostly_words(cells: Sequence[str], counts: Ints) -> bool:
    """Both among the different cells, and among the rows."""
    numeric = np.array([bool(_DRESSED_NUMBER.fullmatch(c) or NUMBER.fullmatch(c)) for c in cells])
    words = ~numeric & ~np.array(list(map(is_gap, cells)))
    return bool(numeric.sum() <= words.sum() and counts[numeric].sum() < counts[words].sum())


def _vectors(column: Column) -> Floats | Column:
    """(N, d) if each cell is a list of d numbers, as JSON, Python or NumPy prints one."""
    vectors = {}
    for code, name in enumerate(column.names):
        if not is_gap(name):
            entries = filter(None, _VECTOR_GAP.split(name[1:-1]))
            vectors[code] = [_number(entry, comma=False) for entry in entries]
            if not vectors[code] or None in vectors[code]:
                return column
    lengths = set(map(len, vectors.values()))
    if len(lengths) > 1:
        return column
    values = np.full((len(column.names), lengths.pop()), np.nan)
    values[list(vectors)] = list(vectors.values())
    return values[column.codes]


def _number(cell: str, comma: bool) -> float | None:
    if is_gap(cell):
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
