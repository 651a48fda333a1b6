"""Probabilities of the classes from elsewhere: a model's output, or a result's soft labels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.classes import Classes, check_classes
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.joins import (
    INDEX_NAMES,
    Items,
    called,
    keyed,
    one_row_per_item,
    row_ids,
    typed_ids,
)
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.spellings import label_key, spelling_note
from ldlcc_ref.formats.tables import as_table
from ldlcc_ref.formats.tables.headers import CONTENT_NAMES, GOLD_NAMES, header_key
from ldlcc_ref.formats.tables.numbers import number_columns, require_numbers
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import natural_order
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Mask

_CLASS_PREFIX = re.compile(r"(p|prob|proba|probability)_(?=.)", re.IGNORECASE)
_FRACTION = re.compile(r"0?[.,][0-9]+|[0-9.]+e-[0-9]+", re.IGNORECASE)
_ANY_CLASS = {"p", "prob", "proba", "probs", "probability", "probabilities", "score", "value"}
_LABEL_NAMES = (GOLD_NAMES - {"true", "correct", "gold"}) | {"label", "prediction", "predicted"}
_OPPOSITES = (("0", "1"), ("no", "yes"), ("False", "True"), ("negative", "positive"))


@dataclass(frozen=True, eq=False)
class DistributionFile:
    items: tuple[str, ...]  # in natural order
    classes: tuple[str, ...]
    P: Floats  # (N, Q)
    notes: tuple[str, ...]
    typed_items: Mapping[str, Any] = field(default_factory=dict)  # the caller's own values

    def in_classes(self, classes: tuple[str, ...]) -> Floats:
        """P with a column for each of a job's `classes`, most of which it must have."""
        if self.classes == classes:
            return self.P
        positions = Classes(classes).codes(self.classes)
        are_distinct_classes = positions.min() >= 0 and len(set(positions)) == len(positions)
        if not are_distinct_classes or 2 * len(positions) <= len(classes):
            raise InputError(
                Option("probabilities"),
                f" has the classes {listing(self.classes)}, which are not the job's "
                f"({listing(classes)}); name its columns like the labels",
            )
        ordered = np.zeros((len(self.P), len(classes)))
        ordered[:, positions] = self.P
        return ordered


def read_distributions(
    path: Any, *, classes: Sequence[Any] | None = None, encoding: str | None = None
) -> DistributionFile:
    """Read item ids and one probability for each class, or a result's `p_CLASS` columns.

    path: a file, a data frame, a mapping of columns, or an array (N, Q).
    classes: the classes in order, which an array's columns follow.
    encoding: of a text file that is neither Unicode nor Windows-1252.

    One column is enough for two classes. Rows that sum to 1 as nearly as their digits or their type
    allow are scaled to sum to exactly 1.

    >>> read_distributions({"item": ["a"], "elm": [0.25], "oak": [0.75]}).P.tolist()
    [[0.25, 0.75]]
    """
    return distributions_of(as_table(path, name="probabilities", encoding=encoding), classes)


def has_probabilities(table: Table) -> bool:
    """Whether a column's name says that it holds a probability."""
    return any(_CLASS_PREFIX.match(name) or header_key(name) in _ANY_CLASS for name in table.header)


def distributions_of(
    table: Table,
    classes: Sequence[Any] | None = None,
    *,
    column: str | None = None,
    items: Items | None = None,
    voted: Sequence[str] = (),
) -> DistributionFile:
    """`classes` are declared, and `column` names the ids. A job gives its `items` and classes."""
    items = items or Items()
    declared = Classes.declared(classes)
    if column is None:
        table, key = keyed(table, items, _fractions(table))
    else:
        key = called(table, column, "item ids")
    P, names = _probabilities(table, key)
    ids = row_ids(table, key, items)

    if P.shape[1] == 1 and not _is_result(table):
        P = np.column_stack([1 - P, P])
        names = _two_classes(table, names[0] if names else None, declared.names or voted)
    elif names is None:
        names = _unnamed_classes(table, P.shape[1], declared.names, voted)
    rows = one_row_per_item(table, ids, P)
    is_empty = np.isnan(np.fmax.reduce(P, axis=1))
    if is_empty.all():
        raise InputError(f"{table.name} has no probabilities under its header; export it again")
    if is_empty.any():
        absent = ids.take(is_empty).cells()
        count = counted(len(absent), "item")
        table.note(f"{count} without probabilities left out: {listing(absent)}")
    _check_distributions(table, P, ~is_empty)
    rows = rows[~is_empty[rows]]

    ordered, positions = _class_order(table, names, declared)
    result = np.zeros((len(rows), len(ordered)), P.dtype)
    result[:, positions] = np.maximum(P[rows], 0)
    result /= result.sum(axis=1, keepdims=True)
    result = checks.distributions(result)  # in float64, with the ties of its own type
    found = tuple(ids.take(rows).cells())
    typed = typed_ids(table, key, items)
    return DistributionFile(found, ordered, result, tuple(table.notes), typed)


def _fractions(table: Table) -> list[str]:
    """The columns that hold probabilities. A class such as `text` or `video` is named like ids."""
    return [
        name
        for index, name in enumerate(table.header)
        if header_key(name) in CONTENT_NAMES
        and any(_FRACTION.fullmatch(row[index]) for row in table.head)
    ]


def _is_result(table: Table) -> bool:
    return {"label", "rawconfidence", "status"} <= set(map(header_key, table.header))


def _probabilities(table: Table, key: int | None) -> tuple[Floats, list[str] | None]:
    """The numbers (rows, columns), and the class that each column names, if they have names."""
    names = _class_columns(table, key)
    columns = number_columns(table, list(names))
    texts = [index for index in names if isinstance(columns[index], Column)]
    if 0 < len(texts) < len(names):
        table.note(f"left out columns of text: {table.named(texts)}")
        names = {index: name for index, name in names.items() if index not in texts}
    blocks = []
    for index in names:
        values = columns.pop(index)
        blocks.append(
            require_numbers(table, index, values) if isinstance(values, Column) else values
        )
    P = np.column_stack(blocks)
    if table.by_position or P.shape[1] > len(names) == 1:  # an array, or a column of vectors
        return P, None
    if P.shape[1] > len(names):
        raise InputError(f"{table.name} has vectors beside other columns; keep only one of them")
    return P, check_classes(f"the header of {table.name}", names.values())


def _class_columns(table: Table, key: int | None) -> dict[int, str]:
    """The class of each column that holds probabilities."""
    others = {index: name for index, name in enumerate(table.header) if index != key}
    if len(others) > 1:
        others = {index: name for index, name in others.items() if name and index != table.index}
    names = {}
    for index, name in others.items():
        prefix = _CLASS_PREFIX.match(name)
        if prefix:
            names[index] = name[prefix.end() :]
    if _is_result(table):
        if not names:
            cause = f"{table.name} is a result without p_CLASS columns; write it again with "
            raise InputError(cause, Option("distribution", True))
        return names
    if not names:
        not_classes = _LABEL_NAMES | INDEX_NAMES - {""}
        names = {
            i: name or "p" for i, name in others.items() if header_key(name) not in not_classes
        }
    if not names:
        raise InputError(f"{table.name} has no column of probabilities; give one for each class")
    left_out = [index for index in others if index not in names]
    if left_out:
        table.note(f"not read as classes: {table.named(left_out)}")
    return names


def _two_classes(table: Table, name: str | None, classes: Sequence[str]) -> list[str]:
    """The class that one column of probabilities leaves out, and then its own."""
    if len(classes) > 2:
        raise InputError(
            f"{table.name} has one column of probabilities, but the classes are "
            f"{listing(classes)}; give a column for each"
        )
    known = Classes(tuple(classes))
    if name is not None and len(classes) == 2 and known.code(name) >= 0:
        return [classes[1 - known.code(name)], classes[known.code(name)]]
    is_unnamed = name is None or header_key(name) in _ANY_CLASS
    if is_unnamed and table.matching("label|prediction|predicted"):
        raise InputError(
            f"{table.name} has one column of probabilities, which may be those of each row's "
            "label; give a column for each class, or call it p_CLASS if it is one class's"
        )
    for no, yes in _OPPOSITES:
        if not set(map(label_key, classes)) <= {label_key(no), label_key(yes)}:
            continue
        if is_unnamed or label_key(name or "") == label_key(yes):
            return [no, yes]
        if label_key(name or "") == label_key(no):
            return [yes, no]
    if is_unnamed or len(classes) == 2:
        raise InputError(
            f"{table.name} has one column of probabilities, which does not say whose they are; "
            f"call it {show('p_' + classes[-1])} if they are those of {show(classes[-1])}"
        )
    raise InputError(
        f"{table.name} has only the probabilities of {show(name or '')}; name both classes with ",
        Option("classes"),
    )


def _unnamed_classes(
    table: Table, n_columns: int, declared: Sequence[str], voted: Sequence[str]
) -> list[str]:
    """The classes of an array's columns: those declared, or else 0, 1, 2 and so on."""
    if declared:
        if len(declared) != n_columns:
            raise InputError(
                f"{table.name} has {counted(n_columns, 'column')} without names, but there are "
                f"{len(declared):,} classes; give a column for each"
            )
        return list(declared)
    numbers = list(map(str, range(n_columns)))
    known = set(voted)
    if list(voted) != [number for number in numbers if number in known]:
        raise InputError(
            f"{table.name} has no class names; give a table with a column for each class, or when "
            "fitting, list the classes in the order of its columns with ",
            Option("classes"),
        )
    return numbers


def _check_distributions(table: Table, P: Floats, filled: Mask) -> None:
    """Refuse a row that is further from a distribution than rounding explains."""
    rounding = checks.rounding(np.zeros(1, np.float32))  # text may be printed from float32 too
    table.refuse(filled & np.isnan(P).any(axis=1), "lacks a probability; write 0 for none")
    largest = P.max(axis=1)
    outside = (P.min(axis=1) < -rounding) | (largest > 1 + rounding)
    table.refuse(outside, "has a value outside 0 to 1; give probabilities")

    printed = largest[filled]
    digits = next((d for d in range(2, 8) if (printed.round(d) == printed).all()), 8)
    slack = np.clip(P.shape[1] * 0.5 * 10.0**-digits, 1e-3, 0.05)  # 1e-3 admits float16
    sums = P.sum(axis=1, dtype=np.float64)
    wrong = np.abs(sums - 1) > slack + rounding
    if wrong.any():
        cause = f"sums to {sums[wrong][0]:.6g}, not 1; check that each class has one column"
        table.refuse(wrong, cause)


def _class_order(
    table: Table, names: list[str], declared: Classes
) -> tuple[tuple[str, ...], list[int]]:
    """The classes in order, and the position among them of each of `names`."""
    classes = declared
    if not declared.names:
        # A result's columns are in the order of its classes already.
        order = range(len(names)) if _is_result(table) else natural_order(names)
        classes = Classes(tuple(names[position] for position in order))
    class_of = classes.spellings(names, numbered=True)
    if len(set(class_of.values())) < len(names):
        odd = next((name for name in names if name not in class_of), names[-1])
        raise InputError(
            f"{table.name}: its columns, such as {show(odd)}, are not each a different one of the "
            f"classes {listing(classes.names)}; rename them, or change ",
            Option("classes"),
        )
    note = spelling_note(class_of)
    if note:
        table.note(note)
    return classes.names, [classes.code(class_of[name]) for name in names]
