"""The sizes of one_class.py's samples, and its forecast. Only the cost rests on anything here."""

from dataclasses import replace

import numpy as np
import scipy

from ldlcc_ref.downstream.cut import expected_cost
from ldlcc_ref.downstream.draw import Forecast, Lineup, checked_risk, checked_target, other_odds
from ldlcc_ref.downstream.hypergeometric import fewest_hits
from ldlcc_ref.downstream.one_class import ClassPlan, afforded, allowance, share_risk
from ldlcc_ref.paper.checks import Floats, Ints, Mask

DEFAULT_CLASS_TARGET = 0.9
_SMALLEST_SAMPLE = 20
# Small chances of a rare class are more often too high than too low, so these lean low.
_ODDS = (1 / 9, 1 / 3, 1, 3)


def plan_class(
    lineup: Lineup,
    positive: int,
    target_recall: float | None,
    target_precision: float | None,
    risk: float,
) -> ClassPlan:
    """The plan with the fewest expected answers. If neither target is given, both are 0.9."""
    if target_recall is None and target_precision is None:
        target_recall = target_precision = DEFAULT_CLASS_TARGET
    if target_recall is not None:
        target_recall = checked_target("--target-recall", target_recall)
    if target_precision is not None:
        target_precision = checked_target("--target-precision", target_precision)
    plan = ClassPlan(positive, target_recall, target_precision, checked_risk(risk), 0, 0)

    inside, outside, settled = _sides(lineup, positive)
    levels = list(zip(other_odds(inside, _ODDS), other_odds(outside, _ODDS), strict=True))

    def cost(plan: ClassPlan) -> float:
        return sum(_cost(plan, *level, settled) for level in levels)

    def best_inside(plan: ClassPlan) -> ClassPlan:
        return min((replace(plan, size_inside=n) for n in _sizes(len(inside), 20)), key=cost)

    def best_outside(plan: ClassPlan) -> ClassPlan:
        return min((replace(plan, size_outside=n) for n in _sizes(len(outside), 60)), key=cost)

    if target_recall is None:
        return best_inside(plan)
    # Each size bears only a little on the best value of the other, so take them in turn.
    plan = best_outside(replace(plan, size_inside=len(inside)))
    return best_outside(best_inside(plan))


def forecast_class(plan: ClassPlan, lineup: Lineup, answers: Ints, n_next: int) -> Forecast:
    """The answers still to give. The `n_next` on the next sheet may be all.

    Each side's odds of error are scaled by the ratio of the errors found to those expected. With a
    prior of one error in one, that ratio's posterior is a gamma distribution.
    """
    labelled = lineup.labels == plan.positive
    answered = (answers >= 0) & ~lineup.settled
    wrong = answered & (labelled != (answers == plan.positive))
    settled = int(np.sum(labelled & lineup.settled))

    def learned(side: Mask, quantile: float) -> Floats:
        items, doubt = lineup.among(side)
        errors = scipy.special.gammaincinv(wrong[items].sum() + 1, quantile)
        return other_odds(doubt, (errors / (doubt[answered[items]].sum() + 1),))[0]

    def left(quantile: float) -> int:
        cost = _cost(plan, learned(labelled, quantile), learned(~labelled, quantile), settled)
        return max(round(cost - answered.sum()), n_next)

    return Forecast(n_next, *sorted([left(0.5), left(0.99)]))


def _sides(lineup: Lineup, positive: int) -> tuple[Floats, Floats, int]:
    """The doubts inside and outside, and the number of settled members."""
    labelled = lineup.labels == positive
    _, inside = lineup.among(labelled)
    _, outside = lineup.among(~labelled)
    return inside, outside, int(np.sum(labelled & lineup.settled))


def _sizes(N: int, count: int) -> list[int]:
    if N <= _SMALLEST_SAMPLE:
        return [N]
    return np.unique(np.geomspace(_SMALLEST_SAMPLE, N, count).round().astype(int)).tolist()


def _cost(plan: ClassPlan, inside: Floats, outside: Floats, settled: int) -> float:
    risks = share_risk(plan, len(inside))
    members = round(len(inside) - inside.sum())
    if risks.members > 0:
        hits = members * plan.size_inside // len(inside)
        members = fewest_hits(hits, len(inside), plan.size_inside, risks.members)
    members += settled

    cost_inside = float(plan.size_inside)
    cost_outside = 0.0
    if plan.target_precision is not None:
        allowed = allowance(members, plan.target_precision)
        k, n = afforded(len(inside), allowed, plan.size_inside, risks.precision)
        cost_inside = expected_cost(inside, allowed, k, n)
    if plan.target_recall is not None:
        N = len(outside)
        missed = outside.sum()
        # The sample grows before the review has found anything, and the cut is made after it.
        audited = missed * plan.size_outside / max(N, 1)
        allowed = allowance(round(members + audited), plan.target_recall)
        _, n = afforded(N, allowed, plan.size_outside, risks.recall)
        at_the_end = max(members + audited, plan.target_recall * (members + missed))
        allowed = allowance(round(at_the_end), plan.target_recall)
        k, _ = afforded(N, allowed, plan.size_outside, risks.recall)
        cost_outside = expected_cost(outside, allowed, k, n)
    return cost_inside + cost_outside
