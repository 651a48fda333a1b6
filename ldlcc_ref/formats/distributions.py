"""Probabilities of the classes from elsewhere: a model's output, or a result's soft labels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ldlcc_ref.formats.classes import Classes, check_classes, spelling
from ldlcc_ref.formats.joins import Items, Join, join, open_by_item, refuse_row
from ldlcc_ref.formats.table import Table, numbers_in
from ldlcc_ref.messages import counted, listing
from ldlcc_ref.names import natural_order
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Mask

PREDICTION_TITLES = ("label", "prediction", "predicted", "predicted_label", "pred", "y_pred")
_PREFIX = re.compile(r"^(p|prob|proba|probability)[_ ](?=.)", re.IGNORECASE)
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
        """P with a column for each of a job's `classes`, which include its own."""
        positions = [classes.index(name) for name in self.classes]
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

    One column is enough for two classes. A row that misses a sum of 1 by rounding is scaled, and
    an empty one is left out.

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
        names = _two_classes(table, "".join(names), declared or voted)
    names = names or _untitled_classes(table, P.shape[1], declared, voted)
    names = _spelled_like(table, names, declared or voted, bool(declared))

    filled = np.asarray(~np.isnan(P).all(axis=1))
    _check_distributions(table, P, filled)
    ids, rows = joined.one_row_each(P, filled)
    # A result's columns are in the order of its classes already.
    order = range(len(names)) if is_result else natural_order(names)
    ordered = declared or tuple(names[position] for position in order)
    column_of = {name: position for position, name in enumerate(ordered)}
    scaled = np.zeros((len(rows), len(ordered)), P.dtype)
    scaled[:, [column_of[name] for name in names]] = np.maximum(P[rows], 0)
    scaled /= scaled.sum(axis=1, keepdims=True)
    P = checks.distributions(scaled)
    return DistributionFile(ids, ordered, P, tuple(table.notes), joined.originals)


def _probabilities(joined: Join, is_result: bool) -> tuple[Floats, list[str]]:
    """The numbers (N, columns), and the class of each column, unless they have no titles."""
    table = joined.table
    indices = [index for index in joined.other_columns if _PREFIX.match(table.titles[index])]
    if not indices and not is_result:
        others = table.find_all("", *PREDICTION_TITLES, "truth", "ground_truth")
        indices = [index for index in joined.other_columns if index not in others]
    if not indices:
        raise ValueError(f"{table.name} has no p_CLASS columns, which --distribution writes")
    P = np.column_stack([numbers_in(table, index) for index in indices])
    if table.is_array or P.shape[1] > len(indices) == 1:  # or one column of vectors
        return P, []
    if P.shape[1] > len(indices):
        raise ValueError(f"{table.name} has vectors beside other columns; keep one or the other")
    names = [_PREFIX.sub("", table.titles[index]) for index in indices]
    return P, check_classes(f"the header of {table.name}", names)


def _two_classes(table: Table, name: str, classes: Sequence[str]) -> list[str]:
    """The class that one column of probabilities leaves out, and then its own."""
    for pair in [classes] if len(classes) > 1 else _OPPOSITES:
        spelled = list(map(spelling, pair))
        if len(pair) == 2 and spelling(name) in spelled:
            position = spelled.index(spelling(name))
            return [pair[1 - position], pair[position]]
    raise ValueError(
        f"{table.name} has one column of probabilities; give a column for each class, or if "
        "there are two, title it p_CLASS and name both with --classes"
    )


def _untitled_classes(
    table: Table, n_columns: int, declared: Sequence[str], voted: Sequence[str]
) -> list[str]:
    """The classes that were declared, or else 0, 1, 2 and so on."""
    names = list(declared or map(str, range(n_columns)))
    known = set(voted)
    is_in_order = list(voted) == [name for name in names if name in known]
    if len(names) != n_columns or not (declared or is_in_order):
        raise ValueError(
            f"{table.name} has {counted(n_columns, 'column')} without titles; list the class of "
            "each with --classes, or give a table with a column for each class"
        )
    return names


def _spelled_like(
    table: Table, names: list[str], classes: Sequence[str], are_declared: bool
) -> list[str]:
    """The `names` as the job spells them. Unless classes are declared, some may be new."""
    codes = Classes(tuple(classes)).codes(names)
    spelled = [classes[q] if q >= 0 else name for name, q in zip(names, codes, strict=True)]
    n_needed = len(names) if are_declared else min(len(classes), 2)
    if len(set(spelled)) < len(names) or np.sum(codes >= 0) < n_needed:
        raise ValueError(
            f"{table.name}: its columns {listing(names, 12)} do not match the classes "
            f"{listing(classes, 12)}; title each like one class"
        )
    return spelled


def _check_distributions(table: Table, P: Floats, filled: Mask) -> None:
    """Refuse a row that is further from a distribution than rounding to two decimals explains."""
    if not filled.any():
        raise ValueError(f"{table.name} has only empty cells; export it again")
    refuse_row(table, filled & np.isnan(P).any(axis=1), "lacks a probability; write 0 for none")
    is_outside = (P.min(axis=1) < -_ROUNDING) | (P.max(axis=1) > 1 + _ROUNDING)
    refuse_row(table, is_outside, "has a value outside 0 to 1; give probabilities")
    slack = min(0.005 * P.shape[1], 0.05) + _ROUNDING
    is_off = np.abs(P.sum(axis=1, dtype=np.float64) - 1) > slack
    refuse_row(table, is_off, "does not sum to 1; give each class one column")
