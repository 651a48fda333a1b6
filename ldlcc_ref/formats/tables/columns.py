"""Columns of text held as integer codes, so that work is done per name and not per cell."""

import struct
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, count

import numpy as np

from ldlcc_ref.checks import Ints, Mask


@dataclass(frozen=True, eq=False)
class Column:
    """Row r holds `names[codes[r]]`. Names are distinct, and some may be unused."""

    codes: Ints
    names: Sequence[str]

    def __getitem__(self, row: int) -> str:
        return self.names[self.codes[row]]

    def cells(self) -> list[str]:
        return list(map(self.names.__getitem__, self.codes.tolist()))

    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.names))

    def where(self, test: Callable[[str], object]) -> Mask:
        """The rows whose name passes `test`."""
        return np.fromiter(map(bool, map(test, self.names)), bool, len(self.names))[self.codes]

    def first_row(self, name: str) -> int:
        return int(np.argmax(self.codes == self.names.index(name)))

    def take(self, rows: Mask | Ints) -> "Column":
        return Column(self.codes[rows], self.names)

    def names_where(self, chosen: Mask) -> list[str]:
        return list(compress(self.names, chosen.tolist()))

    def only(self, kept: Mask) -> "Column":
        """Without the names that are not `kept`, which no row may hold."""
        if kept.all():
            return self
        new_code = np.cumsum(kept, dtype=np.int32) - 1
        return Column(new_code[self.codes], self.names_where(kept))

    def compact(self) -> "Column":
        return self.only(self.counts() > 0)

    def renamed(self, rename: Callable[[str], str]) -> "Column":
        """Names that become equal are merged."""
        names = list(map(rename, self.names))
        if names == self.names:
            return self
        merged = column_of(names)
        return Column(merged.codes[self.codes], merged.names)

    def replaced(self, new_names: Mapping[str, str]) -> "Column":
        return self.renamed(lambda name: new_names.get(name, name)) if new_names else self


class Coder:
    """Builds a Column from cells that arrive in chunks."""

    def __init__(self) -> None:
        self.code_of: defaultdict[str, int] = defaultdict(count().__next__)
        self._codes = bytearray()

    def add(self, cells: Iterable[str]) -> None:
        codes = tuple(map(self.code_of.__getitem__, cells))
        self._codes += struct.pack(f"{len(codes)}i", *codes)  # quicker than array or NumPy

    def column(self) -> Column:
        return Column(np.frombuffer(self._codes, np.int32), list(self.code_of))


def column_of(cells: Iterable[str]) -> Column:
    coder = Coder()
    coder.add(cells)
    return coder.column()


def concatenate(columns: Sequence[Column]) -> Column:
    if len(columns) == 1:
        return columns[0]
    merged = column_of(name for column in columns for name in column.names)
    starts = np.cumsum([0, *(len(column.names) for column in columns)])
    codes = [merged.codes[start + part.codes] for start, part in zip(starts, columns, strict=False)]
    return Column(np.concatenate(codes), merged.names)


def respelled(ids: Column, known: Iterable[str] = ()) -> Column:
    """Join ids that differ only in how accents are stored, preferring a `known` spelling."""
    accented = sorted(name for name in ids.names if not name.isascii())
    if not accented:
        return ids
    spelling = {unicodedata.normalize("NFC", name): name for name in (*accented, *known)}
    return ids.replaced({name: spelling[unicodedata.normalize("NFC", name)] for name in accented})


def first_rows(column: Column) -> Ints:
    """For each row, the first row that holds the same name."""
    _, first, group = np.unique(column.codes, return_index=True, return_inverse=True)
    return first[group]
