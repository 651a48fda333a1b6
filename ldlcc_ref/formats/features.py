"""Features: which columns of a table describe the items, and their values."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from ldlcc_ref.features import (
    MAX_CATEGORIES,
    NOMINAL_ENCODINGS,
    Encoder,
    FeatureTable,
    Nominal,
    encode,
    fit_encoder,
)
from ldlcc_ref.formats.classes import TICKS, Classes, check_names, spelling, usual_spellings
from ldlcc_ref.formats.joins import Items, join, open_by_item, refuse_row, required_numbers
from ldlcc_ref.formats.table import Column, Table, is_error, numbers_in, open_table
from ldlcc_ref.messages import counted, listing, show
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.scaling import constant_columns

# These match a title's words in lower case, with one space between them.
_GOLD = re.compile(
    r".*\b(gold|golden|truth|groundtruth|gt|labels?)\b.*"
    r"|(true |correct |expected )?(class|target|answer)( id| name)?|y true|true|correct|expected"
)
_ID = re.compile(r".*\b(id|uid|uuid|idx)|(item|row|index|unnamed|level)( [0-9]+| level 0)?|")
_REMARK = re.compile("(comment|note|remark)s?")
_QUANTITY = re.compile(r"[-+($€£¥ ]*[0-9][0-9., ]*(?!st|nd|rd|th)[-)%$€£¥a-zμ°/ ]*")  # 3 kg, $5
_FEW_ROWS = 10  # of which all may differ by chance

Values = Floats | Column  # numbers (N,), vectors (N, d), or text


@dataclass(frozen=True, eq=False)
class FeatureFile:
    """The features of the items that a table names, before they are encoded."""

    items: tuple[str, ...]  # in natural order; they name the rows of `table`
    table: FeatureTable
    notes: tuple[str, ...]
    typed_items: Mapping[str, Any] = field(default_factory=dict)  # the caller's own values


def read_features(
    path: Any,
    items: Items | Sequence[Any],
    *,
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
    like: Encoder | None = None,
    classes: Sequence[str] = (),
    gold_column: str | None = None,
) -> FeatureFile:
    """The features of a job's items, without the columns of gold labels, ids and free text.

    path: a file, a data frame, a mapping of columns or from ids to vectors, or a matrix. A table
        may lack some items or add others. A matrix has a row for each.
    items: the job's ids, in natural order.
    encoding: that of a text file, where it is not to be recognised.
    columns: the features by name, whatever they hold; any of them may be absent.
    like: a fitted model's encoder, which fixes the columns and says which hold categories.
    classes: the job's classes. A column that holds just these is refused, as it may be the gold.
    gold_column: the title of the gold labels, which is no feature either.

    >>> read_features({"item": ["b", "a"], "kg": [4, 30]}, ["a", "b"]).table.values.tolist()
    [[30.0], [4.0]]
    """
    job = Items.of(items)
    table = open_by_item(path, "features", encoding, job)
    if like is not None and not len(table):
        return FeatureFile((), FeatureTable(np.empty((0, len(like.names))), like.names), ())
    joined = join(table, job)
    indices, remarks = joined.other_columns, []
    if like is not None or _is_unnamed(table):
        features = _features(table, indices, like)
    elif columns is not None:
        names = check_names("columns", columns)
        features = _features(table, [i for i in indices if table.titles[i] in names], None)
    else:
        chosen = _likely_features(table, indices, classes, gold_column)
        left_out = [table.titles[index] for index in indices if index not in chosen]
        if any(left_out):
            remarks.append(f"left out as labels, ids, free text or empty: {listing(left_out)}")
        features = _side_by_side(table, chosen, None)

    gaps = np.isnan(features.values)
    rows = joined.one_row_each(features.values, joined.ids.where(bool) | ~gaps.all(axis=1))
    ids, rows = joined.in_order(rows, job)
    if rows.tolist() != list(range(len(table))):
        features = FeatureTable(features.values[rows], features.names, features.categories)
    remarks += _remarks(features, int(np.count_nonzero(gaps)), like)
    notes = [f"{table.name}: {'; '.join(remarks)}"] if remarks else []
    return FeatureFile(ids, features, (*table.notes, *notes), joined.originals or {})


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
        return encode(_all_columns("table", table, None), nominal)
    encoder = fit_encoder(_all_columns("like", like, None), nominal)
    return encoder.encode(_all_columns("table", table, encoder))


def _all_columns(name: str, source: Any, like: Encoder | None) -> FeatureTable:
    if isinstance(source, FeatureTable):
        return source
    table = open_table(source, name=name)
    if not len(table):
        raise ValueError(f"{name} has no rows")
    indices = list(range(len(table.titles)))
    if hasattr(source, "index") and hasattr(source, "shape"):  # pandas' index is no feature
        indices = indices[-(*source.shape, 1)[1] :]
    return _features(table, indices, like)


def _is_unnamed(table: Table) -> bool:
    """Whether the features have no titles, as in a matrix or a mapping from ids to vectors."""
    if table.unit == "key":
        return table.titles == ["item", "value"]
    return table.is_array and table.titles[:1] in ([], ["0"])


def _features(table: Table, indices: list[int], like: Encoder | None) -> FeatureTable:
    """The columns at `indices`; with `like`, those that it knows, and read as it read them."""
    if table.matrix is not None:
        return _from_matrix(table, table.matrix, like)
    if like is None:
        return _side_by_side(table, {index: _values(table, index) for index in indices}, None)
    fitted = {name: like.categories.get(index) for index, name in enumerate(like.names)}
    chosen: dict[int, Values] = {}
    for index in indices:
        title = table.titles[index]
        if kinds := fitted.get(title):
            chosen[index] = _spelled_like(table.column(index), kinds)
        elif _is_unnamed(table):
            chosen[index] = _values(table, index)
        elif title in fitted or f"{title}0" in fitted:  # vectors `v` were fitted as v0, v1, ...
            chosen[index] = required_numbers(table, index)
    if not chosen:
        raise ValueError(f"{table.name} has none of the fitted columns, {listing(like.names)}")
    return _side_by_side(table, chosen, like)


def _from_matrix(table: Table, matrix: np.ndarray, like: Encoder | None) -> FeatureTable:
    dtype = np.float32 if matrix.dtype.kind == "f" and matrix.itemsize <= 4 else np.float64
    values = matrix.astype(dtype, copy=table.path is None)  # the caller may change it later
    if not values.size or not np.isfinite(values).all():
        refuse_row(table, np.isinf(values).any(axis=1), "is infinite; store NaN to have it filled")
        if like is None and np.isnan(values).all():
            raise ValueError(f"{table.name} holds no numbers; compute the features again")
    return FeatureTable(values, _column_numbers(table, values.shape[1], like))


def _values(table: Table, index: int) -> Values:
    """A column as numbers, or else as categories, with stray spellings merged."""
    numbers = None if index in table.categories else numbers_in(table, index)
    if numbers is not None:
        return numbers
    cells = table.column(index).renamed(lambda text: "" if is_error(text) else text)
    if index in table.categories:
        return cells
    if cells.where(_QUANTITY.fullmatch).mean() > 0.5:
        return required_numbers(table, index)  # which refuses the first unit
    uses = Counter(cells.cells())
    usual = usual_spellings(uses)
    # Spellings in steady use stay apart, as the genotypes AA and Aa must.
    steady = {text for text in uses if uses[text] >= max(10, uses[usual[text]] / 10)}
    return cells.renamed(lambda text: text if text in steady else usual[text])


def _spelled_like(cells: Column, kinds: tuple[str, ...]) -> Column:
    """The cells, with the fitted spelling for each known category."""
    known = Classes(kinds)

    def respell(text: str) -> str:
        code = known.code(text)
        return kinds[code] if code >= 0 else "" if is_error(text) else text

    return cells.renamed(respell)


def _likely_features(
    table: Table, indices: list[int], classes: Collection[str], gold_column: str | None
) -> dict[int, Values]:
    """The columns that are not titled as gold or ids, and that can describe an item."""
    gold = table.find_all(gold_column) if gold_column else []
    if not table.find_all("x"):
        gold += table.find_all("y")  # as scikit-learn calls the labels
    # A feature may well be yes or no, though the classes are too.
    class_keys = set(map(spelling, classes)).difference(TICKS)
    chosen = {}
    for index in indices:
        words = _words(table.titles[index])
        if index in gold or any(title.fullmatch(words) for title in (_GOLD, _ID, _REMARK)):
            continue
        values = _values(table, index)
        if isinstance(values, Column):
            kinds = set(map(spelling, filter(None, values.names)))
            if len(kinds) > 1 and kinds <= class_keys:
                raise ValueError(
                    f"{table.name}: {show(table.titles[index])} holds the job's classes, so it may "
                    "be the gold; title it 'gold' to leave it out, or respell its values to keep it"
                )
        if _describes_items(values):
            chosen[index] = values
    if not chosen:
        raise ValueError(
            f"{table.name} has no features among {listing(table.titles, 12)}, only ids, labels, "
            "free text or empty cells; give a number, a vector or a category in each column"
        )
    return chosen


def _words(title: str) -> str:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", title)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _describes_items(values: Values) -> bool:
    """Whether a column is neither empty, nor lists or objects, nor different in every row."""
    N = len(values)
    if isinstance(values, Column):
        is_nested = any(name.startswith(('{"', "{'", '["', "['", "[{")) for name in values.names)
        n_kinds = len(values.names)
        hardly_repeats = n_kinds > max(0.9 * N, _FEW_ROWS) or n_kinds >= MAX_CATEGORIES
        return not is_nested and not hardly_repeats
    if values.ndim == 1 and N > _FEW_ROWS and np.ptp(values) == N - 1:  # it may number the rows
        return bool((np.diff(np.sort(values)) != 1).any())
    return not np.isnan(values).all()


def _side_by_side(table: Table, chosen: dict[int, Values], like: Encoder | None) -> FeatureTable:
    """One matrix, in which a column of vectors has a column for each entry."""
    if not chosen:
        raise ValueError(f"{table.name} has none of the columns that were asked for")
    names: list[str] = []
    categories = {}
    blocks = []
    for index, values in chosen.items():
        if isinstance(values, Column):
            values, categories[len(names)] = _category_codes(table, index, values)
        if not _is_unnamed(table) and values.ndim > 1:
            names += _entry_names(table, index, values.shape[1], like)
        else:
            names.append(table.titles[index])
        blocks.append(values.reshape(len(values), -1))
    if len({block.dtype for block in blocks}) > 1:
        blocks = list(map(_without_noise, blocks))
    matrix = np.concatenate(blocks, axis=1)
    if _is_unnamed(table):
        return FeatureTable(matrix, _column_numbers(table, matrix.shape[1], like), categories)
    return FeatureTable(matrix, tuple(names), categories)


def _category_codes(table: Table, index: int, cells: Column) -> tuple[Floats, tuple[str, ...]]:
    """Each cell's position among the categories (N,), NaN if it is empty, and the categories."""
    declared = table.categories.get(index, ())
    kinds = (*declared, *sorted(set(cells.names).difference(declared, [""])))
    position = {kind: code for code, kind in enumerate(kinds)}
    return np.array([position.get(name, np.nan) for name in cells.names], float)[cells.codes], kinds


def _entry_names(table: Table, index: int, length: int, like: Encoder | None) -> list[str]:
    title = table.titles[index]
    names = [f"{title}{entry}" for entry in range(length)]
    following = f"{title}{length}"
    if like and (names[-1] not in like.names or following in {*like.names} - {*table.titles}):
        raise ValueError(
            f"{table.name}: the vectors in {show(title)} have {length:,} entries, unlike those "
            "that were fitted; compute them in the same way"
        )
    return names


def _column_numbers(table: Table, n_columns: int, like: Encoder | None) -> tuple[str, ...]:
    """Names for columns that have none. They can only meet fitted columns that had none."""
    names, numbers = _numbered("x", n_columns), _numbered("", n_columns)
    if like is None:
        return names if table.path is None else numbers
    if like.names in (names, numbers) or len(like.names) == n_columns == 1:
        return like.names
    raise ValueError(
        f"{table.name} has {counted(n_columns, 'column')} without names, but the fitted columns "
        f"are {listing(like.names)}; give a table with those"
    )


@lru_cache(16)
def _numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(count))


def _without_noise(block: Floats) -> Floats:
    """The block, with one value in each constant float32 column, lest rounding be a signal."""
    if block.dtype == np.float64 or np.isnan(block).any():
        return block
    return np.where(constant_columns(block), block[0], block)


def _remarks(features: FeatureTable, n_gaps: int, like: Encoder | None) -> list[str]:
    """What the user should know of how the cells were taken."""
    remarks = []
    if like is None and features.categories:
        nominal = [features.names[index] for index in features.categories]
        remarks.append(f"read as categories: {listing(nominal)}")
    if like is not None and features.names != like.names:
        absent = sorted(set(like.names).difference(features.names))
        if absent:
            remarks.append(f"absent columns count as missing: {listing(absent)}")
    if n_gaps:
        remarks.append(f"{counted(n_gaps, 'missing value')} filled in")
    return remarks
