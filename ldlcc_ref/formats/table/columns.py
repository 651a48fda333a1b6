"""A table as titles and columns. A column becomes coded text only when it is asked for."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.formats.limits import MAX_CELL, check_size
from ldlcc_ref.formats.table.cells import NESTED, cell_text, unguard
from ldlcc_ref.messages import listing, show
from ldlcc_ref.names import coded, text_key
from ldlcc_ref.paper.checks import Ints, Mask

_OPENS_BRACKET = re.compile(r"\0\s*[\[{]")


@dataclass(frozen=True, eq=False)
class Column:
    """Text as codes, so that work is done once a name: row r holds `names[codes[r]]`."""

    codes: Ints
    names: list[str]

    @staticmethod
    def of(texts: Iterable[str]) -> "Column":
        return Column(*coded(texts))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.names[self.codes[row]]

    def cells(self) -> list[str]:
        return list(map(self.names.__getitem__, self.codes.tolist()))

    def where(self, test: Callable[[str], object]) -> Mask:
        """The rows whose name passes `test`."""
        return np.fromiter(map(bool, map(test, self.names)), bool, len(self.names))[self.codes]

    def take(self, rows: Mask | Ints) -> "Column":
        """Those rows, with all the names, used or not."""
        return Column(self.codes[rows], self.names)

    def renamed(self, rename: Callable[[str], str]) -> "Column":
        """The column under new names. Those that become equal are merged."""
        names = list(map(rename, self.names))
        return self if names == self.names else Column.of(names).take(self.codes)


def concatenate(columns: Sequence[Column]) -> Column:
    """One column with the rows of all."""
    if len(columns) == 1:
        return columns[0]
    merged = Column.of(chain.from_iterable(column.names for column in columns))
    starts = np.cumsum([0] + [len(column.names) for column in columns]).tolist()
    codes = [column.codes + start for column, start in zip(columns, starts, strict=False)]
    return merged.take(np.concatenate(codes))


class PackedText:
    """A text file's column. A block of cells is one string, in far less memory than a list."""

    def __init__(self) -> None:
        self.blocks: list[str] = []  # of cells joined by NUL, which no text file may hold

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(block.split("\0") for block in self.blocks)


@lru_cache(10_000)
def title_key(title: str) -> str:
    """A key that is equal for `Worker ID`, `worker_id` and `workerId`."""
    return re.sub(r"[\W_]+", "", text_key(title)) or title


@dataclass(eq=False)
class Table:
    """Columns under titles, which may repeat or be empty, from a file or from memory."""

    name: str  # for messages
    titles: list[str]
    cells: Any  # for each column a PackedText, a list of values, or an array with a row a cell
    lines: Any  # the number by which messages know each row
    unit: str = "row"  # what those numbers count
    path: PurePath | None = None  # None in memory
    notes: list[str] = field(default_factory=list)
    has_decimal_commas: bool = False  # some cell is like `0,5`, so `1.234` is in thousands
    is_array: bool = False  # whether rows are known only by their position
    matrix: NDArray[Any] | None = None  # the whole, if it came as an array of numbers
    mapping: Mapping[Any, Any] | None = None  # the whole, if it came as a dict or a JSON object
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)  # where declared
    empty_lines: list[int] = field(default_factory=list)  # of rows like `,,,`, which were dropped
    sheet_rows: Sequence[Sequence[Any]] = ()  # a workbook's typed values, from its row 1
    _coded: dict[int, tuple[Column, list[Any]]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def row_numbers(self) -> Ints:
        """Each row's position from 0. Empty rows count, so that the later ones do not shift."""
        return np.arange(len(self)) + np.searchsorted(self.empty_lines, self.lines)

    def find_all(self, *titles: str) -> list[int]:
        """The columns that have one of `titles`, whatever its case and punctuation."""
        keys = set(map(title_key, titles))
        return [index for index, title in enumerate(self.titles) if title_key(title) in keys]

    def find(self, title: str) -> int | None:
        """The one column that has `title`, if any. The exact title is preferred."""
        if self.titles.count(title) == 1:
            return self.titles.index(title)
        found = self.find_all(title)
        if len(found) > 1:
            rivals = listing([self.titles[index] for index in found])
            raise ValueError(f"{self.name} has the columns {rivals}; rename all but the right one")
        return found[0] if found else None

    def require(self, title: str) -> int:
        """The column that has `title`."""
        index = self.find(title)
        if index is None:
            titles = listing(self.titles, 20)
            raise ValueError(f"{self.name} has no column {show(title)}, only {titles}; add it")
        return index

    def column(self, index: int, exact: bool = False) -> Column:
        """A column's text, without outer spaces. `exact` keeps them where they cannot be stray."""
        written, _ = self._written(index)
        if isinstance(self.cells[index], PackedText):
            return written.renamed(unguard if "'" in "".join(written.names) else str.strip)
        return written if exact else written.renamed(str.strip)

    def values(self, index: int) -> list[Any]:
        """A column's value in each row, with lists and dicts as they are."""
        cells = self.cells[index]
        if isinstance(cells, PackedText):
            return self.column(index).cells()
        return cells if isinstance(cells, list) else list(cells)

    def is_nested(self, index: int) -> bool:
        """Whether some cell may hold a list or a dict."""
        cells = self.cells[index]
        if isinstance(cells, np.ndarray):
            return cells.ndim > 1
        if isinstance(cells, list) and _holds_nested(set(map(type, cells))):
            return True
        return bool(_OPENS_BRACKET.search("\0".join(["", *self._written(index)[0].names])))

    def is_stored_as_text(self, row: int, index: int) -> bool:
        """Whether a cell's type shows that no spreadsheet took it for a number. CSV has none."""
        if self.sheet_rows:
            return isinstance(self.sheet_rows[self.lines[row] - 1][index], str)
        return isinstance(self.cells[index], list) and isinstance(self.cells[index][row], str)

    def originals(self, index: int) -> dict[str, Any]:
        """The caller's own values in a column, by their text. A file has none."""
        if self.path is not None:
            return {}
        written, values = self._written(index)
        return dict(zip(map(str.strip, written.names), values, strict=True))

    def _written(self, index: int) -> tuple[Column, list[Any]]:
        if index not in self._coded:
            column, values = _code(self.cells[index])
            longest = max(column.names, key=len, default="")
            if len(longest) > MAX_CELL + 2 and longest[0] not in "[{":
                raise ValueError(
                    f"{self.place(column.cells().index(longest))}: a cell is above the limit of "
                    f"{MAX_CELL:,} characters; shorten it, or drop that column"
                )
            self._coded[index] = column, values
        return self._coded[index]


def records_table(name: str, records: Sequence[Any], lines: Any, unit: str = "row") -> Table:
    """A row for each of the `records`, and a column for each key that one of them has."""
    keys = dict.fromkeys(chain.from_iterable(records))
    check_size(name, len(records), len(keys))
    cells = [[record.get(key) for record in records] for key in keys]
    return Table(name, [cell_text(key).strip() for key in keys], cells, lines, unit)


def _holds_nested(kinds: Iterable[type]) -> bool:
    return any(kind is not str and issubclass(kind, NESTED) for kind in kinds)


def _code(cells: Any) -> tuple[Column, list[Any]]:
    """The text of the cells, and for each of its names the value behind it."""
    if isinstance(cells, np.ndarray) and cells.ndim == 1:
        numbers, codes = np.unique(cells, return_inverse=True)
        values = numbers.tolist()
        if np.isnan(numbers).any():  # a gap turns a column of whole numbers into floats
            values = [int(value) if value % 1 == 0 else value for value in values]
        names = map(cell_text, numbers) if cells.dtype.kind == "f" else map(str, values)
        return Column(codes.astype(np.int32), list(names)), values
    kinds = {str} if isinstance(cells, PackedText) else set(map(type, cells))
    if kinds <= {str}:
        column = Column.of(cells)
        return column, column.names
    if len(kinds - {str, type(None)}) > 1 or _holds_nested(kinds):
        rows: Ints = np.arange(len(cells))  # as keys, True and 1 would be one
        values = list(cells)
    else:
        rows, values = coded(cells)
    texts = Column.of(map(cell_text, values))
    value_of = dict(zip(texts.codes.tolist(), values, strict=True))
    return texts.take(rows), list(value_of.values())
