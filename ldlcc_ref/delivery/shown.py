"""What the expert sees of each item: the columns that the user names, and no others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.joins import called, join
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.sheet_rows import is_question_column
from ldlcc_ref.formats.tables import as_table
from ldlcc_ref.formats.tables.headers import CONTENT_NAMES, header_key
from ldlcc_ref.formats.tables.nesting import cell_text
from ldlcc_ref.formats.tables.records import parse_json
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.paper.checks import Ints

LONGEST_CELL = 32_767  # a spreadsheet's limit, in UTF-16 code units
_OUR_NAMES = ("", "item", "label", "tally", "votes", "answer", "ticket")


@dataclass(frozen=True)
class Showing:
    """The arguments of `next_sheet` that say what to show."""

    items: Any
    item: str | None
    show: str | Iterable[str] | None
    encoding: str | None


def shown_columns(
    showing: Showing, items: Sequence[str], rows: Sequence[int], classes: Classes, notes: list[str]
) -> dict[str, list[str | None]]:
    """The cells for the `items` at `rows`. The table may have several rows for an item."""
    if showing.items is None:
        for name in ("item", "show"):
            if getattr(showing, name) is not None:
                raise InputError(
                    Option(name), " names a column of ", Option("items"), "; give both"
                )
        return {}
    source = as_table(showing.items, name="items", encoding=showing.encoding, items=items)
    if not source.n_rows:
        raise InputError(f"{source.name} has nothing under its header; export it again")
    table = _with_objects_opened(source)
    joined = join(table, items, column=showing.item, option="item", repeats=True)
    if showing.show is None:
        chosen = _only_column_left(table, joined.column, joined.item, classes)
    else:
        chosen = _named_columns(table, showing.show)

    columns: dict[str, list[str | None]] = {}
    for index in chosen:
        cells = _cell_of_each_item(table, index, joined.item, items)
        name = table.header[index]
        while header_key(name) in _OUR_NAMES or is_question_column(name) or name in columns:
            name = f"item_{name or index + 1}"
        columns |= _in_cells_that_fit(name, [cells.get(row) for row in rows], table)

    present = set(joined.item.tolist())
    absent = [items[row] for row in rows if row not in present]
    if absent:
        table.note(f"it lacks {counted(len(absent), 'item')} of this sheet: {listing(absent)}")
    notes += table.notes
    return columns


def _named_columns(table: Table, names: str | Iterable[str]) -> list[int]:
    """A name that is no column's may be several, joined by commas."""
    found = []
    for entry in [names] if isinstance(names, str) else map(str, names):
        for name in [entry] if entry in table.header else entry.split(","):
            found.append(called(table, name.strip(), "expert to see"))
    return list(dict.fromkeys(found))


def _only_column_left(table: Table, ids: int, owners: Ints, classes: Classes) -> list[int]:
    """Without names, a column is shown only if there is nothing to choose between."""
    left = []
    for index, column in enumerate(table.columns(range(len(table.header)))):
        cells = column.cells()
        if any(cells) and cells != table[ids].cells() and not _numbers_the_rows(cells):
            left.append(index)
    if not left:
        table.note("it has nothing to show beside the ids")
        return []
    if len(left) == 1:
        column = table[left[0]]
        n_classes = column.where(lambda text: classes.code(text) >= 0).sum()
        if n_classes < column.where(bool).sum() / 2:
            return left
        raise InputError(
            f"{table.name} has only {table.named(left)} beside the ids, which holds classes; give "
            "a table of the items' texts, or, if the expert may see it, ",
            Option("show", table.header[left[0]]),
        )

    steady = [index for index in left if _first_clash(table[index], owners) is None] or left
    parts: list[str | Option] = [
        f"{table.name} has several columns, and some may give a label away; out of "
        f"{table.named(steady, 30)}, name what the expert should see with "
    ]
    for index in steady:
        if header_key(table.header[index].rpartition(".")[2]) in CONTENT_NAMES:
            raise InputError(
                *parts, Option("show"), ", such as ", Option("show", table.header[index])
            )
    raise InputError(*parts, Option("show"))


def _numbers_the_rows(cells: list[str]) -> bool:
    if cells[0] not in ("0", "1"):
        return False
    return cells == [str(int(cells[0]) + row) for row in range(len(cells))]


def _first_clash(column: Column, owners: Ints) -> int | None:
    """A row whose cell differs from another filled cell of its item."""
    rows = np.flatnonzero(column.where(bool) & (owners >= 0))
    last_code = np.zeros(owners.max() + 1, np.int64)
    last_code[owners[rows]] = column.codes[rows]
    clashes = rows[column.codes[rows] != last_code[owners[rows]]]
    return int(clashes[0]) if len(clashes) else None


def _cell_of_each_item(
    table: Table, index: int, owners: Ints, items: Sequence[str]
) -> dict[int, str]:
    column = table[index]
    clash = _first_clash(column, owners)
    if clash is not None:
        raise InputError(
            f"{table.at(clash)}: item {show(items[owners[clash]])} has another "
            f"{table.named([index])} in a later row; make them agree, or name other columns with ",
            Option("show"),
        )
    return {item: cell for item, cell in zip(owners.tolist(), column.cells(), strict=True) if cell}


def _in_cells_that_fit(
    name: str, texts: list[str | None], table: Table
) -> dict[str, list[str | None]]:
    """A text that is too long for a spreadsheet's cell goes on in further columns."""
    pieces = [_pieces(text or "") for text in texts]
    n_columns = max([1, *map(len, pieces)])
    columns: dict[str, list[str | None]] = {}
    for number in range(n_columns):
        title = f"{name} (part {number + 1})" if number else name
        columns[title] = [parts[number] if number < len(parts) else None for parts in pieces]
    if n_columns > 1:
        n_long = sum(len(parts) > 1 for parts in pieces)
        table.note(
            f"{counted(n_long, 'text')} under {show(name)} would not fit in a spreadsheet's "
            f"cell of {LONGEST_CELL:,} characters; the rest is under {listing([*columns][1:])}"
        )
    return columns


def _pieces(text: str) -> list[str]:
    pieces = []
    while text:
        piece = text[:LONGEST_CELL]
        excess = len(piece.encode("utf-16-le")) // 2 - LONGEST_CELL  # an emoji counts as two
        if excess > 0:
            piece = piece[: max(len(piece) - excess, LONGEST_CELL // 2)]
        pieces.append(piece)
        text = text[len(piece) :]
    return pieces


def _with_objects_opened(table: Table) -> Table:
    """A column of JSON objects becomes one for each key, such as `data.text`."""
    header, columns = [], []
    for title, column in zip(table.header, table.columns(range(len(table.header))), strict=True):
        for name, cells in _opened(title, column, table.name):
            header.append(name)
            columns.append(cells)
    if header == table.header:
        return table
    opened = Table.of_columns(table.name, header, columns, table.lines, table.unit, table.notes)
    return replace(opened, path=table.path)


def _opened(name: str, column: Column, source: str) -> Iterator[tuple[str, Column]]:
    records = _objects(column, source)
    keys = {key: None for record in records.values() for key in record}
    are_ids = len(keys) > 2 * max(map(len, records.values()), default=0)
    if not keys or are_ids:
        yield name, column
        return
    for key in keys:
        cells = {text: cell_text(record.get(key)).strip() for text, record in records.items()}
        yield from _opened(f"{name}.{key}", column.replaced(cells), source)


def _objects(column: Column, source: str) -> dict[str, dict[str, Any]]:
    """Each text of the column as a JSON object; nothing unless all are one."""
    records = {}
    for text in filter(None, column.names):
        if not text.startswith("{"):
            return {}
        try:
            records[text] = parse_json(text, source)
        except InputError:  # it is some other text
            return {}
    return records
