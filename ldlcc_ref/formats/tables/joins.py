"""Matching a table's rows to items."""

from collections.abc import Sequence

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.spellings import match_ids, spelling_note
from ldlcc_ref.formats.tables.headers import ITEM_NAMES, ROLES, candidates
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import natural_order
from ldlcc_ref.paper.checks import Floats, Ints


def id_column(table: Table, items: Sequence[str] = ()) -> int:
    """The column of item ids, by its name; the job's `items` settle what names leave open."""
    named = candidates(table.header, ROLES["item"])
    if len(named) == 1 and (not items or candidates(table.header, ROLES["item"][:1])):
        return named[0]
    known, head = set(items), table.head
    possible = candidates(table.header, [ITEM_NAMES]) or [0, *table.matching("assignmenttaskid")]
    matching = [i for i in possible if 2 * sum(row[i] in known for row in head) > len(head)]
    if not items and not named and not table.header[0]:
        matching = [0]  # pandas leaves its index unnamed
    found = [index for index in named if index in matching] or matching or named
    index = table.only("item", found, "call the right one 'item', or add a header")
    if not named and table.header[index] in known:
        raise ValueError(f"{table.name} has no header; add one, and call the id column 'item'")
    if [index] != named:
        table.note(f"the item ids are from column {index + 1}, {show(table.header[index])}")
    return index


def one_row_per_item(table: Table, ids: Column, values: Floats | Ints) -> Ints:
    """A row for each id, in natural order. Rows with one id must agree in `values` (rows, k)."""
    table.refuse(~ids.where(bool), "has no item id; add it or delete the row")
    first = ids.first_rows()
    again = first != np.arange(len(first))
    rows = np.flatnonzero(again)
    ours, theirs = values[rows], values[first[rows]]
    differ = ((ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))).any(axis=1)
    if differ.any():
        row = rows[differ][0]
        raise ValueError(
            f"{table.name}: item {show(ids[row])} has different values on {table.unit}s "
            f"{table.lines[first[row]]} and {table.lines[row]}; keep one of them"
        )
    if len(rows):
        table.note(f"{counted(len(rows), 'exact repeat')} of an earlier row passed over")
    rows = np.flatnonzero(~again)
    return rows[natural_order(ids.take(rows).cells())]


def as_items(table: Table, ids: Column, items: Sequence[str]) -> Column:
    """The ids as the job spells them, since a spreadsheet may have made `7` of `007`."""
    try:
        item_of = match_ids(ids.names, items)
    except ValueError as error:
        raise ValueError(f"{table.name}: {error}") from None
    if not item_of:
        raise ValueError(
            f"{table.name}: none of its items ({listing(ids.names, 3)}) is in the job "
            f"({listing(items, 3)}); spell the ids the same way in both"
        )
    if note := spelling_note(item_of):
        table.note(f"among the ids, {note}")
    return ids.replaced(item_of).respelled(items)


def check_row_numbers(name: str, n_rows: int, items: Sequence[str], notes: list[str]) -> None:
    """A file without ids has one row for each of `items`, in their order."""
    if n_rows != len(items):
        raise ValueError(
            f"{name} has {counted(n_rows, 'row')} and no ids, but the job has "
            f"{counted(len(items), 'item')}; give one row per item, or a CSV with an item column"
        )
    if list(items) != list(map(str, range(n_rows))):
        notes.append(
            f"{name} has no ids, so its rows were matched to the items in natural order "
            f"({listing(items, 3)}); if its order is another, use a CSV with an item column"
        )
