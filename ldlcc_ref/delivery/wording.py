"""The sentences that say what an audit aims at, what it shows, and what it still needs."""

import math
from collections.abc import Sequence

import numpy as np

from ldlcc_ref.delivery.audits import Audit
from ldlcc_ref.downstream.accuracy import Plan
from ldlcc_ref.downstream.audit import AnyPlan
from ldlcc_ref.downstream.one_class import ClassPlan
from ldlcc_ref.formats.messages import counted, listing, show


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def confidence_of(plan: AnyPlan) -> str:
    return f"{percent(1 - plan.risk)} confidence"


def target_of(audit: Audit) -> str:
    """Such as "95% accuracy", or "90% recall and 80% precision for 'spam'"; "" for a budget."""
    plan = audit.plan
    if isinstance(plan, Plan):
        return f"{percent(plan.target_accuracy)} accuracy"
    if isinstance(plan, ClassPlan):
        targets = {"recall": plan.target_recall, "precision": plan.target_precision}
        parts = [f"{percent(share)} {name}" for name, share in targets.items() if share is not None]
        return f"{' and '.join(parts)} for {show(audit.labels.classes[plan.positive])}"
    return ""


def bounds_of(audit: Audit) -> dict[str, float]:
    """The least accuracy, or recall and precision, that is shown: the target, or rounded down."""
    plan, verdict = audit.plan, audit.verdict
    if isinstance(plan, ClassPlan):
        bounds = {}
        for name, bound, target in (
            ("recall", verdict.recall, plan.target_recall),
            ("precision", verdict.precision, plan.target_precision),
        ):
            if bound is not None:
                bounds[name] = bound if bound == target else math.floor(1000 * bound) / 1000
        return bounds
    if isinstance(plan, Plan) and verdict.shown:
        return {"accuracy": plan.target_accuracy}
    N = len(audit.given)
    return {"accuracy": 1000 * (N - verdict.most_wrong) // N / 1000}


def statement_of(audit: Audit) -> str:
    """One sentence for a client. It holds whether or not the target is shown."""
    bounds = bounds_of(audit)
    labels = f"these {len(audit.given):,} labels"
    if audit.question:
        labels += f" for {show(audit.question)}"
    if isinstance(audit.plan, ClassPlan):
        parts = [f"a {name} of at least {percent(bound)}" for name, bound in bounds.items()]
        positive = show(audit.labels.classes[audit.plan.positive])
        claim = f"Against the expert, the class {positive} has {' and '.join(parts)} in {labels}"
        final = np.where(audit.given >= 0, audit.given, audit.labels.codes)
        if audit.plan.positive not in final:  # a precision is then true of nothing
            claim += ", none of which is of that class"
    else:
        claim = f"At least {percent(bounds['accuracy'])} of {labels} match the expert's"
    answered = np.sum(audit.given >= 0)
    return f"{claim}, with {confidence_of(audit.plan)}; the expert answered {answered:,}."


def what_the_risk_covers(audits: Sequence[Audit]) -> str:
    """For several questions. The chance of any false statement is at most the sum."""
    risk, count = audits[0].plan.risk, len(audits)
    opening = f"The risk of {percent(risk)} is for each question on its own"
    if count * risk >= 0.5:
        return f"{opening}, so it would be no surprise if one of these {count} statements failed."
    together = percent(1 - count * risk)
    return f"{opening}; all {count} statements hold together with {together} confidence."


def what_is_missing(audits: Sequence[Audit]) -> str:
    """Why further answers are asked for; "" if none is."""
    unfinished = [audit for audit in audits if not audit.verdict.shown]
    if not unfinished:
        return ""
    if len(audits) == 1:
        return _missing_from(audits[0])
    count = sum(len(audit.verdict.to_answer) for audit in unfinished)
    questions = listing([audit.question for audit in unfinished])
    text = f"The audit needs {counted(count, 'more answer')}, under {questions}."
    blocked = [audit.question for audit in unfinished if _is_blocked(audit)]
    if blocked:
        text += f" Some that were marked unsure must be settled, under {listing(blocked)}."
    return text


def _is_blocked(audit: Audit) -> bool:
    return bool(audit.unsure[audit.verdict.to_answer].any())


def _missing_from(audit: Audit) -> str:
    verdict = audit.verdict
    count, unsure = len(verdict.to_answer), int(audit.unsure.sum())
    if _is_blocked(audit):
        return f"Too many answers are unsure: the expert must settle some of those {unsure:,}."
    if verdict.draw.sampled[verdict.to_answer].any():
        return (
            f"These sheets have no answer for {count:,} of the audit's "
            f"{verdict.draw.sampled.sum():,} items; each counts as an error until it is answered."
        )
    text = f"The expert has {counted(count, 'item')} to review."
    if unsure:
        text += f" Settling the {unsure:,} marked unsure may shorten that."
    return text
