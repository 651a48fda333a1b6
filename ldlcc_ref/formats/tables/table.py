"""The table that every reader works from: a header, and rows that are streamed."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, count, islice, takewhile
from operator import itemgetter
from typing import Any

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import MAX_CELL, MAX_COLUMNS, counted, listing, show
from ldlcc_ref.formats.spellings import NOT_TEXT, unguard
from ldlcc_ref.formats.tables import headers
from ldlcc_ref.formats.tables.sources import Text
from ldlcc_ref.names import Coder
from ldlcc_ref.paper.checks import Ints, Mask

Row = list[str]
Rows = Iterator[tuple[int, Row]]  # each with the line that it starts on
HEAD_ROWS = 50


@dataclass(eq=False)
class Table:
    name: str
    header: Row
    raw_rows: Callable[[], Rows]  # from the top of the file, at each call
    notes: list[str]
    unit: str = "line"
    clean: Callable[[str], str] = unguard
    header_line: int = 0
    shortest: int = 0  # a row with fewer cells has been cut
    raw_header: Row = field(default_factory=list)
    keep_empty: bool = False  # whether a row like `,,,` counts
    separator: str = ""
    text: Text | None = None  # of a delimited file that may have one row on each line
    inner: frozenset[int] | None = None  # if records were opened: the columns that came from lists
    lists: Collection[str] = ()  # the keys of JSON records that hold lists, even of one
    lines: Ints = field(init=False)  # of each row, once a column has been read
    held: dict[int, Column] = field(default_factory=dict, init=False)

    @staticmethod
    def under_titles(
        name: str, raw_rows: Callable[[], Rows], notes: list[str], unit: str = "line"
    ) -> "Table":
        """The table in rows of cells that may start with titles, comments and empty rows."""
        head = []
        for line, row in islice((pair for pair in raw_rows() if not is_empty(pair[1])), HEAD_ROWS):
            if len(row) > MAX_COLUMNS:
                raise ValueError(
                    f"{name}, {unit} {line} is above the limit of {MAX_COLUMNS:,} columns; "
                    "use a long table for votes, or .npy for features"
                )
            head.append((line, row))
        if not head:
            raise ValueError(f"{name} has only empty cells; export it again")
        position = headers.header_position([row for _, row in head])
        line, row = head[position]
        header = list(map(unguard, row))
        # Approve and Reject are for MTurk's requester to fill in, and rows stop short of them.
        needed = [cell.lower() not in ("", "approve", "reject") for cell in header]
        named = max(compress(count(1), needed), default=0)
        for below, cells in head[position + 1 :][:2]:  # Markdown's rule, Qualtrics' other headers
            line = below if re.fullmatch(r'[-: ]{9,}|\{"ImportId".*', "".join(cells)) else line
        table = Table(name, header, raw_rows, notes, unit, unguard, line, named, row)
        if position:
            table.note(f"{counted(position, 'title row')} above {unit} {line} passed over")
        return table

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}" if line else self.name

    def note(self, text: str) -> None:
        if (note := f"{self.name}: {text}") not in self.notes:
            self.notes.append(note)

    def at(self, row: int) -> str:
        return self.place(self.lines[row])

    def refuse(self, rows: Mask, cause: str) -> None:
        if rows.any():
            raise ValueError(f"{self.at(int(rows.argmax()))} {cause}")

    def bad_cell(self, column: Column, text: str, cause: str) -> ValueError:
        """The error for the first cell of `column` that holds `text`."""
        return ValueError(f"{self.at(column.first_row(text))}: {show(text)} {cause}")

    def named(self, indices: Iterable[int], most: int = 8) -> str:
        return listing([self.header[index] for index in indices], most)

    def lacks_header(self) -> bool:
        recurs = any(row[i] == n != "" for row in self.head for i, n in enumerate(self.header))
        return not headers.known_names(self.header) and (recurs or headers.all_numbers(self.header))

    def headless(self) -> "Table":
        """The same table, when what was taken for its header is the first row of data."""
        top = takewhile(lambda pair: pair[0] < self.header_line, self.raw_rows())
        has_title = not all(is_empty(row) for _, row in top)
        above = self.header_line - 1 if has_title else 0  # else empty rows at the top may count
        names = [str(index + 1) for index in range(len(self.header))]
        return replace(self, header=names, raw_header=[], header_line=above)

    def matching(self, pattern: str) -> list[int]:
        """The columns whose name fits, in lower case or without its punctuation."""
        fits, keys = re.compile(pattern).fullmatch, enumerate(map(headers.header_key, self.header))
        return [i for i, key in keys if key and (fits(key) or fits(self.header[i].lower()))]

    def only(self, role: str, found: Sequence[int], remedy: str = "") -> int:
        """The one column in `found`; none or several are an error."""
        if len(found) == 1:
            return found[0]
        remedy = remedy or f"name one with --{role}"
        if len({self.header[index] for index in found}) < len(found):
            remedy = "give them different names"
        cause = f"{self.named(found)} could each be the {role}"
        if not found:
            cause = f"no {role} column is recognised among {listing(self.header, 12)}"
        raise ValueError(f"{self.name}: {cause}; {remedy}")

    def rows(self) -> Rows:
        """The rows under the header, each as wide as it."""
        # Files that were joined end to end repeat the header, perhaps with a byte-order mark.
        first, rest = self.raw_header[:1], self.raw_header[1:]
        twins = [[mark + cell, *rest] for cell in first for mark in ("", "\ufeff")]
        width = len(self.header)
        for line, row in self.raw_rows():
            if 0 < line <= self.header_line:
                continue
            if row in twins:
                self.note("the header is repeated further down; the repeats were passed over")
            elif "".join(row).strip() or (self.keep_empty and len(row) > 1):
                yield line, row if len(row) == width else self._fitted(line, row)

    def cleaned_rows(self) -> Rows:
        return ((line, list(map(self.clean, row))) for line, row in self.rows())

    def blocks(self) -> Iterator[tuple[Sequence[int], Sequence[Row]]]:
        """Lines and their rows: few enough for the cache, and not to wake the garbage collector."""
        rows, size = self.rows(), min(200, 1 + 2**17 // len(self.header))
        while block := list(islice(rows, size)):
            yield [line for line, _ in block], [row for _, row in block]

    @cached_property
    def head(self) -> list[Row]:
        return [row for _, row in islice(self.cleaned_rows(), HEAD_ROWS)]

    def __getitem__(self, index: int) -> Column:
        return self.columns([index])[0]

    def columns(self, indices: Sequence[int]) -> list[Column]:
        """The chosen columns. Those not yet held are read in one pass."""
        new = [index for index in dict.fromkeys(indices) if index not in self.held]
        if new and self.at_once(new, np.int32, len) is None:
            lines, coders = [np.zeros(0, np.int64)], {index: Coder() for index in new}
            for numbers, rows in self.blocks():
                lines.append(np.array(numbers))
                for index, coder in coders.items():
                    coder.add(map(itemgetter(index), rows))
            self.lines = np.concatenate(lines)
            self.held |= {index: self._cleaned(*coders.pop(index).result()) for index in new}
        return [self.held[index] for index in indices]

    def keep(self, rows: Mask) -> None:
        """Forget the other rows, once all the columns that are needed are held."""
        self.lines = self.lines[rows]
        self.held = {index: column.take(rows).compact() for index, column in self.held.items()}

    def at_once(self, texts: Sequence[int], dtype: type, other: Any = None) -> Any:
        """For speed, NumPy's reading of a file with one full row on each line, or else None.

        The columns `texts` are then held. The others are numbers, or pass through `other`.
        """
        if self.text is None or not self.head:
            return None
        coders = {index: Coder().code_of for index in texts}
        converters = dict.fromkeys(range(len(self.header)) if other else (), other)
        converters |= {index: code_of.__getitem__ for index, code_of in coders.items()}
        dialect: Any = {"delimiter": self.separator, "quotechar": '"', "comments": None, "ndmin": 2}
        try:
            with self.text.open() as stream:
                rows = islice(stream, self.header_line, None)
                values = np.loadtxt(rows, dtype, converters=converters, **dialect)
        except (ValueError, TypeError):
            return None
        names, head = list(map(list, coders.values())), self.raw_header or self.header
        if (  # signs of what needs care: empty rows, stray quotes, a repeated header
            values.shape != (self.text.n_lines - self.header_line, len(self.header))
            or any('"' in "".join(cells) for cells in names)
            or all("" in map(str.strip, cells) for cells in names)
            or all({head[i], "\ufeff" + head[i]} & coders[i].keys() for i in texts)
        ):
            return None
        self.lines = np.arange(self.header_line, self.text.n_lines) + 1
        for index, cells in zip(coders, names, strict=True):
            self.held[index] = self._cleaned(values[:, index].astype(np.int32), cells)
        return values

    def _cleaned(self, codes: Ints, names: list[str]) -> Column:
        column, text = Column(codes, names), "".join(names)
        if max(map(len, names), default=0) > MAX_CELL or NOT_TEXT.search(text):
            bad = next(name for name in names if len(name) > MAX_CELL or NOT_TEXT.search(name))
            cause = f"is not valid text, or is above the limit of {MAX_CELL:,} characters"
            raise self.bad_cell(column, bad, f"{cause}; correct it")
        return column.renamed(self.clean) if re.search(r"[\s']", text) else column

    def _fitted(self, line: int, row: Row) -> Row:
        width = len(self.header)
        if not is_empty(row[width:]):
            remedy = "put quotes around a cell that holds the separator"
        elif len(row) < self.shortest and not is_empty(row):
            remedy = "complete or delete it, and check that the file was not cut short"
        else:
            return row[:width] + [""] * (width - len(row))
        raise ValueError(
            f"{self.place(line)} has {counted(len(row), 'cell')}, starting with {show(row[0])}, "
            f"where the table has {counted(width, 'column')}; {remedy}"
        )


def is_empty(row: Row) -> bool:
    return not "".join(row).strip()
