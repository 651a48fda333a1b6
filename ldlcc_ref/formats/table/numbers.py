"""Columns of numbers as people write them. What could be read in two ways is refused."""

import re
import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np

from ldlcc_ref.formats.table.cells import LISTS, cell_text, is_gap
from ldlcc_ref.formats.table.columns import Column, Table
from ldlcc_ref.messages import counted, show
from ldlcc_ref.paper.checks import Floats

_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf}
_WRITTEN_WITH = {  # each decimal mark, and the other one between thousands
    mark: re.compile(
        rf"[+-]?(([1-9][0-9]{{0,2}}([{other} '’][0-9]{{3}})+|[0-9]+)(\{mark}[0-9]*)?|\{mark}[0-9]+)"
        r"(e[+-]?[0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
_IN_VECTOR = re.compile(r"""[^\s,"'\[\]]+""")


def numbers_in(table: Table, index: int, required: bool = False) -> Floats | None:
    """A column as numbers (N,) or vectors (N, d), with NaN for a gap.

    None if most of its cells are no numbers, unless they are `required` to be.
    """
    numbers = _plain_numbers(table.cells[index], table.has_decimal_commas)
    if numbers is None and table.is_nested(index):
        numbers = _vectors(table, index)
    if numbers is None:
        numbers = _written_numbers(table, index, required)
    if numbers is not None and np.isinf(numbers).any():
        row = int(np.argwhere(np.isinf(numbers))[0, 0])
        raise _bad_cell(table, index, row, "is infinite; correct it, or leave the cell empty")
    return numbers


def _plain_numbers(cells: Any, has_decimal_commas: bool = False) -> Floats | None:
    """The numbers, if NumPy reads them as they are. float32 stays float32."""
    if not isinstance(cells, np.ndarray):
        cells = list(cells)
        with suppress(TypeError):  # not all are text
            text = "".join(cells)
            if "_" in text or (has_decimal_commas and "." in text):  # Python reads 1_2 as 12
                return None
            if has_decimal_commas:
                cells = [cell.replace(",", ".") for cell in cells]
            if "" in cells:
                cells = [cell or "nan" for cell in cells]
    first = cells[0] if isinstance(cells, list) and cells else cells
    kind = getattr(first, "dtype", np.dtype(float))
    if kind.kind in "mMc":
        return None
    try:
        is_narrow = kind.kind == "f" and kind.itemsize <= 4
        numbers: Floats = np.asarray(cells, np.float32 if is_narrow else np.float64)
    except (ValueError, TypeError, OverflowError):
        return None
    return numbers if numbers.ndim == 1 or (numbers.ndim == 2 and numbers.shape[1]) else None


def _vectors(table: Table, index: int) -> Floats | None:
    """(N, d), if each cell is a gap or a list of numbers, be it as text."""
    vectors = {}
    for row, value in enumerate(table.values(index)):
        if isinstance(value, str) and value.startswith("["):
            value = _IN_VECTOR.findall(value.replace("null", "nan").replace("None", "nan"))
        if isinstance(value, LISTS):
            vector = _plain_numbers(value)
            if vector is None or vector.ndim > 1:
                return None
            if len(vector):
                vectors[row] = vector
        elif not is_gap(cell_text(value)):
            return None
    if not vectors:
        return None
    first = next(iter(vectors.values()))
    numbers = np.full((len(table), len(first)), np.nan, first.dtype)
    for row, vector in vectors.items():
        if len(vector) != len(first):
            cause = f"has {counted(len(vector), 'number')} where the first has {len(first)}"
            raise _bad_cell(table, index, row, f"{cause}; make them alike, or drop the column")
        numbers[row] = vector
    return numbers


def _written_numbers(table: Table, index: int, required: bool) -> Floats | None:
    """The numbers under the one decimal mark, point or comma, that all the cells allow."""
    column = Column.of(map(cell_text, table.cells[index]))
    texts = [unicodedata.normalize("NFKC", name).strip().lower() for name in column.names]
    gaps = column.where(lambda name: is_gap(name.strip()))
    marks = ",." if table.has_decimal_commas else ".,"  # the first wins if both fit
    readings = [np.array([_number(text, mark) for text in texts])[column.codes] for mark in marks]
    best, other = sorted(readings, key=lambda numbers: np.isnan(numbers).sum())
    is_stray = np.isnan(best) & ~gaps
    if is_stray.any():
        if not required and 2 * is_stray.sum() >= (~gaps).sum():
            return None
        cause = "is not a number like the others; correct it, or drop the column"
        raise _bad_cell(table, index, int(is_stray.argmax()), cause)
    is_unclear = (best != other) & column.where(lambda name: "," in name)
    if is_unclear.any() and not np.isnan(other[~gaps]).any() and not table.has_decimal_commas:
        cause = "may have a decimal comma or a comma between thousands; write it without a comma"
        raise _bad_cell(table, index, int(is_unclear.argmax()), cause)
    return best


def _number(text: str, mark: str) -> float:
    text = text.replace("−", "-")
    if not _WRITTEN_WITH[mark].fullmatch(text):
        return _WORDS.get(text, np.nan)
    return float(re.sub(f"[^-+e0-9{mark}]", "", text).replace(",", "."))


def _bad_cell(table: Table, index: int, row: int, cause: str) -> ValueError:
    cell = show(cell_text(table.values(index)[row]))
    return ValueError(f"{table.place(row)}: {cell} in column {show(table.titles[index])} {cause}")
