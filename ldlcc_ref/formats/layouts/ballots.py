"""What every layout is reshaped into."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from ldlcc_ref.formats.columns import Column, concatenate
from ldlcc_ref.formats.messages import MAX_COUNTED, show
from ldlcc_ref.formats.spellings import label_key
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.paper.checks import Ints, Mask

STAND_INS = {":file": "\0file", ":none": "\0none"}  # for workers; no cell can hold a NUL
COUNT = re.compile("[0-9]{1,9}")
TALLY = "n|counts?|freq|frequency"


@dataclass(frozen=True)
class Choices:
    """What the user named."""

    format: str | None
    item: str | None
    worker: str | None
    label: str | None

    def roles(self) -> dict[str, str | None]:
        return {"item": self.item, "worker": self.worker, "label": self.label}


@dataclass(frozen=True, eq=False)
class Ballots:
    """One file's possible votes, before any is skipped. Each column has an entry for each."""

    table: Table
    rows: Ints  # in the table
    item: Column
    worker: Column
    label: Column
    void: Column  # why it is no vote, or ""
    format: str = ""
    item_name: str = ":row"  # as --item would take it
    file: PurePath = PurePath()
    data: int | None = None  # the table's column that an item's id stands for

    def take(self, chosen: Mask | Ints) -> "Ballots":
        columns = {k: v.take(chosen) for k, v in vars(self).items() if isinstance(v, Column)}
        return replace(self, rows=self.rows[chosen], **columns)  # type: ignore[arg-type]

    def place(self, index: int) -> str:
        return f"{self.table.at(self.rows[index])}, item {show(self.item[index])}"


def constant(table: Table, text: str) -> Column:
    return Column(np.broadcast_to(np.int32(0), len(table.lines)), [text])


def on_each_row(table: Table, *parts: Column | str) -> Ballots:
    """From the item, worker, label and perhaps void. Text is the same on every row."""
    columns = [constant(table, part) if isinstance(part, str) else part for part in (*parts, "")]
    item, worker, label, void = columns[:4]
    return Ballots(table, np.arange(len(table.lines), dtype=np.int32), item, worker, label, void)


def stacked(parts: Iterable[Ballots]) -> Ballots:
    fields = [(part.rows, part.item, part.worker, part.label, part.void, part) for part in parts]
    rows, *columns, whole = zip(*fields, strict=True)
    item, worker, label, void = map(concatenate, columns)
    return Ballots(whole[0].table, np.concatenate(rows), item, worker, label, void)


def repeats(table: Table, index: int) -> Ints:
    """Each row as many times as its cell in column `index` says."""
    column = table[index].renamed(lambda cell: label_key(cell) or "0")
    cause = f"has no count in {show(table.header[index])}; for shares, use --probabilities"
    table.refuse(~column.where(COUNT.fullmatch), cause)
    times = np.array(column.names, np.int64)[column.codes]
    if times.sum() * len(table.header) > MAX_COUNTED:
        raise ValueError(f"{table.name} counts past the limit of {MAX_COUNTED:,}; use shares")
    return np.repeat(np.arange(len(times), dtype=np.int32), times)


def row_numbers(table: Table) -> Column:
    """From 0. The rows that were opened from one record share its number."""
    lines, codes = np.unique(table.lines, return_inverse=True)
    return Column(codes, list(map(str, range(len(lines)))))


def short_names(paths: Sequence[str], marks: str = ".:") -> list[str]:
    """Sibling paths without the start that they share, and without an ending like `.label`."""
    names = [re.sub(r"\.(labels?|value|responses|on)$", "", path) for path in paths]
    shared = os.path.commonprefix([name[:-1] for name in names])
    return [name[max(map(shared.rfind, marks)) + 1 :] for name in names]
