"""From rows of text, as a CSV file or a workbook has them, to the table under their header."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from ldlcc_ref.formats.limits import check_size
from ldlcc_ref.formats.table.cells import unguard
from ldlcc_ref.formats.table.columns import PackedText, Table
from ldlcc_ref.messages import counted, show
from ldlcc_ref.names import NUMBER

Row = list[str]
Block = tuple[Sequence[int], list[Row]]  # rows, after the lines that they start on
BLOCK_ROWS = 256  # few enough for the cache, and not to wake the garbage collector
HEAD_ROWS = 50  # among which the header is
_UNDER_HEADER = re.compile(r'[-: ]{9,}|\{"ImportId".*')  # Markdown's rule; Qualtrics' third row
_OPTIONAL = ("", "approve", "reject")  # MTurk's rows stop short of the requester's two columns


def table_of_rows(name: str, unit: str, blocks: Iterator[Block], has_header: bool) -> Table:
    """The rows under the header, without empty rows and repeats of the header."""
    lines, rows = _first_block(name, blocks)
    filled = [position for position, row in enumerate(rows) if _reach(row)][:HEAD_ROWS]
    n_titles = _count_title_rows([rows[position] for position in filled]) if has_header else 0
    top = filled[n_titles]
    header = rows[top]
    check_size(name, 1, len(header))
    titles = list(map(unguard, header)) if has_header else list(map(str, range(len(header))))
    body = _Body(f"{name}, {unit}", header, has_header)
    start = top + 1 if has_header else 0
    for position, row in enumerate(rows[top + 1 : top + 3], top + 1):
        if has_header and _UNDER_HEADER.fullmatch("".join(row)):
            start = position + 1
    for block in chain([(lines[start:], rows[start:])], blocks):
        body.add(*block)
    while len(titles) > _reach(header) and not any(map(str.strip, body.cells[-1])):
        del titles[-1], body.cells[-1]  # each row ends in a separator
    table = Table(name, titles, body.cells, np.asarray(body.lines), unit, is_guarded=True)
    table.empty_lines = body.empty_lines
    if n_titles:
        passed = counted(n_titles, "title row")
        table.notes.append(f"{name}: {passed} above {unit} {lines[top]} passed over")
    return table


def _first_block(name: str, blocks: Iterator[Block]) -> Block:
    for lines, rows in blocks:
        if any(map(_reach, rows)):
            return lines, rows
    raise ValueError(f"{name} is empty; export it again")


def _reach(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    reach = len(row)
    while reach and not row[reach - 1].strip():
        reach -= 1
    return reach


def _count_title_rows(rows: list[Row]) -> int:
    """How many rows lie above the header: comments, and those that fill little of the width."""
    width = sorted(map(_reach, rows))[3 * len(rows) // 4]
    for position, row in enumerate(rows):
        n_filled = sum(bool(cell.strip()) for cell in row)
        is_title = _reach(row) < width and n_filled <= max(2, width // 2)
        is_comment = row[0].startswith("# ") and (len(row) != width or row[0].count(" ") > 1)
        if not is_title and not is_comment:
            return position
    return 0


class _Body:
    """The rows under a header, gathered into columns."""

    def __init__(self, place: str, header: Row, has_header: bool) -> None:
        self.place = place
        self.width = self.shortest = len(header)
        while self.shortest and header[self.shortest - 1].strip().lower() in _OPTIONAL:
            self.shortest -= 1
        # Files that were joined end to end repeat the header, perhaps with a byte-order mark.
        could_be_data = not has_header or all(map(NUMBER.fullmatch, filter(None, header)))
        self.repeats = [] if could_be_data else [header, ["\ufeff" + header[0], *header[1:]]]
        self.cells = [PackedText() for _ in header]
        self.lines = array("i")
        self.empty_lines: list[int] = []

    def add(self, lines: Sequence[int], rows: list[Row]) -> None:
        columns = list(zip(*rows, strict=False))
        if set(map(len, rows)) != {self.width} or self._may_have_clutter(columns[0]):
            kept = [pair for pair in zip(lines, rows, strict=True) if self._is_data(*pair)]
            lines = [line for line, _ in kept]
            columns = list(zip(*(self._fitted(*pair) for pair in kept), strict=True))
        self.lines.fromlist(list(lines))
        for packed, cells in zip(self.cells, columns, strict=False):
            packed.extend(cells)

    def _may_have_clutter(self, first_cells: Sequence[str]) -> bool:
        has_repeat = any(repeat[0] in first_cells for repeat in self.repeats)
        return has_repeat or not all(map(str.strip, first_cells))

    def _is_data(self, line: int, row: Row) -> bool:
        if "".join(row).strip():
            return row not in self.repeats
        if len(row) > 1:
            self.empty_lines.append(line)
        return False

    def _fitted(self, line: int, row: Row) -> Row:
        if "".join(row[self.width :]).strip():
            remedy = "put quotes around a cell that holds the separator, or title every column"
        elif len(row) < self.shortest:
            remedy = "complete or delete it, and check that the file was not cut short"
        else:
            return row[: self.width] + [""] * (self.width - len(row))
        raise ValueError(
            f"{self.place} {line} has {counted(len(row), 'cell')}, starting with {show(row[0])}, "
            f"where the table has {counted(self.width, 'column')}; {remedy}"
        )
