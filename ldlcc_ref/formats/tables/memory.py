"""Tables that are already in memory: frames, dicts, lists of rows and arrays."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.tables.cells import SomeRows
from ldlcc_ref.formats.tables.headers import cannot_be_data
from ldlcc_ref.formats.tables.nesting import LISTS, cell_text
from ldlcc_ref.formats.tables.table import Table, check_width
from ldlcc_ref.formats.tables.text_cells import REPEATED_HEADER
from ldlcc_ref.formats.tables.typed_cells import TypedCells, holds_lists
from ldlcc_ref.frames import (
    Pairs,
    index_and_columns,
    is_nominal,
    is_numeric,
    plain_values,
)
from ldlcc_ref.names import as_text


def memory_table(name: str, source: Any, notes: list[str], items: Collection[str]) -> Table:
    if isinstance(source, Mapping):
        return _dict_table(name, source, notes, items)
    if isinstance(source, np.ndarray | list | tuple | range):
        columns = _record_columns(source)
        return frame_table(name, columns, notes) if columns else array_table(name, source, notes)
    is_series = hasattr(source, "to_frame") and not hasattr(source, "columns")
    if is_series:
        source = source.to_frame(str(source.name or "value"))
    return frame_table(name, source, notes)


def _dict_table(
    name: str, source: Mapping[Any, Any], notes: list[str], items: Collection[str]
) -> Table:
    if any(map(_is_record, source.values())):
        raise InputError(
            f"{name} is a dict of dicts, whose outer keys could be rows or columns; "
            "give a data frame, a dict of columns or a list of rows"
        )
    if not _is_by_id(source, items):
        return frame_table(name, source, notes)
    return _typed_table(name, [("item", list(source))], [("value", list(source.values()))], notes)


def _record_columns(rows: Any) -> dict[Any, Any]:
    """The columns of a list of dicts or of a structured array. Other rows give none."""
    if isinstance(rows, np.ndarray):
        return {key: rows[key] for key in rows.dtype.names or ()}
    if not all(map(_is_record, rows)):
        return {}
    keys = dict.fromkeys(key for record in rows for key in record)
    return {key: [record.get(key) for record in rows] for key in keys}


def frame_table(name: str, frame: Any, notes: list[str], from_caller: bool = True) -> Table:
    index, columns = index_and_columns(name, frame)
    return _typed_table(name, index, columns, notes, from_caller)


def array_table(name: str, rows: Any, notes: list[str], from_caller: bool = True) -> Table:
    """Columns without names, and rows that are known only by their position."""
    array = rows if isinstance(rows, np.ndarray) else _as_array(name, rows)
    if array.ndim not in (1, 2):
        raise InputError(
            f"{name} has the shape {array.shape}; give a matrix with one row for each item"
        )
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    array = array[:, None] if array.ndim == 1 else array
    check_width(name, array.shape[1])
    cells = TypedCells(list(map(plain_values, array.T)), np.arange(len(array)), from_caller)
    header = list(map(str, range(array.shape[1])))
    matrix = array if is_numeric(array) and not np.ma.is_masked(array) else None
    table = Table(name, header, cells, notes, "row", matrix=matrix)
    return replace(table, has_header=False, by_position=True)


def _as_array(name: str, rows: Any) -> Any:
    lengths = {len(row) if isinstance(row, LISTS) and np.iterable(row) else None for row in rows}
    if len(lengths) > 1:
        raise InputError(f"{name} has rows of different lengths; give each the same columns")
    try:
        array = np.array(rows)
    except ValueError:
        raise InputError(f"{name} has lists inside its rows; give one value per cell") from None
    return array if is_numeric(array) else np.array(rows, object)  # or 1 would become "1"


def _is_record(row: Any) -> bool:
    return isinstance(row, Mapping)


def _is_by_id(source: Mapping[Any, Any], items: Collection[str]) -> bool:
    """Whether a dict's keys are ids, and not the names of columns."""
    are_columns = [
        isinstance(value, Iterable) and not isinstance(value, str | bytes)
        for value in source.values()
    ]
    return not any(are_columns) or not set(items).isdisjoint(map(as_text, source))


def _typed_table(
    name: str, index: Pairs, columns: Pairs, notes: list[str], from_caller: bool = True
) -> Table:
    pairs = index + columns
    if not columns and not index:
        raise InputError(f"{name} is empty; give a table with columns")
    check_width(name, len(pairs))
    header = [cell_text(title).strip() for title, _ in pairs]
    values = [plain_values(column) for _, column in pairs]
    first_row = 0 if from_caller else 1
    cells = TypedCells(values, np.arange(len(values[0])) + first_row, from_caller)
    table = Table(name, header, cells, notes, "row")
    table.index = 0 if len(index) == 1 else None
    if table.index is not None and not header[0]:
        table.index_is_range = type(index[0][1]).__name__ == "RangeIndex"
    table.lists = {header[i] for i, column in enumerate(values) if holds_lists(column)}
    nominal = [i for i, (_, column) in enumerate(pairs) if is_nominal(column)]
    table.nominal = {i: tuple(sorted(filter(None, table[i].names))) for i in nominal}
    # pandas numbers the columns of a frame that has no names for them.
    table.has_header = bool(index) or [title for title, _ in columns] != list(range(len(columns)))
    return _without_clutter(table, cells)


def _without_clutter(table: Table, cells: TypedCells) -> Table:
    """As in a text file, empty rows and repeats of the header are passed over."""
    is_empty = cells.rows_like([""] * len(table.header))
    is_repeat = np.zeros_like(is_empty)
    if len(table.header) > 1 and cannot_be_data(table.header):
        is_repeat = cells.rows_like(table.header) & ~is_empty
    if is_repeat.any():
        table.note(REPEATED_HEADER)
    elif not is_empty.any():
        return table
    with_empty_rows = SomeRows(cells, np.flatnonzero(~is_repeat))
    kept = np.flatnonzero(~is_repeat & ~is_empty)
    return replace(table, cells=SomeRows(cells, kept, with_empty_rows))
