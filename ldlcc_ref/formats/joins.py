"""The keyed join: which column of a table holds the item ids, and which item each row is about."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import digits
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.spellings import STRUCTURE, id_key, spelling_note
from ldlcc_ref.formats.tables.headers import (
    GOLD_NAMES,
    ITEM_NAMES,
    ROLES,
    candidates,
    header_key,
    role_of,
)
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import as_text, natural_order
from ldlcc_ref.paper.checks import Floats, Ints

INDEX_NAMES = frozenset({"", "index", "unnamed0", "indexlevel0"})  # what pandas calls its index


@dataclass(frozen=True, eq=False)
class Items:
    """A job's items, to be found by ids that a spreadsheet may have respelled.

    >>> Items(["007", "008"]).matches(["7", "008", "9"])
    {'008': '008', '7': '007'}
    """

    names: Sequence[str] = ()
    column: str | None = None  # what the votes call their ids
    rows: Sequence[str] | None = None  # the item of each row, if the votes had one row for each

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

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
    known = Items(items)
    index = id_column(table, items, column=column, option=option, repeats=repeats)
    ids = row_ids(table, index, known)
    item_of_id = np.array([known.position.get(name, -1) for name in ids.names], np.int64)
    return Join(index, ids, item_of_id[ids.codes])


def id_column(
    table: Table,
    items: Sequence[str] = (),
    *,
    column: str | None = None,
    option: str | None = None,
    repeats: bool = False,
) -> int:
    """The one column that holds the ids. If two could, both are named in an error.

    `column` names it outright, and `option` is the argument by which a user can do so. `repeats`
    says that an item may have many rows.
    """
    if column is not None:
        return called(table, column, "item ids")
    return _only(table, _id_columns(table, Items(items), (), repeats), Items(items), option)


def keyed(table: Table, items: Items, others: Collection[str] = ()) -> tuple[Table, int | None]:
    """A table with a row for each item, and its column of ids: None if its rows go by position.

    The columns called `others` are known to hold something else.
    """
    if table.by_position:
        return table, None
    found = _id_columns(table, items, others, repeats=False)
    if table.path is None and table.index is None:
        found = [index for index in found if _outranks_position(table, index, items)]
    if not found and table.path is None:
        return table.with_empty_rows(), None
    return table, _only(table, found, items, None)


def row_ids(table: Table, column: int | None, items: Items) -> Column:
    """Each row's id as the job spells it, since a spreadsheet may have made `7` of `007`."""
    if column is None:
        return Column(np.arange(table.n_rows), _by_position(table, items))
    ids = table[column]
    if not items.names:
        return ids.respelled()
    if list(ids.names) == list(items.names):
        return ids
    try:
        item_of = items.matches(ids.names)
    except InputError as error:
        raise InputError(f"{table.name}: ", error.message) from None
    if not item_of:
        raise InputError(
            f"{table.name}: none of its items ({listing(ids.names, 3)}) is in the job "
            f"({listing(items.names, 3)}); spell the ids the same way in both"
        )
    # A slice of a frame keeps a range of row numbers. After a sort or a filter, they show only by
    # a 0 that is no item.
    is_index = header_key(table.header[column]) in INDEX_NAMES
    has_stray_zero = "0" in ids.names and "0" not in item_of
    is_slice = table.index_is_range and "0" not in items.position
    if is_index and (has_stray_zero or is_slice) and len(item_of) < len(items.names):
        raise InputError(f"{table.name} has row numbers but no item ids; {_add_ids(table)}")
    note = spelling_note(item_of)
    if note:
        table.note(f"among the ids, {note}")
    return ids.replaced(item_of).respelled(items.names)


def typed_ids(table: Table, column: int | None, items: Items) -> Mapping[str, Any]:
    """The caller's own value for each id that is not text."""
    if column is not None:
        return table.typed(column)
    if items.names or table.path is not None:
        return {}
    return {str(row): row for row in range(table.n_rows)}


def _outranks_position(table: Table, index: int, items: Items) -> bool:
    """Whether a column that fits the ids holds them, though a frame's rows could go by position."""
    name = table.header[index]
    in_rows = items.rows or list(map(str, range(table.n_rows)))
    could_go_by_position = len(in_rows) == table.n_rows and set(in_rows) == set(items.names)
    if not could_go_by_position or header_key(name) in ITEM_NAMES or name == items.column:
        return True
    cells = table[index].cells()
    if not table.has_header or set(cells) != set(in_rows):
        return False
    if cells != list(in_rows):
        raise InputError(
            f"{table.name}: {show(name)} and the order of the rows could each give the item ids; "
            "put the right ids in a column called 'item'"
        )
    return True


def _by_position(table: Table, items: Items) -> Sequence[str]:
    """The item of each row of a table without ids, where its rows can mean only one thing."""
    row_numbers = list(map(str, range(table.n_rows)))
    if not items.names:
        return row_numbers
    in_memory = table.path is None
    if in_memory and items.rows is not None and len(items.rows) == table.n_rows:
        return items.rows
    if list(items.names) == row_numbers:
        return row_numbers
    has_more_rows = "0" in items.position and set(items.names) <= set(row_numbers)
    if has_more_rows and not table.by_position:  # a frame, whose index is its row numbers
        return row_numbers

    cause = f"{table.name} has {counted(table.n_rows, 'row')} and no ids, but the job"
    if table.n_rows != len(items.names):
        raise InputError(f"{cause} has {counted(len(items.names), 'item')}; {_add_ids(table)}")
    if table.n_rows == 1:
        return items.names
    examples = listing(items.names, 3)
    if in_memory:
        raise InputError(f"{cause}'s ids ({examples}) are not row numbers; {_add_ids(table)}")
    if not _are_numbered(items.names):
        raise InputError(f"{cause}'s ids ({examples}) have no natural order; {_add_ids(table)}")
    table.note(
        f"there are no ids, so the rows were matched to the items in natural order ({examples}); "
        "if their order is another, use a table with an item column"
    )
    return items.names


def _are_numbered(ids: Sequence[str]) -> bool:
    """Whether ids differ only in one number, as `leaf7.png` and `leaf12.png` do."""
    if all(len(name) == 1 for name in ids):  # a, b, c
        return True
    start = os.path.commonprefix(list(ids))
    end = os.path.commonprefix([name[len(start) :][::-1] for name in ids])[::-1]
    start, end = start.rstrip(digits), end.lstrip(digits)
    numbers = [name.removeprefix(start).removesuffix(end) for name in ids]
    # Longer numbers are keys or hashes, which nobody counts through.
    return all(number.isdigit() and len(number.lstrip("0")) < 9 for number in numbers)


def _add_ids(table: Table) -> str:
    if table.path is None:
        return "give a table with an item column, such as {'item': ids, 'x': values}"
    return "save it as a table with a column called 'item'"


def _id_columns(table: Table, items: Items, others: Collection[str], repeats: bool) -> list[int]:
    """The columns that could hold the ids: by a name that says so, or else by their cells."""
    possible = [index for index, name in enumerate(table.header) if name not in others]
    found = _surely_named(table, possible, items)
    if found:
        return found
    if table.index is not None and _is_marked(table, table.index, items):
        return [table.index]

    found = _fitting(table, possible, items, repeats) if items.names else []
    if not found:
        names = [table.header[index] for index in possible]
        found = [possible[position] for position in candidates(names, ROLES["item"])]
    if not found and table.index is not None:
        return [table.index]
    if not found and len(table.header) > 1 and not table.header[0]:
        return [0]  # pandas leaves its index unnamed
    return found


def _is_marked(table: Table, index: int, items: Items) -> bool:
    """Whether a frame's index holds the ids, and is not left over from earlier work."""
    if len(table.header) == 2:
        return True
    is_named = header_key(table.header[index]) not in INDEX_NAMES
    return is_named and (not items.names or items.count(table[index].names) > 0)


def _surely_named(table: Table, possible: list[int], items: Items) -> list[int]:
    """The columns called as the ids are in the votes, or called `item`."""
    for key in (header_key(items.column or ""), "item", "itemid"):
        found = [index for index in possible if header_key(table.header[index]) == key]
        if not key or not found:
            continue
        if key == "item" or not items.names or items.count(row[found[0]] for row in table.head):
            return found
    return []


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
    return table.only(role, found, "give them different names")


def _fitting(table: Table, possible: list[int], items: Items, repeats: bool) -> list[int]:
    """The columns whose cells could be the ids of `items`, less any that copy another."""
    possible = [index for index in possible if _is_worth_reading(table, index, items, repeats)]
    if len(table.header) == 1 and table.path is None:
        return []  # a Series or a single vector holds values
    if len(possible) == 1 and header_key(table.header[possible[0]]) in ITEM_NAMES:
        return possible  # nothing is left to settle, so a pass over the file is saved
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
    if index > 0 and _starts_with_a_measure(table, index, items):
        return False
    cells = [row[index] for row in table.head]
    if index == 0 or repeats:
        return not any(map(STRUCTURE.match, cells))
    if 2 * len(set(cells)) <= len(cells):
        return False
    whole_numbers = [cell for cell in cells if cell.removesuffix(".0").isdigit()]
    return not items.position.keys().isdisjoint(cells) or items.count(whole_numbers) > 0


def _starts_with_a_measure(table: Table, index: int, items: Items) -> bool:
    """Asked first of a frame, as it is slow to spell the head of thousands of columns."""
    if table.path is not None or not table.n_rows:
        return False
    numbers = table.cells.numbers([index], decimal_comma=False).get(index)
    if numbers is None or not np.isfinite(numbers.flat[0]):
        return False
    return bool(numbers.flat[0] % 1) and as_text(numbers.flat[0]) not in items.position


def _fits(name: str, cells: Column, count: int, items: Items) -> bool:
    """Whether a column that names `count` of the items does so by more than accident."""
    if header_key(name) in ITEM_NAMES:
        return True
    names_nearly_all = count >= 0.9 * len(items.names)
    hardly_repeats = len(cells.names) >= 0.9 * len(cells.codes)
    names_many = 2 * count >= min(len(cells.names), len(items.names))
    return names_nearly_all or (hardly_repeats and names_many)


def _only(table: Table, found: list[int], items: Items, option: str | None) -> int:
    remedy = "call the right one 'item'" if found else "put the ids in a column called 'item'"
    if option is not None:
        remedy = Message("name the right one with ", Option(option))
    index = table.only("item", found, remedy)
    name = table.header[index]
    is_plain = header_key(name) in ITEM_NAMES or name == items.column
    if not is_plain and index != table.index:
        if name in items.position:
            raise InputError(f"{table.name} has no header; add one, and call the id column 'item'")
        table.note(f"the item ids are from column {index + 1}, {show(name)}")
    return index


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
