"""The column of a long table that says which question a row answers, if there is one."""

from collections.abc import Collection

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts import roles
from ldlcc_ref.formats.layouts.grouping import n_distinct, paired, varies_within
from ldlcc_ref.formats.layouts.layout import Choices, Slot
from ldlcc_ref.formats.layouts.times import clock_columns
from ldlcc_ref.formats.tables.table import Table

_MOST_QUESTIONS = 50  # in a column that does not say by its name what it holds


def named_column(table: Table, choices: Choices, taken: Collection[int]) -> int | None:
    """A column called `question`, unless it is the items that are questions."""
    named = [index for index in table.matching(roles.QUESTION) if index not in taken]
    if not named:
        return None
    if choices.item is not None or set(named).isdisjoint(roles.usual(table, "item", taken)):
        return named[0]
    items = roles.usual(table, "item", {*taken, *named})
    if not items:
        return None
    if choices.by_question:
        return named[0]
    question, item = table.columns([named[0], items[0]])
    are_few = len(question.names) <= len(item.names)
    return named[0] if are_few and varies_within(question, item) else None


def other_column(table: Table, slot: Slot, choices: Choices, used: Collection[int]) -> int | None:
    """A column by any other name that holds the questions asked for, or parts second answers."""
    if not table.head:
        return None
    unused = set(range(len(table.header))).difference(used, clock_columns(table))
    short = [index for index in sorted(unused) if len(table.head[0][index]) < 200]
    if choices.questions:
        asked = {*choices.questions, *(name.rpartition("/")[0] for name in choices.questions)}
        for index, column in zip(short, table.columns(short), strict=True):
            if (asked - {""}).intersection(column.names):
                return index
    if choices.batch or not short or (choices.is_firm and not choices.by_question):
        return None
    return _dividing_column(table, slot, short)


def _dividing_column(table: Table, slot: Slot, indices: list[int]) -> int | None:
    """The column that tells apart nearly all of many second answers."""
    item, worker, label = (part.read(table) for part in (slot.item, slot.worker, slot.label))
    counts = label.where(bool) & ~slot.void.read(table).where(bool)
    pairs = paired(item.codes, worker)[counts]
    n_pairs = n_distinct(pairs)
    n_again = len(pairs) - n_pairs
    if 10 * n_again <= len(pairs):
        return None

    def told_apart(column: Column) -> int:
        return n_distinct(paired(pairs, column.take(counts))) - n_pairs

    if not told_apart(label):
        return None
    for index, column in zip(indices, table.columns(indices), strict=True):
        is_few = len(column.names) <= min(_MOST_QUESTIONS, len(pairs) / 2)
        is_copy = set(label.names) <= set(column.names)
        if is_few and not is_copy and told_apart(column) > 0.9 * n_again:
            return index
    return None
