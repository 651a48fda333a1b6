"""What the expert should answer next."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ldlcc_ref.delivery.answers import (
    UNSURE,
    Answers,
    Table,
    answer_codes,
    as_table,
    holds_classes,
    keep_answers,
    read_answers,
)
from ldlcc_ref.delivery.final import percent, what_is_missing
from ldlcc_ref.delivery.frozen import Frozen, Ticket, freeze, texts
from ldlcc_ref.delivery.workbook import workbook
from ldlcc_ref.downstream.audit import DEFAULT_RISK, Audit, check_audit, make_plan
from ldlcc_ref.formats import (
    PathLike,
    counted,
    find_columns,
    header_key,
    id_key,
    listing,
    match_ids,
    write_files,
    write_table,
)
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Ints

_TELLING = re.compile(r"tally|votes|status|p_.+")  # of a result
_FIGURE = re.compile(r"[-+0-9.,e%]+|true|false|x", re.IGNORECASE)
_ROWS_JUDGED = 1000


@dataclass(frozen=True, eq=False)
class Sheet:
    """Rows for the expert. Fill in `columns["answer"]`, or `save` the sheet and send it."""

    columns: dict[str, list[Any]]  # without rows if nothing is left to answer
    classes: tuple[str, ...]
    blind: bool  # whether our labels and the votes are withheld
    target_accuracy: float
    expected_answers: int  # in all, with those already given; an estimate until the audit is back
    message: str
    notes: tuple[str, ...]

    def save(self, path: PathLike) -> None:
        """Write a workbook (.xlsx) or a plain table. A file with answers is never overwritten."""
        keep_answers(path, self.columns)
        if Path(path).suffix.lower() == ".xlsx":
            choices = list(dict.fromkeys([*self.classes, UNSURE]))
            write_files([(path, workbook(self.columns, choices))])
        else:
            write_table(path, self.columns)


def next_sheet(
    result: Any,
    answers: Any = (),
    *,
    target_accuracy: float | None = None,
    budget: int | None = None,
    risk: float | None = None,
    seed: int | None = None,
    items: Any = None,
    classes: Iterable[Any] | None = None,
) -> Sheet:
    """The blind audit of `result`, or, given the `answers` so far, the items still to review.

    `result` is a path, a `ResultFile`, or what `label_items` returns. `answers` lists returned
    sheets, and `items` is a table with each item's text; a table is a path, a data frame or a
    mapping of columns. `classes` adds classes that the result does not name.

    The first sheet fixes the target (0.95, or the highest that `budget` answers should show), the
    risk (0.05) and the seed (0). Later, `budget` limits the answers in all.

    >>> result = {"item": range(500), "label": ["cat"] * 500, "confidence": [0.999] * 500}
    >>> sheet = next_sheet(result)
    >>> list(sheet.columns), len(sheet.columns["item"])
    (['item', 'answer', 'ticket'], 54)
    """
    frozen = freeze(result, classes)
    if (returned := read_answers(frozen, answers)) is None:
        risk = DEFAULT_RISK if risk is None else risk
        plan = make_plan(frozen.doubt, target_accuracy, budget, risk)
        ticket = Ticket(plan, checks.whole_number("seed", seed or 0, 0), frozen.fingerprint)
        audit, notes = ticket.draw(frozen), []
        rows, total, message = audit.sample, audit.expected_answers, _forecast(audit, budget)
    else:
        ticket, notes = returned.ticket, list(returned.notes)
        _keep_to("target accuracy", ticket.plan.target_accuracy, target_accuracy)
        _keep_to("risk", ticket.plan.risk, risk)
        _keep_to("seed", ticket.seed, seed)
        audit = ticket.draw(frozen)
        rows, total, message = _next_rows(frozen, audit, returned, budget)
    blind = bool(np.isin(rows, audit.sample).any())
    columns = _columns(frozen, ticket, rows.tolist(), blind, items, notes)
    target = ticket.plan.target_accuracy
    return Sheet(columns, tuple(frozen.classes), blind, target, total, message, tuple(notes))


def _forecast(audit: Audit, budget: int | None) -> str:
    plan = audit.plan
    goal = f"{percent(plan.target_accuracy)} accuracy with {percent(1 - plan.risk)} confidence"
    opening = f"A budget of {budget:,} should show" if budget else "The target is"
    return (
        f"{opening} {goal}. The audit has {counted(plan.size, 'item')}, to be answered blind. "
        f"With the review that follows, expect about {counted(audit.expected_answers, 'answer')} "
        "in all; that is an estimate, only as good as the confidences."
    )


def _next_rows(
    frozen: Frozen, audit: Audit, answers: Answers, budget: int | None
) -> tuple[Ints, int, str]:
    """The items to ask for, the answers to expect in all, and why."""
    verdict = check_audit(audit, frozen.labels, answers.given, unsure=answers.unsure)
    rows, done = verdict.to_answer, int(np.sum((answers.given >= 0) | answers.unsure))
    if verdict.shown:
        return rows, done, "The target is shown, so this sheet is empty."
    total, message = done + len(rows), what_is_missing(audit, verdict, answers)
    if budget is not None and total > checks.whole_number("budget", budget, 1):
        rows = rows[: max(budget - done, 0)]
        room = f"The budget leaves room for {len(rows):,}, so expect to show less than the target."
        return rows, done + len(rows), f"{message} {room}"
    if np.isin(rows, audit.sample).any():
        return rows, max(total, audit.expected_answers), message
    return rows, total, f"{message} That makes {total:,} in all."


def _keep_to(name: str, drawn: float, given: float | None) -> None:
    if given is not None and abs(given - drawn) > 1e-12:
        raise ValueError(
            f"the audit was drawn with a {name} of {drawn}, and to choose {given} after seeing "
            "answers would void the guarantee; leave it out"
        )


def _columns(
    frozen: Frozen, ticket: Ticket, rows: list[int], blind: bool, items: Any, notes: list[str]
) -> dict[str, list[Any]]:
    ids = [frozen.items[row] for row in rows]
    ours = [] if blind else ["label", "tally" if "tally" in frozen.columns else "votes"]
    return {
        "item": [frozen.columns["item"][row] for row in rows],
        **({} if items is None else _item_details(items, frozen, ids, notes)),
        **{n: [frozen.columns[n][row] for row in rows] for n in ours if n in frozen.columns},
        "answer": [None] * len(rows),
        "ticket": [f"{ticket}/row={code}" for code in ticket.row_codes(ids)],
    }


def _item_details(
    source: Any, frozen: Frozen, ids: list[str], notes: list[str]
) -> dict[str, list[Any]]:
    """The columns of `source` for `ids`. An export will do: what is about a vote is left out."""
    table = as_table("items", source)
    flat = [
        pair for whole in zip(table.header, table.columns, strict=True) for pair in _opened(*whole)
    ]
    table = replace(table, header=[name for name, _ in flat], columns=[cells for _, cells in flat])
    key = _id_column(table, frozen.items)
    matches = match_ids(table.columns[key], frozen.items)
    owners = [matches.get(cell) for cell in table.columns[key]]
    if absent := sorted(set(ids) - set(owners)):
        notes.append(f"{table.name} lacks {counted(len(absent), 'item')}: {listing(absent)}")
    details: dict[str, list[Any]] = {}
    varying, telling = [], []
    for index, (name, column) in enumerate(zip(table.header, table.columns, strict=True)):
        pairs = {(item, cell) for item, cell in zip(owners, column, strict=True) if item and cell}
        if index == key or not pairs:
            continue
        if len(values := dict(pairs)) < len(pairs):
            varying.append(name)
        elif _tells(name, column, list(frozen.classes)):
            telling.append(name)
        else:
            taken = ("", "item", "label", "votes", "answer", "ticket")
            while header_key(name) in taken or name in details:
                name = f"item_{name or index + 1}"
            details[name] = [values.get(item) for item in ids]
    for names, why in (varying, "differ within an item"), (telling, "could give a label away"):
        if names:
            notes.append(f"{table.name}: left out columns that {why}: {listing(names)}")
    return details


def _opened(name: str, column: list[str]) -> Iterator[tuple[str, list[str]]]:
    """A column of JSON objects becomes one for each key, such as data.text."""
    try:
        records = [json.loads(cell or "{}", parse_float=str) for cell in column]
        keys = {key: None for record in records for key in record.keys()}  # noqa: SIM118
    except (ValueError, AttributeError, RecursionError):
        keys = {}
    if not keys or len(keys) > 2 * max(map(len, records)):  # then the keys are ids
        yield name, column
        return
    for key in keys:
        values = (record.get(key) for record in records)
        cells = (
            json.dumps(v, ensure_ascii=False) if isinstance(v, list | dict) else v for v in values
        )
        yield from _opened(f"{name}.{key}", texts(cells))


def _tells(name: str, column: list[str], classes: list[str]) -> bool:
    """Whether a column holds classes, alone or within lists, or a figure for one of them."""
    filled = [cell for cell in column if cell][:_ROWS_JUDGED]
    if _TELLING.fullmatch(name) or holds_classes(column, classes):
        return True
    if all(map(_FIGURE.fullmatch, filled)):
        return any(_words(word) in _words(name) for word in (*classes, "confidence", "agreement"))
    parts = [{*map(str.strip, re.split(r"""[][{}"',;|:]""", cell))} - {""} for cell in filled]
    known = {part for part, code in answer_codes(set().union(*parts), classes).items() if code >= 0}
    pairs = zip(filled, parts, strict=True)
    return 2 * sum(bool(p & known) if c[0] in "[{" else p <= known for c, p in pairs) > len(filled)


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {text.casefold()} ")


def _id_column(table: Table, items: list[str]) -> int:
    """The column called item, or else the one that names the most items."""
    known = set(map(id_key, items))
    values = [set(column) for column in table.columns]
    counts = [len(known.intersection(map(id_key, distinct))) for distinct in values]
    best = [index for index, count in enumerate(counts) if count == max(counts)]
    called = [index for index, name in enumerate(table.header) if header_key(name) == "item"]
    fewest = min(len(values[index]) for index in best)  # an id for each vote can name all items too
    usual = [
        i for i in find_columns(table.header)["item"] if i in best and len(values[i]) == fewest
    ]
    found = called or usual or best
    if not counts[found[0]] or any(table.columns[i] != table.columns[found[0]] for i in found):
        raise ValueError(
            f"{table.name} needs one column with the result's ids ({listing(items, 3)}); "
            "add it if there is none, and call it 'item'"
        )
    return found[0]
