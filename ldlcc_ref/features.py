"""From a table of numeric and nominal columns to the matrix X that Eq. 6 needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from ldlcc_ref.errors import InputError
from ldlcc_ref.names import NUMBER, as_text
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Mask

Nominal = Literal["one-hot", "codes"]
NOMINAL_ENCODINGS = get_args(Nominal)
MAX_CATEGORIES = 1000


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Features before encoding. NaN is a missing value; a nominal cell is its category's index."""

    values: Floats  # (N, columns)
    names: tuple[str, ...]
    categories: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # by column index


@dataclass(frozen=True, eq=False)
class Encoder:
    """How one table was encoded, so that others can be encoded like it."""

    names: tuple[str, ...]
    medians: Floats  # (columns,) what stands in for a missing number or an unknown code
    categories: Mapping[int, tuple[str, ...]]  # by column index; "" is the missing category
    nominal: Nominal
    fewest_cells: int  # half the columns, or fewer if a row of that table had fewer filled

    def describes(self, table: FeatureTable) -> Mask:
        """The rows (N,) that are not mostly gaps. Filling those would invent an item."""
        known = set(self.names)
        filled = ~np.isnan(table.values) & np.array([name in known for name in table.names])
        return filled.sum(axis=1) >= self.fewest_cells

    def encode(self, table: FeatureTable) -> Floats:
        """(N, M). Columns are found by name, and an absent one counts as missing."""
        if table.names == self.names and not self.categories and not table.categories:
            return checks.feature_matrix(_filled(table.values, self.medians))
        encoded = []
        for index, source in enumerate(self._sources(table)):
            if source is None:
                column, kinds = np.full(len(table.values), np.nan), None
            else:
                column, kinds = table.values[:, source], table.categories.get(source)
            encoded.append(self._encode_column(index, column, kinds))
        return checks.feature_matrix(np.column_stack(encoded))

    def _sources(self, table: FeatureTable) -> list[int | None]:
        """Where each of our columns is in `table`."""
        if table.names == self.names:  # then names may repeat
            return list(range(len(self.names)))
        position = {name: index for index, name in enumerate(table.names)}
        if position.keys().isdisjoint(self.names):
            raise InputError(
                f"the features have none of the fitted columns, such as {self.names[0]!r}"
            )
        if len(position) < len(table.names) or len(set(self.names)) < len(self.names):
            raise InputError(
                "two feature columns share a name, so they cannot be matched to the fitted "
                "ones; give each its own name"
            )
        return [position.get(name) for name in self.names]

    def _encode_column(
        self, index: int, column: Floats, kinds: tuple[str, ...] | None
    ) -> Floats | Mask:
        if index not in self.categories:
            if kinds:
                name = self.names[index]
                raise InputError(f"feature {name!r} held numbers, but now holds {kinds[-1]!r}")
            return _filled(column, self.medians[index])
        codes = _recoded(column, kinds, self.categories[index])
        if self.nominal == "codes":
            return _filled(codes, self.medians[index])
        return codes[:, None] == np.arange(len(self.categories[index]))


def encode(table: FeatureTable, nominal: Nominal) -> Floats:
    """(N, M), without a copy if the table has only numbers and no gaps."""
    if not table.categories and not np.isnan(table.values.min()):
        return checks.feature_matrix(table.values)
    return fit_encoder(table, nominal).encode(table)


def fit_encoder(table: FeatureTable, nominal: Nominal) -> Encoder:
    medians = np.zeros(len(table.names), table.values.dtype)
    categories = {}
    for index, column in enumerate(table.values.T):
        if index in table.categories:
            kinds = (*table.categories[index], "")
            column = _filled(column, len(kinds) - 1)
            if nominal == "one-hot":
                kinds = _used_categories(table.names[index], column, kinds)
            categories[index] = kinds
        present = column[~np.isnan(column)]
        if len(present):
            medians[index] = np.median(present)
    half_the_columns = (len(table.names) + 1) // 2
    emptiest_row = int(np.sum(~np.isnan(table.values), axis=1).min())
    return Encoder(table.names, medians, categories, nominal, min(half_the_columns, emptiest_row))


def _used_categories(name: str, column: Floats, kinds: tuple[str, ...]) -> tuple[str, ...]:
    used = np.unique(column).astype(int)
    if len(used) > MAX_CATEGORIES:
        raise InputError(
            f"feature {name!r} has {len(used)} categories, above the limit "
            f"of {MAX_CATEGORIES}; if it is an id or free text, leave it out"
        )
    return tuple(kinds[code] for code in used)


def _recoded(column: Floats, kinds: tuple[str, ...] | None, known: tuple[str, ...]) -> Floats:
    """Each cell's position in `known`, or NaN. Without `kinds`, the cells are numbers."""
    position = {kind: index for index, kind in enumerate(known)}
    if kinds is None:  # a file of a few rows gives 7 for the category 007
        for index, kind in enumerate(known):
            if NUMBER.fullmatch(kind):
                position.setdefault(as_text(float(kind)), index)
    values, inverse = np.unique(column, return_inverse=True)
    codes = []
    for value in values:
        if np.isnan(value):
            name = ""
        elif kinds is None:
            name = as_text(value)
        else:
            name = kinds[int(value)]
        codes.append(position.get(name, np.nan))
    return np.array(codes, column.dtype)[inverse]


def _filled(values: Floats, fill: Floats | float) -> Floats:
    return np.where(np.isnan(values), fill, values)
