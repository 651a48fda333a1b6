"""What the expert should answer next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ldlcc_ref.delivery.audits import Audit, Case
from ldlcc_ref.delivery.frozen import texts
from ldlcc_ref.delivery.plans import Goal, keep_to, new_ticket
from ldlcc_ref.delivery.rounds import advice_before, first_round, next_round
from ldlcc_ref.delivery.rows import Rows
from ldlcc_ref.delivery.shown import Showing, shown_columns
from ldlcc_ref.delivery.workbook import workbook
from ldlcc_ref.downstream.accuracy import Plan
from ldlcc_ref.downstream.budget import BudgetPlan
from ldlcc_ref.formats.answers import UNSURE_CHOICE, choices
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.messages import counted, listing
from ldlcc_ref.formats.sheet_rows import question_column
from ldlcc_ref.formats.tables.sources import PathLike
from ldlcc_ref.formats.tickets import is_as_sent
from ldlcc_ref.formats.writing import check_suffix, input_paths, write_files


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
    audits = case.audits(ticket, frozen)
    notes = case.notes(audits)
    if case.drawn:
        keep_to(ticket, goal)
        asked, total, message = next_round(audits, budget)
    else:
        asked, total, message = first_round(audits)
        notes += advice_before(audits, total)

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
