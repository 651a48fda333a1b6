"""Features: which columns of a table describe the items, and their values."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from ldlcc_ref.formats.joins import Items, join, open_by_item
from ldlcc_ref.formats.table import Column, Table, is_gap, numbers_in, open_table
from ldlcc_ref.messages import counted, listing, show
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats

_NO_FEATURE = re.compile(  # a title's words, in lower case and with a space between them
    r"""
    .*\b(gold|golden|truth|groundtruth|gt|labels?)\b.*
    | ((true|correct|expected)\s)? (class|target|answer) (\sname)? | y\strue | correct | expected
    | .*\b(id|uid|uuid|idx) | (item|row|index|unnamed|level) (\s[0-9]+)?
    | (comment|note|remark)s? | ^$
    """,
    re.VERBOSE,
)
_MEANT_AS_NUMBER = re.compile(  # such as 3 kg, $5, (1,200.5), 2e-3, true, or a vector
    r"[-−+($€£¥ ]*\d[\d\s.,．'’]*(e[-+]?\d+|(?!st|nd|rd|th)[-)%$€£¥a-zμ°/ ]*)"
    r"|(?i:true|false)|\[\W*\d[\s\S]*"
)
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
    title = _title_of_vectors(like)
    table = _with_matrix_whole(open_by_item(path, "features", encoding, job, title), title)
    if like is not None and not len(table):
        return FeatureFile((), FeatureTable(np.empty((0, len(like.names))), like.names), ())
    joined = join(table, job)
    indices = joined.other_columns
    if like is not None:
        chosen = _fitted_columns(table, indices, like)
    elif columns is not None:
        names = check_names("columns", columns)
        chosen = {index: _values(table, index) for index in indices if table.titles[index] in names}
    else:
        chosen = _likely_features(table, indices, classes, gold_column)
    features = _side_by_side(table, chosen, like)

    gaps = np.isnan(features.values)
    ids, rows = joined.one_row_each(features.values, joined.ids.where(bool) | ~gaps.all(axis=1))
    if rows.tolist() != list(range(len(table))):
        features = replace(features, values=features.values[rows])
    if gaps.any():
        table.notes.append(f"{table.name}: {counted(int(gaps.sum()), 'missing value')} filled in")
    return FeatureFile(ids, features, tuple(table.notes), joined.originals)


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
    table = _with_matrix_whole(open_table(source, name=name), _title_of_vectors(like))
    if not len(table):
        raise ValueError(f"{name} has no rows")
    indices = list(range(len(table.titles)))
    if hasattr(source, "index") and hasattr(source, "shape"):  # pandas' index is no feature
        n_columns = source.shape[1] if source.ndim > 1 else 1
        indices = indices[-n_columns:]
    if like is not None:
        return _side_by_side(table, _fitted_columns(table, indices, like), like)
    return _side_by_side(table, {index: _values(table, index) for index in indices}, None)


def _title_of_vectors(like: Encoder | None) -> str:
    """The title of a matrix or of a mapping's values, whose columns are x0, x1 and so on."""
    if like is not None and len(like.names) == 1:
        return like.names[0]
    return "" if like and like.names[0] == "0" else "x"  # older models have 0, 1, ... for a .npy


def _with_matrix_whole(table: Table, title: str) -> Table:
    return table if table.matrix is None else replace(table, titles=[title], cells=[table.matrix])


def _values(table: Table, index: int) -> Values:
    """A column as numbers, or else as categories, with stray spellings merged."""
    if index in table.categories:
        return table.column(index)
    try:
        return numbers_in(table, index)
    except ValueError:
        cells = table.column(index)
        if 2 * cells.where(_MEANT_AS_NUMBER.fullmatch).sum() > (~cells.where(is_gap)).sum():
            raise
    uses = Counter(cells.cells())
    usual = usual_spellings(uses)
    # Spellings in steady use stay apart, as the genotypes AA and Aa must.
    steady = {text for text in uses if uses[text] >= max(10, uses[usual[text]] / 10)}
    return cells.renamed(lambda text: text if text in steady else usual[text])


def _fitted_columns(table: Table, indices: list[int], like: Encoder) -> dict[int, Values]:
    """The columns that `like` knows: numbers, or categories that are spelled as in the fit."""
    chosen: dict[int, Values] = {}
    position = {name: index for index, name in enumerate(like.names)}
    for index in indices:
        title = table.titles[index]
        if position.get(title) in like.categories:
            known, cells = Classes(like.categories[position[title]]), table.column(index)
            codes = zip(cells.names, known.codes(cells.names), strict=True)
            spelled = [known.names[code] if code >= 0 else text for text, code in codes]
            chosen[index] = Column.of(spelled).take(cells.codes)
        elif title in position or f"{title}0" in position:  # vectors `v` were fitted as v0, v1, ...
            chosen[index] = numbers_in(table, index)
    if not chosen:
        raise ValueError(f"{table.name} has none of the fitted columns, {listing(like.names)}")
    return chosen


def _likely_features(
    table: Table, indices: list[int], classes: Collection[str], gold_column: str | None
) -> dict[int, Values]:
    """The columns that can describe an item. The table's notes name the others."""
    gold = table.find_all(gold_column) if gold_column else []
    if not table.find_all("x"):
        gold += table.find_all("y")  # as scikit-learn calls the labels
    # A feature may well be yes or no, though the classes are too.
    class_keys = set(map(spelling, classes)).difference(TICKS)
    chosen = {}
    for index in indices:
        title = table.titles[index]
        if index in gold or _NO_FEATURE.fullmatch(_words(title)):
            continue
        values = _values(table, index)
        kinds = set(map(spelling, values.names)) - {""} if isinstance(values, Column) else set()
        if len(kinds) > 1 and kinds <= class_keys:
            raise ValueError(
                f"{table.name}: {show(title)} holds the job's classes, so it may be the gold; "
                "title it 'gold' to leave it out, or respell its values to keep it"
            )
        if _describes_items(values):
            chosen[index] = values
    left_out = [table.titles[index] for index in indices if index not in chosen]
    if any(left_out):
        table.notes.append(f"{table.name}: left out as labels, ids or text: {listing(left_out)}")
    return chosen


def _words(title: str) -> str:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", title)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _describes_items(values: Values) -> bool:
    """Whether a column is not empty, nor text that hardly repeats."""
    if isinstance(values, Column):
        return len(values.names) <= min(max(0.9 * len(values), _FEW_ROWS), MAX_CATEGORIES - 1)
    return not np.isnan(values).all()


def _side_by_side(table: Table, chosen: dict[int, Values], like: Encoder | None) -> FeatureTable:
    """One matrix, in which a category is its position, and vectors have a column for each entry."""
    if not chosen:
        raise ValueError(
            f"{table.name} has no features among {listing(table.titles, 12)}, only ids, labels, "
            "free text or empty cells; give a number, a vector or a category in each column"
        )
    names: list[str] = []
    categories = {}
    blocks = []
    for index, values in chosen.items():
        if isinstance(values, Column):
            declared = table.categories.get(index, ())
            kinds = (*declared, *sorted(set(values.names).difference(declared, [""])))
            categories[len(names)] = kinds
            position = {kind: code for code, kind in enumerate(kinds)}
            codes = [position.get(name, np.nan) for name in values.names]
            values = np.array(codes, float)[values.codes]
        blocks.append(values.reshape(len(values), -1))
        names += _entry_names(table, table.titles[index], values, like.names if like else ())
    matrix = np.concatenate(blocks, axis=1)
    if np.isinf(matrix).any():
        row, column = np.argwhere(np.isinf(matrix))[0]
        raise ValueError(f"{table.place(row)}: {show(names[column])} is infinite; leave it empty")
    if like is not None and len(names) < len(like.names):
        absent = sorted(set(like.names).difference(names))
        table.notes.append(f"{table.name}: absent columns count as missing: {listing(absent)}")
    return FeatureTable(matrix, tuple(names), categories)


def _entry_names(table: Table, title: str, values: Floats, fitted: Sequence[str]) -> list[str]:
    """The name of a column, or one for each entry of its vectors, which must be as fitted."""
    length = values[0].size
    if length == 1 and (title in fitted or (values.ndim == 1 and not fitted)):
        return [title]
    *names, following = (f"{title}{entry}" for entry in range(length + 1))
    is_shorter = following in fitted and following not in table.titles
    if fitted and (is_shorter or names[-1] not in fitted) and not np.isnan(values).all():
        cause = f"{table.name} has vectors of {counted(length, 'number')}"
        raise ValueError(f"{cause}, but {listing(fitted)} were fitted; compute them alike")
    return names
