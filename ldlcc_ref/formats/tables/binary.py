"""Tables in binary files of typed columns: Parquet and NumPy's .npy."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

import numpy as np

from ldlcc_ref.errors import InputError
from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.tables.memory import array_table, frame_table
from ldlcc_ref.formats.tables.sources import Source, parsing, unpacked
from ldlcc_ref.formats.tables.table import Table, check_cells
from ldlcc_ref.frames import with_stored_range

PARQUET_SIGNATURE = b"PAR1\x15"
NPY_SIGNATURE = b"\x93NUMPY"
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


def npy_table(source: Source, notes: list[str]) -> Table:
    with source.open() as stream, parsing(source.name, "an array of numbers or text"):
        values = np.lib.format.read_array(stream)
        if values.dtype.kind not in "biufU" or not values.size:
            raise InputError(
                f"{source.name} holds {values.dtype.name} in the shape {values.shape}; "
                "save a matrix of real numbers with one row per item"
            )
    return array_table(source.name, values, notes, from_caller=False)


def partition_keys(source: Source) -> dict[str, str]:
    """The values that folders like `question=tree` stand for."""
    keys = {}
    for folder in source.folders:
        key, is_partition, value = folder.partition("=")
        if key and is_partition:
            keys[unquote(key)] = "" if value == _NO_KEY else unquote(value)
    return keys


def parquet_table(name: str, parts: Sequence[Source], notes: list[str]) -> Table:
    """The rows of all the `parts`, with a column for each key in the names of their folders."""
    arrow = import_extra("pyarrow", "parquet", f"reading {name}")
    frames: list[Any] = []
    for part in parts:
        frame = _read_parquet(unpacked(part))
        for key, value in partition_keys(part).items():
            if key not in frame.column_names:
                frame = frame.append_column(key, arrow.repeat(value, len(frame)))
        if frames and set(frame.column_names) != set(frames[0].column_names):
            raise InputError(
                f"{part.name} has the columns {listing(frame.column_names)}, unlike the other "
                f"files in {name}; keep only the parts of one table there"
            )
        frames.append(frame)
    with parsing(name, "Parquet"):
        if len(frames) > 1:
            frames = [arrow.concat_tables(frames, promote_options="permissive")]
        return frame_table(name, frames[0], notes, from_caller=False)


def _read_parquet(source: Source) -> Any:
    parquet = import_extra("pyarrow.parquet", "parquet", f"reading {source.name}")
    with source.open() as stream, parsing(source.name, "Parquet"):
        file = parquet.ParquetFile(stream, pre_buffer=False)
        check_cells(source.name, file.metadata.num_rows, file.metadata.num_columns)
        return with_stored_range(file.read(use_threads=False))
