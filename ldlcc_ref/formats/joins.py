"""The one join of a table to a job's items: on a column that its title names, by exact text."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ldlcc_ref.formats.classes import check_names, split_list
from ldlcc_ref.formats.layouts import USUAL
from ldlcc_ref.formats.paths import column_at, paths_in
from ldlcc_ref.formats.table import Column, Table, cell_text, open_table, title_key
from ldlcc_ref.formats.table.columns import records_table
from ldlcc_ref.messages import counted, listing, show
from ldlcc_ref.names import NUMBER, natural_order
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_RENAME = "title the column of ids 'item'"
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
    originals: Mapping[str, Any] = field(default_factory=dict)  # the caller's own value for each id

    @property
    def other_columns(self) -> list[int]:
        return [index for index in range(len(self.table.titles)) if index not in self.id_columns]

    def one_row_each(
        self, values: Floats | Ints, filled: Mask, remedy: str = "keep one"
    ) -> tuple[tuple[str, ...], Ints]:
        """The ids of the `filled` rows in natural order, and a row for each.

        The rows of one id must agree in `values` (N, k).
        """
        table, rows = self.table, np.flatnonzero(filled)
        if len(self.ids.names) < len(self.ids) or "" in self.ids.names:
            refuse_row(table, filled & ~self.ids.where(bool), "has no item id; add it")
            _, first, twin = np.unique(self.ids.codes[rows], return_index=True, return_inverse=True)
            twins = rows[first[twin]]
            agrees = np.isclose(values[rows], values[twins], rtol=0, atol=0, equal_nan=True)
            if not agrees.all():
                wrong = agrees.all(axis=1).argmin()
                raise ValueError(
                    f"{table.place(rows[wrong])}: item {show(self.ids[rows[wrong]])} has "
                    f"other values than on {table.unit} {table.lines[twins[wrong]]}; {remedy}"
                )
            rows = rows[first]
        ids = self.ids.take(rows).cells()
        order = natural_order(ids)
        return tuple(map(ids.__getitem__, order)), rows[order]


def refuse_row(table: Table, is_wrong: Mask, cause: str) -> None:
    """Raise a ValueError about the first row that is wrong, if any is."""
    if is_wrong.any():
        raise ValueError(f"{table.place(int(is_wrong.argmax()))} {cause}")


def open_by_item(
    source: Any, name: str, encoding: str | None, items: Items, value: str = "value"
) -> Table:
    """The table in `source`. A mapping from ids has a row for each, under `item` and `value`."""
    id_keys = {*USUAL["item"], *map(title_key, (items.column or "item").split(","))}
    may_be_map = isinstance(source, Mapping) and items.names
    if may_be_map and id_keys.isdisjoint(title_key(str(key)) for key in source):
        return _by_key(Table(name, [], [], [], mapping=source), value)
    table = open_table(source, name=name, encoding=encoding)
    if table.unit == "object" and id_keys.isdisjoint(map(title_key, table.titles)):
        return _by_key(table, value)
    return table


def _by_key(table: Table, value: str) -> Table:
    mapping = table.mapping or {}
    records = [own if isinstance(own, Mapping) else {value: own} for own in mapping.values()]
    rows = records_table(table.name, records, range(1, len(records) + 1))
    titles, cells = ["item", *rows.titles], [list(mapping), *rows.cells]
    return replace(table, titles=titles, cells=cells, lines=rows.lines, unit="key")


def join(table: Table, items: Items, item: str | None = None, remedy: str = _RENAME) -> Join:
    """`table` with each row's id. `item` is what --item says, and `remedy` ends a refusal."""
    if not len(table):
        raise ValueError(f"{table.name} has no rows; export it again")
    if item is None and table.is_array:
        return _by_position(table, items)
    paths = _id_titles(table, items, remedy) if item is None else _titles(table, item)
    indices = table.find_all(*paths)
    if len(paths) == 1 and indices:
        index = table.require(paths[0]) if paths[0] else 0
        joined = Join(table, table.column(index), [index], table.originals(index))
    else:
        parts = [Column(*column_at(table, path, "--item")).cells() for path in paths]
        joined = Join(table, Column.of(map("/".join, zip(*parts, strict=True))), indices)
    if items.names and not items.known.issuperset(joined.ids.names):
        _check_strangers(table, joined.ids, items, remedy)
    return joined


def _titles(table: Table, typed: str) -> list[str]:
    """The titles in a list as it is typed, unless the whole is one."""
    return [typed] if typed in table.titles else split_list(typed)


def _id_titles(table: Table, items: Items, remedy: str) -> list[str]:
    """`item`, or else the votes' titles, or the one usual title, or an index's empty one."""
    if table.find_all("item"):
        return ["item"]
    if items.column and all(map(table.find_all, _titles(table, items.column))):
        return _titles(table, items.column)
    found = table.find_all(*USUAL["item"])
    if not found and not table.titles[0]:
        found = [0]
    titles = [table.titles[index] for index in found]
    if len(found) != 1:
        cause = "several columns of ids" if found else "no usual title for the ids"
        raise ValueError(
            f"{table.name} has {cause}: {listing(titles or paths_in(table))}; {remedy}"
        )
    if items.names and _may_number_rows(table, found[0], items):
        cause = f"column {show(titles[0])} may hold row numbers, but no item ids"
        raise ValueError(f"{table.name}: {cause}; {remedy}")
    return titles


def _may_number_rows(table: Table, index: int, items: Items) -> bool:
    """Whether an index has a 0 that the job lacks, or another column fits the job's ids as well."""
    ids = table.column(index)
    if not table.titles[index] and "0" in ids.names and "0" not in items.known:
        return True
    n_matched = max(len(items.known.intersection(ids.names)), 1)
    for other, cells in enumerate(table.cells):
        if ids[0].isdigit() and cell_text(next(iter(cells))).strip().isdigit():
            rival = table.column(other)
            is_as_varied = len(rival.names) >= max(len(ids.names), _MANY_IDS)
            fits_as_well = len(items.known.intersection(rival.names)) >= n_matched
            if is_as_varied and fits_as_well and rival.cells() != ids.cells():
                return True
    return False


def _check_strangers(table: Table, ids: Column, items: Items, remedy: str) -> None:
    """Refuse ids outside the job, if all are, or if one is an item's in another spelling."""
    absent = {as_saved(name): name for name in items.known.difference(ids.names)}
    for name in sorted(set(ids.names).difference(items.known)):
        if as_saved(name) in absent:
            both = f"the id {name!a} where the job has {absent[as_saved(name)]!a}"
            raise ValueError(f"{table.name} has {both}; save the ids as text, the same in both")
    if items.known.isdisjoint(ids.names):
        raise ValueError(
            f"{table.name}: none of its ids ({listing(ids.names, 3)}) is in the job "
            f"({listing(items.names, 3)}); write them the same in both, or {remedy}"
        )
    if ids[-1].lower() in ("total", "totals", "sum") and ids[-1] not in items.known:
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
        return Join(table, Column.of(numbers), (), numbers if is_in_memory else {})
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
    joined = join(table, job, item, "name the column of ids with --item")
    is_wanted = joined.ids.where(job.known.__contains__)
    paths = []
    for entry in [show] if isinstance(show, str) else map(str, show):
        paths += _titles(table, entry)
    columns = {}
    for path in paths:
        cells = Column(*column_at(table, path, "--show"))
        remedy = f"make them agree, or leave {path!r} out of --show"
        ids, rows = joined.one_row_each(cells.codes[:, None], is_wanted & cells.where(bool), remedy)
        cell_of = dict(zip(ids, cells.take(rows).cells(), strict=True))
        index = table.find(path)
        title = path if index is None else table.titles[index]
        columns[title] = list(map(cell_of.get, job.names))
    absent = sorted(job.known.difference(joined.ids.names))
    if absent:
        table.notes.append(f"{table.name} lacks {counted(len(absent), 'item')}: {listing(absent)}")
    return columns
