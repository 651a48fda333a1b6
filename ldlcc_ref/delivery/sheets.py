"""What the expert should answer next."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ldlcc_ref.delivery import rounds, wording
from ldlcc_ref.delivery.answers import (
    NOT_ASKED,
    UNSURE_CHOICE,
    answer_column,
    choices,
    open_sheets,
)
from ldlcc_ref.delivery.audits import QuestionAudit, open_audits
from ldlcc_ref.delivery.plans import Goal
from ldlcc_ref.delivery.shown import beside, shown_columns
from ldlcc_ref.delivery.tickets import is_as_sent
from ldlcc_ref.delivery.workbook import sheet_workbook, was_saved_again
from ldlcc_ref.downstream.draw import Forecast
from ldlcc_ref.formats.columns import long_table
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.results import read_labels
from ldlcc_ref.formats.table import Table, cell_text
from ldlcc_ref.formats.writing import Columns, PathLike, input_paths, write_files
from ldlcc_ref.messages import counted, listing


@dataclass(frozen=True, eq=False, repr=False)
class Sheet:
    """Rows for the expert. Fill in `columns["answer"]`, or `save` the sheet and send it."""

    columns: dict[str, list[Any]]  # without rows if nothing is left to answer
    choices: dict[str, tuple[str, ...]]  # what may be written in each column of answers
    forecast: Forecast  # an estimate of the answers still to be given, this sheet's among them
    is_last: bool  # whether no further sheet is planned
    should_teach: bool  # whether it should pay to label again with a few answers, and audit that
    message: str
    notes: tuple[str, ...]
    kept_name: str  # of the file that keeps the labels
    kept_labels: Columns | bytes
    inputs: tuple[Path, ...]

    def __repr__(self) -> str:
        return f"Sheet({counted(len(self.columns['item']), 'row')} of {listing(self.columns, 8)})"

    def save(self, path: PathLike) -> Path | None:
        """Write the sheet, and return the file beside it that keeps the labels for `deliver`.

        That file must not go to the expert. A sheet without rows needs none. An input, or a file
        that may hold answers, is never overwritten.

        path: a workbook (.xlsx), which has a drop-down of the classes, or a plain table.
        """
        outputs: list[tuple[PathLike, Any]] = [(path, self.columns)]
        if Path(path).suffix.lower() == ".xlsx":
            texts = {title: list(map(cell_text, cells)) for title, cells in self.columns.items()}
            outputs = [(path, sheet_workbook(texts, self.choices))]

        is_stream = str(Path(path).parent) in ("/dev", "/dev/fd")
        kept = None
        if self.columns["item"] and not is_stream:
            # Its name is a hash of the labels, so a file of that name already holds them.
            kept = Path(path).with_name(self.kept_name)
            if not kept.exists():
                outputs.append((kept, self.kept_labels))
        write_files(outputs, inputs=self.inputs, is_untouched=_is_untouched)
        return kept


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
    """The first sheet of an audit of `result`, or, given the `answers` so far, the next.

    A table is a path, a data frame or a mapping of columns. The first sheet fixes the goal, the
    risk and the seed. No sheet shows a label or a vote.

    Args:
        result: What `label_items` or `label_questions` returns, a stored result, or any table of
            ids with labels or probabilities.
        answers: The returned sheets, each a table.
        target_accuracy: The accuracy to show. Without another goal it is 0.95.
        budget: In place of a target, the rows of the one sheet. Given with the `answers` of an
            audit that has a target, it limits the answers in all.
        positive: In place of the accuracy, the class whose recall and precision are to be shown.
        target_recall: The share of that class's members that must have its label.
        target_precision: The share of its labels that must be right. Without either, both are 0.9.
        risk: The chance of a false statement, 0.05 by default.
        seed: Picks the draw, 0 by default.
        items: A table with the item ids and what the expert needs to judge them.
        item: Its column of ids, if that has no usual title.
        show: Its columns that the expert sees.
        classes: Adds classes that the result does not name.
        encoding: Of the text files, where it is not to be recognised.

    >>> result = {"item": range(500), "label": ["cat"] * 500, "confidence": [0.999] * 500}
    >>> next_sheet(result, budget=50)
    Sheet(50 rows of 'item', 'answer', 'ticket')
    """
    by_question = read_labels(result, classes=classes, encoding=encoding)
    goal = Goal(target_accuracy, budget, positive, target_recall, target_precision, risk, seed)
    audits = open_audits(by_question, open_sheets(answers, encoding), goal)
    asked = rounds.to_ask(audits)
    rows = sorted(set().union(*asked), key=audits[0].ticket.row_code)  # a row's place says nothing
    shown, notes = shown_columns(items, rows, show, item, encoding)
    for audit in audits:
        notes += audit.answers.notes
    forecast = rounds.forecast_of(audits, asked)
    n_asked = sum(map(len, asked))
    is_cut_short = len(audits[0].verdict.to_answer) > audits[0].room
    return Sheet(
        columns=_columns(audits, asked, rows, beside(["item"], shown)),
        choices={answer_column(audit.question): _choices(audit.labels) for audit in audits},
        forecast=forecast,
        is_last=n_asked == forecast.high or is_cut_short,
        should_teach=rounds.should_teach(audits),
        message=wording.outlook(audits, forecast, n_asked),
        notes=tuple(dict.fromkeys(notes)),
        kept_name=audits[0].ticket.kept_name,
        kept_labels=_copy_of(result, by_question),
        inputs=input_paths(list(by_question.values()), answers, items),
    )


def _columns(
    audits: Sequence[QuestionAudit],
    asked: Sequence[set[str]],
    rows: Sequence[str],
    shown: Mapping[str, list[Any]],
) -> dict[str, list[Any]]:
    """The ids as the caller gave them, what is `shown`, the cells to fill in, and the tickets."""
    ids = {}
    middle = dict(shown)
    for audit, items in zip(audits, asked, strict=True):
        pairs = zip(audit.labels.items, audit.labels.columns["item"], strict=True)
        ids.update({item: own_id for item, own_id in pairs if item in items})
        blanks = [None if item in items else NOT_ASKED for item in rows]
        middle[answer_column(audit.question)] = blanks

    ticket = audits[0].ticket
    random = rounds.random_items(audits, set(rows))
    tickets = []
    for item, *cells in zip(rows, *middle.values(), strict=True):
        tickets.append(ticket.cell(item, item in random, list(map(cell_text, cells))))
    return {"item": [ids[item] for item in rows], **middle, "ticket": tickets}


def _choices(labels: Labels) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*choices(labels.class_names), UNSURE_CHOICE]))


def _copy_of(result: Any, by_question: Mapping[str, Labels]) -> Columns | bytes:
    """The content of a CSV file from which `read_labels` gets these labels again."""
    if isinstance(result, str | Path) and Path(result).suffix == ".csv" and Path(result).is_file():
        return Path(result).read_bytes()  # far faster than spelling each number again
    return long_table({question: labels.columns for question, labels in by_question.items()})


def _is_untouched(table: Table) -> bool:
    """Whether a file is a sheet that is still as it was written."""
    if table.titles[-1] != "ticket" or (table.path and was_saved_again(table.path)):
        return False
    columns = [table.column(index).cells() for index in range(len(table.titles))]
    return all(map(is_as_sent, zip(*columns, strict=True)))
