"""Columns as the content of a file. None and NaN are an empty cell or null."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.table.cells import FORMULA_STARTS, guard
from ldlcc_ref.formats.table.workbook import workbook_bytes
from ldlcc_ref.messages import show
from ldlcc_ref.names import is_missing

Columns = Mapping[str, Sequence[Any] | NDArray[Any]]
_BLOCK = 500_000  # cells
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')  # any separator that a spreadsheet might split on
_NEEDS_CARE = (*" \"',;|", *FORMULA_STARTS)  # as does any character that is not printable


def file_parts(columns: Columns, suffix: str) -> Iterator[str | bytes]:
    """The content of a file, part by part, in the format that `suffix` stands for, or as CSV."""
    lengths = {name: len(cells) for name, cells in columns.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"columns must be one or more, of equal length, not {lengths}")
    if suffix == ".parquet":
        yield _parquet_bytes(columns)
    elif suffix == ".xlsx":
        yield workbook_bytes({name: _plain(cells) for name, cells in columns.items()})
    elif suffix in (".jsonl", ".ndjson"):
        encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode
        for block in _blocks(columns):
            rows = zip(*map(_plain, block), strict=True)
            yield "".join(encode(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
    else:
        separator = "\t" if suffix == ".tsv" else ","
        yield separator.join(_cells(list(columns))) + "\n"
        for block in _blocks(columns):
            yield "\n".join(map(separator.join, zip(*map(_cells, block), strict=True))) + "\n"


def _blocks(columns: Columns) -> Iterator[list[Any]]:
    step = 1 + _BLOCK // len(columns)
    for start in range(0, max(map(len, columns.values())), step):
        yield [column[start : start + step] for column in columns.values()]


def _parquet_bytes(columns: Columns) -> bytes:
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


def _plain(column: Any) -> list[Any]:
    """Python's own values, with None for NaN."""
    values = column.tolist() if hasattr(column, "tolist") else list(column)
    if set(map(type, values)) <= {str, int, bool, type(None)}:
        return values
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    return [None if not isinstance(value, str) and is_missing(value) else value for value in values]


def _cells(column: Any) -> Iterable[str]:
    """A column as CSV. Text that needs no care is passed whole, at thrice csv.writer's speed."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
        numbers, codes = np.unique(column, return_inverse=True)  # spelling one is slow
        spelled = np.array(list(map(repr, numbers.tolist())), object)
        spelled[np.isnan(numbers)] = ""
        return spelled[codes].tolist()
    texts = column.tolist() if hasattr(column, "tolist") else column
    try:
        joined = "".join(texts)
    except TypeError:  # not all are text
        return _cells(["" if value is None else str(value) for value in _plain(texts)])
    needs_care = any(mark in joined for mark in _NEEDS_CARE) or not joined.isprintable()
    return map(lru_cache(None)(_careful_cell), texts) if needs_care else texts


def _careful_cell(text: str) -> str:
    """`text` with our guard against formulas, and in quotes if need be."""
    if _NOT_TEXT.search(text):
        raise ValueError(f"{show(text)} holds a character that CSV cannot store; remove it")
    cell = guard(text)
    if not _NEEDS_QUOTES.search(cell):
        return cell
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="").writerow([cell])
    return file.getvalue()
