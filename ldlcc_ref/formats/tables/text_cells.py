"""Cells that come as rows of text, which are streamed again whenever new columns are wanted."""

import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import itemgetter

import numpy as np

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import counted, show
from ldlcc_ref.formats.spellings import is_gap
from ldlcc_ref.formats.tables.cells import Cells, Row, Rows, is_empty
from ldlcc_ref.formats.tables.plain import PlainLines
from ldlcc_ref.names import Coder
from ldlcc_ref.paper.checks import Floats, Ints

REPEATED_HEADER = "the header is repeated further down; the repeats were passed over"


@dataclass(eq=False)
class TextCells(Cells):
    place: str  # what stands before a row's number in a message
    raw_rows: Callable[[], Rows]  # from the top of the file, at each call
    width: int
    header_line: int = 0
    shortest: int = 0  # a row with fewer cells has been cut
    header: Row = field(default_factory=list)  # as it is written, if a row like it is a repeat
    on_repeat: Callable[[], None] = lambda: None
    keep_empty: bool = False  # whether a row like `,,,` counts
    plain: PlainLines | None = None  # a quicker way, for a file that may have a row on each line
    _lines: Ints | None = field(default=None, init=False)
    _held: dict[int, Column] = field(default_factory=dict, init=False)

    def lines(self) -> Ints:
        if self._lines is None:
            self.columns([0])
        assert self._lines is not None
        return self._lines

    def rows(self) -> Rows:
        # Files that were joined end to end repeat the header, perhaps with a byte-order mark.
        repeats = []
        if self.header:
            repeats = [self.header, ["\ufeff" + self.header[0], *self.header[1:]]]
        for line, row in self.raw_rows():
            if 0 < line <= self.header_line:
                continue
            if row in repeats:
                self.on_repeat()
            elif not is_empty(row) or (self.keep_empty and len(row) > 1):
                yield line, row if len(row) == self.width else self._fitted(line, row)

    def columns(self, indices: Sequence[int]) -> list[Column]:
        new = [index for index in dict.fromkeys(indices) if index not in self._held]
        if new and self.plain is not None:
            # The first column is seldom empty, and so shows that no row is.
            wanted = sorted({0, *new}) if self._lines is None else new
            self._hold_plain(self.plain.columns(self.header_line, self.width, wanted))
        if any(index not in self._held for index in new):
            self._stream(new)
        return [self._held[index] for index in indices]

    def numbers(self, indices: Sequence[int], decimal_comma: bool) -> dict[int, Floats]:
        if self.plain is not None and not decimal_comma:
            found = self._plain_numbers(self.plain, indices)
            if found is not None:
                return found
        numbers = {index: array("d") for index in indices}
        for _, rows in self._blocks():
            cells = list(zip(*rows, strict=True))
            for index in list(numbers):
                try:
                    numbers[index].fromlist(_floats(cells[index], decimal_comma))
                except ValueError:
                    del numbers[index]
            if not numbers:
                break
        return {index: np.asarray(values) for index, values in numbers.items()}

    def with_empty_rows(self) -> Cells:
        return replace(self, keep_empty=True)

    def _blocks(self) -> Iterator[tuple[list[int], list[Row]]]:
        """Lines and their rows: few enough for the cache, and not to wake the garbage collector."""
        rows = self.rows()
        size = min(200, 1 + 2**17 // self.width)
        while block := list(islice(rows, size)):
            yield [line for line, _ in block], [row for _, row in block]

    def _stream(self, indices: Sequence[int]) -> None:
        lines = array("q")
        coders = {index: Coder() for index in indices}
        for numbers, rows in self._blocks():
            lines.fromlist(numbers)
            for index, coder in coders.items():
                coder.add(map(itemgetter(index), rows))
        self._lines = np.asarray(lines)
        for index, coder in coders.items():
            self._held[index] = Column(*coder.result())

    def _plain_numbers(self, plain: PlainLines, indices: Sequence[int]) -> dict[int, Floats] | None:
        first = next(self.rows(), None)
        numeric = [index for index in indices if first and _is_float(first[1][index])]
        found = plain.numbers(self.header_line, self.width, numeric) if numeric else None
        if found is None:
            return None
        numbers, texts = found
        if not texts and self._lines is None:  # no row of numbers is empty, or the header
            self._lines = np.arange(len(numbers[numeric[0]])) + self.header_line + 1
        self._hold_plain(texts)
        return numbers if self.plain is not None else None

    def _hold_plain(self, columns: dict[int, Column] | None) -> None:
        """Keep what the quick way gave, unless one of its rows could be empty or the header."""
        if columns is None:
            self.plain = None
        elif columns:
            n_rows = len(next(iter(columns.values())).codes)
            if self._lines is None and not self._may_have_clutter(columns, n_rows):
                self._lines = np.arange(n_rows) + self.header_line + 1
            if self._lines is not None and len(self._lines) == n_rows:
                self._held |= columns
            else:
                self.plain = None

    def _may_have_clutter(self, columns: dict[int, Column], n_rows: int) -> bool:
        may_be_empty = np.ones(n_rows, bool)
        may_be_header = np.full(n_rows, bool(self.header))
        for index in sorted(columns, key=lambda index: len(columns[index].names)):
            if may_be_empty.any():
                may_be_empty &= ~columns[index].where(str.strip)
            if may_be_header.any():
                cells = columns[index].renamed(lambda cell: cell.lstrip(" \ufeff"))
                may_be_header &= cells.where(self.header[index].lstrip().__eq__)
        return bool(may_be_empty.any() or may_be_header.any())

    def _fitted(self, line: int, row: Row) -> Row:
        if not is_empty(row[self.width :]):
            remedy = "put quotes around a cell that holds the separator"
        elif len(row) < self.shortest and not is_empty(row):
            remedy = "complete or delete it, and check that the file was not cut short"
        else:
            return row[: self.width] + [""] * (self.width - len(row))
        raise InputError(
            f"{self.place} {line} has {counted(len(row), 'cell')}, starting with {show(row[0])}, "
            f"where the table has {counted(self.width, 'column')}; {remedy}"
        )


def _is_float(cell: str) -> bool:
    try:
        return not math.isnan(_floats([cell], decimal_comma=False)[0])
    except ValueError:
        return False


def _floats(cells: Sequence[str], decimal_comma: bool) -> list[float]:
    joined = "".join(cells)
    if "_" in joined or (decimal_comma and "." in joined):  # float() would read 1_2 as 12
        raise ValueError("not plain numbers")
    if decimal_comma:
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return list(map(float, cells))
    except ValueError:
        return list(map(_float_or_gap, cells))


def _float_or_gap(cell: str) -> float:
    try:
        return float(cell or "nan")
    except ValueError:
        if is_gap(cell):
            return math.nan
        raise
