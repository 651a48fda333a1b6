"""Features: which columns of a table describe the items, and their values."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError
from ldlcc_ref.features import (
    MAX_CATEGORIES,
    NOMINAL_ENCODINGS,
    Encoder,
    FeatureTable,
    Nominal,
    encode,
    fit_encoder,
)
from ldlcc_ref.formats.classes import Classes, check_names, usual_spellings
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.joins import INDEX_NAMES, Items, keyed, one_row_per_item, row_ids, typed_ids
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.spellings import STRUCTURE, spelling_note
from ldlcc_ref.formats.tables import as_table
from ldlcc_ref.formats.tables.headers import GOLD_NAMES, ITEM_NAMES, REMARKS, TOTALS, header_key
from ldlcc_ref.formats.tables.numbers import number_columns
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.formats.tables.typed_cells import as_floats
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.scaling import constant_columns

MAX_SPARSE_CELLS = 250_000_000  # of a sparse matrix, which is made dense
_GOLD_LIKE = GOLD_NAMES | {"label", "labels", "class", "labelid", "classid", "classlabel", "ytrue"}
_ID_LIKE = INDEX_NAMES | {"item"} | {key for key in ITEM_NAMES if key.endswith("id")}
_OR_CATEGORIES = "; to have the column read as categories, start each value with a letter"
Values = Floats | Column  # numbers (N,), vectors (N, d), or text


@dataclass(frozen=True, eq=False)
class FeatureFile:
    items: tuple[str, ...]  # the file's, in natural order; they name the rows of `table`
    table: FeatureTable
    notes: tuple[str, ...]
    typed_items: Mapping[str, Any] = field(default_factory=dict)  # the caller's own values


@dataclass(frozen=True, eq=False)
class Wanted:
    """The features to read whatever they look like, as a few rows can look like anything."""

    names: tuple[str, ...]
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of nominal ones

    @staticmethod
    def by(encoder: Encoder) -> "Wanted":
        categories = {encoder.names[index]: kinds for index, kinds in encoder.categories.items()}
        return Wanted(encoder.names, categories)


def read_features(
    path: Any,
    items: Sequence[Any],
    *,
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
) -> FeatureFile:
    """Read the features of a job's items. Columns that look like gold or ids are left out.

    path: a file, a data frame, a mapping of columns or from ids to vectors, or a matrix. With
        ids it may lack some items or add others. Without them it needs one row for each.
    items: the job's ids, in natural order.
    encoding: of a text file that is neither Unicode nor Windows-1252.
    columns: the features by name, whatever they look like; any of them may be absent.

    >>> read_features({"item": ["b", "a"], "kg": [4, 30]}, ["a", "b"]).table.values.tolist()
    [[30.0], [4.0]]
    """
    wanted = None if columns is None else Wanted(tuple(check_names("columns", columns)))
    return features_of(path, Items(check_names("items", items)), encoding, wanted)


def features_of(
    source: Any, items: Items, encoding: str | None, wanted: Wanted | None
) -> FeatureFile:
    table = as_table(_dense(source), name="features", encoding=encoding, items=items.names)
    if table.by_position and not table.is_arff and table.path and table.matrix is None:
        raise InputError(f"{table.name} holds no numbers; save a matrix with a row for each item")
    table, key = keyed(table, items, wanted.names if wanted else ())
    indices = [index for index in range(len(table.header)) if index != key]
    if table.matrix is not None:
        features = _from_matrix(table, table.matrix, wanted)
    elif wanted is None:
        features = _assembled(table, _likely_features(table, indices), None)
    else:
        features = _assembled(table, _wanted_features(table, indices, wanted), wanted)

    ids = row_ids(table, key, items)
    if header_key(ids[-1]) in TOTALS and ids[-1] not in items.position:
        raise InputError(f"{table.at(-1)} looks like a row of totals; delete it")
    rows = one_row_per_item(table, ids, features.values)
    if not np.array_equal(rows, np.arange(len(features.values))):
        features = FeatureTable(features.values[rows], features.names, features.categories)
    _describe(table, features)
    found = tuple(ids.take(rows).cells())
    return FeatureFile(found, features, tuple(table.notes), typed_ids(table, key, items))


def encode_features(table: Any, *, nominal: Nominal = "one-hot", like: Any = None) -> Floats:
    """A finite matrix (N, M) of all the columns, with a row for each of the table's rows.

    table: a data frame, a mapping of column names to columns, or a `FeatureFile.table`. A missing
        number becomes its column's median, and a missing category is a category of its own.
    nominal: a column of text becomes one 0/1 column per category (section 4.1), or with "codes"
        one column of positions in alphabetical order (section 5.1).
    like: the first table, when these are new rows, so that each column keeps its meaning.

    >>> old = {"kg": [4, None, 30], "coat": ["long", "short", "long"]}
    >>> encode_features(old).tolist()
    [[4.0, 1.0, 0.0], [17.0, 0.0, 1.0], [30.0, 1.0, 0.0]]
    >>> encode_features({"coat": ["short"], "kg": [5]}, like=old).tolist()
    [[5.0, 0.0, 1.0]]
    """
    checks.one_of("nominal", nominal, NOMINAL_ENCODINGS)
    if like is None:
        return encode(_whole_table("table", table, None), nominal)
    encoder = fit_encoder(_whole_table("like", like, None), nominal)
    return encoder.encode(_whole_table("table", table, Wanted.by(encoder)))


def _whole_table(name: str, source: Any, wanted: Wanted | None) -> FeatureTable:
    if isinstance(source, FeatureTable):
        return source
    table = as_table(_dense(source), name=name).with_empty_rows()
    if table.matrix is not None:
        return _from_matrix(table, table.matrix, wanted)
    indices = [index for index in range(len(table.header)) if index != table.index]
    if wanted is None:
        return _assembled(table, number_columns(table, indices, _OR_CATEGORIES), None)
    return _assembled(table, _wanted_features(table, indices, wanted), wanted)


def _dense(source: Any) -> Any:
    """`source`, with an array for a SciPy sparse matrix, alone or as a column."""
    if isinstance(source, dict) and any(hasattr(part, "toarray") for part in source.values()):
        return {name: _dense(part) for name, part in source.items()}
    if not hasattr(source, "toarray"):
        return source
    if np.prod(source.shape, dtype=float) > MAX_SPARSE_CELLS:
        raise InputError(
            f"the features are a sparse matrix of shape {source.shape}, above the limit of "
            f"{MAX_SPARSE_CELLS:,} cells; reduce them first, as with scikit-learn's "
            "TruncatedSVD(100).fit_transform(matrix)"
        )
    return source.toarray()


def _from_matrix(table: Table, matrix: np.ndarray, wanted: Wanted | None) -> FeatureTable:
    if not matrix.size:
        raise InputError(f"{table.name} is empty: its shape is {matrix.shape}")
    values = as_floats(matrix)
    if values is matrix and table.path is None:  # the caller may change it later
        values = values.copy()
    extremes = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if np.isinf(extremes).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{table.name}: [{row}, {column}] is infinite; "
            "store a number there, or NaN to have it filled"
        )
    if np.isnan(extremes).any():
        raise InputError(f"{table.name} holds only NaN; compute the features again")
    return FeatureTable(values, _unnamed_columns(table, values.shape[1], wanted))


def _unnamed_columns(table: Table, n_columns: int, wanted: Wanted | None) -> tuple[str, ...]:
    """Names for columns that have none. They can only meet fitted columns that had none."""
    numbers = tuple(map(str, range(n_columns)))
    names = tuple(f"x{number}" for number in numbers)
    if wanted is None:
        return names if table.path is None else numbers
    if wanted.names in (names, numbers) or (len(wanted.names) == 1 and n_columns == 1):
        return wanted.names
    raise InputError(
        f"{table.name} has {counted(n_columns, 'column')} without names, but the fitted columns "
        f"are {listing(wanted.names)}; give a table with those"
    )


def _is_unnamed(table: Table) -> bool:
    """Whether a table is a mapping from ids to vectors or numbers."""
    return table.index == 0 and table.header == ["item", "value"]


def _wanted_features(table: Table, indices: list[int], wanted: Wanted) -> dict[int, Values]:
    names = set(wanted.names)
    if not _is_unnamed(table):  # a column of vectors `v` was fitted as v0, v1 and so on
        indices = [i for i in indices if table.header[i] in names or f"{table.header[i]}0" in names]
    if not indices:
        raise InputError(f"{table.name} has none of the fitted columns, {listing(wanted.names)}")
    numeric = [index for index in indices if table.header[index] not in wanted.categories]
    numbers = number_columns(table, numeric)
    return {index: numbers[index] if index in numbers else table[index] for index in indices}


def _likely_features(table: Table, indices: list[int]) -> dict[int, Values]:
    """The columns that describe the items. The others are named in a note."""
    unread = {index: _why_unread(table, index) for index in indices}
    columns = number_columns(table, [i for i in indices if not unread[i]], _OR_CATEGORIES)
    left_out = defaultdict(list)
    for index in indices:
        reason = unread[index] or _why_no_feature(table, index, columns[index])
        if reason:
            columns.pop(index, None)
            is_spare = not table.header[index] and not any(row[index] for row in table.head)
            if not is_spare:
                left_out[reason].append(index)
    for reason, found in left_out.items():
        table.note(f"left out columns that {reason}: {table.named(found, 5)}")
    if not columns:
        raise InputError(
            f"{table.name} has no features among {listing(table.header)}, only ids, labels, lists, "
            "free text or empty cells; give a number, a vector or a category in each column"
        )
    has_no_gold = table.is_arff and not any(header_key(n) in _GOLD_LIKE for n in table.header)
    if has_no_gold and indices[-1] in table.nominal:
        last = show(table.header[indices[-1]])
        table.note(f"{last} is a feature; call it class if it is the gold label")
    return columns


def _why_unread(table: Table, index: int) -> str | None:
    key = header_key(table.header[index]) or table.header[index]
    if key in _GOLD_LIKE:
        return "look like the gold label (rename a column that is a feature)"
    if index in table.prose:
        return "are strings or dates"
    if key in _ID_LIKE or index == table.index:
        return "have no name, or look like ids"
    return None


def _why_no_feature(table: Table, index: int, values: Values) -> str | None:
    if not isinstance(values, Column):
        return "are empty" if np.isnan(values[0]).all() and np.isnan(values).all() else None
    if table.is_arff:
        return None
    if any(map(STRUCTURE.match, values.names)):
        return "hold objects, or lists that are not vectors of one length"
    key, n_kinds = header_key(table.header[index]), len(values.names)
    hardly_repeats = n_kinds > 0.9 * len(values.codes) and (n_kinds > 10 or key in ITEM_NAMES)
    if hardly_repeats or n_kinds >= MAX_CATEGORIES or key in REMARKS:
        return "look like ids or free text"
    return None


def _assembled(table: Table, columns: dict[int, Values], wanted: Wanted | None) -> FeatureTable:
    """One matrix, in which a column of vectors has a column for each entry."""
    if not columns:
        raise InputError(f"{table.name} is empty")
    matrix = _files_own_matrix(table, columns)
    if matrix is not None:
        return FeatureTable(matrix, tuple(table.header[index] for index in sorted(columns)))
    names: list[str] = []
    categories = {}
    blocks = []
    for index in sorted(columns):
        values = columns.pop(index)
        if isinstance(values, Column):
            values, categories[len(names)] = _category_codes(table, index, values, wanted)
        names += _feature_names(table, index, values, wanted)
        blocks.append(values.reshape(len(values), -1))
    return FeatureTable(_side_by_side(blocks), tuple(names), categories)


def _files_own_matrix(table: Table, columns: dict[int, Values]) -> Floats | None:
    """A plain CSV is parsed into one matrix. Features that are side by side in it need no copy."""
    first, last = min(columns), max(columns)
    whole = getattr(columns[first], "base", None)
    if not table.separator or whole is None or whole.shape != (table.n_rows, len(table.header)):
        return None
    are_cut_from_it = all(getattr(values, "base", None) is whole for values in columns.values())
    if not are_cut_from_it or len(columns) != last - first + 1:
        return None
    return whole[:, first : last + 1]


def _feature_names(table: Table, index: int, values: Floats, wanted: Wanted | None) -> list[str]:
    name = table.header[index]
    if _is_unnamed(table):
        return list(_unnamed_columns(table, values[0].size, wanted))
    if values.ndim == 1:
        return [name]
    names = [f"{name}{entry}" for entry in range(values.shape[1])]
    if wanted and name not in wanted.names:
        is_shorter = (
            f"{name}{len(names)}" in wanted.names and f"{name}{len(names)}" not in table.header
        )
        if is_shorter or names[-1] not in wanted.names:
            raise InputError(
                f"{table.name}: the vectors in {show(name)} have {len(names):,} entries, unlike "
                "those that were fitted; compute them in the same way"
            )
    return names


def _side_by_side(blocks: list[Floats]) -> Floats:
    """(N, M) in float64, unless all are float32."""
    if any(block.dtype == np.float64 for block in blocks):
        blocks = list(map(_without_noise, blocks))
    return np.concatenate(blocks, axis=1)


def _without_noise(block: Floats) -> Floats:
    """In float64, the rounding of a constant float32 column would pass for a signal."""
    if block.dtype == np.float64 or np.isnan(block).any():
        return block
    return np.where(constant_columns(block), block[0], block)


def _category_codes(
    table: Table, index: int, cells: Column, wanted: Wanted | None
) -> tuple[Floats, tuple[str, ...]]:
    """Each cell's position among the categories (N,), NaN if it is empty, and the categories."""
    name = table.header[index]
    if table.is_arff and index in table.nominal:
        kinds = tuple(table.nominal[index])
        undeclared = sorted(set(cells.names).difference(kinds, [""]))
        if undeclared:
            cause = f"is not declared for {show(name)}; correct it, or declare it"
            raise table.bad_cell(cells, undeclared[0], cause)
    else:
        if wanted and name in wanted.categories:
            spelling = Classes(wanted.categories[name]).spellings(filter(None, cells.names))
        else:
            spelling = _merged_categories(cells)
        note = spelling_note(spelling)
        if note:
            table.note(f"in column {show(name)}, {note}")
        cells = cells.replaced(spelling).compact()
        kinds = tuple(sorted(filter(None, cells.names)))
    position = {kind: code for code, kind in enumerate(kinds)}
    codes = np.array([position.get(cell, np.nan) for cell in cells.names], np.float64)
    return codes[cells.codes], kinds


def _merged_categories(cells: Column) -> dict[str, str]:
    """A stray `Long` is `long`. Spellings in steady use stay apart, as `AA` and `Aa` must."""
    uses = dict(zip(cells.names, cells.counts().tolist(), strict=True))
    merged = {}
    for cell, usual in usual_spellings(cells).items():
        is_steady = uses[cell] >= max(10, uses.get(usual, 0) / 10)
        if not (is_steady and cell.casefold() == usual.casefold()):
            merged[cell] = usual
    return merged


def _describe(table: Table, features: FeatureTable) -> None:
    nominal = [features.names[index] for index in features.categories]
    if nominal:
        table.note(f"{counted(len(nominal), 'nominal column')}: {listing(nominal, 8)}")
    gaps = np.flatnonzero(np.isnan(features.values.min(axis=0))).tolist()
    for fill, is_nominal in (("the column's median", False), ("a category of their own", True)):
        chosen = [index for index in gaps if (index in features.categories) == is_nominal]
        if chosen:
            n_cells = sum(int(np.isnan(features.values[:, index]).sum()) for index in chosen)
            names = listing([features.names[index] for index in chosen])
            table.note(f"{counted(n_cells, 'missing value')} in {names}, to be filled with {fill}")
