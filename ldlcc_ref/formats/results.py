"""Our own results, and label distributions from elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ldlcc_ref.checks import Floats, Ints, Mask
from ldlcc_ref.formats.joins import id_column, one_row_per_item
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.spellings import (
    check_classes,
    label_key,
    matched_spellings,
    numbered_classes,
    spelling_note,
)
from ldlcc_ref.formats.tables.columns import Column, first_rows, respelled
from ldlcc_ref.formats.tables.content import as_table, read_content
from ldlcc_ref.formats.tables.headers import GOLD, header_key
from ldlcc_ref.formats.tables.numbers import read_numbers, require_numbers
from ldlcc_ref.formats.tables.records import Records
from ldlcc_ref.formats.tables.sources import PathLike, opened_file
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import NUMBER, natural_order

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
    """Read what `ldlcc calibrate` wrote. Further columns and unknown status words are allowed."""
    with opened_file(path) as source:
        content = read_content(source, None, [])
        table = as_table(content)
        if isinstance(content, Records):
            table = replace(table, clean=str)
        if absent := _absent_result_columns(table):
            raise ValueError(
                f"{table.name} has no column {listing(absent)}; give a result of ldlcc calibrate"
            )
        keys = list(map(header_key, table.header))
        item, label, *numeric, state = (keys.index(header_key(name)) for name in RESULT_COLUMNS)
        lines, (ids, labels, status), columns = read_numbers(table, [item, label, state], numeric)
        rest = [
            i for i, n in enumerate(table.header) if n and i not in (item, label, state, *numeric)
        ]
        others = {
            table.header[i]: _further(table.header[i], c)
            for i, c in zip(rest, table.columns(rest)[1], strict=True)
        }
    confidence, raw, votes = (require_numbers(table, i, columns[i], lines) for i in numeric)
    faults = {
        "has no item id": ~ids.where(bool),
        "repeats an earlier item": first_rows(ids) != np.arange(len(lines)),
        "has a confidence outside 0 to 1": (np.abs(np.stack([confidence, raw]) - 0.5) > 0.5).any(0),
        "has no whole number of votes": ~((votes >= 0) & (votes < 2**53) & (votes % 1 == 0)),
        "has no status": ~status.where(bool),
    }
    for fault, rows in faults.items():
        _refuse_rows(table, lines, rows, f"{fault}; correct it, or run ldlcc calibrate again")
    status = status.renamed(lambda words: "+".join(map(label_key, words.split("+"))))
    texts = tuple(ids.cells()), tuple(labels.cells())
    return ResultFile(
        *texts, confidence, raw, votes.astype(np.int64), tuple(status.cells()), others
    )


def read_distributions(
    path: PathLike, *, classes: Sequence[str] | None = None, encoding: str | None = None
) -> DistributionFile:
    """Read a table of item ids and one probability per class, or a result's `p_CLASS` columns.

    Rows that sum to 1 as nearly as their printed digits allow are scaled to sum to exactly 1.
    """
    notes: list[str] = []
    with opened_file(path) as source:
        table = as_table(read_content(source, encoding, notes))
        item = id_column(table)
        names = _class_columns(table, item)
        lines, (ids,), columns = read_numbers(table, [item], list(names))
    if texts := [index for index in names if isinstance(columns[index], Column)]:
        table.note(f"left out columns of text: {listing([table.header[i] for i in texts])}")
        names = {index: name for index, name in names.items() if index not in texts} or names
    P = np.column_stack([require_numbers(table, i, columns.pop(i), lines) for i in names])
    ids = respelled(ids)
    rows = one_row_per_item(table, lines, ids, P)
    empty = np.isnan(np.fmax.reduce(P, axis=1))
    if empty.all():
        raise ValueError(f"{table.name} has no probabilities under its header; export it again")
    if empty.any():
        table.note(
            f"{counted(int(empty.sum()), 'item')} without probabilities left out: "
            f"{listing(ids.take(empty).cells())}"
        )
    _check_distributions(table, lines[~empty], P[~empty])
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
    if not _absent_result_columns(table):
        if not names:
            raise ValueError(
                f"{table.name} is a result without p_CLASS columns; "
                "write it again with the whole distribution"
            )
    else:
        labels = (GOLD - {"true", "correct", "gold"}) | {"label", "prediction", "predicted"}
        names = names or {i: name for i, name in others.items() if header_key(name) not in labels}
        if left_out := [name for index, name in others.items() if index not in names]:
            table.note(f"not read as classes: {listing(left_out)}")
    check_classes(f"the header of {table.name}", names.values())
    return names


def _check_distributions(table: Table, lines: Ints, P: Floats) -> None:
    _refuse_rows(table, lines, np.isnan(P.min(axis=1)), "lacks a probability; write 0 for none")
    outside = (P.min(axis=1) < 0) | (P.max(axis=1) > 1 + 1e-6)
    _refuse_rows(table, lines, outside, "has a value outside 0 to 1; give probabilities")
    largest, sums = P.max(axis=1), P.sum(axis=1)
    digits = next((d for d in range(2, 8) if (largest.round(d) == largest).all()), 8)
    slack = np.clip(P.shape[1] * 0.5 * 10.0**-digits, 1e-3, 0.05) + 1e-12  # 1e-3 admits float16
    if (wrong := np.abs(sums - 1) > slack).any():
        cause = f"sums to {sums[wrong][0]:.6g}, not 1; check that each class has one column"
        _refuse_rows(table, lines, wrong, cause)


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
        class_of = numbered_classes(names, ordered) or matched_spellings(names, ordered)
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


def _refuse_rows(table: Table, lines: Ints, rows: Mask, cause: str) -> None:
    if rows.any():
        raise ValueError(f"{table.place(lines[rows][0])} {cause}")
