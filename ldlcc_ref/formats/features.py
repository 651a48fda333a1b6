"""Features from a table, ARFF or .npy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ldlcc_ref.features import MAX_CATEGORIES, FeatureTable
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import MAX_COLUMNS, counted, listing, show
from ldlcc_ref.formats.spellings import STRUCTURE, check_names, merged_spellings, spelling_note
from ldlcc_ref.formats.tables import NPY_SIGNATURE, read_table
from ldlcc_ref.formats.tables.arff import Arff
from ldlcc_ref.formats.tables.headers import GOLD_NAMES, ITEM_NAMES, REMARKS, TOTALS, header_key
from ldlcc_ref.formats.tables.joins import as_items, check_row_numbers, id_column, one_row_per_item
from ldlcc_ref.formats.tables.numbers import read_numbers, require_numbers
from ldlcc_ref.formats.tables.sources import PathLike, Source, opened_file, parsing
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.paper.checks import Floats

_GOLD_LIKE = GOLD_NAMES | {"label", "labels", "class", "labelid", "classid", "classlabel", "ytrue"}
_ID_NAMES = {"item", "index", "unnamed0", "", *(key for key in ITEM_NAMES if key.endswith("id"))}
Read = tuple[list[str], FeatureTable]  # with the ids of its rows
Categories = Mapping[int, tuple[str, ...]]
_OR_CATEGORIES = "; to have the column read as categories, start each value with a letter"


@dataclass(frozen=True, eq=False)
class FeatureFile:
    items: tuple[str, ...]  # the file's, in natural order; they name the rows of `table`
    table: FeatureTable
    notes: tuple[str, ...]


def read_features(
    path: PathLike,
    items: Sequence[str],
    *,
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
) -> FeatureFile:
    """Read features for a job whose `items` are in natural order.

    A file with ids may lack some of the items, or add others. One without ids (.npy, ARFF) needs
    one row for each. A column that looks like the gold label is left out. `columns` names the
    features of a table outright, whatever they look like; any of them may be absent.

    >>> np.save("features.npy", np.eye(2))
    >>> read_features("features.npy", ["a", "b"]).items
    ('a', 'b')
    """
    items, notes = check_names("items", items), list[str]()
    with opened_file(path) as source:
        if source.start.startswith(NPY_SIGNATURE):
            ids, features = items, _from_npy(source, items, notes)
        elif isinstance(table := read_table(source, encoding, notes, items=items), Arff):
            ids, features = _from_arff(table, items)
        else:
            ids, features = _from_table(table, items, columns)
        notes.extend(f"{source.name}: {note}" for note in _describe(features))
    return FeatureFile(tuple(ids), features, tuple(notes))


def _from_npy(source: Source, items: Sequence[str], notes: list[str]) -> FeatureTable:
    with source.open() as stream, parsing():
        values = np.lib.format.read_array(stream)
    dtype, shape = values.dtype, values.shape
    is_matrix = dtype.kind in "biuf" and len(shape) in (1, 2)
    if not (is_matrix and 0 < values.size <= shape[0] * MAX_COLUMNS):
        raise ValueError(
            f"{source.name} holds {dtype.name} in the shape {shape}; save a matrix of real "
            f"numbers with one row per item, within the limit of {MAX_COLUMNS:,} columns"
        )
    check_row_numbers(source.name, shape[0], items, notes)
    values = values.reshape(shape[0], -1)
    narrow = dtype.kind == "f" and dtype.itemsize <= 4
    values = values.astype(np.float32 if narrow else np.float64, copy=False)
    if np.isinf([np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)]).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"{source.name}: [{row}, {column}], of item {show(items[row])}, is infinite; "
            "store a number there, or NaN to have it filled"
        )
    if np.isnan(np.fmax.reduce(values, axis=None)):
        raise ValueError(f"{source.name} holds only NaN; compute the features again")
    return FeatureTable(values, tuple(map(str, range(values.shape[1]))))


def _from_arff(table: Arff, items: Sequence[str]) -> Read:
    item, gold = len(table.header) - 1, table.gold
    nominal = [index for index in table.nominal if index != gold]
    columns = read_numbers(table, [item, *nominal], sorted({*table.numeric} - {gold}))
    values = {index: require_numbers(table, index, column) for index, column in columns.items()}
    for index, column in zip(nominal, table.columns(nominal), strict=True):
        if unknown := sorted({*column.names} - {"", *table.nominal[index]}):
            cause = f"is not declared for {show(table.header[index])}; correct it, or declare it"
            raise table.bad_cell(column, unknown[0], cause)
        values[index] = _positions(column, table.nominal[index])
    if gold is not None:
        table.note(f"{show(table.header[gold])} is the gold label, and was left out")
    elif item - 1 in nominal:
        table.note(f"{show(table.header[-2])} is a feature; call it class if it is the gold label")
    if texts := [table.header[i] for i in range(item) if i not in values and i != gold]:
        table.note(f"left out strings and dates: {listing(texts)}")
    return _joined(table, item, values, table.nominal, items)


def _from_table(table: Table, items: Sequence[str], named: Sequence[str] | None) -> Read:
    item = id_column(table, items)
    keys = {i: header_key(name) or name for i, name in enumerate(table.header) if i != item}
    if chosen := set(named or ()):
        keys = {index: "chosen" for index in keys if table.header[index] in chosen}
    wanted = [index for index, key in keys.items() if key not in _GOLD_LIKE]
    columns = read_numbers(table, [item], wanted, remedy=_OR_CATEGORIES)
    values, categories = {}, {}
    left_out: dict[str, list[str]] = {}
    for index, key in keys.items():
        column = columns.pop(index, None)
        if column is None:
            reason = "look like the gold label (rename a column that is a feature)"
        elif isinstance(column, Column) and any(map(STRUCTURE.match, column.names)):
            reason = "hold lists (give each number a column, or save them as .npy)"
        elif not chosen and not isinstance(column, Column) and all(map(math.isnan, column)):
            reason = "are empty" if key else ""
        elif key in _ID_NAMES or (not chosen and _is_id_or_prose(key, column)):
            reason = "have no name, or look like ids or free text"
        else:
            if isinstance(column, Column):
                spelling = merged_spellings(column)
                if note := spelling_note(spelling):
                    table.note(f"in column {show(table.header[index])}, {note}")
                column = column.replaced(spelling)
                categories[index] = tuple(sorted(filter(None, column.names)))
                column = _positions(column, categories[index])
            values[index] = column
            continue
        left_out.setdefault(reason, []).append(table.header[index])
    for reason in filter(None, left_out):
        table.note(f"left out columns that {reason}: {listing(left_out[reason])}")
    if header_key(table[item][-1]) in TOTALS and table[item][-1] not in items:
        raise ValueError(f"{table.at(-1)} looks like a row of totals; delete it")
    return _joined(table, item, values, categories, items)


def _is_id_or_prose(key: str, column: Column | Floats) -> bool:
    if not isinstance(column, Column):
        return False
    kinds, rows = len(column.names), len(column.codes)
    hardly_repeats = 10 * kinds > 9 * rows and (kinds > 10 or key in ITEM_NAMES)
    return hardly_repeats or kinds >= MAX_CATEGORIES or key in REMARKS


def _positions(column: Column, categories: Sequence[str]) -> Floats:
    position = {name: index for index, name in enumerate(categories)}
    return np.array([position.get(name, np.nan) for name in column.names], float)[column.codes]


def _joined(
    table: Table, item: int, values: dict[int, Floats], nominal: Categories, items: Sequence[str]
) -> Read:
    if not values:
        raise ValueError(
            f"{table.name} has no features among {listing(table.header)}, only ids, labels, lists, "
            "free text or empty cells; give one number or category per column, or use .npy"
        )
    ids, order = as_items(table, table[item], items), sorted(values)
    whole: Any = values[order[0]].base  # the matrix of a plain file, which is quicker to copy
    is_plain = np.ndim(whole) == 2 and all(column.base is whole for column in values.values())
    matrix = whole.take(order, 1) if is_plain else np.stack([values.pop(i) for i in order]).T
    rows = one_row_per_item(table, ids, matrix)
    names = tuple(table.header[index] for index in order)
    kinds = {position: nominal[i] for position, i in enumerate(order) if i in nominal}
    matrix = matrix if is_plain and np.array_equal(rows, range(len(matrix))) else matrix[rows]
    return ids.take(rows).cells(), FeatureTable(matrix, names, kinds)


def _describe(features: FeatureTable) -> list[str]:
    notes = []
    if nominal := [features.names[index] for index in features.categories]:
        notes.append(f"{counted(len(nominal), 'nominal column')}: {listing(nominal, 8)}")
    gaps = np.flatnonzero(np.isnan(features.values.min(axis=0))).tolist()
    for fill, is_nominal in (("the column's median", False), ("a category of their own", True)):
        if chosen := [index for index in gaps if (index in features.categories) == is_nominal]:
            cells = sum(int(np.isnan(features.values[:, index]).sum()) for index in chosen)
            names = listing([features.names[index] for index in chosen])
            notes.append(f"{counted(cells, 'missing value')} in {names}, to be filled with {fill}")
    return notes
