"""A Parquet file as a table."""

import json
from collections.abc import Iterator
from typing import Any

from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.messages import first_line
from ldlcc_ref.formats.tables.sources import Source
from ldlcc_ref.formats.tables.table import Chunk, Table
from ldlcc_ref.names import as_text, is_missing


def parquet_table(source: Source, notes: list[str]) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet", f"reading {source.name}")
    header: list[str] = []

    def chunks() -> Iterator[Chunk]:
        try:
            with source.open() as stream:
                file, start = parquet.ParquetFile(stream), 1
                header[:] = (n.replace("__index_level_0__", "") for n in file.schema_arrow.names)
                for batch in file.iter_batches(1 + 2**17 // len(header), use_threads=False):
                    cells = (map(_cell, column.to_pylist()) for column in batch.columns)
                    yield range(start, start := start + len(batch)), [*map(list, zip(*cells))]  # noqa: B905
        except Exception as error:  # pyarrow has many kinds
            raise EOFError(first_line(error)) from None

    next(chunks(), None)
    return Table(source.name, header, chunks, notes, unit="row", clean=str)


def _cell(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if is_missing(value) else as_text(value)
