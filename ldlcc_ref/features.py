"""From a table of numeric and nominal columns to the matrix X that Eq. 6 needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from ldlcc_ref.messages import listing, show
from ldlcc_ref.names import as_text
from ldlcc_ref.paper.checks import Floats, Mask

Nominal = Literal["one-hot", "codes"]
NOMINAL_ENCODINGS = get_args(Nominal)
MAX_CATEGORIES = 1000


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Features before encoding. NaN is a missing value; a nominal cell is its category's index."""

    values: Floats  # (N, columns) none is infinite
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
        gaps = np.isnan(self._aligned(table).values).sum(axis=1)
        return len(self.names) - gaps >= self.fewest_cells

    def encode(self, table: FeatureTable) -> Floats:
        """X (N, M). Columns are found by name, and an absent one counts as missing."""
        table = self._aligned(table)
        if not self.categories and not table.categories:
            return _filled(table.values, self.medians)
        columns = [self._encoded_column(table, index) for index in range(len(self.names))]
        return np.column_stack(columns).astype(np.result_type(table.values, self.medians))

    def _aligned(self, table: FeatureTable) -> FeatureTable:
        """`table` with the fitted columns, in their order."""
        if table.names == self.names:
            return table
        position = {name: index for index, name in enumerate(table.names)}
        if position.keys().isdisjoint(self.names):
            raise ValueError(f"the features have none of the fitted columns, {listing(self.names)}")
        if len(position) < len(table.names) or len(set(self.names)) < len(self.names):
            raise ValueError("two feature columns share a name; give each its own")
        sources = [position.get(name, -1) for name in self.names]
        values = table.values[:, sources]
        values[:, np.array(sources) < 0] = np.nan
        categories = {
            index: table.categories[source]
            for index, source in enumerate(sources)
            if source in table.categories
        }
        return FeatureTable(values, self.names, categories)

    def _encoded_column(self, table: FeatureTable, index: int) -> Floats | Mask:
        column, kinds = table.values[:, index], table.categories.get(index)
        if index in self.categories:
            column = _recoded(column, kinds, self.categories[index])
            if self.nominal == "one-hot":
                return column[:, None] == np.arange(len(self.categories[index]))
        elif kinds:
            name = show(self.names[index])
            raise ValueError(f"feature {name} held numbers, but now holds {show(kinds[-1])}")
        return _filled(column, self.medians[index])


def encode(table: FeatureTable, nominal: Nominal) -> Floats:
    """X (N, M), without a copy if the table has only numbers and no gaps."""
    if not table.categories and not np.isnan(table.values.min()):
        return table.values
    return fit_encoder(table, nominal).encode(table)


def fit_encoder(table: FeatureTable, nominal: Nominal) -> Encoder:
    """The encoder that keeps the medians and the categories of `table`."""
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
        raise ValueError(
            f"feature {show(name)} has {len(used):,} categories, above the limit "
            f"of {MAX_CATEGORIES:,}; if it is an id or free text, leave it out"
        )
    return tuple(kinds[code] for code in used)


def _recoded(column: Floats, kinds: tuple[str, ...] | None, known: tuple[str, ...]) -> Floats:
    """Each cell's position in `known`, or NaN. Without `kinds`, the cells are numbers."""
    position = {kind: index for index, kind in enumerate(known)}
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
