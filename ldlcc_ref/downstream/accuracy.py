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

from ldlcc_ref.downstream.cut import Pool, above_cut, audit_size, still_wrong, to_review
from ldlcc_ref.downstream.draw import (
    Forecast,
    Lineup,
    Verdict,
    checked_risk,
    checked_target,
    draw_from,
    shuffled,
)
from ldlcc_ref.downstream.forecast import by_item, error_rates, price_of, routes
from ldlcc_ref.downstream.hypergeometric import chance_at_most, most_hits
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_SPARE = 0.05  # the least share of the risk that is left for the bounds on all errors
_EVEN = 0.1  # the share of the looks' risk that they get alike, however seldom one should be last
_TOLERANCES = [2**step - 1 for step in range(12)]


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
    """A ladder whose risk goes mostly to the looks that should be the audit's last."""
    target = checked_target("--target-accuracy", target_accuracy)
    risk = checked_risk(risk)
    nothing = np.zeros(len(lineup.labels), bool)
    pool = pool_of_errors(lineup, nothing, np.full(len(nothing), -1), nothing)
    N = len(pool.items)
    A = allowed_errors(target, len(nothing))
    if N <= A:
        return AccuracyPlan(target, risk, (0,), (0,))

    tolerances = [k for k in _TOLERANCES if k < N - A]
    turn = np.random.default_rng(0).permutation(N)  # a stand-in for the draw
    samples = [turn < audit_size(N, A, k, risk / 3) for k in tolerances]
    choices = routes(pool, error_rates(pool), samples, tolerances, A)
    first = int(np.argmin([route.price.mean() for route in choices]))
    is_last = np.bincount(choices[first].last_look, minlength=len(tolerances))[first:]
    shares = _EVEN / len(is_last) + (1 - _EVEN) * is_last / is_last.sum()

    looks: dict[int, int] = {}
    for k, share in zip(tolerances[first:], shares, strict=True):
        n = audit_size(N, A, k, share * risk * (1 - _SPARE))
        looks = {lower: size for lower, size in looks.items() if size < n} | {k: n}
    return AccuracyPlan(target, risk, tuple(looks), tuple(looks.values()))


def judge_accuracy(
    plan: AccuracyPlan, lineup: Lineup, shuffle: Ints, answers: Ints, unsure: Mask
) -> Verdict:
    """The best of the bounds, and the next look or the review, whichever should cost less."""
    items, _ = lineup.among()
    draws = [draw_from([items], [size], shuffle) for size in plan.sizes]
    pool = pool_of_errors(lineup, draws[0].sampled, answers, unsure)
    looks = [replace(pool, audited=draw.sampled[items]) for draw in draws]
    n_done = sum(not np.any(look.audited & pool.waiting) for look in looks)
    draw = draws[max(n_done - 1, 0)]
    A = allowed_errors(plan.target_accuracy, len(answers))

    most_wrong = most_errors(plan, looks, A)
    if most_wrong <= A:
        return Verdict(True, most_wrong, items[:0], False, draw, Forecast(0, 0, 0))

    rates = error_rates(pool)
    review = _review(plan, looks, by_item(rates.mean(axis=0), len(items)), A)
    choices = routes(pool, rates, [look.audited for look in looks], plan.tolerances, A)
    prices = {look: choices[look].price.mean() for look in range(n_done, len(looks))}
    step = min(prices, key=prices.__getitem__, default=0) if n_done else 0
    is_blocked = pool.unsure.sum() > A
    if n_done and (is_blocked or price_of(len(review), pool) <= prices.get(step, np.inf)):
        return Verdict(False, most_wrong, review, True, draw, Forecast.exactly(len(review)))
    sheet = shuffled(items[looks[step].audited & pool.waiting], shuffle)
    return Verdict(False, most_wrong, sheet, False, draw, Forecast.among(choices[step].answers))


def most_errors(plan: AccuracyPlan, looks: list[Pool], A: int) -> int:
    """The lowest bound on the errors that are left, by any look's cut or its count of errors."""
    N = len(looks[0].items)
    if N <= A:
        return int(looks[0].unanswered.sum())
    ladder = list(zip(looks, plan.tolerances, plan.sizes, strict=True))
    spare = plan.risk - sum(chance_at_most(k, N, A + k + 1, n) for _, k, n in ladder)
    bounds = []
    for look, k, n in ladder:
        all_errors = most_hits(int(look.found.sum()), N, n, spare / len(ladder))
        bounds += [_by_cut(look, k, A), still_wrong(look, all_errors, np.ones(N, bool))]
    return min(bounds)


def pool_of_errors(lineup: Lineup, sampled: Mask, answers: Ints, unsure: Mask) -> Pool:
    """All unsettled items, where an error is any label that differs from the expert's."""
    items, doubt = lineup.among()
    ours = lineup.labels[items]
    theirs = answers[items]
    return Pool(
        items=items,
        doubt=doubt,
        audited=sampled[items],
        fixed=(theirs >= 0) & (theirs != ours),
        unanswered=theirs < 0,
        unsure=unsure[items],
        unlabelled=ours < 0,
    )


def _by_cut(look: Pool, k: int, A: int) -> int:
    """A bound on the errors that are left: A above the cut, and all that is unanswered below."""
    above = above_cut(look, k)
    return still_wrong(look, A, above) + int(np.sum(look.unanswered & ~above))


def _review(plan: AccuracyPlan, looks: list[Pool], doubt: Floats, A: int) -> Ints:
    """The items to review below the lowest cut, given the `doubt` (N,) that the answers bear out."""
    bounds = [_by_cut(look, k, A) for look, k in zip(looks, plan.tolerances, strict=True)]
    best = int(np.argmin(bounds))
    look = replace(looks[best], doubt=doubt)
    return to_review(look, above_cut(look, plan.tolerances[best]), A, bounds[best])
