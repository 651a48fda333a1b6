"""Probabilities of the classes from elsewhere: a model's output, or a result's soft labels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ldlcc_ref.formats.classes import Classes, check_classes, spelling
from ldlcc_ref.formats.gold import numbered_classes
from ldlcc_ref.formats.joins import Items, Join, join, open_by_item, refuse_row, required_numbers
from ldlcc_ref.formats.table import Table, title_key
from ldlcc_ref.messages import counted, listing, show
from ldlcc_ref.names import natural_order
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Mask

PREDICTION_TITLES = ("label", "prediction", "predicted", "predicted_label", "pred", "y_pred")
_PREFIX = re.compile(r"(p|prob|proba|probability)_(?=.)", re.IGNORECASE)
_OF_ANY_CLASS = ("p", "prob", "proba", "probability", "score", "value")
_OPPOSITES = (("0", "1"), ("no", "yes"), ("False", "True"), ("negative", "positive"))
_ROUNDING = 1e-6  # of a float32, from which text may have been printed too


@dataclass(frozen=True, eq=False)
class DistributionFile:
    """A distribution over the classes for each item that a table names."""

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
            raise ValueError(
                f"--probabilities has the classes {listing(self.classes)}, which are not the "
                f"job's ({listing(classes)}); title its columns like the labels"
            )
        ordered = np.zeros((len(self.P), len(classes)))
        ordered[:, positions] = self.P
        return ordered


def read_distributions(
    path: Any,
    *,
    classes: Sequence[Any] | None = None,
    encoding: str | None = None,
    items: Items | Sequence[Any] | None = None,
    voted: Sequence[str] = (),
    item: str | None = None,
) -> DistributionFile:
    """Each item's probabilities, from a column `cat` or `p_cat` for each class.

    path: a file, a data frame, a mapping of columns, or an array (N, Q).
    classes: the classes in order, which an array's columns follow.
    encoding: that of a text file, where it is not to be recognised.
    items: the ids of a job's votes, if the probabilities go with some.
    voted: the classes of those votes.
    item: the column of ids, if it has no usual title.

    One column is enough for two classes. Rows that sum to 1 as nearly as their digits or their type
    allow are scaled to sum to exactly 1.

    >>> read_distributions({"item": ["a"], "elm": [0.25], "oak": [0.75]}).P.tolist()
    [[0.25, 0.75]]
    """
    job = Items.of(() if items is None else items)
    declared = Classes.declared(classes).names
    table = open_by_item(path, "probabilities", encoding, Items(job.names, item or job.column))
    joined = join(table, job, item)
    is_result = bool(table.find_all("raw_confidence"))
    P, names = _probabilities(joined, is_result)
    if P.shape[1] == 1 and not is_result:
        P = np.column_stack([1 - P, P])
        names = _two_classes(table, names[0] if names else "p", declared or voted)
    names = names or _classes_of_an_array(table, P.shape[1], declared, voted)
    names = _spelled_like(table, names, declared or voted, bool(declared))

    filled = ~np.isnan(P).all(axis=1)
    _check_distributions(table, P, filled)
    ids, rows = joined.in_order(joined.one_row_each(P, filled), job)
    # A result's columns are in the order of its classes already.
    order = range(len(names)) if is_result else natural_order(names)
    ordered = declared or tuple(names[position] for position in order)
    column_of = {name: position for position, name in enumerate(ordered)}
    scaled = np.zeros((len(rows), len(ordered)), P.dtype)
    scaled[:, [column_of[name] for name in names]] = np.maximum(P[rows], 0)
    scaled /= scaled.sum(axis=1, keepdims=True)
    notes = list(table.notes)
    if not filled.all():
        notes.append(f"{table.name}: {counted(int(np.sum(~filled)), 'empty row')} left out")
    P = checks.distributions(scaled)
    return DistributionFile(ids, ordered, P, tuple(notes), joined.originals or {})


def has_class_columns(table: Table) -> bool:
    """Whether a title says that its column holds a class's probability."""
    return any(map(_PREFIX.match, table.titles)) or bool(table.find_all(*_OF_ANY_CLASS))


def _probabilities(joined: Join, is_result: bool) -> tuple[Floats, list[str]]:
    """The numbers (N, columns), and the class of each column, unless they have no titles."""
    table = joined.table
    titles = {index: table.titles[index] for index in joined.other_columns if table.titles[index]}
    names = {
        i: title[found.end() :] for i, title in titles.items() if (found := _PREFIX.match(title))
    }
    if is_result and not names:
        raise ValueError(f"{table.name} has no p_CLASS columns; write it again with --distribution")
    if not names:
        labels = table.find_all(*PREDICTION_TITLES, "truth", "ground_truth")
        names = {index: title for index, title in titles.items() if index not in labels}
    if not names:
        raise ValueError(f"{table.name} has no probabilities; give a column for each class")
    P = np.column_stack([required_numbers(table, index) for index in names])
    if table.is_array or P.shape[1] > len(names) == 1:  # an array, or one column of vectors
        return P, []
    if P.shape[1] > len(names):
        raise ValueError(f"{table.name} has vectors beside other columns; keep one or the other")
    return P, check_classes(f"the header of {table.name}", names.values())


def _two_classes(table: Table, name: str, classes: Sequence[str]) -> list[str]:
    """The class that one column of probabilities leaves out, and then its own."""
    cause = f"{table.name} has one column of probabilities"
    if len(classes) > 2:
        raise ValueError(f"{cause}, but the classes are {listing(classes)}; give a column for each")
    code = Classes(tuple(classes)).code(name)
    if len(classes) == 2 and code >= 0:
        return [classes[1 - code], classes[code]]
    is_unnamed = title_key(name) in _OF_ANY_CLASS
    if is_unnamed and table.find_all(*PREDICTION_TITLES):
        raise ValueError(
            f"{cause}, which may be those of each row's label; give a column for each class, "
            "or title it p_CLASS if it is one class's"
        )
    for no, yes in _OPPOSITES:
        if set(map(spelling, classes)) <= {spelling(no), spelling(yes)}:
            if is_unnamed or spelling(name) == spelling(yes):
                return [no, yes]
            if spelling(name) == spelling(no):
                return [yes, no]
    if is_unnamed or len(classes) == 2:
        raise ValueError(f"{cause}; title it p_CLASS, such as {show('p_' + classes[-1])}")
    raise ValueError(f"{cause}, those of {show(name)}; name both classes with --classes")


def _classes_of_an_array(
    table: Table, n_columns: int, declared: Sequence[str], voted: Sequence[str]
) -> list[str]:
    """The classes that were declared, or else 0, 1, 2 and so on."""
    names = list(declared or map(str, range(n_columns)))
    if len(names) != n_columns or not set(voted) <= set(names):
        raise ValueError(
            f"{table.name} has {counted(n_columns, 'column')} without titles; list the class of "
            "each with --classes when fitting, or give a table with a column for each class"
        )
    return names


def _spelled_like(
    table: Table, names: list[str], classes: Sequence[str], are_declared: bool
) -> list[str]:
    """The `names` as the job spells them. Each must be another class, and a declared one."""
    known = Classes(tuple(classes))
    class_of = numbered_classes(names, classes) if are_declared else {}
    class_of |= {name: classes[code] for name in names if (code := known.code(name)) >= 0}
    spelled = [class_of.get(name, name) for name in names]
    if len(set(spelled)) < len(names) or (are_declared and len(class_of) < len(names)):
        raise ValueError(
            f"{table.name}: its columns {listing(names, 12)} are not each another of the classes "
            f"{listing(classes, 12)}; rename them, or change --classes"
        )
    return spelled


def _check_distributions(table: Table, P: Floats, filled: Mask) -> None:
    """Refuse a row that is further from a distribution than rounding explains."""
    if not filled.any():
        raise ValueError(f"{table.name} has only empty cells; export it again")
    refuse_row(table, filled & np.isnan(P).any(axis=1), "lacks a probability; write 0 for none")
    largest = P.max(axis=1)
    is_outside = (P.min(axis=1) < -_ROUNDING) | (largest > 1 + _ROUNDING)
    refuse_row(table, is_outside, "has a value outside 0 to 1; give probabilities")

    printed = largest[filled]
    digits = next((d for d in range(2, 8) if (printed.round(d) == printed).all()), 8)
    slack = np.clip(P.shape[1] * 0.5 * 10.0**-digits, 1e-3, 0.05)  # 1e-3 admits float16
    is_off = np.abs(P.sum(axis=1, dtype=np.float64) - 1) > slack + _ROUNDING
    refuse_row(table, is_off, "does not sum to 1; give each class one column")
