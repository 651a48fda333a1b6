"""A result as an audit sees it, and the ticket that ties each row of a sheet to that audit.

Users store sheets. So the order, the fingerprint and the draw below are version 1 of a format:
a change to any of them needs a new version beside this one.
"""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np

from ldlcc_ref.downstream.audit import Audit, Plan
from ldlcc_ref.formats import ResultFile, id_key, matched_spellings, read_result
from ldlcc_ref.frames import cells, frame_columns
from ldlcc_ref.job.columns import tally_entries
from ldlcc_ref.names import as_text, is_missing, natural_order
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints

_LAST_IN_ORDER = frozenset({"assumed", "network_disagrees"})
_SHARE = r"([01]\.\d+|\d(?:\.\d+)?e-\d+)"
_TICKET = re.compile(
    rf"v1/target={_SHARE}/risk={_SHARE}/seed=(\d+)/k=(\d+)/n=(\d+)/result=(\w+)/row=(\w+)"
)


@dataclass(frozen=True, eq=False)
class Frozen:
    """N items in the result's own order."""

    columns: dict[str, list[Any]]  # the result's, with their types
    items: list[str]
    classes: dict[str, Any]  # each name, and the value that the result has for it
    labels: Ints  # (N,) positions in `classes`; -1 for none
    order: Ints  # (N,) most trusted first
    doubt: Floats  # (N,) along `order`
    fingerprint: str  # of the ids and labels along `order`


@dataclass(frozen=True)
class Ticket:
    """All that is needed to draw an audit again."""

    plan: Plan
    seed: int
    fingerprint: str

    def __str__(self) -> str:
        plan = self.plan
        return (
            f"v1/target={plan.target_accuracy}/risk={plan.risk}/seed={self.seed}"
            f"/k={plan.tolerance}/n={plan.size}/result={self.fingerprint}"
        )

    def row_codes(self, items: Iterable[str]) -> list[str]:
        """A hash of the ticket and each item, so that an edit of either one shows."""
        prefix = str(self)
        return [_hash(f"{prefix}/{item}") for item in items]

    def draw(self, frozen: Frozen) -> Audit:
        """The audit is the n items with the lowest codes."""
        sample = np.argsort(self.row_codes(frozen.items), kind="stable")[: self.plan.size]
        return Audit(self.plan, frozen.order, frozen.doubt, sample)


def read_ticket(cell: str) -> tuple[Ticket, str]:
    """A row's ticket and its code."""
    if not (match := _TICKET.fullmatch(cell)):
        if re.match(r"v(?!1/)\d+/", cell):
            raise ValueError("a later release wrote this ticket; upgrade ldlcc_ref")
        raise ValueError("the ticket was changed; copy it back from the sheet as it was sent")
    target, risk, seed, tolerance, size, fingerprint, code = match.groups()
    plan = Plan(float(target), float(risk), int(tolerance), int(size))
    return Ticket(plan, int(seed), fingerprint), code


def freeze(result: Any, classes: Iterable[Any] | None = None) -> Frozen:
    """`result` is a path, a `ResultFile`, a table of its columns, or has them as `.columns`."""
    columns = _result_columns(result)
    items, labels = texts(columns["item"]), texts(columns["label"])
    if len(set(items) - {""}) < len(items):
        raise ValueError("result must have a different id for each item")
    given = checks.real_array("confidence", columns["confidence"], 1)
    confidence = checks.probabilities("confidence", np.nan_to_num(given))
    statuses = texts(columns.get("status", [""] * len(items)))
    doubted = np.array([not _LAST_IN_ORDER.isdisjoint(words.split("+")) for words in statuses])
    unlabelled = np.array([not label for label in labels])
    # Six decimals survive a spreadsheet, and a hash settles ties whatever the order of the rows.
    ties = np.array(list(map(_hash, items)))
    order = np.lexsort((ties, -np.rint(confidence * 1e6), doubted, unlabelled))
    doubt = np.maximum(1 - confidence, np.maximum(doubted / 2, unlabelled))
    known = _classes(columns, classes)
    position = {name: index for index, name in enumerate(known)}
    return Frozen(
        columns=columns,
        items=items,
        classes=known,
        labels=np.array([position.get(label, -1) for label in labels]),
        order=order,
        doubt=doubt[order],
        fingerprint=_hash(json.dumps([[items[i], labels[i]] for i in order.tolist()])),
    )


def texts(column: Iterable[Any]) -> list[str]:
    return ["" if is_missing(value) else as_text(value) for value in column]


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _result_columns(result: Any) -> dict[str, list[Any]]:
    result = read_result(result) if is_path(result) else result
    if isinstance(result, ResultFile):
        columns = {**result.others, "item": result.items, "label": result.labels}
        columns |= {"confidence": result.confidence, "votes": result.votes, "status": result.status}
    else:
        inner = getattr(result, "columns", None)
        columns = frame_columns("result", inner if isinstance(inner, dict) else result)
    if not {"item", "label", "confidence"} <= set(columns):
        raise ValueError("result must have the columns item, label and confidence")
    return {str(name): cells(column) for name, column in columns.items()}


def _classes(columns: dict[str, list[Any]], declared: Iterable[Any] | None) -> dict[str, Any]:
    """Those declared, and any other that the result names: a class may be no item's label."""
    if isinstance(declared, str):
        raise ValueError(f"classes must be a sequence of names, not {declared!r}")
    tallies = set(texts(columns.get("tally", [])))
    values = [name for tally in tallies for name, _ in tally_entries(tally)]
    values += [name[2:] for name in columns if name.startswith("p_")]
    labels = {*columns.get("runner_up", []), *columns["label"]}
    # A spreadsheet makes TRUE of the label true, but leaves the tally as it was.
    respelled = set(map(id_key, set(texts(labels)).difference(values)))
    values = [name for name in values if id_key(name) not in respelled]
    found = {as_text(value): value for value in (*values, *labels) if not is_missing(value)}
    names = list(found)
    first = {as_text(value): value for value in (() if declared is None else declared)}
    same = matched_spellings(first, names)
    first = {same.get(name, name): value for name, value in first.items()}
    return first | {names[index]: found[names[index]] for index in natural_order(names)}


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]
