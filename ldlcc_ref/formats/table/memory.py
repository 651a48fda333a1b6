"""Tables of typed values: frames, dicts, lists of rows and arrays, and so Parquet and .npy."""

import io
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.limits import check_size
from ldlcc_ref.formats.table.cells import LISTS, cell_text
from ldlcc_ref.formats.table.columns import Table, records_table
from ldlcc_ref.formats.table.sources import File, parsing

Pairs = list[tuple[Any, Any]]  # titles and their columns
_FLOATS = re.compile(r"(\w*(list|array)\W(\w+: )?)?(half)?(float|double)")  # or vectors of them
_NO_COLUMNS = (str, bytes, Mapping, io.IOBase)
_CATEGORIES = ("categor", "enum", "dictionary")


def memory_table(name: str, source: Any) -> Table:
    """The table in a dict, a frame, a Series, a list of rows or an array."""
    if isinstance(source, Mapping):
        if not all(map(_is_column, source.values())):
            return object_table(name, source)
        return _columns_table(name, list(source.items()), source)
    if hasattr(source, "__len__") and hasattr(source, "columns"):
        return _columns_table(name, _frame_columns(source))
    if index := _pandas_index(source):
        return _columns_table(name, [*index, (source.name or "value", source)])
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        return records_table(name, source, range(len(source)))
    return _array_table(name, source)


def object_table(name: str, mapping: Mapping[Any, Any]) -> Table:
    """One row, whose titles are the keys."""
    titles = [cell_text(key).strip() for key in mapping]
    cells = [[value] for value in mapping.values()]
    return Table(name, titles, cells, [1], "object", mapping=mapping)


def parquet_table(file: File) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet", f"reading {file.name}")
    with parsing(file.name, "Parquet"):
        stored = parquet.ParquetFile(io.BytesIO(file.data), pre_buffer=False)
        check_size(file.name, stored.metadata.num_rows, stored.metadata.num_columns)
        table = memory_table(file.name, stored.read(use_threads=False))
    table.lines = range(1, len(table) + 1)
    return table


def npy_table(file: File) -> Table:
    with parsing(file.name, "an array of numbers or text"):
        return memory_table(file.name, np.load(io.BytesIO(file.data)))


def _is_column(value: Any) -> bool:
    return hasattr(value, "__iter__") and np.iterable(value) and not isinstance(value, _NO_COLUMNS)


def _columns_table(name: str, pairs: Pairs, mapping: Mapping[Any, Any] | None = None) -> Table:
    check_size(name, 1, len(pairs))
    titles = [cell_text(title).strip() for title, _ in pairs]
    cells = [_cells(name, column) for _, column in pairs]
    if len(set(map(len, cells))) > 1:
        raise ValueError(f"{name} has columns of different lengths; give each a cell in every row")
    table = Table(name, titles, cells, range(len(cells[0]) if cells else 0), mapping=mapping)
    for index, (_, column) in enumerate(pairs):
        if _type_name(column).startswith(_CATEGORIES):
            table.categories[index] = tuple(sorted(filter(None, table.column(index).names)))
    return table


def _array_table(name: str, rows: Any) -> Table:
    if not _is_column(rows) or getattr(rows, "ndim", 1) > 2 or _type_name(rows).startswith("[("):
        raise ValueError(f"{name} must be a path, a data frame, a dict, a list of rows or a matrix")
    array = _cells(name, rows)
    if isinstance(array, list):
        if len({len(row) if isinstance(row, LISTS) else None for row in array}) > 1:
            raise ValueError(f"{name} has rows of different lengths; give each the same columns")
        values = np.array(array, object)
        are_numbers = all(isinstance(value, int | float | np.number) for value in values.flat)
        array = np.array(array) if are_numbers else values
    array = array[:, None] if array.ndim == 1 else array
    check_size(name, 1, array.shape[1])
    titles = list(map(str, range(array.shape[1])))
    if array.dtype == object:
        return Table(name, titles, array.T.tolist(), range(len(array)), is_array=True)
    return Table(name, titles, array.T, range(len(array)), is_array=True, matrix=array)


def _type_name(column: Any) -> str:
    return str(getattr(column, "dtype", getattr(column, "type", ""))).lower()


def _cells(name: str, column: Any) -> Any:
    """A column of any library: an array if it holds numbers that NumPy keeps, and else a list."""
    if isinstance(column, list):
        return column
    if hasattr(column, "toarray"):
        check_size(name, *(*column.shape, 1)[:2])
        return column.toarray()
    dtype = getattr(column, "dtype", None)
    is_numpys = isinstance(dtype, np.dtype) and dtype.kind in "biufmM"
    if (is_numpys or _FLOATS.match(_type_name(column))) and not np.ma.is_masked(column):
        array = np.asarray(column)
        return array if array.dtype.kind in "biuf" else list(array)
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return getattr(column, method)()
    return list(column)


def _frame_columns(frame: Any) -> Pairs:
    """The index, unless it only numbers the rows, and then the columns."""
    if hasattr(frame, "column_names"):
        return _arrow_columns(frame)
    if not hasattr(frame, "items"):
        return [(title, frame[title]) for title in frame.columns]
    index = [pair for pair in _pandas_index(frame) if pair[0] not in frame.columns]
    return [*index, *frame.items()]


def _pandas_index(frame: Any) -> Pairs:
    index: Any = getattr(frame, "index", None)
    titles = getattr(index, "names", ())
    if list(titles) == [None] and np.array_equal(index, np.arange(len(index))):
        return []
    return [(title, index.get_level_values(level)) for level, title in enumerate(titles)]


def _arrow_columns(frame: Any) -> Pairs:
    """With the index that pandas stored: as a column, or as the two ends of a range."""
    columns = list(zip(frame.column_names, frame.columns, strict=True))
    for level in reversed((frame.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(level, dict):
            title, ids = level["name"], range(level["start"], level["stop"], level["step"])
            only_counts = title is None and ids == range(len(ids))
            if len(ids) == len(frame) and not only_counts and title not in frame.column_names:
                columns.insert(0, (title, ids))
        elif level in frame.column_names:
            others = [pair for pair in columns if pair[0] != level]
            columns = [(None if level.startswith("__index_") else level, frame[level]), *others]
    return columns
