"""Where a vote's item, worker or label is found. Each field gives a text for every row."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.spellings import is_ticked
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.paper.checks import Mask

EMPTY_LIST = "[]"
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
class Renamed:
    """Another field, with a function applied to each text."""

    field: Field
    rename: Callable[[str], str]

    def read(self, table: Table) -> Column:
        return self.field.read(table).renamed(self.rename)


@dataclass(frozen=True)
class Combined:
    """Several fields, with a function that makes one text of two."""

    parts: tuple[Field, ...]
    join: Callable[[str, str], str]

    def read(self, table: Table) -> Column:
        column = self.parts[0].read(table)
        for part in self.parts[1:]:
            column = column.combined(part.read(table), self.join)
        return column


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


def constant(text: str, n_rows: int) -> Column:
    return Column(np.broadcast_to(np.int32(0), n_rows), [text])


def joined(*parts: Field) -> Field:
    """As `first/second`. It is empty where the first is."""
    return parts[0] if len(parts) == 1 else Combined(parts, _joined)


def first_filled(*parts: Field) -> Field:
    return parts[0] if len(parts) == 1 else Combined(parts, lambda first, second: first or second)


def upload_name(path: str) -> str:
    """The name that a file had before Label Studio stored it."""
    return UPLOAD_PREFIX.sub("", path)


def is_answer(cell: str) -> bool:
    return cell not in ("", EMPTY_LIST)


def are_set(table: Table, indices: tuple[int, ...]) -> Mask:
    """(columns, rows): where a column of flags is set."""
    return np.array([column.where(is_ticked) for column in table.columns(indices)])


def _joined(first: str, second: str) -> str:
    if not first:
        return ""
    return f"{first}/{second.replace('/', '%2F')}"
