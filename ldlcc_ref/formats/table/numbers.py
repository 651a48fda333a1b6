"""Columns of numbers, with a decimal point or comma and no mark between thousands."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from ldlcc_ref.formats.table.cells import LISTS, cell_text, is_gap, opened
from ldlcc_ref.formats.table.columns import PackedText, Table
from ldlcc_ref.messages import show
from ldlcc_ref.paper.checks import Floats

_POINT_OR_VECTOR = re.compile(r"(?<![0-9])0?\.|\.(?![0-9]{3}\b)|\[")  # not as in 1.234
_SWAPPED_MARKS = str.maketrans(",.", ".,")
_WORDS = {"true": "1", "false": "0"}


def numbers_in(table: Table, index: int) -> Floats:
    """A column as numbers (N,) or vectors (N, d), with NaN for a gap. Other cells are refused."""
    cells = table.cells[index]
    if isinstance(cells, np.ndarray) and cells.ndim <= 2 and cells.size:
        return _floats(cells)
    if isinstance(cells, PackedText):
        text = "\0".join(cells.blocks)
        if table.has_decimal_commas and not _POINT_OR_VECTOR.search(text):
            text = text.translate(_SWAPPED_MARKS)
        with suppress(ValueError):  # without gaps, NumPy reads them several times as fast
            return np.loadtxt([f"0\0{text}"], delimiter="\0", comments=None)[1:]
        cells = text.split("\0")
    with suppress(ValueError):
        return np.fromiter(map(_number, cells), float)
    return _vectors(table, index, cells)


def _floats(values: Any) -> Floats:
    """An array of floats, in which float32 stays float32."""
    is_narrow = isinstance(values, np.ndarray) and values.dtype.char in "ef"
    return np.asarray(values, np.float32 if is_narrow else np.float64)


def _number(value: Any) -> float:
    if isinstance(value, float | np.floating):
        return float(value)
    if isinstance(value, LISTS):
        raise ValueError("a vector")
    text = cell_text(value).strip().replace("_", "?")  # Python takes 1_2 for 12
    return np.nan if is_gap(text) else float(_WORDS.get(text.lower(), text))


def _vectors(table: Table, index: int, cells: Any) -> Floats:
    """(N, d), if each cell is a gap or a list of d numbers. Otherwise the first other is named."""
    vectors: dict[int, Floats] = {}
    first: Floats = np.empty(0)
    for row, cell in enumerate(cells):
        try:
            value = cell if isinstance(cell, LISTS) else opened(cell)
            vector = _floats(value if isinstance(value, LISTS) else [_number(value)])
            if len(vector) > 1 or not np.isnan(vector).all():
                first = first if vectors else vector
                vectors[row] = vector.reshape(len(first))
        except (ValueError, TypeError, OverflowError):
            meant = f"a vector of {len(first)}" if len(first) > 1 else "a number like 1234.5"
            raise ValueError(
                f"{table.place(row)}: {show(cell_text(table.values(index)[row]))} in column "
                f"{show(table.titles[index])} is not {meant}; correct it, or drop the column"
            ) from None
    numbers = np.full((len(table), len(first) or 1), np.nan, first.dtype)
    for row, vector in vectors.items():
        numbers[row] = vector
    return numbers
