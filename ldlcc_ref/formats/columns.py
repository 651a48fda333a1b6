"""Tables on their way out, as dicts of columns. A column is a list, or an array of numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ldlcc_ref.paper.checks import Ints

Columns = dict[str, Any]


def taken(values: Sequence[Any], indices: Ints) -> list[Any]:
    """The values at `indices`, where -1 is None."""
    return list(map([*values, None].__getitem__, indices.tolist()))


def rows_at(table: Mapping[str, Any], rows: Ints) -> Columns:
    """Those rows of every column."""
    chosen = rows.tolist()
    return {
        name: column[rows] if isinstance(column, np.ndarray) else [column[row] for row in chosen]
        for name, column in table.items()
    }


def long_table(tables: Mapping[str, Columns]) -> Columns:
    """The questions' tables, one under another, with a first column `question`.

    An ordinary job, which is the question "", has no such column.
    """
    if "" in tables:
        return tables[""]
    lengths = [len(next(iter(table.values()))) for table in tables.values()]
    long: Columns = {"question": taken(list(tables), np.repeat(range(len(tables)), lengths))}
    for name in dict.fromkeys(name for table in tables.values() for name in table):
        long[name] = _stacked([table.get(name) for table in tables.values()], lengths)
    return long


def _stacked(pieces: list[Any], lengths: list[int]) -> Any:
    """One column from its pieces. A question that lacks it gets empty cells."""
    pairs = list(zip(pieces, lengths, strict=True))
    if all(piece is None or isinstance(piece, np.ndarray) for piece in pieces):
        return np.concatenate([np.full(n, np.nan) if p is None else p for p, n in pairs])
    cells: list[Any] = []
    for piece, length in pairs:
        cells.extend([None] * length if piece is None else piece)
    return cells
