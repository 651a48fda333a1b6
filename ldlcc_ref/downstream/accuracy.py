"""A guarantee on the accuracy of delivered labels, whatever the confidences are worth.

Of N labels the target allows A to be wrong. The plan fixes a ladder of looks: ever larger samples
along one random order, each with its own tolerance, its own cut by cut.py, and its own share of
0.95 of the risk. The rest of the risk buys each look an upper bound on all errors, which says more
when the expert stops early.

Proof. Each of these bounds fails only in an event that the draw alone settles, and the chances of
those events add up to at most the risk. Outside them all bounds hold at once, after any answers.
So the best bound counts, and any rule may choose the next sheet, even one that reads the answers.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ldlcc_ref.downstream.cut import Pool, above_cut, pool_of_errors, still_wrong, to_review
from ldlcc_ref.downstream.draw import (
    Forecast,
    Lineup,
    Verdict,
    checked_risk,
    checked_target,
    draw_from,
    shuffled,
)
from ldlcc_ref.downstream.hypergeometric import chance_at_most, most_hits
from ldlcc_ref.downstream.steering import Simulation, plan_ladder, sheet_price
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_SPARE = 0.05  # the least share of the risk that is left for the bounds on all errors


@dataclass(frozen=True)
class AccuracyPlan:
    """What is settled before the draw. The first look is the first sheet."""

    target_accuracy: float
    risk: float
    tolerances: tuple[int, ...]  # each look's k
    sizes: tuple[int, ...]  # each look's n, rising


def allowed_errors(target: float, N: int) -> int:
    """A, from the target's decimal digits: in floats, (1 - 0.9) * 10 is below 1."""
    return int((1 - Fraction(str(target))) * N)


def plan_accuracy(lineup: Lineup, target_accuracy: float, risk: float) -> AccuracyPlan:
    """The ladder of looks that should need the fewest answers and sheets."""
    target = checked_target("--target-accuracy", target_accuracy)
    risk = checked_risk(risk)
    nothing = np.zeros(len(lineup.labels), bool)
    pool = pool_of_errors(lineup, nothing, np.full(len(nothing), -1), nothing)
    A = allowed_errors(target, len(lineup.labels))
    if len(pool.items) <= A:
        return AccuracyPlan(target, risk, (0,), (0,))
    looks = plan_ladder(pool, A, risk * (1 - _SPARE))
    return AccuracyPlan(target, risk, tuple(looks), tuple(looks.values()))


def judge_accuracy(
    plan: AccuracyPlan, lineup: Lineup, shuffle: Ints, answers: Ints, unsure: Mask, room: float
) -> Verdict:
    """The best of the bounds, and the next look or the review, whichever should cost less."""
    pool = pool_of_errors(lineup, np.zeros(len(answers), bool), answers, unsure)
    items = pool.items
    place_in_draw = np.zeros(len(answers), int)
    place_in_draw[shuffled(items, shuffle)] = np.arange(len(items))
    turn = place_in_draw[items]
    looks = [replace(pool, audited=turn < size) for size in plan.sizes]
    missing = [int(np.sum(look.audited & pool.waiting)) for look in looks]
    n_done = missing.count(0)
    draw = draw_from([items], [plan.sizes[max(n_done - 1, 0)]], shuffle)
    A = allowed_errors(plan.target_accuracy, len(answers))
    most_wrong = most_errors(plan, looks, A)
    if most_wrong <= A:
        return Verdict(True, most_wrong, items[:0], False, draw, Forecast.exactly(0))

    simulation = Simulation(pool, A)
    routes = simulation.routes([look.audited for look in looks], plan.tolerances)
    step = 0
    if n_done > 0:
        review = _review(plan, looks, simulation.doubt(), A)
        prices = np.array([route.price.mean() for route in routes])
        prices[[not 0 < count <= room for count in missing]] = np.inf
        step = int(prices.argmin())
        too_many_unsure = pool.unsure.sum() > A
        if too_many_unsure or len(review) <= prices[step] + sheet_price(simulation.seen.sum()):
            return Verdict(False, most_wrong, review, True, draw, Forecast.exactly(len(review)))
    sheet = shuffled(items[looks[step].audited & pool.waiting], shuffle)
    return Verdict(False, most_wrong, sheet, False, draw, routes[step].forecast)


def most_errors(plan: AccuracyPlan, looks: list[Pool], A: int) -> int:
    """The lowest bound on the errors that are left, by any look's cut or its count of errors."""
    N = len(looks[0].items)
    if N <= A:
        return int(looks[0].unanswered.sum())
    ladder = list(zip(looks, plan.tolerances, plan.sizes, strict=True))
    spare = plan.risk - sum(chance_at_most(k, N, A + k + 1, n) for _, k, n in ladder)
    halves = 0.5 ** np.arange(len(ladder))  # an early stop is likeliest at the first looks
    bounds = []
    for (look, k, n), share in zip(ladder, halves / halves.sum(), strict=True):
        all_errors = most_hits(int(look.found.sum()), N, n, spare * share)
        bounds += [_by_cut(look, k, A), still_wrong(look, all_errors, np.ones(N, bool))]
    return min(bounds)


def _by_cut(look: Pool, k: int, A: int) -> int:
    """A bound on the errors that are left: A above the cut, and all that is unanswered below."""
    above = above_cut(look, k)
    return still_wrong(look, A, above) + int(np.sum(look.unanswered & ~above))


def _review(plan: AccuracyPlan, looks: list[Pool], doubt: Floats, A: int) -> Ints:
    """The items below the lowest cut. `doubt` (N,) says how many more make up for unsure ones."""
    bounds = [_by_cut(look, k, A) for look, k in zip(looks, plan.tolerances, strict=True)]
    best = int(np.argmin(bounds))
    look = replace(looks[best], doubt=doubt)
    return to_review(look, above_cut(look, plan.tolerances[best]), A, bounds[best])
