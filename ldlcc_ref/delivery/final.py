"""The final labels, and what may be said of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ldlcc_ref.delivery import wording
from ldlcc_ref.delivery.audits import Audit, Case
from ldlcc_ref.delivery.frozen import settled_items
from ldlcc_ref.delivery.judges import interval, judges_figures, votes_by_question
from ldlcc_ref.delivery.plans import Goal, new_ticket, positive_in
from ldlcc_ref.downstream.classes import class_figures
from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.sheet_rows import is_question_column
from ldlcc_ref.formats.tables.headers import header_key
from ldlcc_ref.formats.tables.sources import PathLike
from ldlcc_ref.formats.tickets import Ticket
from ldlcc_ref.formats.writing import check_outputs, input_paths, write_files

_JSON_VERSION = 1
# How far a class's recall or precision may lie under the stated accuracy without a note.
_ESTIMATE_BELOW = 0.1
_LOW_END_BELOW = 0.5
# A reader would take an added column with one of these names for ours.
_RESERVED_NAMES = ("question", "answer", "status", "votes")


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

        path: a table, such as final.csv.
        """
        check_outputs([path], self.inputs)
        write_files([(path, self.columns)], inputs=self.inputs)


def deliver(
    result: Any,
    answers: Any,
    *,
    votes: Any = None,
    vote_options: Mapping[str, Any] | None = None,
    classes: Iterable[Any] | None = None,
    encoding: str | None = None,
) -> Delivery:
    """Merge the expert's answers into the labels, and say what they show.

    Args:
        result: The labels that `next_sheet` was given.
        answers: All the returned sheets, each a path, a data frame or a mapping of columns.
        votes: The votes behind the labels, to score each worker against the expert.
        vote_options: Keywords of `read_votes` for them, such as `{"worker": "judge"}`.
        classes: Adds classes that the result does not name.
        encoding: Of the text files, if they are not in Unicode or Windows-1252.

    >>> from ldlcc_ref.delivery import next_sheet
    >>> result = {"item": range(500), "label": ["cat"] * 500, "confidence": [0.999] * 500}
    >>> audit = next_sheet(result).columns
    >>> audit["answer"] = ["cat"] * len(audit["item"])
    >>> deliver(result, [audit]).statement.partition(";")[0]
    "At least 95% of these 500 labels match the expert's, with 95% confidence"
    """
    case = Case(result, answers, classes, encoding)
    is_taught = any(settled_items(labels).any() for labels in case.by_question.values())
    if case.drawn is None and not is_taught:
        raise InputError(Option("answers"), " is empty; give the sheets that the expert returned")
    ticket, frozen = case.drawn or new_ticket(case.by_question, Goal())
    audits = case.audits(ticket, frozen)
    notes = case.notes(audits)
    columns = _final_columns(audits, notes)

    by_question = {audit.question: _figures(audit, ticket) for audit in audits}
    if votes is not None:
        options = {"encoding": encoding, **(vote_options or {})}
        files = votes_by_question(votes, case.by_question, options)
        for audit in audits:
            scores = judges_figures(audit, files[audit.question], notes)
            by_question[audit.question]["judges"] = scores
    notes += _weak_classes(by_question)
    figures = by_question[""] if "" in by_question else _of_all_questions(audits, by_question)
    figures = {"version": _JSON_VERSION, **figures, "ticket": ticket.text}
    return Delivery(
        columns=columns,
        shown=figures["shown"],
        statement=figures["statement"],
        next_step=figures["next_step"],
        figures=figures,
        notes=tuple(dict.fromkeys(notes)),
        inputs=case.inputs + input_paths(votes),
    )


def _figures(audit: Audit, ticket: Ticket) -> dict[str, Any]:
    """A figure that this kind of audit does not have is None."""
    plan, verdict = audit.plan, audit.verdict
    bounds = wording.bounds_of(audit)
    answered = audit.given >= 0
    corrected = answered & (audit.given != audit.labels.codes)
    sampled = verdict.draw.sampled
    budget = ticket.terms.get("budget")
    return {
        "statement": wording.statement_of(audit),
        "shown": bool(verdict.shown),
        "next_step": _next_step([audit]),
        "accuracy_at_least": bounds.get("accuracy"),
        "most_wrong": int(verdict.most_wrong) if "accuracy" in bounds else None,
        "target_accuracy": getattr(plan, "target_accuracy", None),
        "budget": int(budget[0]) if budget else None,
        "positive": positive_in(ticket),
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


def _class_figures(audit: Audit) -> dict[str, dict[str, list[float] | None]]:
    classes = audit.labels.classes
    found = class_figures(audit.lineup, audit.verdict.draw, audit.given, audit.unsure, len(classes))
    return {
        name: {
            "count": interval(found.count[q]),
            "precision": interval(found.precision[q]),
            "recall": interval(found.recall[q]),
        }
        for q, name in enumerate(classes)
    }


def _of_all_questions(audits: Sequence[Audit], by_question: dict[str, Any]) -> dict[str, Any]:
    lines = [figures["statement"] for figures in by_question.values()]
    covers = wording.what_the_risk_covers(audits) if len(audits) > 1 else ""
    return {
        "statement": "\n".join([*lines, covers]).strip(),
        "shown": all(figures["shown"] for figures in by_question.values()),
        "next_step": _next_step(audits),
        "risk": audits[0].plan.risk,
        "risk_covers": covers,
        "questions": by_question,
    }


def _next_step(audits: Sequence[Audit]) -> str:
    missing = wording.what_is_missing(audits)
    target = wording.target_of(audits[0])
    if missing and target:
        return f"The target of {target} is not yet shown. {missing}"
    return missing


def _weak_classes(by_question: dict[str, Any]) -> list[str]:
    """A high accuracy must not hide a class that is poorly labelled, or hardly checked."""
    weak = []
    for question, figures in by_question.items():
        accuracy = figures["accuracy_at_least"] or 0
        for name, of_class in figures["classes"].items():
            for measure in ("recall", "precision"):
                low, estimate, _ = of_class[measure] or (1, 1, 1)
                if estimate < accuracy - _ESTIMATE_BELOW or low < accuracy - _LOW_END_BELOW:
                    weak.append((estimate, low, measure, name, question))
    if not weak:
        return []
    estimate, low, measure, name, question = min(weak)
    under = f" under {show(question)}" if question else ""
    is_shared = all(name in figures["classes"] for figures in by_question.values())
    rows = "the final file" if is_shared else "that question's rows of the final file"
    about = f"is about {estimate:.0%}, and " if estimate < 1 else ""
    warning = (
        f"an accuracy is for all classes together; the {measure} of {show(name)}{under} {about}"
        f"may be as low as {low:.0%}. To guarantee that class, audit {rows} with "
    )
    return [Message(warning, Option("positive", name))]


def _final_columns(audits: Sequence[Audit], notes: list[str]) -> dict[str, list[Any]]:
    """A row for each item, or for each item of each question."""
    columns: dict[str, list[Any]] = {}
    for audit in audits:
        for name, cells in _own_columns(audit).items():
            columns.setdefault(name, []).extend(cells)

    added = list({name: None for audit in audits for name in audit.answers.added})
    for name in added:
        title = name
        taken = {*map(header_key, columns), *_RESERVED_NAMES}
        while header_key(title) in taken or is_question_column(title):
            title = f"expert_{title}"
        columns[title] = []
        for audit in audits:
            texts = audit.answers.added.get(name, {})
            columns[title] += map(texts.get, range(len(audit.given)))
    if added:
        notes.append(f"the final file keeps the sheets' added columns: {listing(added)}")
    unlabelled = columns["label"].count(None)
    if unlabelled:
        notes.append(
            f"{counted(unlabelled, 'item')} still without a label, counted among the errors"
        )
    return columns


def _own_columns(audit: Audit) -> dict[str, list[Any]]:
    labels = audit.labels
    values = [*labels.class_values, None]
    answered = audit.given >= 0
    final = np.where(answered, audit.given, labels.codes)
    source = np.select([answered, labels.marked("gold")], ["expert", "gold"], "crowd")
    check = np.select(
        [audit.unsure, audit.lineup.settled, answered & audit.verdict.draw.sampled, answered],
        ["unsure", "earlier", "audit", "review"],
        "",
    )
    confidence = np.where(answered, 1.0, labels.confidence)

    columns: dict[str, list[Any]] = {"item": list(labels.columns["item"])}
    if audit.question:
        columns["question"] = [audit.question] * len(final)
    columns["label"] = [values[code] for code in final.tolist()]
    columns["source"] = source.tolist()
    columns["crowd_label"] = [values[code] for code in labels.codes.tolist()]
    columns["check"] = check.tolist()
    columns["confidence"] = [None if np.isnan(value) else value for value in confidence.tolist()]
    return columns
