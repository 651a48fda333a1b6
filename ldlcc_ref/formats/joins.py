"""The one join of a table to a job's items: on a column that its title names, by exact text."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ldlcc_ref.formats.classes import check_names, split_list
from ldlcc_ref.formats.layouts import USUAL
from ldlcc_ref.formats.paths import column_at, paths_in
from ldlcc_ref.formats.table import Column, Table, cell_text, numbers_in, open_table, title_key
from ldlcc_ref.messages import counted, listing, show
from ldlcc_ref.names import NUMBER, natural_order
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_ID_KEYS = frozenset(USUAL["item"])
_RENAME = "title the column of ids 'item'"
_NAME_IT = "name the column of ids with --item"
_MANY_IDS = 10  # fewer small numbers may be the job's ids by chance


@dataclass(frozen=True, eq=False)
class Items:
    """A job's ids, and what its votes say about where to find them in another table."""

    names: Sequence[str] = ()
    column: str | None = None  # the votes' title for the ids; several are joined by commas
    row_items: Sequence[str] | None = None  # by row, if the votes had a row for each item

    @staticmethod
    def of(items: "Items | Iterable[Any]") -> "Items":
        return items if isinstance(items, Items) else Items(tuple(check_names("items", items)))

    @cached_property
    def known(self) -> frozenset[str]:
        return frozenset(self.names)


@dataclass(frozen=True, eq=False)
class Join:
    """A table, and the item that each of its rows is about."""

    table: Table
    ids: Column
    id_columns: Sequence[int] = ()
    originals: Mapping[str, Any] | None = None  # the caller's own value for each id

    @property
    def other_columns(self) -> list[int]:
        return [index for index in range(len(self.table.titles)) if index not in self.id_columns]

    def one_row_each(self, values: Floats | Ints, filled: Mask, remedy: str = "keep one") -> Ints:
        """One of the `filled` rows for each id. Rows of one id must agree in `values` (N, k)."""
        rows = np.flatnonzero(filled)
        if len(self.ids.names) == len(self.ids) and "" not in self.ids.names:
            return rows
        refuse_row(self.table, filled & ~self.ids.where(bool), "has no item id; add it")
        _, first, inverse = np.unique(self.ids.codes[rows], return_index=True, return_inverse=True)
        twins = rows[first[inverse]]
        agrees = np.isclose(values[rows], values[twins], rtol=0, atol=0, equal_nan=True).all(axis=1)
        if not agrees.all():
            row, twin = rows[~agrees][0], twins[~agrees][0]
            raise ValueError(
                f"{self.table.place(row)}: item {show(self.ids[row])} has other values than on "
                f"{self.table.unit} {self.table.lines[twin]}; {remedy}"
            )
        return rows[np.sort(first)]

    def in_order(self, rows: Ints, items: Items) -> tuple[tuple[str, ...], Ints]:
        """The ids of `rows` in natural order, and the rows in that order."""
        ids = tuple(self.ids.take(rows).cells())
        if ids == items.names:
            return ids, rows
        order = natural_order(ids)
        return tuple(map(ids.__getitem__, order)), rows[order]


def refuse_row(table: Table, is_wrong: Mask, cause: str) -> None:
    """Raise a ValueError about the first row that is wrong, if any is."""
    if is_wrong.any():
        raise ValueError(f"{table.place(int(is_wrong.argmax()))} {cause}")


def required_numbers(table: Table, index: int) -> Floats:
    """A column's numbers (N,) or vectors (N, d); any other cell is refused."""
    numbers = numbers_in(table, index, required=True)
    assert numbers is not None
    return numbers


def open_by_item(source: Any, name: str, encoding: str | None, items: Items) -> Table:
    """The table in `source`, with a row for each key if it is a mapping from ids."""
    if isinstance(source, Mapping) and items.names and not _has_id_key(source, items):
        return Table(name, [], [], [], mapping=source).by_key()
    table = open_table(source, name=name, encoding=encoding)
    if table.unit == "object" and not _has_id_key(table.titles, items):
        return table.by_key()
    index = getattr(getattr(source, "index", None), "name", None)
    if index is not None and table.titles[0] == str(index) and not _has_id_key(table.titles, items):
        table.titles[0] = "item"  # a frame's named index
    return table


def _has_id_key(keys: Iterable[Any], items: Items) -> bool:
    titles = _ID_KEYS.union(map(title_key, (items.column or "item").split(",")))
    return any(title_key(str(key)) in titles for key in keys)


def join(table: Table, items: Items, item: str | None = None, remedy: str = _RENAME) -> Join:
    """`table` with each row's id. `item` is what --item says, and `remedy` ends a refusal."""
    if not len(table):
        raise ValueError(f"{table.name} has no rows; export it again")
    if item is not None:
        joined = _named(table, item)
    elif table.is_array:
        return _by_position(table, items)
    else:
        joined = _titled(table, items, remedy)
    if items.names and not items.known.issuperset(joined.ids.names):
        _check_strangers(joined, items, remedy)
    return joined


def _titles(table: Table, typed: str) -> list[str]:
    """The titles in a list as it is typed, unless the whole is one."""
    return [typed] if typed in table.titles else split_list(typed)


def _named(table: Table, item: str) -> Join:
    """The join on one title or path, or on several, whose values a slash joins as in votes."""
    paths = _titles(table, item)
    columns = [Column(*column_at(table, path, "--item")) for path in paths]
    indices = table.find_all(*paths)
    if len(columns) == 1:
        return Join(table, columns[0], indices, table.originals(indices[0]) if indices else None)
    rows = zip(*(column.cells() for column in columns), strict=True)
    return Join(table, Column.of(map("/".join, rows)), indices)


def _titled(table: Table, items: Items, remedy: str) -> Join:
    """The join on `item`, or on the votes' title, or on the one usual title or untitled index."""
    index = table.find("item")
    if index is not None:
        return Join(table, table.column(index), [index], table.originals(index))
    if items.column and all(map(table.find_all, _titles(table, items.column))):
        return _named(table, items.column)

    found = table.find_all(*USUAL["item"])
    if not found and not table.titles[0]:
        found = [0]
    if len(found) != 1:
        titles = [table.titles[index] for index in found] or paths_in(table)
        cause = "several columns of ids" if found else "no usual title for the ids"
        raise ValueError(f"{table.name} has {cause}: {listing(titles, 12)}; {remedy}")
    joined = Join(table, table.column(found[0]), found, table.originals(found[0]))
    _check_rivals(joined, items, remedy)
    return joined


def _check_rivals(joined: Join, items: Items, remedy: str) -> None:
    """Refuse ids that may only number the rows, as `id` does beside `leaf_no`."""
    table, ids = joined.table, joined.ids
    title = table.titles[joined.id_columns[0]]
    if not title and items.names and "0" in ids.names and "0" not in items.known:
        raise ValueError(f"{table.name} has row numbers, but no item ids; {remedy}")
    if not ids[0].isdigit():
        return
    n_matched = len(items.known.intersection(ids.names))
    for index in joined.other_columns:
        if not cell_text(next(iter(table.cells[index]))).strip().isdigit():
            continue
        rival = table.column(index)
        is_as_varied = len(rival.names) >= max(len(ids.names), _MANY_IDS)
        fits_as_well = len(items.known.intersection(rival.names)) >= max(n_matched, 1)
        if is_as_varied and fits_as_well and rival.cells() != ids.cells():
            both = listing([title, table.titles[index]])
            raise ValueError(f"{table.name}: {both} could each hold the job's ids; {remedy}")


def _check_strangers(joined: Join, items: Items, remedy: str) -> None:
    """Refuse ids outside the job, if all are, or if one is an item's in another spelling."""
    table, ids = joined.table, joined.ids
    absent = {as_saved(name): name for name in items.known.difference(ids.names)}
    for name in sorted(set(ids.names).difference(items.known)):
        if as_saved(name) in absent:
            raise ValueError(
                f"{table.name} has the id {name!a} where the job has "
                f"{absent[as_saved(name)]!a}; save the ids as text, the same in both"
            )
    if items.known.isdisjoint(ids.names):
        raise ValueError(
            f"{table.name}: none of its ids ({listing(ids.names, 3)}) is in the job "
            f"({listing(items.names, 3)}); write them the same in both, or {remedy}"
        )
    last = ids[len(ids) - 1]
    if title_key(last) in ("total", "totals", "sum") and last not in items.known:
        raise ValueError(f"{table.place(len(ids) - 1)} looks like a row of totals; delete it")


def as_saved(name: str) -> str:
    """A key that is equal for names that a spreadsheet confuses: `007` and `7`, or `TRUE`."""
    if NUMBER.fullmatch(name) and len(name) < 16:
        return repr(float(name))
    if name.lower() in ("true", "false"):
        return name.lower()
    return unicodedata.normalize("NFC", name.strip())


def _by_position(table: Table, items: Items) -> Join:
    """The join of an array, where its rows can mean only one thing."""
    N = len(table)
    is_in_memory = table.path is None
    if is_in_memory and items.row_items is not None and len(items.row_items) == N:
        return Join(table, Column.of(items.row_items))
    numbers = {str(row): row for row in range(N)}
    if not items.names or ("0" in items.known and items.known <= numbers.keys()):
        return Join(table, Column.of(numbers), (), numbers if is_in_memory else None)

    if N == len(items.names) == 1:
        return Join(table, Column.of(items.names))
    raise ValueError(
        f"{table.name} has {counted(N, 'row')} without ids, which cannot be matched to the job's "
        f"{counted(len(items.names), 'item')} ({listing(items.names, 3)}); give a table with a "
        "column 'item', in Python such as {'item': ids, 'x': values}"
    )


def read_item_columns(
    source: Any,
    items: Items | Sequence[Any],
    show: str | Iterable[str] | None,
    *,
    item: str | None = None,
    encoding: str | None = None,
) -> dict[str, list[str | None]]:
    """The columns or paths `show` of a table, each with a cell for each of `items`.

    An item may have several rows, as in an export, if they agree. The cell of one that the table
    lacks is None, and the table's notes say so.
    """
    job = Items.of(items)
    table = open_by_item(source, "items", encoding, Items(job.names, item or job.column))
    if show is None:
        choices = listing(paths_in(table), 30)
        raise ValueError(f"--items needs --show, with the columns to take out of {choices}")
    joined = join(table, job, item, _NAME_IT)
    is_wanted = joined.ids.where(job.known.__contains__)
    paths = []
    for entry in [show] if isinstance(show, str) else map(str, show):
        paths += _titles(table, entry)
    columns = {}
    for path in paths:
        cells = Column(*column_at(table, path, "--show"))
        remedy = f"make them agree, or leave {path!r} out of --show"
        rows = joined.one_row_each(cells.codes[:, None], is_wanted & cells.where(bool), remedy)
        cell_of = dict(zip(joined.ids.take(rows).cells(), cells.take(rows).cells(), strict=True))
        index = table.find(path)
        title = path if index is None else table.titles[index]
        columns[title] = list(map(cell_of.get, job.names))
    absent = sorted(job.known.difference(joined.ids.names))
    if absent:
        table.notes.append(f"{table.name} lacks {counted(len(absent), 'item')}: {listing(absent)}")
    return columns
