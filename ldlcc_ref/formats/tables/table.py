"""The one table that every reader works from, whether it came from a file or from memory."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import chain, islice, takewhile
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.guards import NOT_TEXT, unguard
from ldlcc_ref.formats.messages import (
    MAX_CELL,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_DEPTH,
    counted,
    listing,
    show,
)
from ldlcc_ref.formats.tables import headers
from ldlcc_ref.formats.tables.cells import SPREADSHEET_ERRORS, Cells, Row, Rows, SomeRows, is_empty
from ldlcc_ref.formats.tables.nesting import TOO_DEEP, is_too_deep
from ldlcc_ref.formats.tables.text_cells import REPEATED_HEADER, TextCells
from ldlcc_ref.formats.tables.typed_cells import TypedCells
from ldlcc_ref.paper.checks import Ints, Mask

HEAD_ROWS = 50
_SECOND_HEADER = re.compile(r'[-: ]{9,}|\{"ImportId".*')  # Markdown's rule, and Qualtrics' row


@dataclass(eq=False)
class Table:
    """A header and cells. As text, a cell is stripped, and one that holds nothing is ""."""

    name: str
    header: Row
    cells: Cells
    notes: list[str]
    unit: str = "line"  # what the numbers of its rows count
    clean: Callable[[str], str] = str.strip
    errors: frozenset[str] = SPREADSHEET_ERRORS  # cells that are read as empty
    path: PurePath | None = None  # None for what is in memory
    separator: str = ""
    has_header: bool = True  # an array's columns are only numbered
    by_position: bool = False  # whether the format has no place for ids
    is_arff: bool = False  # where the last attribute called `class` is the gold label
    index: int | None = None  # the column that the format marks as the ids
    index_is_range: bool = False  # an unnamed RangeIndex: perhaps row numbers, left by a slice
    matrix: NDArray[Any] | None = None  # (N, M), if the whole table is one array of numbers
    nominal: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # declared categories
    prose: Collection[int] = ()  # the columns that are declared as strings or dates
    lists: Collection[str] = ()  # the names of columns that hold lists, even of one
    inner: frozenset[int] | None = None  # if records were opened: the columns that came from lists
    _held: dict[int, Column] = field(default_factory=dict, init=False)

    @staticmethod
    def of_columns(
        name: str, header: Row, columns: Sequence[Column], lines: Ints, unit: str, notes: list[str]
    ) -> "Table":
        """From columns of other tables, whose text is tidy already."""
        return Table(name, header, TypedCells(columns, lines), notes, unit, clean=str)

    @staticmethod
    def of_rows(
        name: str, header: Row, rows: Callable[[], Rows], unit: str, notes: list[str]
    ) -> "Table":
        return Table(name, header, TextCells(f"{name}, {unit}", rows, len(header)), notes, unit)

    # The cells.

    @cached_property
    def lines(self) -> Ints:
        return self.cells.lines()

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: int) -> Column:
        return self.columns([index])[0]

    def columns(self, indices: Sequence[int]) -> list[Column]:
        """The chosen columns. Those not yet held are read in one pass."""
        new = [index for index in dict.fromkeys(indices) if index not in self._held]
        for index, column in zip(new, self.cells.columns(new), strict=True):
            self._held[index] = self._tidied(index, column)
        return [self._held[index] for index in indices]

    def rows(self) -> Rows:
        for line, row in self.cells.rows():
            if len("".join(row)) > MAX_DEPTH:
                self._check_row(line, row)
            yield line, list(map(self._tidy, row))

    @cached_property
    def head(self) -> list[Row]:
        return [row for _, row in islice(self.rows(), HEAD_ROWS)]

    def typed(self, index: int) -> dict[str, Any]:
        """The caller's own value behind each name. A name that is not in it stands for itself."""
        values = self.cells.typed(index)
        originals = {}
        for text, value in values.items():
            name = self._tidy(text)
            is_best_spelling = name == text or name not in values
            is_itself = isinstance(value, str) and value == name
            if name and is_best_spelling and not is_itself:
                originals[name] = value
        return originals

    def stored_as_text(self, index: int) -> Mask:
        """The rows whose cell is a string in a workbook, a frame or Parquet. CSV does not say."""
        return self.cells.stored_as_text(index)

    # Other views of the same cells.

    def take(self, rows: Mask | Ints) -> "Table":
        chosen = np.arange(self.n_rows)[rows]
        matrix = None if self.matrix is None else self.matrix[chosen]
        return replace(self, cells=SomeRows(self.cells, chosen), matrix=matrix)

    def with_empty_rows(self) -> "Table":
        """For rows that go by position, where one without any value still counts."""
        if self.separator == " ":
            return self
        return replace(self, cells=self.cells.with_empty_rows())

    def with_spaces(self) -> "Table":
        """For our own results, in which every name is meant as it stands."""
        is_guarded = self.clean is unguard
        return replace(self, clean=unguard if is_guarded else str, errors=frozenset())

    def lacks_header(self) -> bool:
        if not self.has_header:
            return True
        if headers.known_names(self.header):
            return False
        for row in self.head:
            if any(cell and cell == name for cell, name in zip(row, self.header, strict=True)):
                return True
        return headers.all_numbers(self.header)

    def headless(self) -> "Table":
        """The same table, when what was taken for its header is the first row of data."""
        names = [str(index + 1) for index in range(len(self.header))]
        if not self.has_header:
            return replace(self, header=names)
        cells = self.cells
        if isinstance(cells, TextCells) and cells.header_line:
            top = takewhile(lambda pair: pair[0] < self.header_line, cells.raw_rows())
            has_title = not all(is_empty(row) for _, row in top)
            above = cells.header_line - 1 if has_title else 0  # else empty rows at the top count
            cells = replace(cells, header=[], header_line=above)
        else:
            rows = partial(_header_and_rows, self.header, cells.with_empty_rows())
            cells = TextCells(f"{self.name}, {self.unit}", rows, len(names))
        return replace(self, header=names, cells=cells, has_header=False)

    # Finding columns.

    def matching(self, pattern: str) -> list[int]:
        """The columns whose name fits, in lower case or without its punctuation."""
        return list(_matching(tuple(self.header), pattern))

    def only(self, role: str, found: Sequence[int], remedy: str = "") -> int:
        """The one column in `found`; none or several are an error."""
        if len(found) == 1:
            return found[0]
        if len({self.header[index] for index in found}) < len(found):
            remedy = "give them different names"
        if found:
            cause = f"{self.named(found)} could each be the {role}"
        else:
            cause = f"no {role} column is recognised among {listing(self.header, 12)}"
        remedy = remedy or Message("name one with ", Option(role))
        raise InputError(f"{self.name}: {cause}; ", remedy)

    # Notes and errors.

    @property
    def header_line(self) -> int:
        return self.cells.header_line if isinstance(self.cells, TextCells) else 0

    def place(self, line: int) -> str:
        is_numbered = line or self.path is None  # in memory, rows count from 0
        return f"{self.name}, {self.unit} {line}" if is_numbered else self.name

    def at(self, row: int) -> str:
        return self.place(self.lines[row])

    def named(self, indices: Iterable[int], most: int = 8) -> str:
        return listing([self.header[index] for index in indices], most)

    def note(self, *parts: str | Option) -> None:
        note = Message(f"{self.name}: ", *parts)
        if note not in self.notes:
            self.notes.append(note)

    def refuse(self, rows: Mask, *cause: str | Option) -> None:
        if rows.any():
            raise InputError(f"{self.at(int(rows.argmax()))} ", *cause)

    def bad_cell(self, column: Column, text: str, *cause: str | Option) -> InputError:
        """The error for the first cell of `column` that holds `text`."""
        return InputError(f"{self.at(column.first_row(text))}: {show(text)} ", *cause)

    def _tidy(self, cell: str) -> str:
        text = self.clean(cell)
        return "" if text in self.errors else text

    def _tidied(self, index: int, column: Column) -> Column:
        text = "".join(column.names)
        has_long_cell = max(map(len, column.names), default=0) > MAX_DEPTH
        if has_long_cell or not text.isprintable():
            for name in column.names:
                if _fault(name):
                    raise self.bad_cell(column, name, _fault(name))
        if text.isprintable() and not any(mark in text for mark in " '#"):  # nothing to tidy
            return column
        column = column.renamed(self.clean)
        errors = sorted(self.errors.intersection(column.names))
        if errors:
            cells = counted(int(column.where(errors.__contains__).sum()), "cell")
            self.note(f"in {self.named([index])}, {cells} of {listing(errors)} read as empty")
        return column.replaced(dict.fromkeys(errors, ""))

    def _check_row(self, line: int, row: Row) -> None:
        for cell in row:
            if len(cell) > MAX_DEPTH and _fault(cell):
                raise InputError(f"{self.place(line)}: {show(cell)} {_fault(cell)}")


def table_under_titles(
    name: str, raw_rows: Callable[[], Rows], unit: str, notes: list[str], **options: Any
) -> Table:
    """The table in rows of cells that may start with titles, comments and empty rows.

    `options` are fields of its `TextCells`.
    """
    filled_rows = (pair for pair in raw_rows() if not is_empty(pair[1]))
    head = []
    for line, row in islice(filled_rows, HEAD_ROWS):
        check_width(f"{name}, {unit} {line}", len(row))
        head.append((line, row))
    if not head:
        raise InputError(f"{name} has only empty cells; export it again")
    position = headers.header_position([row for _, row in head])
    line, written = head[position]
    for line_below, row in head[position + 1 : position + 3]:
        if _SECOND_HEADER.fullmatch("".join(row)):
            line = line_below

    cells = TextCells(f"{name}, {unit}", raw_rows, len(written), line, _shortest_row(written))
    cells = replace(cells, header=written if headers.cannot_be_data(written) else [], **options)
    header = [unguard(cell) for cell in written] + [""] * (cells.width - len(written))
    table = Table(name, header, cells, notes, unit, unguard)
    # Not a method of the table, or only the garbage collector could free a large file.
    cells.on_repeat = partial(_note_once, notes, f"{name}: {REPEATED_HEADER}")
    if position:
        table.note(f"{counted(position, 'title row')} above {unit} {line} passed over")
    return table


def check_width(place: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{place} is above the limit of {MAX_COLUMNS:,} columns; "
            "use a long table for votes, or fewer features"
        )


def check_cells(name: str, n_rows: int, width: int) -> None:
    if n_rows * width > MAX_CELLS:
        raise InputError(
            f"{name} spans {width:,} columns and more than the limit of {MAX_CELLS:,} cells; "
            "keep only the columns needed, or split it"
        )


@lru_cache(256)  # a saved model asks the same of each small batch
def _matching(header: tuple[str, ...], pattern: str) -> tuple[int, ...]:
    fits = re.compile(pattern).fullmatch
    found = []
    for index, name in enumerate(header):
        key = headers.header_key(name)
        if key and (fits(key) or fits(name.lower())):
            found.append(index)
    return tuple(found)


def _shortest_row(header: Row) -> int:
    """Approve and Reject are for MTurk's requester to fill in, and rows stop short of them."""
    width = len(header)
    while width and header[width - 1].strip().lower() in ("", "approve", "reject"):
        width -= 1
    return width


def _note_once(notes: list[str], note: str) -> None:
    if note not in notes:
        notes.append(note)


def _header_and_rows(header: Row, cells: Cells) -> Rows:
    return chain([(0, header)], cells.rows())


def _fault(cell: str) -> str:
    if len(cell) > MAX_CELL and len(unguard(cell)) > MAX_CELL:
        return f"is above the limit of {MAX_CELL:,} characters; shorten it, or drop that column"
    if NOT_TEXT.search(cell):
        return "is not valid text; correct it"
    if cell.lstrip().startswith(("[", "{")) and is_too_deep(cell):
        return TOO_DEEP
    return ""
