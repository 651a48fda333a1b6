"""What the expert should answer next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ldlcc_ref.delivery import wording
from ldlcc_ref.delivery.audits import Audit, Case
from ldlcc_ref.delivery.frozen import texts
from ldlcc_ref.delivery.plans import Goal, keep_to, new_ticket
from ldlcc_ref.delivery.rows import Rows
from ldlcc_ref.delivery.shown import Showing, shown_columns
from ldlcc_ref.delivery.workbook import workbook
from ldlcc_ref.downstream.accuracy import Plan
from ldlcc_ref.downstream.audit import expected_answers
from ldlcc_ref.downstream.budget import BudgetPlan
from ldlcc_ref.downstream.one_class import ClassPlan
from ldlcc_ref.downstream.teaching import teaching_sheet
from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.answers import UNSURE_CHOICE, choices
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.messages import counted, listing
from ldlcc_ref.formats.sheet_rows import question_column
from ldlcc_ref.formats.tables.sources import PathLike
from ldlcc_ref.formats.tickets import is_as_sent
from ldlcc_ref.formats.writing import check_suffix, input_paths, write_files
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Ints


@dataclass(frozen=True, eq=False, repr=False)
class Sheet:
    """Rows for the expert. Fill in `columns["answer"]`, or `save` the sheet and send it."""

    columns: dict[str, list[Any]]  # without rows if nothing is left to answer
    classes: tuple[str, ...]  # of all questions
    choices: dict[str, tuple[str, ...]]  # what may be written in each column of answers
    blind: bool  # whether our labels and the votes are withheld
    target_accuracy: float | None  # None for a budget, or for the targets of one class
    expected_answers: int  # in all, with those already given; an estimate until the audit is back
    is_last: bool  # whether no further sheet is planned
    message: str
    notes: tuple[str, ...]
    inputs: tuple[Path, ...]

    def __repr__(self) -> str:
        return f"Sheet({counted(len(self.columns['item']), 'row')} of {listing(self.columns, 8)})"

    def save(self, path: PathLike) -> None:
        """Write the sheet. An input, or a file that may hold answers, is never overwritten.

        path: a workbook (.xlsx), which has a drop-down of the classes, or a plain table.
        """
        if Path(path).suffix.lower() != ".xlsx":
            check_suffix(path)
            write_files([(path, self.columns)], inputs=self.inputs)
            return
        columns = {name: texts(cells) for name, cells in self.columns.items()}
        is_blank = all(map(is_as_sent, zip(*columns.values(), strict=True)))
        content = workbook(columns, self.choices, is_blank)
        write_files([(path, content)], inputs=self.inputs)


def next_sheet(
    result: Any,
    answers: Any = (),
    *,
    target_accuracy: float | None = None,
    budget: int | None = None,
    positive: Any = None,
    target_recall: float | None = None,
    target_precision: float | None = None,
    risk: float | None = None,
    seed: int | None = None,
    items: Any = None,
    item: str | None = None,
    show: str | Iterable[str] | None = None,
    classes: Iterable[Any] | None = None,
    encoding: str | None = None,
) -> Sheet:
    """The blind audit of `result`, or, given the `answers` so far, what is still to be answered.

    A table is a path, a data frame or a mapping of columns. The first sheet fixes the goal, the
    risk and the seed.

    Args:
        result: What `label_items` or `label_questions` returns, a stored result, or any table of
            ids with labels or probabilities.
        answers: The returned sheets, each a table.
        target_accuracy: The accuracy to show. Without another goal it is 0.95.
        budget: In place of a target, the rows of one blind sheet. Given with the `answers` of an
            audit that has a target, it limits the answers in all.
        positive: In place of the accuracy, the class whose recall and precision are to be shown.
        target_recall: The share of that class's members that must have its label.
        target_precision: The share of its labels that must be right. Without either, both are 0.9.
        risk: The chance of a false statement, 0.05 by default.
        seed: Picks the draw, 0 by default.
        items: A table with the item ids and what the expert needs to judge them.
        item: Its column of ids, if that is in doubt.
        show: Its columns that the expert sees. It is needed unless there is only one.
        classes: Adds classes that the result does not name.
        encoding: Of the text files, if they are not in Unicode or Windows-1252.

    >>> result = {"item": range(500), "label": ["cat"] * 500, "confidence": [0.999] * 500}
    >>> next_sheet(result)
    Sheet(54 rows of 'item', 'answer', 'ticket')
    """
    case = Case(result, answers, classes, encoding)
    goal = Goal(target_accuracy, budget, positive, target_recall, target_precision, risk, seed)
    ticket, frozen = case.drawn or new_ticket(case.by_question, goal)
    if case.drawn:
        keep_to(ticket, goal)
    audits = case.audits(ticket, frozen)
    notes = case.notes(audits)
    if case.drawn:
        asked, total, message = _next_round(audits, budget)
    else:
        asked, total, message = _first_round(audits)
        notes += _advice(audits, total)

    rows = Rows(audits, asked, ticket)
    all_classes = tuple({name: None for audit in audits for name in audit.labels.classes})
    showing = Showing(items, item, show, encoding)
    details = shown_columns(showing, rows.all_items, rows.positions, Classes(all_classes), notes)
    plan = audits[0].plan
    return Sheet(
        columns=rows.columns(details),
        classes=all_classes,
        choices=_choices(audits, notes),
        blind=rows.blind,
        target_accuracy=plan.target_accuracy if isinstance(plan, Plan) else None,
        expected_answers=total,
        is_last=isinstance(plan, BudgetPlan) or not rows.blind,
        message=message,
        notes=tuple(notes),
        inputs=case.inputs + input_paths(items),
    )


def _to_ask(audits: Sequence[Audit]) -> list[Ints]:
    """The items to ask for under each question.

    An audit of one class favours the items that have its label, so a lone cell would give that
    label away. Each of its rows therefore asks every question that is still open.
    """
    asked = [audit.verdict.to_answer for audit in audits]
    if len(audits) == 1 or not isinstance(audits[0].plan, ClassPlan):
        return asked
    rows = _items_in(audits, asked)
    whole_rows = []
    for audit, needed in zip(audits, asked, strict=True):
        has_row = np.array([item in rows for item in audit.labels.items])
        is_open = (audit.given < 0) & ~audit.unsure
        whole_rows.append(np.union1d(needed, np.flatnonzero(has_row & is_open)))
    return whole_rows


def _items_in(audits: Sequence[Audit], asked: Sequence[Ints]) -> set[str]:
    items: set[str] = set()
    for audit, positions in zip(audits, asked, strict=True):
        items.update(audit.labels.items[i] for i in positions.tolist())
    return items


def _first_round(audits: Sequence[Audit]) -> tuple[list[Ints], int, str]:
    """The items to ask for under each question, the answers to expect in all, and a forecast."""
    asked = _to_ask(audits)
    total = 0
    for audit, positions in zip(audits, asked, strict=True):
        beyond_the_plan = len(positions) - len(audit.verdict.to_answer)
        total += min(expected_answers(audit.plan, audit.lineup) + beyond_the_plan, len(audit.given))
    plan = audits[0].plan
    items = _items_in(audits, asked)
    if not items:
        return asked, 0, "The expert's earlier answers are enough, so this sheet is empty."

    size = counted(len(items), "item")
    each = ""
    if len(audits) > 1:
        size += f" and {counted(sum(map(len, asked)), 'answer')}"
        each = f" for each of {len(audits)} questions"
    if isinstance(plan, BudgetPlan):
        message = f"The sheet has {size}, to be answered blind"
        if plan.doubtful:
            message += f": the {plan.doubtful:,} most doubtful, and a random sample of the others"
        message += f". The answers will give a lower bound on the accuracy{each}"
        return asked, total, f"{message}, with {wording.confidence_of(plan)}."

    message = (
        f"The target is {wording.target_of(audits[0])}{each}, with {wording.confidence_of(plan)}. "
        f"The audit has {size}, to be answered blind. "
    )
    if audits[0].labels.has_confidence:
        message += (
            f"With the review that follows, expect about {counted(total, 'answer')} in all; "
            "that is an estimate, only as good as the confidences."
        )
    else:
        message += "Without confidences, nothing says how long the review that follows will be."
    return asked, total, message


def _next_round(audits: Sequence[Audit], budget: int | None) -> tuple[list[Ints], int, str]:
    """As `_first_round`, once answers have come back."""
    asked = _to_ask(audits)
    done = sum(audit.n_seen for audit in audits)
    total = done + sum(map(len, asked))
    is_budget_audit = isinstance(audits[0].plan, BudgetPlan)
    if all(audit.verdict.shown for audit in audits):
        why = "Every row has come back" if is_budget_audit else "The target is shown"
        return asked, done, f"{why}, so this sheet is empty."

    message = wording.what_is_missing(audits)
    if budget is not None and not is_budget_audit:
        if len(audits) > 1:
            raise InputError(Option("budget"), " cannot cut a review of several questions short")
        if total > checks.whole_number("budget", budget, 1):
            room = max(budget - done, 0)
            message += (
                f" The budget leaves room for {room:,}, so expect to show less than the target."
            )
            return [asked[0][:room]], done + room, message
    if any(audit.verdict.draw.sampled[audit.verdict.to_answer].any() for audit in audits):
        forecast = sum(expected_answers(audit.plan, audit.lineup) for audit in audits)
        return asked, max(total, forecast), message
    return asked, total, f"{message} That makes {total:,} in all."


def _advice(audits: Sequence[Audit], total: int) -> list[str]:
    """What the user may want to change before the first sheet goes out."""
    plan = audits[0].plan
    advice: list[str] = []
    if len(audits) > 1 and len(audits) * plan.risk > 0.05 + 1e-9:
        shared_risk = float(np.floor(1e6 * 0.05 / len(audits)) / 1e6)
        advice.append(
            Message(
                f"the risk is for each question on its own; for all {len(audits)} statements to "
                "hold together with 95% confidence, draw with ",
                Option("risk", shared_risk),
            )
        )
    is_cross_vote = all("runner_up" in a.labels.columns and a.labels.votes.any() for a in audits)
    if isinstance(plan, Plan) and is_cross_vote:
        size = max(teaching_sheet(audit.lineup, total // len(audits)) for audit in audits)
        if size:
            advice.append(
                Message(
                    "on a job this large, a small first sheet usually pays for itself: "
                    "draw one with ",
                    Option("budget", size),
                    ", run ldlcc label again with that sheet in ",
                    Option("answers"),
                    ", and audit the new result instead",
                )
            )
    return advice


def _choices(audits: Sequence[Audit], notes: list[str]) -> dict[str, tuple[str, ...]]:
    columns = {}
    for audit in audits:
        spelled = choices(audit.labels.classes)
        bracketed = [choice for choice in spelled if choice not in audit.labels.classes]
        if bracketed:
            notes.append(
                "a spreadsheet would take some classes for one number, so the expert should "
                f"write them in brackets, as the workbook's list does: {listing(bracketed)}"
            )
        name = question_column("answer", audit.question)
        columns[name] = tuple(dict.fromkeys([*spelled, UNSURE_CHOICE]))
    return columns
