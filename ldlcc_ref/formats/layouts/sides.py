"""Choices between things that were shown on different sides to different workers."""

import re
from collections.abc import Collection
from itertools import combinations

import numpy as np

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.columns import Column, concatenate
from ldlcc_ref.formats.layouts.fields import SET_WORDS, UNSET_WORDS, ChosenSide, Field
from ldlcc_ref.formats.layouts.layout import Choices, Slot, options
from ldlcc_ref.formats.spellings import label_key
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import NUMBER

_SIDE = re.compile(r"(.*[_ ])?(left|right|first|second|top|bottom|[a-e0-9])")
_MOST_LABELS = 12
_MOST_THINGS = 50  # more would not make classes


def label_by_side(
    table: Table, slot: Slot, choices: Choices, used: Collection[int], item_name: str
) -> Field:
    """The slot's label, or the thing on the side that it names if the sides change places."""
    sides = _side_columns(table, slot.label.read(table), used)
    if not sides or choices.is_firm:
        return slot.label
    chosen = ChosenSide(slot.label, tuple(sides.items()))
    if choices.batch and all(choices.classes.code(word) < 0 for word in sides):
        return chosen

    item = slot.item.read(table)
    columns = table.columns(list(sides.values()))
    if not any(_change_places(item, one, other) for one, other in combinations(columns, 2)):
        return slot.label
    named = table.named(sides.values())
    if choices.batch or len(concatenate(columns).names) > _MOST_THINGS:
        apart = ",".join([item_name, *(table.header[index] for index in sides.values())])
        raise InputError(
            f"{table.name}: {named} change places between the rows of an item, so a side is no "
            "class; put each item's rows in one order, or make each order an item with ",
            options(item=apart),
        )
    table.note(f"{named} change places within items, so each vote is for what stood on its side")
    return chosen


def _side_columns(table: Table, labels: Column, used: Collection[int]) -> dict[str, int]:
    """For a label like `left` or `model_a`, the one column that is named after it."""
    if len(labels.names) > _MOST_LABELS:
        return {}
    sides = {}
    for key in filter(_SIDE.fullmatch, map(label_key, labels.names)):
        word = re.escape(key)
        found = table.matching(rf"{word}|.+[_ .:]{word}|{word}[_ .].+")
        found = [i for i in found if i not in used and _holds_things(table[i])]
        exact = [index for index in found if table.header[index].lower() == key]
        if found:
            sides[key] = (exact or found)[0]
    n_others = sum(bool(_SIDE.fullmatch(label_key(label))) for label in labels.names) - len(sides)
    return sides if n_others < len(sides) else {}  # or they are grades, of which 1 and 2 are some


def _holds_things(column: Column) -> bool:
    """As opposed to each class's flag or score."""
    keys = set(map(label_key, column.names[:100])) - {"", *SET_WORDS, *UNSET_WORDS}
    return not all(NUMBER.fullmatch(key) and abs(float(key)) < 100 for key in keys)


def _change_places(item: Column, one: Column, other: Column) -> bool:
    """Whether an item has two things in one order on one row, and in the other on another."""
    things = concatenate([one, other])
    first, second = np.split(things.codes.astype(np.int64), 2)
    differ = (first != second) & one.where(bool) & other.where(bool)
    start = item.codes.astype(np.int64) * len(things.names)
    return bool(np.isin((start + first)[differ], (start + second)[differ]).any())
