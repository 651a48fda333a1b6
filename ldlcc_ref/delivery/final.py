"""The final labels, and what may be said of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ldlcc_ref.delivery.answers import Answers, keep_answers, read_answers
from ldlcc_ref.delivery.frozen import Frozen, freeze, texts
from ldlcc_ref.downstream.audit import Audit, Verdict, check_audit
from ldlcc_ref.formats import PathLike, counted, write_table


@dataclass(frozen=True, eq=False)
class Delivery:
    """Labels with the expert's answers merged in, and their guarantee."""

    columns: dict[str, list[Any]]  # item, label, source, crowd_label, check
    shown: bool  # whether the target is
    statement: str  # one sentence for a client; it holds even if the target is not shown
    next_step: str  # "" once the target is shown
    figures: dict[str, Any]  # plain values, for JSON
    notes: tuple[str, ...]

    def save(self, path: PathLike) -> None:
        """Write the labels as a table. A file with answers is never overwritten."""
        keep_answers(path, self.columns)
        write_table(path, self.columns)


def deliver(result: Any, answers: Any, *, classes: Iterable[Any] | None = None) -> Delivery:
    """Merge the returned sheets `answers` into `result`. The arguments are those of `next_sheet`.

    >>> from ldlcc_ref.delivery import next_sheet
    >>> result = {"item": range(500), "label": ["cat"] * 500, "confidence": [0.999] * 500}
    >>> audit = next_sheet(result).columns
    >>> audit["answer"] = ["cat"] * len(audit["item"])
    >>> deliver(result, [audit]).statement.partition(";")[0]
    "At least 95% of these 500 labels match the expert's, with 95% confidence"
    """
    frozen = freeze(result, classes)
    if (returned := read_answers(frozen, answers)) is None:
        raise ValueError("answers is empty; give the sheets that the expert returned")
    audit = returned.ticket.draw(frozen)
    verdict = check_audit(audit, frozen.labels, returned.given, unsure=returned.unsure)
    plan, N, answered = audit.plan, len(frozen.items), returned.given >= 0
    corrected = answered & (returned.given != frozen.labels)
    accuracy = (
        plan.target_accuracy if verdict.shown else 1000 * (N - verdict.most_wrong) // N / 1000
    )
    statement = (
        f"At least {percent(accuracy)} of these {N:,} labels match the expert's, "
        f"with {percent(1 - plan.risk)} confidence; the expert answered {answered.sum():,}."
    )
    next_step = ""
    if not verdict.shown:
        missing = what_is_missing(audit, verdict, returned)
        next_step = f"The target of {percent(plan.target_accuracy)} is not yet shown. {missing}"
    figures = {
        "version": 1,
        "statement": statement,
        "shown": verdict.shown,
        "next_step": next_step,
        "accuracy_at_least": accuracy,
        "most_wrong": verdict.most_wrong,
        "target_accuracy": plan.target_accuracy,
        "risk": plan.risk,
        "items": N,
        "answered": int(answered.sum()),
        "corrected": int(corrected.sum()),
        "unsure": int(returned.unsure.sum()),
        "to_answer": len(verdict.to_answer),
        "audit_size": plan.size,
        "audit_answered": int(answered[audit.sample].sum()),
        "audit_corrected": int(corrected[audit.sample].sum()),
        "ticket": str(returned.ticket),
    }
    columns, notes = _columns(frozen, audit, returned), returned.notes
    if empty := columns["label"].count(None):
        notes += (f"{counted(empty, 'item')} still without a label, counted among the errors",)
    return Delivery(columns, verdict.shown, statement, next_step, figures, notes)


def what_is_missing(audit: Audit, verdict: Verdict, answers: Answers) -> str:
    """Why the items `verdict.to_answer` are asked for."""
    count, unsure = len(verdict.to_answer), int(answers.unsure.sum())
    if answers.unsure[verdict.to_answer].any():
        return f"Too many answers are unsure: the expert must settle some of those {unsure:,}."
    if np.isin(verdict.to_answer, audit.sample).any():
        return (
            f"These sheets have no answer for {count:,} of the audit's {len(audit.sample):,} "
            "items; each counts as an error until it is answered."
        )
    return f"The expert has {counted(count, 'item')} to review." + (
        f" Settling the {unsure:,} marked unsure may shorten that." if unsure else ""
    )


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def _columns(frozen: Frozen, audit: Audit, answers: Answers) -> dict[str, list[Any]]:
    values, answered = [*frozen.classes.values(), None], answers.given >= 0
    statuses = texts(frozen.columns.get("status", [""] * len(answered)))
    gold = np.array(["gold" in words.split("+") for words in statuses])
    audited = np.isin(np.arange(len(answered)), audit.sample)
    source = np.select([answered, gold], ["expert", "gold"], "crowd")
    check = np.select(
        [answers.unsure, answered & audited, answered], ["unsure", "audit", "review"], ""
    )
    return {
        "item": frozen.columns["item"],
        "label": [values[q] for q in np.where(answered, answers.given, frozen.labels).tolist()],
        "source": source.tolist(),
        "crowd_label": [values[q] for q in frozen.labels.tolist()],
        "check": check.tolist(),
    }
