"""Which items the next sheet asks about, and how much work is left."""

from collections.abc import Sequence

import numpy as np

from ldlcc_ref.delivery.audits import QuestionAudit
from ldlcc_ref.downstream.accuracy import AccuracyPlan
from ldlcc_ref.downstream.audit import teaching_pays
from ldlcc_ref.downstream.draw import Forecast
from ldlcc_ref.downstream.one_class import ClassPlan
from ldlcc_ref.paper.checks import Ints


def to_ask(audits: Sequence[QuestionAudit]) -> list[set[str]]:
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


def random_items(audits: Sequence[QuestionAudit], rows: set[str]) -> set[str]:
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


def forecast_of(audits: Sequence[QuestionAudit], asked: Sequence[set[str]]) -> Forecast:
    """The answers that are still to be given under all questions, those `asked` among them."""
    total = np.zeros(3, int)
    for audit, items in zip(audits, asked, strict=True):
        beyond_the_plan = max(len(items) - len(audit.verdict.to_answer), 0)
        n_open = max(int(np.sum(audit.given < 0)), len(items))
        total += np.minimum(np.add(audit.verdict.forecast, beyond_the_plan), n_open)
    return Forecast(*total.tolist())


def should_teach(audits: Sequence[QuestionAudit]) -> bool:
    """Whether labelling again with the expert's first answers should make the audit cheaper."""
    labels = audits[0].labels
    is_cross_vote = "runner_up" in labels.columns and labels.votes.any()  # no other method learns
    if not is_cross_vote or not isinstance(audits[0].plan, AccuracyPlan):
        return False
    return any(teaching_pays(audit.lineup, audit.verdict, audit.n_seen) for audit in audits)


def _named(audit: QuestionAudit, positions: Ints) -> set[str]:
    return {audit.labels.items[i] for i in positions.tolist()}
