"""What lies under a table's header. Each kind of source gives its cells in the same few ways."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.paper.checks import Floats, Ints, Mask

Row = list[str]
Rows = Iterator[tuple[int, Row]]  # each with the line that it starts on
SPREADSHEET_ERRORS = frozenset(
    {"#REF!", "#N/A", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
    | {"#ERROR!"}  # from Google Sheets
)


class StoredText(str):
    """A cell that its file marks as text, so that no spreadsheet has taken it for a number."""

    __slots__ = ()


class Cells(ABC):
    """Text comes as it is stored; the table tidies it."""

    @abstractmethod
    def lines(self) -> Ints:
        """The number by which messages know each row."""

    @abstractmethod
    def rows(self) -> Rows:
        """Each as wide as the header. The first few come without the rest being read."""

    @abstractmethod
    def columns(self, indices: Sequence[int]) -> list[Column]:
        """Several at once, since a file is then read in one pass."""

    @abstractmethod
    def numbers(self, indices: Sequence[int], decimal_comma: bool) -> dict[int, Floats]:
        """Those of the columns that hold plain numbers (N,) or vectors (N, d), and gaps as NaN."""

    def typed(self, index: int) -> dict[str, Any]:
        """The caller's own values in a column, by their text."""
        return {}

    def is_empty(self) -> bool:
        return next(self.rows(), None) is None

    def stored_as_text(self, index: int) -> Mask:
        return np.array([isinstance(row[index], StoredText) for _, row in self.rows()], bool)

    def with_empty_rows(self) -> "Cells":
        return self


@dataclass(eq=False)
class SomeRows(Cells):
    cells: Cells
    chosen: Ints
    fuller: Cells | None = None  # the same with its empty rows, if those were left out

    def lines(self) -> Ints:
        return self.cells.lines()[self.chosen]

    def rows(self) -> Rows:
        unread = self.cells.rows()
        read: list[tuple[int, Row]] = []
        for position in self.chosen:
            read.extend(islice(unread, max(0, position + 1 - len(read))))
            yield read[position]

    def columns(self, indices: Sequence[int]) -> list[Column]:
        return [column.take(self.chosen).compact() for column in self.cells.columns(indices)]

    def numbers(self, indices: Sequence[int], decimal_comma: bool) -> dict[int, Floats]:
        found = self.cells.numbers(indices, decimal_comma)
        return {index: values[self.chosen] for index, values in found.items()}

    def typed(self, index: int) -> dict[str, Any]:
        return self.cells.typed(index)

    def is_empty(self) -> bool:
        return not len(self.chosen)

    def stored_as_text(self, index: int) -> Mask:
        return self.cells.stored_as_text(index)[self.chosen]

    def with_empty_rows(self) -> Cells:
        return self.fuller or self


def is_empty(row: Row) -> bool:
    return not "".join(row).strip()
