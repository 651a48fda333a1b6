"""Our own results, and label distributions from elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.spellings import label_key
from ldlcc_ref.formats.tables import read_table
from ldlcc_ref.formats.tables.headers import header_key
from ldlcc_ref.formats.tables.numbers import read_numbers, require_numbers
from ldlcc_ref.formats.tables.sources import PathLike, opened_file
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import NUMBER
from ldlcc_ref.paper.checks import Floats, Ints

RESULT_COLUMNS = ("item", "label", "confidence", "raw_confidence", "votes", "status")


@dataclass(frozen=True, eq=False)
class ResultFile:
    """One entry per item, in the file's order."""

    items: tuple[str, ...]
    labels: tuple[str, ...]  # "" for none
    confidence: Floats  # NaN where empty
    raw_confidence: Floats
    votes: Ints
    status: tuple[str, ...]  # words joined by "+"
    others: Mapping[str, Any] = field(default_factory=dict)  # further columns, in order


def read_result(path: PathLike) -> ResultFile:
    """Read what `ldlcc calibrate` wrote. Further columns and unknown status words are allowed.

    >>> from pathlib import Path
    >>> _ = Path("result.csv").write_text(",".join(RESULT_COLUMNS) + "\\na,oak,0.9,1,3,ok")
    >>> read_result("result.csv").labels
    ('oak',)
    """
    with opened_file(path) as source:
        table = read_table(source, None, [])
        table.clean = str if table.clean is str.strip else table.clean  # JSON keeps its spaces
        if absent := listing(_absent_result_columns(table)):
            raise ValueError(f"{table.name} has no column {absent}; give a result of ldlcc label")
        keys = list(map(header_key, table.header))
        item, label, *numeric, state = (keys.index(header_key(name)) for name in RESULT_COLUMNS)
        rest = sorted({*range(len(keys))} - {item, label, state, *numeric})
        columns = read_numbers(table, [item, label, state, *rest], numeric)
    others = {table.header[i]: _further(table.header[i], table[i]) for i in rest if table.header[i]}
    ids, labels, status = table.columns([item, label, state])
    confidence, raw, votes = (require_numbers(table, i, columns[i]) for i in numeric)
    faults = {
        "has no item id": ~ids.where(bool),
        "repeats an earlier item": ids.first_rows() != np.arange(len(votes)),
        "has a confidence outside 0 to 1": (np.abs(np.stack([confidence, raw]) - 0.5) > 0.5).any(0),
        "has no whole number of votes": ~((votes >= 0) & (votes < 2**53) & (votes % 1 == 0)),
        "has no status": ~status.where(bool),
    }
    for fault, rows in faults.items():
        table.refuse(rows, f"{fault}; correct it, or run ldlcc calibrate again")
    status = status.renamed(lambda words: "+".join(map(label_key, words.split("+"))))
    texts, states = (tuple(ids.cells()), tuple(labels.cells())), tuple(status.cells())
    return ResultFile(*texts, confidence, raw, votes.astype(np.int64), states, others)


def _further(name: str, column: Column) -> Any:
    """Our own numbers as floats, and any other column as text, with None for an empty cell."""
    is_ours = name.startswith("p_") or name in ("runner_up_confidence", "within_one")
    if is_ours and all(map(NUMBER.fullmatch, filter(None, column.names))):
        return np.array([cell or "nan" for cell in column.names], float)[column.codes]
    return [cell or None for cell in column.cells()]


def _absent_result_columns(table: Table) -> list[str]:
    keys = set(map(header_key, table.header))
    return [name for name in RESULT_COLUMNS if header_key(name) not in keys]
