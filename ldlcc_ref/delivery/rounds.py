"""Which items the next sheet asks about, and what the user is told of the work that is left."""

from collections.abc import Sequence

import numpy as np

from ldlcc_ref.delivery import wording
from ldlcc_ref.delivery.audits import Audit
from ldlcc_ref.downstream.accuracy import AccuracyPlan
from ldlcc_ref.downstream.audit import teaching_pays
from ldlcc_ref.downstream.draw import Forecast
from ldlcc_ref.downstream.one_class import ClassPlan
from ldlcc_ref.messages import counted
from ldlcc_ref.paper.checks import Ints


def to_ask(audits: Sequence[Audit]) -> list[set[str]]:
    """The items to ask about under each question."""
    first = audits[0]
    positions = [audit.verdict.to_answer[: audit.room] for audit in audits]
    if first.is_new and not any(map(len, positions)):
        positions[0] = first.lineup.order[-1:]  # a sheet needs a row to record its goal

    asked = [_named(audit, chosen) for audit, chosen in zip(audits, positions, strict=True)]
    if len(audits) > 1 and isinstance(first.plan, ClassPlan):
        # Such an audit favours the items with its label, so a lone cell would give that label away.
        rows = set().union(*asked)
        for audit, items in zip(audits, asked, strict=True):
            items |= rows & _named(audit, np.flatnonzero((audit.given < 0) & ~audit.unsure))
    return asked


def random_items(audits: Sequence[Audit], rows: set[str]) -> set[str]:
    """The `rows` that a draw from all items alike would have given, under every question."""
    random = set(rows)
    for audit in audits:
        verdict = audit.verdict
        drawn = verdict.draw.sampled.copy()
        drawn[verdict.to_answer] |= not verdict.is_review
        in_turn = audit.shuffle[~audit.lineup.settled[audit.shuffle]]
        sample = in_turn[np.logical_and.accumulate(drawn[in_turn])]
        random -= rows.intersection(audit.labels.items) - _named(audit, sample)
    return random


def forecast_of(audits: Sequence[Audit], asked: Sequence[set[str]]) -> Forecast:
    """The answers that are still to be given under all questions, those `asked` among them."""
    total = np.zeros(3, int)
    for audit, items in zip(audits, asked, strict=True):
        beyond_the_plan = max(len(items) - len(audit.verdict.to_answer), 0)
        n_open = max(int(np.sum(audit.given < 0)), len(items))
        total += np.minimum(np.add(audit.verdict.forecast, beyond_the_plan), n_open)
    return Forecast(*total.tolist())


def is_last(audits: Sequence[Audit], asked: Sequence[set[str]]) -> bool:
    """Whether no sheet is planned after the one that has `asked`."""
    for audit, items in zip(audits, asked, strict=True):
        verdict = audit.verdict
        is_cut_short = len(items) < len(verdict.to_answer)
        if verdict.forecast.high > len(verdict.to_answer) and not is_cut_short:
            return False
    return True


def should_teach(audits: Sequence[Audit]) -> bool:
    """Whether labelling again with the expert's first answers should make the audit cheaper."""
    if not isinstance(audits[0].plan, AccuracyPlan) or not can_teach(audits):
        return False
    return any(teaching_pays(audit.lineup, audit.verdict, audit.n_seen) for audit in audits)


def can_teach(audits: Sequence[Audit]) -> bool:
    """Whether the labels are cross-vote's, which alone learns from an expert's answers."""
    return all("runner_up" in a.labels.columns and a.labels.votes.any() for a in audits)


def message_of(audits: Sequence[Audit], asked: Sequence[set[str]]) -> str:
    """What the sheet is for, and how much work is left."""
    first = audits[0]
    target = wording.target_of(first)
    each = f" for each of {len(audits)} questions" if len(audits) > 1 else ""
    if all(audit.verdict.shown for audit in audits):
        if first.is_new:
            return "The expert's earlier answers are enough. This sheet's one row records the goal."
        return f"{'The target is shown' if target else 'Every row has come back'}."

    opening = wording.what_is_missing(audits)
    if first.is_new:
        aim = f"show {target}" if target else "put a lower bound on the accuracy"
        opening = f"The audit is to {aim}{each}, with {wording.confidence_of(first)}."
    n_asked = sum(map(len, asked))
    low, _, high = forecast_of(audits, asked)
    work = counted(high, "answer") if low == high else f"an estimated {low:,} to {high:,} answers"
    if n_asked < sum(len(audit.verdict.to_answer) for audit in audits):
        return f"{opening} Still to give: {work}, but the budget has room for {n_asked:,}."
    if high == n_asked:
        return f"{opening} Still to give: {work}, all in this sheet."
    return f"{opening} Still to give: {work}, with the {n_asked:,} in this sheet."


def _named(audit: Audit, positions: Ints) -> set[str]:
    return {audit.labels.items[i] for i in positions.tolist()}
