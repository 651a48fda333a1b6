"""The table that every reader works from: a header, and rows that are streamed in chunks."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import itemgetter

import numpy as np

from ldlcc_ref.checks import Ints
from ldlcc_ref.formats.messages import MAX_CELL, MAX_CLASSES, MAX_COLUMNS, counted, listing, show
from ldlcc_ref.formats.spellings import unguard
from ldlcc_ref.formats.tables.columns import Coder, Column
from ldlcc_ref.formats.tables.headers import ROLES, candidates, header_key, header_position

Row = list[str]
Chunk = tuple[Sequence[int], list[Row]]  # line numbers, and the rows that start on them
CHUNK_ROWS = 500  # few enough to stay in the cache, and to leave the garbage collector asleep
HEAD_ROWS = 50
_MARKDOWN_RULE = re.compile(r"[-: ]{9,}")
NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    header: Row
    raw_chunks: Callable[[], Iterator[Chunk]]  # from the top of the file, at each call
    notes: list[str]
    header_line: int = 0
    shortest: int = 0  # a row with fewer cells has been cut
    unit: str = "line"
    clean: Callable[[str], str] = unguard
    raw_header: Row = field(default_factory=list)
    separator: str = ""

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}" if line else self.name

    def note(self, text: str) -> None:
        if (note := f"{self.name}: {text}") not in self.notes:
            self.notes.append(note)

    def headless(self) -> "Table":
        """The same table, when what was taken for its header is the first row of data."""
        names = [str(index) if name else "" for index, name in enumerate(self.header)]
        return replace(self, header=names, raw_header=[], header_line=max(self.header_line - 1, 0))

    def find(self, role: str, given: str | None = None) -> int | None:
        """The column that is called `given`, or else by one of the usual names for `role`."""
        if given is None:
            found = candidates(self.header, ROLES[role])
        else:
            found = [index for index, name in enumerate(self.header) if name == given]
            found = found or candidates(self.header, [{header_key(given)} - {""}])
            if not found:
                raise ValueError(
                    f"{self.name} has no column {show(given)} for the {role}; "
                    f"choose from {listing(self.header, 12)}"
                )
        return self.only(role, found) if found else None

    def only(self, role: str, found: Sequence[int], remedy: str = "") -> int:
        """The one column in `found`; none or several are an error."""
        if len(found) == 1:
            return found[0]
        names = [self.header[index] for index in found]
        remedy = remedy or f"name one with --{role}"
        if len(set(names)) < len(names):
            remedy = "give them different names"
        if found:
            raise ValueError(f"{self.name}: {listing(names)} could each be the {role}; {remedy}")
        raise ValueError(
            f"{self.name}: no {role} column is recognised among {listing(self.header, 12)}; "
            f"{remedy}, or add a header if there is none"
        )

    def chunks(self, *, keep_empty: bool = False) -> Iterator[Chunk]:
        """The rows under the header, each as wide as it. `keep_empty` keeps rows like `,,,`."""
        width = len(self.header)
        # Files that were joined end to end repeat the header, perhaps with a byte-order mark.
        first, rest = self.raw_header[:1], self.raw_header[1:]
        twins = [[mark + cell, *rest] for cell in first for mark in ("", "\ufeff")]
        for lines, rows in self.raw_chunks():
            regular = set(map(len, rows)) == {width} and all(map(any, rows))
            if regular and lines[0] > self.header_line and not any(t in rows for t in twins):
                yield lines, rows
                continue
            kept = []
            for line, row in zip(lines, rows, strict=True):
                if 0 < line <= self.header_line:
                    continue
                if row in twins:
                    self.note("the header is repeated further down; the repeats were passed over")
                elif not is_empty(row) or (keep_empty and len(row) > 1):
                    kept.append((line, self._fitted(line, row)))
            yield from in_chunks(kept)

    def head(self) -> list[Row]:
        rows = (row for _, rows in self.chunks() for row in rows)
        return [list(map(self.clean, row)) for row in islice(rows, HEAD_ROWS)]

    def columns(self, indices: Sequence[int], label: int = -1) -> tuple[Ints, list[Column]]:
        """Each row's line, and the chosen columns. Column `label` is held to the class limit."""
        lines, coders = [], [Coder() for _ in indices]
        for numbers, rows in self.chunks():
            lines.append(numbers)
            for index, coder in zip(indices, coders, strict=True):
                coder.add(map(itemgetter(index), rows))
                if index == label:
                    self.check_class_limit(coder.code_of)
        numbered = line_numbers(lines)
        return numbered, [self.cleaned(coders.pop(0).column(), numbered) for _ in indices]

    def cleaned(self, column: Column, lines: Ints) -> Column:
        longest = max(column.names, key=len, default="")
        if len(longest) > MAX_CELL or NOT_TEXT.search("".join(column.names)):
            row = np.argmax(
                column.where(lambda name: len(name) > MAX_CELL or NOT_TEXT.search(name))
            )
            raise ValueError(
                f"{self.place(lines[row])}: {show(column[int(row)])} is not valid text, or is "
                f"above the limit of {MAX_CELL:,} characters; correct it"
            )
        return column.renamed(self.clean)

    def check_class_limit(self, labels: Collection[str]) -> None:
        """Stops the reading early. The exact count is taken once spellings have been merged."""
        if len(labels) > 2 * MAX_CLASSES:
            raise too_many_classes(self.name, labels)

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


def too_many_classes(name: str, labels: Collection[str]) -> ValueError:
    return ValueError(
        f"{name} has more labels than the limit of {MAX_CLASSES:,} classes, such as "
        f"{show(list(labels)[-1])}, so they look like free text or ids; try another --label"
    )


def line_numbers(chunks: Iterable[Sequence[int]]) -> Ints:
    parts = (np.arange(c.start, c.stop) if isinstance(c, range) else np.array(c) for c in chunks)
    return np.concatenate([np.zeros(0, np.int64), *parts])


def is_empty(row: Row) -> bool:
    return not "".join(row).strip()


def in_chunks(rows: Iterable[tuple[int, Row]]) -> Iterator[Chunk]:
    stream = iter(rows)
    while batch := list(islice(stream, CHUNK_ROWS)):
        yield [line for line, _ in batch], [row for _, row in batch]


def table_under_titles(
    name: str, raw_chunks: Callable[[], Iterator[Chunk]], notes: list[str], unit: str = "line"
) -> Table:
    """The table in rows of cells that may start with titles, comments and empty rows."""
    numbered = (pair for chunk in raw_chunks() for pair in zip(*chunk, strict=True))
    head = []
    for line, row in islice((pair for pair in numbered if not is_empty(pair[1])), HEAD_ROWS):
        if len(row) > MAX_COLUMNS:
            raise ValueError(
                f"{name}, {unit} {line} is above the limit of {MAX_COLUMNS:,} columns; "
                "use a long table for votes, or .npy for features"
            )
        head.append((line, row))
    if not head:
        raise ValueError(f"{name} has only empty cells; export it again")
    position = header_position([row for _, row in head])
    line, row = head[position]
    header = list(map(unguard, row))
    named = max(index + 1 for index, cell in enumerate(header) if cell)
    if position + 1 < len(head) and _MARKDOWN_RULE.fullmatch("".join(head[position + 1][1])):
        line = head[position + 1][0]
    table = Table(name, header, raw_chunks, notes, line, named, unit, raw_header=row)
    if position:
        table.note(f"{counted(position, 'title row')} above {unit} {line} passed over")
    return table
