"""From a table of numeric and nominal columns to the matrix X that Eq. 6 needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref import checks
from ldlcc_ref.checks import Floats
from ldlcc_ref.fast.threads import row_blocks
from ldlcc_ref.names import NUMBER, as_text, is_missing

NOMINAL_ENCODINGS = ("one-hot", "codes")
MAX_CATEGORIES = 1000
_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Features before encoding. NaN is a missing value; a nominal cell is its category's index."""

    values: Floats  # (N, columns)
    names: tuple[str, ...]
    categories: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # by column index


def encode_features(table: Any, *, nominal: str = "one-hot") -> Floats:
    """A finite matrix (N, M) from a data frame or a mapping of column names to columns.

    A column of text is nominal. It becomes one 0/1 column per category (section 4.1), or with
    `nominal="codes"` one column of positions in alphabetical order (section 5.1). A missing number
    becomes its column's median, and a missing category is a category of its own.
    """
    checks.one_of("nominal", nominal, NOMINAL_ENCODINGS)
    if not isinstance(table, FeatureTable):
        table = _from_columns(table)
    if not table.categories and not np.isnan(table.values.min()):
        return checks.feature_matrix(table.values)
    encoded = []
    for index, column in enumerate(table.values.T):
        missing = np.isnan(column)
        if index not in table.categories:
            median = 0.0 if missing.all() else np.median(column[~missing])
            encoded.append(np.where(missing, median, column))
            continue
        codes = np.where(missing, len(table.categories[index]), column)
        encoded.append(codes if nominal == "codes" else _one_hot(table.names[index], codes))
    return checks.feature_matrix(np.column_stack(encoded))


def standardize(X: ArrayLike, *, like: ArrayLike | None = None) -> Floats:
    """Give each column of X (N, M) mean 0 and deviation 1; a constant column becomes 0.

    With `like`, the means and deviations are that matrix's: this is how new items are scaled for a
    trained network. float32 stays float32.
    """
    reference = min_max_scale(X if like is None else like)  # so that no square overflows
    mean = reference.mean(axis=0, dtype=np.float64)
    reference -= mean
    variance = np.einsum("im,im->m", reference, reference, dtype=np.float64) / len(reference)
    scaled = reference
    if like is not None:
        scaled = min_max_scale(X, like=like)
        scaled -= mean
    scaled /= np.sqrt(np.where(variance > 0, variance, 1))
    return scaled


def min_max_scale(X: ArrayLike, *, like: ArrayLike | None = None) -> Floats:
    """Map each column of X (N, M), or the range of `like`, onto [0, 1]; a constant becomes 0."""
    features = checks.feature_matrix(X)
    reference = features if like is None else checks.finite_array("like", like, 2)
    if reference.shape[1] != features.shape[1]:
        raise ValueError(f"X has {features.shape[1]} columns, but like has {reference.shape[1]}")
    low = reference.min(axis=0) / 2  # halves, since a whole range can overflow
    span = reference.max(axis=0) / 2 - low
    span[span == 0] = np.inf
    scaled = np.empty(features.shape, features.dtype)
    for rows in row_blocks(len(features), _BLOCK_ROWS):
        scaled[rows] = (features[rows] / 2 - low) / span
    return scaled


def _one_hot(name: str, codes: Floats) -> Floats:
    present = np.unique(codes)
    if len(present) > MAX_CATEGORIES:
        raise ValueError(
            f"feature {name!r} has {len(present)} categories, above the limit of {MAX_CATEGORIES}; "
            "if it is an id or free text, leave it out"
        )
    return (codes[:, None] == present).astype(codes.dtype)


def _from_columns(table: Any) -> FeatureTable:
    if not hasattr(table, "items"):
        raise ValueError("table must be a data frame or a mapping of column names to columns")
    names: list[str] = []
    columns: list[list[float]] = []
    categories = {}
    for name, column in table.items():
        cells = [None if is_missing(cell) else cell for cell in column]
        present = [cell for cell in cells if cell is not None]
        if columns and len(cells) != len(columns[0]):
            raise ValueError(f"table: columns {names[0]!r} and {name!r} differ in length")
        declared_nominal = str(getattr(column, "dtype", "")) == "category"
        if not declared_nominal and all(isinstance(cell, Real | np.bool_) for cell in present):
            columns.append([np.nan if cell is None else float(cell) for cell in cells])
        else:
            kinds = tuple(sorted({as_text(cell) for cell in present}))
            if not declared_nominal:
                _refuse_numbers_as_text(name, kinds)
            code = {kind: index for index, kind in enumerate(kinds)}
            categories[len(columns)] = kinds
            columns.append([np.nan if cell is None else code[as_text(cell)] for cell in cells])
        names.append(str(name))
    values = checks.real_array("table", np.array(columns, np.float64).T, 2)
    return FeatureTable(values, tuple(names), categories)


def _refuse_numbers_as_text(name: object, kinds: tuple[str, ...]) -> None:
    """One stray `?` turns a column of numbers into text, which must not pass for categories."""
    if 2 * sum(bool(NUMBER.fullmatch(k)) for k in kinds) > len(kinds):
        raise ValueError(
            f"table: column {name!r} holds numbers as text or mixed with text; convert it to "
            "numbers, or to a pandas category if it is nominal"
        )
