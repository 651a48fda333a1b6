"""Cells that come as columns of typed values, from a frame, an array or Parquet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.tables.cells import Cells, Rows
from ldlcc_ref.formats.tables.nesting import LISTS, cell_text
from ldlcc_ref.frames import Values, is_numeric
from ldlcc_ref.names import coded, is_missing
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_BLOCK = 50  # rows that become text at a time
_NUMBERS = (Real, Decimal, np.bool_)


@dataclass(eq=False)
class TypedCells(Cells):
    """Values become text only when their column is asked for as text."""

    values: Sequence[Values | Column]
    numbering: Ints
    from_caller: bool = False  # what is read from a file comes back as text
    _held: dict[int, Column] = field(default_factory=dict, init=False)
    _originals: dict[int, dict[str, Any]] = field(default_factory=dict, init=False)

    def lines(self) -> Ints:
        return self.numbering

    def rows(self) -> Rows:
        for start in range(0, len(self.numbering), _BLOCK):
            block = slice(start, start + _BLOCK)
            texts = [_texts(values, block) for values in self.values]
            rows = map(list, zip(*texts, strict=True))
            yield from zip(self.numbering[block].tolist(), rows, strict=True)

    def columns(self, indices: Sequence[int]) -> list[Column]:
        for index in indices:
            if index not in self._held:
                self._held[index], self._originals[index] = _as_column(self.values[index])
        return [self._held[index] for index in indices]

    def numbers(self, indices: Sequence[int], decimal_comma: bool) -> dict[int, Floats]:
        found = {index: _as_numbers(self.values[index]) for index in indices}
        return {index: numbers for index, numbers in found.items() if numbers is not None}

    def typed(self, index: int) -> dict[str, Any]:
        if not self.from_caller:
            return {}
        self.columns([index])
        return self._originals[index]

    def is_empty(self) -> bool:
        return not len(self.numbering)

    def stored_as_text(self, index: int) -> Mask:
        values = self.values[index]
        if not isinstance(values, list):
            return np.zeros(len(self.numbering), bool)
        return np.array([isinstance(value, str) for value in values], bool)

    def rows_like(self, row: Sequence[str]) -> Mask:
        """Where the cells are those of `row`. Most tables show at their first column: nowhere."""
        alike = np.ones(len(self.numbering), bool)
        for index, text in enumerate(row):
            if not alike.any():
                break
            values = self.values[index]
            if isinstance(values, np.ndarray) and is_numeric(values):
                alike &= np.isnan(values).reshape(len(values), -1).all(axis=1) & (text == "")
            elif isinstance(values, list) and holds_lists(values):
                alike &= [not isinstance(v, LISTS) and cell_text(v) == text for v in values]
            else:
                (column,) = self.columns([index])
                alike &= column.renamed(str.strip).where(text.__eq__)
        return alike


def holds_lists(values: Values) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim > 1
    return any(issubclass(kind, LISTS) for kind in set(map(type, values)))


def _texts(values: Values | Column, block: slice) -> list[str]:
    if isinstance(values, Column):
        return Column(values.codes[block], values.names).cells()
    return list(map(cell_text, values[block]))


def _as_column(values: Values | Column) -> tuple[Column, dict[str, Any]]:
    """The text of the values, and the value behind each text."""
    if isinstance(values, Column):
        return values, {}
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return _number_column(values)
    kinds = set(map(type, values)) - {str, type(None)}
    # As keys, True and 1 would be one value, and a list is none.
    if len(kinds) > 1 or any(issubclass(kind, (*LISTS, dict)) for kind in kinds):
        codes: Ints = np.arange(len(values), dtype=np.int32)
        distinct = list(values)
    else:
        codes, distinct = coded(values)
    texts = list(map(cell_text, distinct)) if kinds or None in distinct else distinct
    originals = {}
    for text, value in zip(texts, distinct, strict=True):
        if not isinstance(value, (*LISTS, dict)):
            originals[text] = value.item() if isinstance(value, np.str_ | np.number) else value
    merged, names = coded(texts)
    return Column(merged[codes], names), originals


def _number_column(numbers: Any) -> tuple[Column, dict[str, Any]]:
    distinct, codes = np.unique(numbers, return_inverse=True)
    values = distinct.tolist()
    if numbers.dtype.kind != "f":
        texts = list(map(str, values))
    else:
        texts = list(map(cell_text, distinct))
        if "" in texts:  # a gap turns a column of whole numbers into floats
            values = [int(value) if value % 1 == 0 else value for value in values]
    return Column(codes.astype(np.int32), texts), dict(zip(texts, values, strict=True))


def _as_numbers(values: Values | Column) -> Floats | None:
    if isinstance(values, Column):
        return None
    if isinstance(values, np.ndarray):
        return as_floats(values) if values.ndim <= 2 else None
    if holds_lists(values):
        return _as_vectors(values)
    present = [np.nan if is_missing(value) else value for value in values]
    if not all(issubclass(kind, _NUMBERS) for kind in set(map(type, present))):
        return None
    try:
        return np.array(present, np.float64)
    except OverflowError:
        return None


def _as_vectors(values: list[Any]) -> Floats | None:
    """(N, d), if each cell is a list of d numbers or a gap."""
    is_vector = np.array([isinstance(value, LISTS) for value in values])
    if any(cell_text(values[row]) for row in np.flatnonzero(~is_vector)):
        return None
    try:
        vectors = np.array([values[row] for row in np.flatnonzero(is_vector)])
        if vectors.dtype == object:  # None, perhaps, for a missing entry
            vectors = vectors.astype(np.float64)
    except (ValueError, TypeError, OverflowError):
        return None
    if vectors.ndim != 2 or not vectors.size or not is_numeric(vectors):
        return None
    vectors = as_floats(vectors)
    if is_vector.all():
        return vectors
    with_gaps = np.full((len(values), vectors.shape[1]), np.nan, vectors.dtype)
    with_gaps[is_vector] = vectors
    return with_gaps


def as_floats(numbers: Any) -> Floats:
    """float32 stays float32, and all else is float64."""
    is_narrow = numbers.dtype.kind == "f" and numbers.dtype.itemsize <= 4
    return numbers.astype(np.float32 if is_narrow else np.float64, copy=False)
