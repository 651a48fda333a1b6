"""Columns as the content of a file: CSV, TSV, JSON Lines or Parquet.

Floats read back exactly, and None and NaN are an empty cell or null. In CSV and TSV, text that
could be run as a formula gets a leading apostrophe, which this package's readers remove.
"""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.errors import InputError
from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.guards import FORMULA_STARTS, NOT_TEXT, guard
from ldlcc_ref.formats.messages import show
from ldlcc_ref.names import is_missing

Columns = Mapping[str, Sequence[Any] | NDArray[Any]]
_BLOCK = 100_000  # cells
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')  # any separator that a spreadsheet might split on
_NEEDS_CARE = (*" \"',;|", *FORMULA_STARTS)  # as does any character that is not printable


def text_blocks(columns: Columns, suffix: str) -> Iterator[str]:
    n_rows = _length(columns)
    is_json = suffix in (".jsonl", ".ndjson")
    separator = "\t" if suffix == ".tsv" else ","
    cell_of = lru_cache(_BLOCK)(_text_cell)
    if not is_json:
        yield separator.join(map(cell_of, map(str, columns))) + "\n"
    step = 1 + _BLOCK // len(columns)
    for start in range(0, n_rows, step):
        block = [column[start : start + step] for column in columns.values()]
        if is_json:
            yield _json_lines(list(columns), block)
        else:
            rows = zip(*(_cells(values, cell_of) for values in block), strict=True)
            yield "\n".join(map(separator.join, rows)) + "\n"


def parquet_bytes(columns: Columns) -> bytes:
    _length(columns)
    arrow = import_extra("pyarrow", "parquet", "writing Parquet")
    parquet = import_extra("pyarrow.parquet", "parquet", "writing Parquet")
    arrays = {}
    for name, column in columns.items():
        values = _plain(column)
        try:
            arrays[name] = arrow.array(values)
        except (arrow.ArrowException, OverflowError):  # a column has one type, unlike a list
            arrays[name] = arrow.array([None if v is None else str(v) for v in values])
    file = io.BytesIO()
    parquet.write_table(arrow.table(arrays), file)
    return file.getvalue()


def _length(columns: Columns) -> int:
    lengths = {name: len(cells) for name, cells in columns.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"columns must be one or more, of equal length, not {lengths}")
    return next(iter(lengths.values()))


def _plain(column: Any) -> list[Any]:
    """Python's own values, with None for NaN."""
    values = column.tolist() if hasattr(column, "tolist") else list(column)
    if set(map(type, values)) <= {str, int, type(None)}:
        return values
    return list(map(_plain_value, values))


def _plain_value(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    return None if not isinstance(value, str) and is_missing(value) else value


def _json_lines(names: list[str], block: list[Any]) -> str:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode
    rows = zip(*map(_plain, block), strict=True)
    return "".join(encode(dict(zip(names, row, strict=True))) + "\n" for row in rows)


def _cells(column: Any, cell_of: Callable[[str], str]) -> Iterable[str]:
    """For speed, text that needs no care is passed whole."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        return _number_cells(column)
    values = column.tolist() if hasattr(column, "tolist") else column
    try:
        text = "".join(values)
    except TypeError:  # not all are text
        values = ["" if value is None else str(value) for value in _plain(values)]
        text = "".join(values)
    if any(mark in text for mark in _NEEDS_CARE) or not text.isprintable():
        return map(cell_of, values)
    return values


def _number_cells(numbers: NDArray[Any]) -> list[str]:
    """Spelling a float is slow, so where numbers recur, each is spelled once."""
    sample = numbers[:: 1 + len(numbers) // 100].tolist()
    if 2 * len(set(sample)) < len(sample):
        distinct = np.unique(numbers)
        spelled = np.array(list(map(repr, distinct.tolist())), object)
        cells = spelled[np.searchsorted(distinct, numbers)].tolist()
    else:
        cells = list(map(repr, numbers.tolist()))
    for row in np.flatnonzero(np.isnan(numbers)).tolist():
        cells[row] = ""
    return cells


def _text_cell(text: str) -> str:
    if NOT_TEXT.search(text):
        raise InputError(f"{show(text)} holds a character that CSV cannot store; remove it")
    cell = guard(text)
    if not _NEEDS_QUOTES.search(cell):
        return cell
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="").writerow([cell])
    return file.getvalue()
