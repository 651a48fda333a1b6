"""The columns of a pandas, polars or Arrow table. None of them is imported before its caller."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.errors import InputError

Values = list[Any] | NDArray[Any]  # an array holds only numbers, with a row for each cell
Pairs = list[tuple[Any, Any]]  # names and their columns
_UNNAMED_LEVEL = "__index_level_{}__"


def _named_columns(argument: str, frame: Any) -> Pairs:
    """The columns without the index. Their names may repeat."""
    if hasattr(frame, "column_names"):
        pairs = list(zip(frame.column_names, frame.columns, strict=True))
    elif hasattr(frame, "get_columns"):
        pairs = [(column.name, column) for column in frame.get_columns()]
    elif hasattr(frame, "items") and hasattr(frame, "keys"):
        pairs = [(name, _checked(argument, name, column)) for name, column in frame.items()]
    else:
        raise InputError(
            f"{argument} must be a data frame or a mapping of column names to columns, "
            f"not {type(frame).__name__}"
        )
    for name, column in pairs:
        first_name, first = pairs[0]
        if len(column) != len(first):
            raise InputError(f"{argument}: columns {first_name!r} and {name!r} differ in length")
    return pairs


def _checked(argument: str, name: Any, column: Any) -> Any:
    if isinstance(column, str | bytes | Mapping) or not np.iterable(column):
        raise InputError(f"{argument}: {name!r} must be a column, not {type(column).__name__}")
    return column if hasattr(column, "__getitem__") else list(column)


def _objects(column: Any) -> list[Any]:
    """A column's values as Python objects."""
    if getattr(getattr(column, "dtype", None), "kind", "") in ("m", "M"):
        return list(column)  # tolist would turn NumPy's times into integers
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return getattr(column, method)()
    return list(column)


def is_numeric(column: Any) -> bool:
    """Whether a column's type shows that it holds plain numbers."""
    return getattr(getattr(column, "dtype", None), "kind", "O") in "biuf"


def is_nominal(column: Any) -> bool:
    """Whether a column's type declares that it holds categories."""
    kind = getattr(column, "dtype", getattr(column, "type", ""))
    return str(kind).lower().startswith(("categor", "enum", "dictionary"))


def plain_values(column: Any) -> Values:
    """A column of any library, as an array of numbers if it is one, and else as a list."""
    library = type(column).__module__.partition(".")[0]
    if library == "pyarrow":
        column = _from_arrow(column)
    elif library == "polars":
        column = _from_polars(column)
    has_numpy_type = isinstance(getattr(column, "dtype", None), np.dtype)
    if has_numpy_type and is_numeric(column) and not np.ma.is_masked(column):
        return np.asarray(column)
    return _objects(column)


def _from_polars(column: Any) -> Any:
    kind = column.dtype
    holds_floats = getattr(kind, "inner", kind).is_float()
    if holds_floats or (kind.is_integer() and not column.null_count()):
        return column.to_numpy()
    return column.to_list()


def _from_arrow(column: Any) -> Any:
    from pyarrow import types

    kind = column.type
    inner = getattr(kind, "value_type", kind)
    is_whole = types.is_integer(kind) and not column.null_count
    is_text = types.is_string(kind) or types.is_large_string(kind)
    holds_floats = types.is_floating(inner) and not types.is_dictionary(kind)
    is_fine_time = types.is_timestamp(kind) and kind.unit == "ns" and kind.tz is None
    if is_whole or is_text or holds_floats or is_fine_time:
        return np.asarray(column)
    if "[ns" in str(kind):  # without pandas, Python has no type for nanoseconds
        column = column.cast(_in_microseconds(kind), safe=False)
    return column.to_pylist()


def _in_microseconds(kind: Any) -> Any:
    import pyarrow as arrow

    if arrow.types.is_timestamp(kind):
        return arrow.timestamp("us", kind.tz)
    if arrow.types.is_duration(kind):
        return arrow.duration("us")
    if arrow.types.is_time64(kind):
        return arrow.time64("us")
    if arrow.types.is_struct(kind):
        return arrow.struct([(part.name, _in_microseconds(part.type)) for part in kind])
    if arrow.types.is_list(kind) or arrow.types.is_large_list(kind):
        return arrow.large_list(_in_microseconds(kind.value_type))
    return kind


def index_and_columns(argument: str, frame: Any) -> tuple[Pairs, Pairs]:
    """The levels of a pandas index, unless it only numbers the rows, and the other columns.

    A level without a name is called "", as in the frame's CSV.
    """
    if hasattr(frame, "column_names") and hasattr(frame, "schema"):
        frame = with_stored_range(frame)
        stored = _stored_index(frame)
        pairs = _named_columns(argument, frame)
        index = [(_level_name(name), column) for name, column in pairs if name in stored]
        columns = [(name, column) for name, column in pairs if name not in stored]
    else:
        columns = _named_columns(argument, frame)
        index = _pandas_index(frame)
    names = {name for name, _ in columns}
    return [(name, level) for name, level in index if name == "" or name not in names], columns


def _pandas_index(frame: Any) -> Pairs:
    index: Any = getattr(frame, "index", None)
    names = getattr(index, "names", ())
    if list(names) == [None] and is_numeric(index) and np.array_equal(index, range(len(index))):
        return []
    return [
        ("" if name is None else name, index.get_level_values(level))
        for level, name in enumerate(names)
    ]


def with_stored_range(frame: Any) -> Any:
    """An Arrow table with a column for a RangeIndex, which pandas stores only as its ends."""
    import pyarrow as arrow

    for level in _pandas_levels(frame):
        if isinstance(level, dict) and level.get("kind") == "range":
            ids = range(level["start"], level["stop"], level["step"])
            name = _UNNAMED_LEVEL.format(0) if level["name"] is None else str(level["name"])
            are_row_numbers = level["name"] is None and ids == range(len(frame))
            # Once rows are filtered, the range no longer describes them.
            if len(ids) == len(frame) and not are_row_numbers and name not in frame.column_names:
                column = arrow.array(np.arange(ids.start, ids.stop, ids.step))
                frame = arrow.table(frame).append_column(name, column)
    return frame


def _pandas_levels(frame: Any) -> list[Any]:
    return (frame.schema.pandas_metadata or {}).get("index_columns", [])


def _stored_index(frame: Any) -> set[str]:
    names = {_UNNAMED_LEVEL.format(0)}
    for level in _pandas_levels(frame):
        names.add(str(level["name"]) if isinstance(level, dict) else level)
    return names


def _level_name(stored: str) -> str:
    return "" if stored.startswith(_UNNAMED_LEVEL.partition("{")[0]) else stored
