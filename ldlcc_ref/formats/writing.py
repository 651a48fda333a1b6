"""Tables out, as CSV, TSV, JSON Lines or Parquet."""

import csv
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import PurePath
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.messages import printable
from ldlcc_ref.formats.outputs import check_suffix, replacing, writing
from ldlcc_ref.formats.spellings import FORMULA_STARTS, guard
from ldlcc_ref.formats.tables.sources import PathLike
from ldlcc_ref.formats.tables.table import NOT_TEXT

Columns = Mapping[str, Sequence[Any] | NDArray[Any]]
_NEEDS_CARE = re.compile(rf"[\s'\0\ud800-\udfff{re.escape(''.join(FORMULA_STARTS))}]")


def write_table(path: PathLike | IO[Any] | None, columns: Columns) -> None:
    """Write columns of equal length to a path, to a file from `replacing`, or to standard output.

    The suffix picks JSON Lines, TSV, Parquet or CSV. Floats read back exactly, and None and NaN
    are an empty cell or null. In CSV and TSV, text that could be run as a formula gets a leading
    apostrophe, which this package's readers remove.
    """
    lengths = {name: len(cells) for name, cells in columns.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"columns must be one or more, of equal length, not {lengths}")
    if isinstance(path, str | os.PathLike):
        check_suffix(path)
        write_files([(path, columns)])
        return
    file = sys.stdout if path is None else path
    if file is None:
        raise ValueError("standard output is closed; name a file with -o")
    suffix = "" if path is None else PurePath(str(getattr(file, "name", ""))).suffix.lower()
    with writing("standard output") if path is None else ExitStack():
        file.flush()
        raw: Any = getattr(file, "buffer", file)  # UTF-8 whatever the locale
        if suffix == ".parquet":
            arrow = import_extra("pyarrow", "parquet", "writing Parquet")
            table = arrow.table({name: _plain(cells) for name, cells in columns.items()})
            import_extra("pyarrow.parquet", "parquet", "").write_table(table, raw)
        else:
            for block in _blocks(columns, suffix):
                if file.isatty():
                    block = "\n".join(map(printable, block.split("\n")))
                raw.write(block if isinstance(raw, io.TextIOBase) else block.encode())
        raw.flush()


def write_files(outputs: Iterable[tuple[PathLike | None, Columns | str | bytes]]) -> None:
    """Write tables, text or bytes: every file is put in place, or none. None is standard output."""
    with ExitStack() as stack:
        for path, content in sorted(outputs, key=lambda output: output[0] is None):
            file = None if path is None else stack.enter_context(replacing(path, binary=True))
            if not isinstance(content, str | bytes):
                write_table(file, content)
            elif file is not None:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()  # so that a full disk shows before any output is put in place


def _blocks(columns: Columns, suffix: str) -> Iterator[str]:
    as_json, separator = suffix in (".jsonl", ".ndjson"), "\t" if suffix == ".tsv" else ","
    if not as_json:
        yield _csv([[name] for name in columns], separator)
    step = 1 + 100_000 // len(columns)
    for start in range(0, len(next(iter(columns.values()))), step):
        cells = [_plain(column[start : start + step]) for column in columns.values()]
        if as_json:
            dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode
            rows = zip(*cells, strict=True)
            yield "".join(dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
        else:
            yield _csv(cells, separator)


def _plain(column: Any) -> list[Any]:
    """Python's own values, with None for NaN."""
    values = column.tolist() if hasattr(column, "tolist") else column
    if any(issubclass(kind, np.generic) for kind in set(map(type, values))):
        values = [value.item() if isinstance(value, np.generic) else value for value in values]
    return [value if value == value else None for value in values]


def _csv(columns: list[list[Any]], separator: str) -> str:
    quote_text = False
    for index, column in enumerate(columns):
        text = "".join([cell for cell in column if type(cell) is str])
        if NOT_TEXT.search(text):
            raise ValueError("columns holds a character that CSV cannot store; remove it")
        if _NEEDS_CARE.search(text):
            columns[index] = [guard(cell) if type(cell) is str else cell for cell in column]
        quote_text |= any(mark in text for mark in ";|\t\r")  # a spreadsheet might split on them
    buffer, quoting = io.StringIO(), csv.QUOTE_NONNUMERIC if quote_text else csv.QUOTE_MINIMAL
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n", quoting=quoting)  # type: ignore[arg-type]
    writer.writerows(zip(*columns, strict=True))
    return buffer.getvalue()
