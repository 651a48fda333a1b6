"""Our own results, and label distributions from elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.spellings import as_classes, check_classes, label_key, spelling_note
from ldlcc_ref.formats.tables import read_table
from ldlcc_ref.formats.tables.headers import GOLD_NAMES, header_key
from ldlcc_ref.formats.tables.joins import id_column, one_row_per_item
from ldlcc_ref.formats.tables.numbers import read_numbers, require_numbers
from ldlcc_ref.formats.tables.sources import PathLike, opened_file
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import NUMBER, natural_order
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


@dataclass(frozen=True, eq=False)
class DistributionFile:
    items: tuple[str, ...]  # in natural order
    classes: tuple[str, ...]
    P: Floats  # (N, Q)
    notes: tuple[str, ...]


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


def read_distributions(
    path: PathLike, *, classes: Sequence[str] | None = None, encoding: str | None = None
) -> DistributionFile:
    """Read a table of item ids and one probability per class, or a result's `p_CLASS` columns.

    Rows that sum to 1 as nearly as their printed digits allow are scaled to sum to exactly 1.

    >>> from pathlib import Path
    >>> _ = Path("shares.csv").write_text("item,elm,oak\\na,0.25,0.75")
    >>> read_distributions("shares.csv").P.tolist()
    [[0.25, 0.75]]
    """
    notes: list[str] = []
    with opened_file(path) as source:
        table = read_table(source, encoding, notes)
        item = id_column(table)
        names = _class_columns(table, item)
        columns = read_numbers(table, [item], list(names))
    if texts := [index for index in names if isinstance(columns[index], Column)]:
        table.note(f"left out columns of text: {listing([table.header[i] for i in texts])}")
        names = {index: name for index, name in names.items() if index not in texts} or names
    P = np.column_stack([require_numbers(table, i, columns.pop(i)) for i in names])
    ids = table[item].respelled()
    rows = one_row_per_item(table, ids, P)
    empty = np.isnan(np.fmax.reduce(P, axis=1))
    if empty.all():
        raise ValueError(f"{table.name} has no probabilities under its header; export it again")
    if empty.any():
        absent = listing(ids.take(empty).cells())
        table.note(f"{counted(int(empty.sum()), 'item')} without probabilities left out: {absent}")
    _check_distributions(table, np.where(empty[:, None], np.eye(1, len(names)), P))
    rows = rows[~empty[rows]]
    ordered, positions = _class_order(table, list(names.values()), classes)
    result = np.zeros((len(rows), len(ordered)))
    result[:, positions] = P[rows]
    result /= result.sum(axis=1, keepdims=True)
    return DistributionFile(tuple(ids.take(rows).cells()), tuple(ordered), result, tuple(notes))


def _further(name: str, column: Column) -> Any:
    """Our own numbers as floats, and any other column as text, with None for an empty cell."""
    is_ours = name.startswith("p_") or name in ("runner_up_confidence", "within_one")
    if is_ours and all(map(NUMBER.fullmatch, filter(None, column.names))):
        return np.array([cell or "nan" for cell in column.names], float)[column.codes]
    return [cell or None for cell in column.cells()]


def _absent_result_columns(table: Table) -> list[str]:
    keys = set(map(header_key, table.header))
    return [name for name in RESULT_COLUMNS if header_key(name) not in keys]


def _class_columns(table: Table, item: int) -> dict[int, str]:
    """The class of each column that holds probabilities."""
    others = {index: name for index, name in enumerate(table.header) if name and index != item}
    names = {index: name[2:] for index, name in others.items() if name[:2].lower() == "p_"}
    if not _absent_result_columns(table) and not names:
        raise ValueError(f"{table.name} is a result without p_CLASS columns; see --distribution")
    if _absent_result_columns(table):
        labels = (GOLD_NAMES - {"true", "correct", "gold"}) | {"label", "prediction", "predicted"}
        names = names or {i: name for i, name in others.items() if header_key(name) not in labels}
        if left_out := [name for index, name in others.items() if index not in names]:
            table.note(f"not read as classes: {listing(left_out)}")
    check_classes(f"the header of {table.name}", names.values())
    return names


def _check_distributions(table: Table, P: Floats) -> None:
    table.refuse(np.isnan(P.min(axis=1)), "lacks a probability; write 0 for none")
    outside = (P.min(axis=1) < 0) | (P.max(axis=1) > 1 + 1e-6)
    table.refuse(outside, "has a value outside 0 to 1; give probabilities")
    largest, sums = P.max(axis=1), P.sum(axis=1)
    digits = next((d for d in range(2, 8) if (largest.round(d) == largest).all()), 8)
    slack = np.clip(P.shape[1] * 0.5 * 10.0**-digits, 1e-3, 0.05) + 1e-12  # 1e-3 admits float16
    if (wrong := np.abs(sums - 1) > slack).any():
        cause = f"sums to {sums[wrong][0]:.6g}, not 1; check that each class has one column"
        table.refuse(wrong, cause)


def _class_order(
    table: Table, names: list[str], classes: Sequence[str] | None
) -> tuple[list[str], list[int]]:
    """The classes in order, and the position among them of each of `names`."""
    if classes is None:
        is_ours = not _absent_result_columns(table)  # then the columns are in class order
        ordered = names if is_ours else [names[index] for index in natural_order(names)]
        class_of = dict(zip(names, names, strict=True))
    else:
        ordered = check_classes("classes", classes)
        class_of = as_classes(names, ordered, numbered=True)
    if len(set(class_of.values())) < len(names):
        odd = next((name for name in names if name not in class_of), names[-1])
        raise ValueError(
            f"{table.name}: its columns, such as {show(odd)}, are not each a different one of the "
            f"classes {listing(ordered)}; rename them, or change --classes"
        )
    if note := spelling_note(class_of):
        table.note(note)
    position = {name: index for index, name in enumerate(ordered)}
    return ordered, [position[class_of[name]] for name in names]
