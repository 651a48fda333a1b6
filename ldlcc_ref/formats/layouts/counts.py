"""Whether a grid of whole numbers holds each class's count of votes, or each worker's labels."""

import re
from enum import Enum, auto

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts.layout import Choices
from ldlcc_ref.formats.layouts.roles import short_names
from ldlcc_ref.formats.messages import MAX_COUNTED
from ldlcc_ref.formats.spellings import is_whole, label_key
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.paper.checks import Ints

COUNT = re.compile("[0-9]{1,9}")
TALLY = "n|counts?|freq|frequency"
SUMS = "total.*|sum|n(um)?(votes|annotations)"


class Numbers(Enum):
    COUNTS = auto()
    LABELS = auto()
    UNCLEAR = auto()


def are_whole(column: Column) -> bool:
    """Whether most cells are, so that one slip hides no column of counts."""
    is_count = column.where(lambda cell: COUNT.fullmatch(label_key(cell) or "0"))
    return bool(is_count.sum() > 0.7 * len(is_count))


def judge_numbers(table: Table, columns: list[int], choices: Choices) -> Numbers:
    """Counts have a steady or a stated sum, and workers agree. Some numbers do neither."""
    columns = [index for index in columns if are_whole(table[index])]
    if not choices.batch:
        columns = [index for index in columns if any(table[index].names)]
    if len(columns) < 2:
        return Numbers.LABELS
    if choices.batch:
        return _by_header(table, columns, choices)
    values = np.array([_numbers(table[index]) for index in columns])  # (columns, rows)
    if values.max() < 1:
        return Numbers.LABELS
    if not table.has_header:
        return _of_an_array(values)
    if _have_steady_sums(table, values):
        return Numbers.COUNTS
    has_many_gaps = np.mean(values < 0) > 0.2
    if has_many_gaps and (values == 0).any():  # counts write none as 0 or as a blank, not as both
        return Numbers.LABELS

    return Numbers.LABELS if _agree_like_workers(table, columns, values) else Numbers.UNCLEAR


def _agree_like_workers(table: Table, columns: list[int], values: Ints) -> bool:
    """It takes more agreement to show that under a header which could name classes."""
    agreed, by_chance = _equal_pairs(values)
    are_flags = values.max() == 1 and agreed > 0 and table.n_rows > 9
    if are_flags:
        return True
    could_be_classes = all(re.fullmatch(r"\D{3,}|[0-9]+", table.header[i]) for i in columns)
    if could_be_classes:
        return agreed >= by_chance + 2 * np.sqrt(1 + by_chance)
    if values.min() < 1:
        return agreed >= by_chance - 1
    return True  # counts would have a zero somewhere


def _by_header(table: Table, columns: list[int], choices: Choices) -> Numbers:
    """A batch may be three rows, so only its header counts: does it name the model's classes?"""
    titles = short_names([table.header[index] for index in columns])
    if any(choices.classes.code(title) < 0 for title in titles):
        return Numbers.LABELS
    if not all(map(is_whole, titles)):
        return Numbers.COUNTS
    return Numbers.UNCLEAR if len(titles) == len(choices.classes.names) else Numbers.LABELS


def _of_an_array(values: Ints) -> Numbers:
    """It names no classes, so it is never taken for counts. Steady sums only raise the doubt."""
    is_steady = 2 * values.sum(axis=0).var() < values.var(axis=1).sum()
    return Numbers.UNCLEAR if is_steady and values.min() >= 0 else Numbers.LABELS


def _numbers(column: Column) -> Ints:
    """-1 where a cell holds no count."""
    keys = map(label_key, column.names)
    numbers = [int(key) if COUNT.fullmatch(key) else -1 for key in keys]
    return np.array(numbers, np.int64)[column.codes]


def _have_steady_sums(table: Table, values: Ints) -> bool:
    counts = values.clip(0)
    sums = counts.sum(axis=0)
    stated = [_numbers(table[index]) for index in table.matching(f"{SUMS}|{TALLY}")]
    is_stated = any((sums == total).all() for total in stated)
    spread = 0.0 if is_stated else sums.std()
    spread_if_unrelated = np.sqrt(counts.var(axis=1).sum())
    gain = spread_if_unrelated / (0.4 + spread)
    # Each row multiplies the odds of counts by about the gain.
    return bool(gain > 1.5 and len(sums) * np.log(gain) > np.log(5000))


def _equal_pairs(values: Ints) -> tuple[float, float]:
    """The pairs of cells in a row that are equal and not 0, and how many chance would give."""
    filled = (values >= 0).sum(axis=0)
    agreed, chance_of_pair = 0.0, 0.0
    for value in np.unique(values[values > 0])[:50]:
        alike = (values == value).sum(axis=0)
        agreed += alike @ (alike - 1) / 2
        chance_of_pair += (alike.sum() / filled.sum()) ** 2
    return agreed, chance_of_pair * (filled @ (filled - 1)) / 2


def copies(table: Table, index: int) -> Ints:
    """Each row as many times as its cell in column `index` says."""
    times = _numbers(table[index].renamed(lambda cell: cell or "0"))
    cause = f"has no count in {table.named([index])}; for shares, use "
    table.refuse(times < 0, cause, Option("probabilities"))
    if times.sum() * len(table.header) > MAX_COUNTED:
        raise InputError(f"{table.name} counts past the limit of {MAX_COUNTED:,}; use shares")
    return np.repeat(np.arange(len(times), dtype=np.int32), times)
