"""The final labels, and what may be said of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ldlcc_ref.delivery import wording
from ldlcc_ref.delivery.answers import open_sheets
from ldlcc_ref.delivery.audits import QuestionAudit, open_audits
from ldlcc_ref.delivery.figures import interval
from ldlcc_ref.delivery.judges import judges_figures, votes_by_question
from ldlcc_ref.delivery.plans import Goal
from ldlcc_ref.delivery.shown import beside, shown_columns
from ldlcc_ref.downstream.classes import class_figures
from ldlcc_ref.formats.columns import taken
from ldlcc_ref.formats.results import read_labels
from ldlcc_ref.formats.writing import PathLike, input_paths, write_files
from ldlcc_ref.messages import counted, flag, show
from ldlcc_ref.paper.checks import Mask

_JSON_VERSION = 1
# A class is weak if its interval ends this far under the stated accuracy, or starts that far.
_BELOW = 0.05
_FAR_BELOW = 0.5
# The reader of a final file would take a column with one of these titles for its own.
_RESERVED = ("question", "prediction", "status", "votes", "raw_confidence", "tally")


@dataclass(frozen=True, eq=False, repr=False)
class Delivery:
    """Labels with the expert's answers merged in, and their guarantee."""

    columns: dict[str, list[Any]]  # item, label, source, crowd_label, check, confidence, ...
    shown: bool  # whether the target is; for a budget, whether every row has come back
    statement: str  # for a client, a line for each question; it holds even if not `shown`
    next_step: str  # "" once `shown`
    figures: dict[str, Any]  # plain values, for JSON
    notes: tuple[str, ...]
    inputs: tuple[Path, ...]

    def __repr__(self) -> str:
        return f"Delivery({self.statement!r})"

    def save(self, path: PathLike) -> None:
        """Write the labels. An input, or a file that may hold answers, is never overwritten.

        path: a table, such as final.csv or final.xlsx.
        """
        write_files([(path, self.columns)], inputs=self.inputs)


def deliver(
    result: Any,
    answers: Any,
    *,
    items: Any = None,
    item: str | None = None,
    show: str | Iterable[str] | None = None,
    votes: Any = None,
    vote_options: Mapping[str, Any] | None = None,
    classes: Iterable[Any] | None = None,
    encoding: str | None = None,
) -> Delivery:
    """The labels with the expert's answers merged in, and a statement of what those show.

    Args:
        result: The labels that `next_sheet` was given.
        answers: All the returned sheets, each a path, a data frame or a mapping of columns.
        items: A table with the item ids, such as the export or a returned sheet.
        item: Its column of ids, if that has no usual title.
        show: Its columns that go into the final file.
        votes: The votes behind the labels, to score each worker against the expert.
        vote_options: Keywords of `read_votes` for them, such as `{"worker": "judge"}`.
        classes: Adds classes that the result does not name.
        encoding: Of the text files, where it is not to be recognised.

    >>> from ldlcc_ref.delivery import next_sheet
    >>> result = {"item": range(500), "label": ["cat"] * 500, "confidence": [0.999] * 500}
    >>> audit = next_sheet(result).columns
    >>> audit["answer"] = ["cat"] * len(audit["item"])
    >>> deliver(result, [audit]).statement.partition(";")[0]
    "At least 95% of these 500 labels match the expert's, with 95% confidence"
    """
    labels = read_labels(result, classes=classes, encoding=encoding)
    audits = open_audits(labels, open_sheets(answers, encoding), Goal())
    if audits[0].is_new and not any(audit.lineup.settled.any() for audit in audits):
        raise ValueError("--answers has no rows; give the sheets that the expert returned")

    columns = _final_columns(audits)
    names = [name for audit in audits for name in audit.labels.items]
    shown, notes = shown_columns(items, names, show, item, encoding)
    columns |= beside([*columns, *_RESERVED], shown)
    notes += [note for audit in audits for note in audit.answers.notes]
    unlabelled = sum(int(np.sum(audit.final < 0)) for audit in audits)
    if unlabelled:
        notes.append(f"{counted(unlabelled, 'item')} still without a label, counted as errors")

    by_question = {audit.question: _figures(audit) for audit in audits}
    if votes is not None:
        files = votes_by_question(votes, audits, {"encoding": encoding, **(vote_options or {})})
        for audit in audits:
            scores, more = judges_figures(audit, files[audit.question])
            by_question[audit.question]["judges"] = scores
            notes += more
    notes += _weakest_class(by_question)
    figures = by_question[""] if "" in by_question else _of_all_questions(audits, by_question)
    return Delivery(
        columns=columns,
        shown=figures["shown"],
        statement=figures["statement"],
        next_step=figures["next_step"],
        figures={"version": _JSON_VERSION, **figures, "ticket": audits[0].ticket.text},
        notes=tuple(dict.fromkeys(notes)),
        inputs=input_paths(list(labels.values()), answers, items, votes),
    )


def _final_columns(audits: Sequence[QuestionAudit]) -> dict[str, list[Any]]:
    """A row for each item, or for each item of each question."""
    columns: dict[str, list[Any]] = {}
    for audit in audits:
        for title, cells in _own_columns(audit).items():
            columns.setdefault(title, []).extend(cells)
    return columns


def _own_columns(audit: QuestionAudit) -> dict[str, Sequence[Any]]:
    labels = audit.labels
    answered = audit.given >= 0
    checks = {
        "unsure": audit.unsure,
        "earlier": audit.lineup.settled,
        "audit": answered & audit.verdict.draw.sampled,
        "review": answered,
    }
    confidence = np.where(answered, 1.0, labels.confidence)

    columns: dict[str, Sequence[Any]] = {"item": labels.columns["item"]}
    if audit.question:
        columns["question"] = [audit.question] * len(answered)
    columns["label"] = taken(labels.classes, audit.final)
    columns["source"] = _first_true({"expert": answered, "gold": labels.marked("gold")}, "crowd")
    # A final file that is audited again already says what the crowd's label was.
    columns["crowd_label"] = labels.columns.get("crowd_label") or taken(
        labels.classes, labels.codes
    )
    columns["check"] = _first_true(checks, "")
    columns["confidence"] = np.where(np.isnan(confidence), np.array(None), confidence).tolist()
    return columns


def _first_true(cases: Mapping[str, Mask], otherwise: str) -> list[str]:
    """For each item, the name of the first of the `cases` that holds."""
    codes = np.select(list(cases.values()), range(len(cases)), len(cases))
    return taken([*cases, otherwise], codes)


def _figures(audit: QuestionAudit) -> dict[str, Any]:
    """One question's figures. One that this kind of audit does not have is None."""
    plan, verdict = audit.plan, audit.verdict
    bounds = wording.bounds_of(audit)
    answered = audit.given >= 0
    corrected = answered & (audit.given != audit.labels.codes)
    sampled = verdict.draw.sampled
    budget = audit.ticket.term("budget")
    return {
        "statement": wording.statement_of(audit),
        "shown": bool(verdict.shown),
        "next_step": wording.what_is_missing([audit]),
        "accuracy_at_least": bounds.get("accuracy"),
        "most_wrong": int(verdict.most_wrong) if "accuracy" in bounds else None,
        "target_accuracy": getattr(plan, "target_accuracy", None),
        "budget": int(budget) if budget else None,
        "positive": audit.ticket.term("positive"),
        "recall_at_least": bounds.get("recall"),
        "precision_at_least": bounds.get("precision"),
        "target_recall": getattr(plan, "target_recall", None),
        "target_precision": getattr(plan, "target_precision", None),
        "risk": plan.risk,
        "items": len(answered),
        "answered": int(answered.sum()),
        "answered_earlier": int(audit.lineup.settled.sum()),
        "corrected": int(corrected.sum()),
        "unsure": int(audit.unsure.sum()),
        "to_answer": len(verdict.to_answer),
        "audit_size": int(sampled.sum()),
        "audit_answered": int(answered[sampled].sum()),
        "audit_corrected": int(corrected[sampled].sum()),
        "classes": _class_figures(audit),
    }


def _class_figures(audit: QuestionAudit) -> dict[str, Any]:
    classes = audit.labels.class_names
    found = class_figures(audit.lineup, audit.verdict.draw, audit.given, audit.unsure, len(classes))
    return {
        name: {
            "count": interval(found.count[q]),
            "precision": interval(found.precision[q]),
            "recall": interval(found.recall[q]),
        }
        for q, name in enumerate(classes)
    }


def _of_all_questions(
    audits: Sequence[QuestionAudit], by_question: dict[str, Any]
) -> dict[str, Any]:
    lines = [figures["statement"] for figures in by_question.values()]
    covers = wording.what_the_risk_covers(audits) if len(audits) > 1 else ""
    return {
        "statement": "\n".join([*lines, covers]).strip(),
        "shown": all(figures["shown"] for figures in by_question.values()),
        "next_step": wording.what_is_missing(audits),
        "risk": audits[0].plan.risk,
        "risk_covers": covers,
        "questions": by_question,
    }


def _weakest_class(by_question: Mapping[str, Any]) -> list[str]:
    """A note on the class, if any, whose recall or precision may lie far under the accuracy."""
    weak = []
    for question, figures in by_question.items():
        accuracy = figures["accuracy_at_least"] or 0
        for name, of_class in figures["classes"].items():
            for low, _, high in filter(None, (of_class["recall"], of_class["precision"])):
                is_worse = high < accuracy - _BELOW
                if is_worse or low < accuracy - _FAR_BELOW:
                    weak.append((high, low, question, name))
    if not weak:
        return []
    *_, question, name = min(weak)
    under = f" under {show(question)}" if question else ""
    return [
        f"that accuracy is for all classes together, and {show(name)}{under} may be much worse; "
        f"to guarantee it too, run ldlcc sheet on the final file with {flag('positive', name)}"
    ]
