"""The keyed join: which column of a table holds the item ids, and which item each row is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.spellings import id_key, spelling_note
from ldlcc_ref.formats.tables.headers import (
    GOLD_NAMES,
    ITEM_NAMES,
    ROLES,
    candidates,
    header_key,
    role_of,
)
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import natural_order
from ldlcc_ref.paper.checks import Floats, Ints

INDEX_NAMES = frozenset({"", "index", "unnamed0", "indexlevel0"})  # what pandas calls its index


class Items:
    """A job's items, to be found by ids that a spreadsheet may have respelled.

    >>> Items(["007", "008"]).matches(["7", "008", "9"])
    {'008': '008', '7': '007'}
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.position = {name: position for position, name in enumerate(names)}

    def matches(self, ids: Sequence[str]) -> dict[str, str]:
        """The item that each id names, if any. An id that could be several items is an error."""
        item_of = {name: name for name in ids if name in self.position}
        exact = set(item_of)
        if len(exact) == len(self.position):
            return item_of
        for name in ids:
            if name in exact:
                continue
            alike = [item for item in self._alike.get(id_key(name), ()) if item not in exact]
            if len(alike) > 1:
                raise InputError(f"the id {show(name)} could be {listing(alike)}; write it in full")
            if alike:
                item_of[name] = alike[0]
        return item_of

    def count(self, cells: Iterable[str]) -> int:
        """How many of the distinct `cells` could name an item."""
        return sum(cell in self.position or id_key(cell) in self._alike for cell in set(cells))

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        items = defaultdict(list)
        for name in self.names:
            items[id_key(name)].append(name)
        return items


@dataclass(frozen=True, eq=False)
class Join:
    column: int  # of the ids
    ids: Column  # as the job spells them
    item: Ints  # (rows,) each row's position among the job's items; -1 if it is not one of them


def join(
    table: Table,
    items: Sequence[str],
    *,
    column: str | None = None,
    option: str | None = None,
    repeats: bool = False,
) -> Join:
    """Match the rows of `table` to `items`. The keywords are those of `id_column`."""
    index = id_column(table, items, column=column, option=option, repeats=repeats)
    ids = as_items(table, table[index], items)
    position = Items(items).position
    item_of_id = np.array([position.get(name, -1) for name in ids.names], np.int64)
    return Join(index, ids, item_of_id[ids.codes])


def id_column(
    table: Table,
    items: Sequence[str] = (),
    *,
    column: str | None = None,
    option: str | None = None,
    repeats: bool = False,
    usual: str | None = None,
    others: Collection[str] = (),
) -> int:
    """The one column that holds the ids. If two could, both are named in an error.

    `column` names it outright, and `option` is the argument by which a user can do so. Otherwise it
    is the one called `item`, or `usual` as in the votes, or the only one that fits the `items`.
    `repeats` says that an item may have many rows, and `others` are known to hold something else.
    """
    if column is not None:
        return called(table, column, "item ids")
    possible = [index for index, name in enumerate(table.header) if name not in others]
    for keys in ({"item"}, {"itemid"}, {header_key(usual or "")} - {""}):
        found = [index for index in candidates(table.header, [keys]) if index in possible]
        if found:
            return _only(table, found, option)

    named = [index for index in candidates(table.header, ROLES["item"]) if index in possible]
    found = _fitting(table, possible, Items(items), repeats) if items else []
    if not found and not named and not items and not table.header[0]:
        found = [0]  # pandas leaves its index unnamed
    index = _only(table, found or named, option)
    if index not in named:
        if table.header[index] in items:
            raise InputError(f"{table.name} has no header; add one, and call the id column 'item'")
        table.note(f"the item ids are from column {index + 1}, {show(table.header[index])}")
    return index


def called(table: Table, name: str, role: str) -> int:
    """The column that a user names, in whatever case and spacing."""
    found = [index for index, title in enumerate(table.header) if title == name]
    if not found:
        found = candidates(table.header, [{header_key(name)} - {""}])
    if not found:
        raise InputError(
            f"{table.name} has no column {show(name)} for the {role}; "
            f"choose from {listing(table.header, 12)}"
        )
    if len(found) > 1:
        raise InputError(
            f"{table.name}: {table.named(found)} could each be the {role}; "
            "give them different names"
        )
    return found[0]


def _fitting(table: Table, possible: list[int], items: Items, repeats: bool) -> list[int]:
    """The columns whose cells could be the ids of `items`, less any that copy another."""
    possible = [index for index in possible if _is_worth_reading(table, index, items, repeats)]
    n_named: dict[int, int] = {}
    for index, cells in zip(possible, table.columns(possible), strict=True):
        count = items.count(cells.names)
        is_copy = any(table[other].cells() == cells.cells() for other in n_named)
        if count and not is_copy and _fits(table.header[index], cells, count, items):
            n_named[index] = count

    # A frame's index was saved by the way, so it yields to a column of ids that does as well.
    keys = {index: header_key(table.header[index]) for index in n_named}
    by_name = max((n_named[index] for index in keys if keys[index] in ITEM_NAMES), default=0)
    return [index for index in keys if keys[index] not in INDEX_NAMES or n_named[index] > by_name]


def _is_worth_reading(table: Table, index: int, items: Items, repeats: bool) -> bool:
    """By the first rows, so that a large table of numbers is not read as text."""
    name = table.header[index]
    if header_key(name) in ITEM_NAMES:
        return True
    if header_key(name) in GOLD_NAMES or role_of(name) in ("label", "worker"):
        return False
    if index == 0 or repeats:
        return True
    cells = [row[index] for row in table.head]
    return 2 * len(set(cells)) > len(cells) and items.count(cells) > 0


def _fits(name: str, cells: Column, count: int, items: Items) -> bool:
    """Whether a column that names `count` of the items does so by more than accident."""
    if header_key(name) in ITEM_NAMES:
        return True
    names_nearly_all = count >= 0.9 * len(items.names)
    hardly_repeats = len(cells.names) >= 0.9 * len(cells.codes)
    names_many = 2 * count >= min(len(cells.names), len(items.names))
    return names_nearly_all or (hardly_repeats and names_many)


def _only(table: Table, found: list[int], option: str | None) -> int:
    if len(found) == 1:
        return found[0]
    names = [table.header[index] for index in found]
    remedy = Message("call the right one 'item'")
    if option is not None and len(set(names)) == len(names):
        remedy = Message("name the right one with ", Option(option))
    if not found:
        raise InputError(
            f"{table.name}: no item column is recognised among {listing(table.header, 12)}; ",
            remedy,
            ", or add one",
        )
    raise InputError(f"{table.name}: {table.named(found)} could each be the item ids; ", remedy)


def as_items(table: Table, ids: Column, items: Sequence[str]) -> Column:
    """The ids as the job spells them, since a spreadsheet may have made `7` of `007`."""
    try:
        item_of = Items(items).matches(ids.names)
    except InputError as error:
        raise InputError(f"{table.name}: ", error.message) from None
    if not item_of:
        raise InputError(
            f"{table.name}: none of its items ({listing(ids.names, 3)}) is in the job "
            f"({listing(items, 3)}); spell the ids the same way in both"
        )
    note = spelling_note(item_of)
    if note:
        table.note(f"among the ids, {note}")
    return ids.replaced(item_of).respelled(items)


def one_row_per_item(table: Table, ids: Column, values: Floats | Ints) -> Ints:
    """A row for each id, in natural order. Rows with one id must agree in `values` (rows, k)."""
    table.refuse(~ids.where(bool), "has no item id; add it or delete the row")
    first = ids.first_rows()
    is_repeat = first != np.arange(len(first))
    repeats = np.flatnonzero(is_repeat)
    later, earlier = values[repeats], values[first[repeats]]
    both_missing = np.isnan(later) & np.isnan(earlier)
    differs = ((later != earlier) & ~both_missing).any(axis=1)
    if differs.any():
        row = repeats[differs][0]
        raise InputError(
            f"{table.name}: item {show(ids[row])} has different values on {table.unit}s "
            f"{table.lines[first[row]]} and {table.lines[row]}; keep one of them"
        )
    if len(repeats):
        table.note(f"{counted(len(repeats), 'exact repeat')} of an earlier row passed over")
    rows = np.flatnonzero(~is_repeat)
    return rows[natural_order(ids.take(rows).cells())]
