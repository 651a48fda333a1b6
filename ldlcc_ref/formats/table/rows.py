"""From rows of text, as a CSV file or a workbook has them, to the table under their header."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain

from ldlcc_ref.formats.limits import check_size
from ldlcc_ref.formats.table.cells import unguard
from ldlcc_ref.formats.table.columns import PackedText, Table
from ldlcc_ref.messages import counted, show
from ldlcc_ref.names import NUMBER

Row = list[str]
Block = tuple[Sequence[int], list[Row]]  # rows, after the numbers that they go by
HEAD_ROWS = 50  # among which the header is
_UNDER_HEADER = re.compile(r'[-: ]{9,}|\{"ImportId".*')  # Markdown's rule; Qualtrics' third row
_OPTIONAL = ("", "approve", "reject")  # MTurk's rows stop short of the requester's two columns


def table_of_rows(name: str, unit: str, blocks: Iterator[Block], has_header: bool) -> Table:
    """The rows under the header, without empty rows and repeats of the header."""
    lines, rows = next(blocks, ([], []))
    top = _first_row(name, rows[:HEAD_ROWS], has_header)
    header = rows[top] if has_header else list(map(str, range(len(rows[top]))))
    check_size(name, 1, len(header))
    cells = [PackedText() for _ in header]
    table = Table(name, list(map(unguard, header)), cells, array("i"), unit)
    if any(map(_reach, rows[:top])):
        table.notes.append(f"{name}: the title above {unit} {lines[top]} is passed over")
    start = top + 1 if has_header else top
    for position, row in enumerate(rows[start : start + 2], start):
        if has_header and _UNDER_HEADER.fullmatch("".join(row)):
            start = position + 1

    # Files that were joined end to end repeat the header, perhaps with a byte-order mark.
    could_be_data = all(map(NUMBER.fullmatch, filter(None, header)))
    repeats = [] if could_be_data else [header, ["\ufeff" + header[0], *header[1:]]]
    for block in chain([(lines[start:], rows[start:])], blocks):
        _add(table, block, repeats)
    while len(cells) > _reach(rows[top]) and not any(map(str.strip, cells[-1])):
        del table.titles[-1], cells[-1]  # each row ends in a separator
    return table


def _reach(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return max((count for count, cell in enumerate(row, 1) if cell.strip()), default=0)


def _first_row(name: str, head: list[Row], may_have_title: bool) -> int:
    """The position of the first row that is not empty, nor a title, which fills little width."""
    reaches = sorted(filter(None, map(_reach, head)))
    if not reaches:
        raise ValueError(f"{name} is empty, or starts with {HEAD_ROWS} empty rows; export it again")
    width = reaches[3 * len(reaches) // 4] if may_have_title else 1

    def is_full(row: Row) -> bool:
        return _reach(row) >= width or sum(bool(cell.strip()) for cell in row) > max(2, width // 2)

    return head.index(next(filter(is_full, head)))


def _add(table: Table, block: Block, repeats: list[Row]) -> None:
    """Add the rows that hold data. A block without a sign of others is taken whole."""
    lines, rows = block
    columns = list(zip(*rows, strict=False))
    has_repeat = bool(columns) and any(row[0] in columns[0] for row in repeats)
    is_even = set(map(len, rows)) == {len(table.titles)}
    if not is_even or not all(map(str.strip, columns[0])) or has_repeat:
        lines, rows = [], []
        for line, row in zip(*block, strict=True):
            is_empty = not "".join(row).strip()
            if is_empty and len(row) > 1:
                table.empty_lines.append(line)
            if not is_empty and row not in repeats:
                lines.append(line)
                rows.append(_fitted(table, line, row))
        columns = list(zip(*rows, strict=True))
    table.lines.fromlist(list(lines))
    for packed, cells in zip(table.cells, columns, strict=False):
        packed.blocks.append("\0".join(cells))


def _fitted(table: Table, line: int, row: Row) -> Row:
    width = len(table.titles)
    is_short = any(title.lower() not in _OPTIONAL for title in table.titles[len(row) :])
    if is_short or any(map(str.strip, row[width:])):
        raise ValueError(
            f"{table.name}, {table.unit} {line} has {counted(len(row), 'cell')}, starting with "
            f"{show(row[0])}, where the table has {counted(width, 'column')}; put quotes around a "
            "cell that holds the separator, and check that the file was not cut short"
        )
    return row[:width] + [""] * (width - len(row))
