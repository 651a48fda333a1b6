"""The columns of a pandas, polars or Arrow table, without importing any of them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any


def frame_columns(argument: str, frame: Any) -> dict[Any, Any]:
    """Columns of equal length by name, from a data frame or a mapping. A named index is one."""
    pairs = named_columns(argument, frame)
    if twice := [name for name, n in Counter(name for name, _ in pairs).items() if n > 1]:
        raise ValueError(f"{argument} has two columns called {twice[0]!r}; rename one")
    columns = dict(pairs)
    for name in getattr(getattr(frame, "index", None), "names", ()):
        if name is not None and name not in columns:
            columns[name] = frame.index.get_level_values(name)
    return columns


def named_columns(argument: str, frame: Any) -> list[tuple[Any, Any]]:
    """The columns without the index, as pairs whose names may repeat."""
    if hasattr(frame, "column_names"):
        pairs = list(zip(frame.column_names, frame.columns, strict=True))
    elif hasattr(frame, "get_columns"):
        pairs = [(column.name, column) for column in frame.get_columns()]
    elif hasattr(frame, "items") and hasattr(frame, "keys") and getattr(frame, "ndim", 2) == 2:
        pairs = list(frame.items())
    else:
        raise ValueError(
            f"{argument} must be a data frame or a mapping of column names to columns, "
            f"not {type(frame).__name__}"
        )
    for name, column in pairs:
        if isinstance(column, str | Mapping) or not isinstance(column, Iterable):
            raise ValueError(f"{argument}: {name!r} must be a column, not {type(column).__name__}")
    pairs = [(name, c if hasattr(c, "__getitem__") else list(c)) for name, c in pairs]
    for name, column in pairs:
        if len(column) != len(pairs[0][1]):
            raise ValueError(f"{argument}: columns {pairs[0][0]!r} and {name!r} differ in length")
    return pairs


def cells(column: Any) -> list[Any]:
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
