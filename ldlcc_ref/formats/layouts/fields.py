"""Where a vote's item, worker or label is found. Each field gives a text for every row."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.spellings import label_key
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.paper.checks import Mask

NO, YES = "no", "yes"
EMPTY_LIST = "[]"
SET_WORDS = frozenset({"1", "true", "x", "on", YES, "accept"})
UNSET_WORDS = frozenset({"0", "false", NO, "reject"})
UPLOAD_PREFIX = re.compile(r"^/data/upload/[0-9]+/[0-9a-f]{8}-")  # Label Studio's


class Field(Hashable, Protocol):
    def read(self, table: Table) -> Column: ...


@dataclass(frozen=True)
class Cells:
    """A column of the table."""

    index: int

    def read(self, table: Table) -> Column:
        return table[self.index]


@dataclass(frozen=True)
class Text:
    """The same on every row, as a column's header or a file's name is."""

    text: str

    def read(self, table: Table) -> Column:
        return constant(self.text, table.n_rows)


@dataclass(frozen=True)
class RowNumber:
    """From 0. The rows that were opened from one record share its number."""

    def read(self, table: Table) -> Column:
        lines, codes = np.unique(table.lines, return_inverse=True)
        return Column(codes, [str(number) for number in range(len(lines))])


@dataclass(frozen=True)
class CopyNumber:
    """From 1, among the copies of one row."""

    def read(self, table: Table) -> Column:
        codes = np.arange(table.n_rows) - np.searchsorted(table.lines, table.lines)
        return Column(codes, [str(code + 1) for code in range(codes.max(initial=0) + 1)])


@dataclass(frozen=True)
class UploadName:
    """The name that a file had before Label Studio stored it."""

    index: int

    def read(self, table: Table) -> Column:
        return table[self.index].renamed(lambda path: UPLOAD_PREFIX.sub("", path))


@dataclass(frozen=True)
class Joined:
    """Several fields as `first/second`. It is empty where the first is."""

    parts: tuple[Field, ...]

    def read(self, table: Table) -> Column:
        column = self.parts[0].read(table)
        for part in self.parts[1:]:
            column = column.combined(part.read(table), _joined)
        return column


@dataclass(frozen=True)
class FirstFilled:
    """On each row, the first of several fields that is not empty."""

    parts: tuple[Field, ...]

    def read(self, table: Table) -> Column:
        column = self.parts[0].read(table)
        for part in self.parts[1:]:
            column = column.combined(part.read(table), lambda first, second: first or second)
        return column


@dataclass(frozen=True)
class Replaced:
    """A field in which the cells that have a certain `label_key` get another text."""

    field: Field
    keys: frozenset[str]
    text: str

    def read(self, table: Table) -> Column:
        column = self.field.read(table)
        return column.renamed(lambda cell: self.text if label_key(cell) in self.keys else cell)


@dataclass(frozen=True)
class SetFlag:
    """The name of whichever column is set."""

    indices: tuple[int, ...]
    names: tuple[str, ...]

    def read(self, table: Table) -> Column:
        flags = are_set(table, self.indices)
        table.refuse(flags.sum(axis=0) > 1, f"has several of {table.named(self.indices)} set")
        codes = np.where(flags.any(axis=0), flags.argmax(axis=0) + 1, 0)
        return Column(codes, ["", *self.names])


@dataclass(frozen=True)
class ChosenSide:
    """For a label that names a side, such as `left`, what stood on that side in its row."""

    field: Field
    sides: tuple[tuple[str, int], ...]  # a label's key, and the column of that side

    def read(self, table: Table) -> Column:
        labels = self.field.read(table)
        keys = labels.renamed(label_key)
        for key, index in self.sides:
            shown = table[index]
            codes = np.where(keys.where(key.__eq__), shown.codes + len(labels.names), labels.codes)
            labels = Column(codes, (*labels.names, *shown.names)).renamed(str).compact()
        return labels


@dataclass(frozen=True)
class Reason:
    """Why a row is no vote, or "". Without a `reason` of its own, it is the row's status."""

    index: int
    pattern: str  # fits the `label_key` of a cell that voids its row
    reason: str = ""

    def read(self, table: Table) -> Column:
        return table[self.index].renamed(self._reason_for)

    def _reason_for(self, cell: str) -> str:
        key = label_key(cell)
        if not re.fullmatch(self.pattern, key):
            return ""
        return self.reason or f"status {key[:30] or 'empty'}"


def constant(text: str, n_rows: int) -> Column:
    return Column(np.broadcast_to(np.int32(0), n_rows), [text])


def joined(*parts: Field) -> Field:
    return parts[0] if len(parts) == 1 else Joined(parts)


def first_filled(*parts: Field) -> Field:
    if not parts:
        return Text("")
    return parts[0] if len(parts) == 1 else FirstFilled(parts)


def yes_or_no(field: Field) -> Field:
    return Replaced(Replaced(field, SET_WORDS, YES), UNSET_WORDS, NO)


def is_answer(cell: str) -> bool:
    return cell not in ("", EMPTY_LIST)


def are_set(table: Table, indices: tuple[int, ...]) -> Mask:
    """(columns, rows): where a column of flags is set."""
    columns = table.columns(indices)
    return np.array([column.where(lambda cell: label_key(cell) in SET_WORDS) for column in columns])


def _joined(first: str, second: str) -> str:
    if not first:
        return ""
    return f"{first}/{second.replace('/', '%2F')}"
