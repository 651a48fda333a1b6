"""From a table of numeric and nominal columns to the matrix X that Eq. 6 needs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

from ldlcc_ref.frames import cells, is_numeric, named_columns
from ldlcc_ref.names import NUMBER, as_text, is_missing
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Mask

Nominal = Literal["one-hot", "codes"]
NOMINAL_ENCODINGS = get_args(Nominal)
MAX_CATEGORIES = 1000
_NESTED = (list, tuple, np.ndarray, dict)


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
        if table.names == self.names and not (self.categories or table.categories):
            return checks.feature_matrix(_filled(table.values, self.medians))
        position = {name: index for index, name in enumerate(table.names)}
        if position.keys().isdisjoint(self.names):
            raise ValueError(
                f"the features have none of the fitted columns, such as {self.names[0]!r}"
            )
        encoded = []
        for index, name in enumerate(self.names):
            at = index if table.names == self.names else position.get(name)  # names may repeat
            column = np.full(len(table.values), np.nan) if at is None else table.values[:, at]
            kinds = None if at is None else table.categories.get(at)
            if index in self.categories:
                column = _recoded(column, kinds, self.categories[index])
            elif kinds:
                raise ValueError(f"feature {name!r} held numbers, but now holds {kinds[-1]!r}")
            if index in self.categories and self.nominal == "one-hot":
                encoded.append(column[:, None] == np.arange(len(self.categories[index])))
            else:
                encoded.append(_filled(column, self.medians[index]))
        return checks.feature_matrix(np.column_stack(encoded))


def encode_features(table: Any, *, nominal: Nominal = "one-hot", like: Any = None) -> Floats:
    """A finite matrix (N, M) from a data frame or a mapping of column names to columns.

    A column of text is nominal. It becomes one 0/1 column per category (section 4.1), or with
    `nominal="codes"` one column of positions in alphabetical order (section 5.1). A missing number
    becomes its column's median, and a missing category is a category of its own.

    Encode new rows with `like`, the first table, so that each column keeps its meaning.

    >>> old = {"kg": [4, None, 30], "coat": ["long", "short", "long"]}
    >>> encode_features(old).tolist()
    [[4.0, 1.0, 0.0], [17.0, 0.0, 1.0], [30.0, 1.0, 0.0]]
    >>> encode_features({"coat": ["short"], "kg": [5]}, like=old).tolist()
    [[5.0, 0.0, 1.0]]
    """
    checks.one_of("nominal", nominal, NOMINAL_ENCODINGS)
    if like is not None:
        encoder = fit_encoder(feature_table("like", like), nominal)
        return encoder.encode(feature_table("table", table, encoder))
    table = feature_table("table", table)
    if not table.categories and not np.isnan(table.values.min()):
        return checks.feature_matrix(table.values)
    return fit_encoder(table, nominal).encode(table)


def fit_encoder(table: FeatureTable, nominal: Nominal) -> Encoder:
    medians, categories = np.zeros(len(table.names), table.values.dtype), {}
    for index, column in enumerate(table.values.T):
        if index in table.categories:
            kinds = (*table.categories[index], "")
            column = _filled(column, len(kinds) - 1)
            used = np.unique(column).astype(int) if nominal == "one-hot" else range(len(kinds))
            if nominal == "one-hot" and len(used) > MAX_CATEGORIES:
                raise ValueError(
                    f"feature {table.names[index]!r} has {len(used)} categories, above the limit "
                    f"of {MAX_CATEGORIES}; if it is an id or free text, leave it out"
                )
            categories[index] = tuple(kinds[code] for code in used)
        if (present := ~np.isnan(column)).any():
            medians[index] = np.median(column[present])
    fewest = min((len(medians) + 1) // 2, int(np.sum(~np.isnan(table.values), axis=1).min()))
    return Encoder(table.names, medians, categories, nominal, fewest)


def feature_table(argument: str, frame: Any, fitted: Encoder | None = None) -> FeatureTable:
    """The table that a data frame holds. A column of vectors becomes one column per entry.

    A few rows can look like anything, so a `fitted` encoder says which columns must be numbers.
    """
    if isinstance(frame, FeatureTable):
        return frame
    names, columns, categories = list[str](), list[Floats](), dict[int, tuple[str, ...]]()
    numeric = (
        {n for i, n in enumerate(fitted.names) if i not in fitted.categories} if fitted else ()
    )
    for name, column in _scalar_columns(named_columns(argument, frame)):
        if is_numeric(column):
            columns.append(checks.real_array(argument, np.asarray(column, np.float64), 1))
        else:
            any_text = fitted is not None and name not in numeric
            numbers, kinds = _numbers_or_codes(f"{argument}: column {name!r}", column, any_text)
            categories |= {len(columns): kinds} if kinds else {}
            columns.append(numbers)
        names.append(name)
    values = checks.real_array(argument, np.array(columns).T, 2)
    return FeatureTable(values, tuple(names), categories)


def _scalar_columns(columns: Iterable[tuple[Any, Any]]) -> Iterator[tuple[str, Any]]:
    for name, column in columns:
        rows = (
            column
            if getattr(column, "ndim", 1) > 1
            else []
            if is_numeric(column)
            else cells(column)
        )
        first = next((row for row in rows if isinstance(row, _NESTED)), None)
        if first is None:
            yield str(name), column
            continue
        if isinstance(rows, list):
            gap = [np.nan] * len(first)
            rows = [row if isinstance(row, _NESTED) or not is_missing(row) else gap for row in rows]
        matrix = checks.real_array(f"column {name!r}", rows, 2)
        yield from ((f"{name}{m}", entries) for m, entries in enumerate(matrix.T))


def _numbers_or_codes(where: str, column: Any, any_text: bool) -> tuple[Floats, tuple[str, ...]]:
    values = [None if is_missing(cell) else cell for cell in cells(column)]
    present = [cell for cell in values if cell is not None]
    kind = str(getattr(column, "dtype", getattr(column, "type", ""))).lower()
    declared_nominal = kind.startswith(("categor", "enum", "dictionary"))
    if not declared_nominal and all(isinstance(cell, Real | np.bool_) for cell in present):
        return np.array(values, np.float64), ()
    kinds = tuple(sorted({as_text(cell) for cell in present}))
    # One stray `?` turns a column of numbers into text, which must not pass for categories.
    mostly_numbers = 2 * sum(bool(NUMBER.fullmatch(k)) for k in kinds) > len(kinds)
    if mostly_numbers and not (declared_nominal or any_text):
        raise ValueError(
            f"{where} holds numbers as text or mixed with text; convert it to "
            "numbers, or to a category type if it is nominal"
        )
    code = {kind: index for index, kind in enumerate(kinds)}
    return np.array([None if c is None else code[as_text(c)] for c in values], np.float64), kinds


def _recoded(column: Floats, kinds: tuple[str, ...] | None, known: tuple[str, ...]) -> Floats:
    """Each cell's position in `known`, or NaN. Without `kinds`, the cells are numbers."""
    code = {kind: index for index, kind in enumerate(known)}
    if kinds is None:  # a file of a few rows gives 7 for the category 007
        code = {as_text(float(k)): index for k, index in code.items() if NUMBER.fullmatch(k)} | code
    values, inverse = np.unique(column, return_inverse=True)
    names = ("" if np.isnan(v) else as_text(v) if kinds is None else kinds[int(v)] for v in values)
    return np.array([code.get(name, np.nan) for name in names], column.dtype)[inverse]


def _filled(values: Floats, fill: Floats | float) -> Floats:
    return np.where(np.isnan(values), fill, values)
