"""The sentences that say what an audit aims at, what it shows, and what it still needs."""

import math
from collections.abc import Sequence

import numpy as np

from ldlcc_ref.delivery.audits import QuestionAudit
from ldlcc_ref.downstream.accuracy import AccuracyPlan
from ldlcc_ref.downstream.draw import Forecast
from ldlcc_ref.downstream.one_class import ClassPlan
from ldlcc_ref.messages import counted, listing, show


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def confidence_of(audit: QuestionAudit) -> str:
    return f"{percent(1 - audit.plan.risk)} confidence"


def target_of(audit: QuestionAudit) -> str:
    """Words such as "95% accuracy" or "90% recall for 'spam'"; "" for a budget."""
    plan = audit.plan
    if isinstance(plan, AccuracyPlan):
        return f"{percent(plan.target_accuracy)} accuracy"
    if isinstance(plan, ClassPlan):
        targets = {"recall": plan.target_recall, "precision": plan.target_precision}
        parts = [f"{percent(share)} {name}" for name, share in targets.items() if share is not None]
        return f"{' and '.join(parts)} for {show(audit.labels.class_names[plan.positive])}"
    return ""


def bounds_of(audit: QuestionAudit) -> dict[str, float]:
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
    if isinstance(plan, AccuracyPlan) and verdict.shown:
        return {"accuracy": plan.target_accuracy}
    N = len(audit.given)
    return {"accuracy": 1000 * (N - verdict.most_wrong) // N / 1000}


def statement_of(audit: QuestionAudit) -> str:
    """One sentence for a client. It holds whether or not the target is shown."""
    bounds = bounds_of(audit)
    labels = f"these {len(audit.given):,} labels"
    if audit.question:
        labels += f" for {show(audit.question)}"
    if isinstance(audit.plan, ClassPlan):
        parts = [f"a {name} of at least {percent(bound)}" for name, bound in bounds.items()]
        positive = show(audit.labels.class_names[audit.plan.positive])
        claim = f"Against the expert, the class {positive} has {' and '.join(parts)} in {labels}"
        if audit.plan.positive not in audit.final:  # a precision is then true of nothing
            claim += ", none of which is of that class"
    else:
        claim = f"At least {percent(bounds['accuracy'])} of {labels} match the expert's"
    answered = np.sum(audit.given >= 0)
    return f"{claim}, with {confidence_of(audit)}; the expert answered {answered:,}."


def what_the_risk_covers(audits: Sequence[QuestionAudit]) -> str:
    """A sentence for several questions. The chance of any false statement is at most the sum."""
    risk, count = audits[0].plan.risk, len(audits)
    opening = f"The risk of {percent(risk)} is for each question on its own"
    if count * risk >= 0.5:
        return f"{opening}, so it would be no surprise if one of these {count} statements failed."
    together = percent(1 - count * risk)
    return f"{opening}; all {count} statements hold together with {together} confidence."


def what_is_missing(audits: Sequence[QuestionAudit]) -> str:
    """Why further answers are asked for; "" if none is."""
    unfinished = [audit for audit in audits if not audit.verdict.shown]
    if not unfinished:
        return ""
    sentences = []
    target = target_of(audits[0])
    if target:
        questions = listing([audit.question for audit in unfinished])
        under = f" for {questions}" if len(audits) > 1 else ""
        sentences.append(f"The target of {target} is not yet shown{under}.")

    if any(audit.unsure[audit.verdict.to_answer].any() for audit in unfinished):
        sentences.append("Too many answers are unsure: the expert must settle some.")
    elif any(audit.verdict.draw.sampled[audit.verdict.to_answer].any() for audit in unfinished):
        sentences.append("Some rows have not come back; each counts as an error until it does.")
    return " ".join(sentences)


def outlook(audits: Sequence[QuestionAudit], forecast: Forecast, n_asked: int) -> str:
    """What a sheet that asks for `n_asked` answers is for, and how much work is left."""
    first = audits[0]
    opening = what_is_missing(audits)
    if not opening:
        return "The answers so far are enough."
    if first.is_new:
        aim = target_of(first) or "a lower bound on the accuracy"
        opening = f"The audit is to show {aim}, with {confidence_of(first)}."
    work = counted(forecast.high, "answer")
    if forecast.low < forecast.high:
        work = f"an estimated {forecast.low:,} to {work}"
    return f"{opening} Still to give: {work}, of which this sheet asks for {n_asked:,}."
