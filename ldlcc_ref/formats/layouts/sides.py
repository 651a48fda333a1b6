"""Choices between things that were shown on different sides to different workers."""

import re
from collections.abc import Collection
from itertools import combinations

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.columns import Column, concatenate
from ldlcc_ref.formats.layouts.layout import Layout
from ldlcc_ref.formats.spellings import NO, YES, label_key, yes_or_no
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import NUMBER

_SIDE = re.compile(r"(.*[_ ])?(left|right|first|second|top|bottom|[a-e0-9])")
_MOST_LABELS = 12


def check_sides(layout: Layout, used: Collection[int]) -> None:
    """A label like `left` is no class if the things change places between an item's rows."""
    table, slot = layout.table, layout.slots[0]
    sides = _side_columns(table, slot.label.read(table), used)
    for one, other in combinations(table.columns(sides), 2):
        if _change_places(slot.item.read(table), one, other):
            apart = ",".join([layout.item_name, *(table.header[index] for index in sides)])
            raise InputError(
                f"{table.name}: {table.named(sides)} change places between the rows of an item, "
                "so a side is no class; write what was chosen in place of its side, or make each "
                "order an item with ",
                Option("item", apart),
            )


def _side_columns(table: Table, labels: Column, used: Collection[int]) -> list[int]:
    """For each label like `left` or `model_a`, the column that is named after it."""
    if len(labels.names) > _MOST_LABELS:
        return []
    words = set(filter(_SIDE.fullmatch, map(label_key, labels.names)))
    sides = []
    for word in map(re.escape, words):
        found = table.matching(word) + table.matching(rf".+[_ .:]{word}|{word}[_ .].+")
        sides += [index for index in found if index not in used and _holds_things(table[index])][:1]
    # Otherwise they are grades, of which 1 and 2 are some.
    return sorted(sides) if 2 * len(sides) > len(words) else []


def _holds_things(column: Column) -> bool:
    """As opposed to each class's flag or score."""
    keys = set(map(yes_or_no, column.names[:100])) - {"", NO, YES}
    return not all(NUMBER.fullmatch(key) and abs(float(key)) < 100 for key in keys)


def _change_places(item: Column, one: Column, other: Column) -> bool:
    """Whether an item has two things in one order on one row, and in the other on another."""
    things = concatenate([one, other])
    first, second = np.split(things.codes.astype(np.int64), 2)
    differ = (first != second) & one.where(bool) & other.where(bool)
    start = item.codes.astype(np.int64) * len(things.names)
    return bool(np.isin((start + first)[differ], (start + second)[differ]).any())
