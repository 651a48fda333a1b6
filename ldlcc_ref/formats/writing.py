"""Tables out, as CSV, TSV or JSON Lines."""

import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from json.encoder import encode_basestring
from pathlib import PurePath
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.formats.formulas import FORMULA_STARTS, guard
from ldlcc_ref.formats.outputs import check_suffix, replacing
from ldlcc_ref.formats.sources import PathLike
from ldlcc_ref.formats.table import NOT_TEXT

Cells = Sequence[Any] | NDArray[Any]
_BLOCK_CELLS = 200_000
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')  # any separator that a spreadsheet might split on
_NEEDS_CARE = re.compile(rf"""[\s"',;|\0{re.escape("".join(FORMULA_STARTS))}]""")


def write_table(path: PathLike | TextIO | None, columns: Mapping[str, Cells]) -> None:
    """Write columns of equal length to a path, to a file from `replacing`, or to standard output.

    The suffix picks JSON Lines (.jsonl), TSV (.tsv) or CSV. Floats are written so that they read
    back exactly, and None and NaN as an empty cell or null. In CSV and TSV, text that could be
    run as a formula gets a leading apostrophe, which this package's readers remove.
    """
    lengths = {name: len(cells) for name, cells in columns.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"columns must be one or more, of equal length, not {lengths}")
    if path is None:
        _to_standard_output(_blocks(columns, ".csv"))
    elif isinstance(path, str | os.PathLike):
        check_suffix(path)
        with replacing(path) as file:
            write_table(file, columns)
    else:
        path.writelines(_blocks(columns, PurePath(str(getattr(path, "name", ""))).suffix.lower()))
        path.flush()  # so that a full disk shows before any other output is put in place


def _to_standard_output(blocks: Iterator[str]) -> None:
    """In UTF-8 whatever the locale, unless the stream takes only text."""
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.writelines(block.encode() for block in blocks)
    else:
        sys.stdout.writelines(blocks)
    sys.stdout.flush()


def _blocks(columns: Mapping[str, Cells], suffix: str) -> Iterator[str]:
    as_json = suffix in (".jsonl", ".ndjson")
    join: Callable[[tuple[str, ...]], str]
    if as_json:
        keys = (encode_basestring(name).replace("%", "%%") for name in columns)
        join = ("{" + ", ".join(f"{key}: %s" for key in keys) + "}").__mod__
    else:
        join = ("\t" if suffix == ".tsv" else ",").join
        yield join(tuple(map(_csv_cell, columns))) + "\n"
    step = max(1, _BLOCK_CELLS // len(columns))
    for start in range(0, len(next(iter(columns.values()))), step):
        cells = [_cells(column[start : start + step], as_json) for column in columns.values()]
        yield "\n".join(map(join, zip(*cells, strict=True))) + "\n"


def _cells(column: Cells, as_json: bool) -> Sequence[str]:
    """The text of each value. Columns of one type avoid a Python call for each cell."""
    values = column.tolist() if hasattr(column, "tolist") else column
    cell = _json_cell if as_json else _csv_cell
    kinds = set(map(type, values))
    if kinds == {int} or kinds == {float}:
        texts = list(map(repr, values))
        for row in np.flatnonzero(~np.isfinite(values)).tolist() if kinds == {float} else ():
            texts[row] = cell(values[row])
        return texts
    if kinds == {str} and as_json:
        return list(map(encode_basestring, values))
    if kinds == {str} and not _NEEDS_CARE.search("".join(values)):
        return values
    return list(map(cache(cell) if kinds <= {str, type(None)} else cell, values))


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and math.isnan(value) else value


def _json_cell(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, allow_nan=False, default=str)


def _csv_cell(value: Any) -> str:
    if (value := _plain(value)) is None:
        return ""
    if isinstance(value, int | float):
        return repr(value)
    text = guard(str(value))
    if NOT_TEXT.search(text):
        raise ValueError(f"columns holds {value!r}, which CSV cannot store; remove the character")
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
