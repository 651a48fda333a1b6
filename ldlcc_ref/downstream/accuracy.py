"""A guarantee on the accuracy of delivered labels, whatever the confidences are worth.

Of N labels the target allows A to be wrong, and cut.py leaves no more, at 0.95 of the risk.
The rest of the risk buys an upper bound on all errors of the frozen labels, which says more when
the expert stops early. Unless one of these two bounds fails, every verdict at every stop is true.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ldlcc_ref.downstream.cut import (
    Pool,
    above_cut,
    audit_size,
    expected_cost,
    still_wrong,
    to_review,
)
from ldlcc_ref.downstream.draw import (
    Draw,
    Lineup,
    Verdict,
    checked_risk,
    checked_target,
    draw_from,
    other_odds,
    shuffled,
)
from ldlcc_ref.downstream.hypergeometric import chance_at_most, most_hits
from ldlcc_ref.paper.checks import Ints, Mask

_SPARE = 0.05  # the least share of the risk that is left for the bound on all errors
_MOST_TOLERANCES = 2000


@dataclass(frozen=True)
class Plan:
    """What is settled before the draw."""

    target_accuracy: float
    risk: float
    tolerance: int  # k
    size: int  # n


def allowed_errors(target: float, N: int) -> int:
    """A, from the target's decimal digits: in floats, (1 - 0.9) * 10 is below 1."""
    return int((1 - Fraction(str(target))) * N)


def plan_accuracy(lineup: Lineup, target_accuracy: float, risk: float) -> Plan:
    """The plan with the fewest expected answers."""
    target = checked_target("target_accuracy", target_accuracy)
    risk = checked_risk(risk)
    _, doubt = lineup.among()
    N = len(doubt)
    A = allowed_errors(target, len(lineup.labels))
    if N <= A:
        return Plan(target, risk, 0, 0)
    steps = np.geomspace(1, min(N - A, _MOST_TOLERANCES), 40).round().astype(int)
    tolerances = (np.unique(steps) - 1).tolist()
    plans = [Plan(target, risk, k, audit_size(N, A, k, risk * (1 - _SPARE))) for k in tolerances]
    levels = other_odds(doubt)

    def cost(plan: Plan) -> float:
        return sum(expected_cost(level, A, plan.tolerance, plan.size) for level in levels)

    return min(plans, key=cost)


def accuracy_cost(plan: Plan, lineup: Lineup) -> float:
    """The answers that the audit and the review should take, if the doubts are true."""
    _, doubt = lineup.among()
    allowed = allowed_errors(plan.target_accuracy, len(lineup.labels))
    return expected_cost(doubt, allowed, plan.tolerance, plan.size)


def judge_accuracy(
    plan: Plan, lineup: Lineup, shuffle: Ints, answers: Ints, unsure: Mask
) -> Verdict:
    """The better of the two bounds, and the rest of the audit or else the review."""
    items, _ = lineup.among()
    draw = draw_from([items], [plan.size], shuffle)
    pool = pool_of_errors(lineup, draw, answers, unsure)
    N = len(items)
    A = allowed_errors(plan.target_accuracy, len(answers))
    if N <= A:
        return Verdict(True, int(pool.unanswered.sum()), items[:0], False, draw)

    above = above_cut(pool, plan.tolerance)
    by_cut = still_wrong(pool, A, above) + int(np.sum(pool.unanswered & ~above))
    spare = plan.risk - chance_at_most(plan.tolerance, N, A + plan.tolerance + 1, plan.size)
    all_errors = most_hits(int(pool.found.sum()), N, plan.size, spare)
    most_wrong = min(by_cut, still_wrong(pool, all_errors, np.ones(N, bool)))
    if most_wrong <= A:
        return Verdict(True, most_wrong, items[:0], False, draw)

    blank = items[pool.audited & pool.waiting]
    if len(blank):
        return Verdict(False, most_wrong, shuffled(blank, shuffle), True, draw)
    review = to_review(pool, above, A, by_cut)
    asks_the_unsure_again = bool(draw.sampled[review].any())
    return Verdict(False, most_wrong, review, asks_the_unsure_again, draw)


def pool_of_errors(lineup: Lineup, draw: Draw, answers: Ints, unsure: Mask) -> Pool:
    """All unsettled items, where an error is any label that differs from the expert's."""
    items, doubt = lineup.among()
    ours = lineup.labels[items]
    theirs = answers[items]
    return Pool(
        items=items,
        doubt=doubt,
        audited=draw.sampled[items],
        fixed=(theirs >= 0) & (theirs != ours),
        unanswered=theirs < 0,
        unsure=unsure[items],
        unlabelled=ours < 0,
    )
