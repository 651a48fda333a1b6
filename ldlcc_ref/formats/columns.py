"""Columns of text held as integer codes, so that work is done per name and not per cell."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ldlcc_ref.names import Coder, coded
from ldlcc_ref.paper.checks import Ints, Mask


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
        passes = np.fromiter(map(bool, map(test, self.names)), bool, len(self.names))
        return passes[self.codes]

    def first_row(self, name: str) -> int:
        return int(np.argmax(self.codes == self.names.index(name)))

    def take(self, rows: Mask | Ints) -> "Column":
        return Column(self.codes[rows], self.names)

    def only(self, kept: Mask) -> "Column":
        """Without the names that are not `kept`, which no row may hold."""
        if kept.all():
            return self
        new_code = np.cumsum(kept, dtype=np.int32) - 1
        return Column(new_code[self.codes], list(compress(self.names, kept.tolist())))

    def compact(self) -> "Column":
        return self.only(self.counts() > 0)

    def renamed(self, rename: Callable[[str], str]) -> "Column":
        """Names that become equal are merged."""
        names = list(map(rename, self.names))
        if names == self.names:
            return self
        codes, names = coded(names)
        return Column(codes[self.codes], names)

    def replaced(self, new_names: Mapping[str, str]) -> "Column":
        return self.renamed(lambda name: new_names.get(name, name)) if new_names else self

    def combined(self, other: "Column", join: Callable[[str, str], str]) -> "Column":
        """Each row's two names as one."""
        n_others = len(other.names)
        pair_of_row = self.codes.astype(np.int64) * n_others + other.codes
        pairs, codes = np.unique(pair_of_row, return_inverse=True)
        ours, theirs = np.divmod(pairs, n_others)
        joined = map(join, Column(ours, self.names).cells(), Column(theirs, other.names).cells())
        merged, names = coded(joined)
        return Column(merged[codes], names)

    def first_rows(self) -> Ints:
        """For each row, the first row that holds the same name."""
        _, first, group = np.unique(self.codes, return_index=True, return_inverse=True)
        return first[group]

    def respelled(self, known: Iterable[str] = ()) -> "Column":
        """Join ids that differ only in how accents are stored, preferring a `known` spelling."""
        if "".join(self.names).isascii():
            return self
        best = {unicodedata.normalize("NFC", name): name for name in (*sorted(self.names), *known)}
        return self.renamed(lambda name: best[unicodedata.normalize("NFC", name)])


def concatenate(columns: Sequence[Column]) -> Column:
    if all(column.names is columns[0].names for column in columns):
        return Column(np.concatenate([column.codes for column in columns]), columns[0].names)
    coder = Coder()
    codes = [coder.codes_of(column.names)[column.codes] for column in columns]
    return Column(np.concatenate(codes), list(coder.code_of))
