"""What a fixed number of answers can show, with no target.

One blind sheet holds the m most doubtful items and a uniform sample of n of the others. The sample
bounds the errors among those others, exactly and at the whole risk, since m is chosen before the
draw. A row without an answer counts as an error, which can only raise the bound.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from ldlcc_ref.downstream.cut import pool_of_errors, still_wrong
from ldlcc_ref.downstream.draw import (
    Forecast,
    Lineup,
    Verdict,
    checked_risk,
    draw_from,
    mixed,
    other_odds,
)
from ldlcc_ref.downstream.hypergeometric import most_hits
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_MOST_CHOICES = 200  # of m


@dataclass(frozen=True)
class BudgetPlan:
    """What is settled before the draw."""

    risk: float
    doubtful: int  # m
    size: int  # n


def plan_budget(lineup: Lineup, budget: int, risk: float) -> BudgetPlan:
    """Share out the budget so that the expected bound is lowest."""
    budget = checks.whole_number("--budget", budget, 1)
    risk = checked_risk(risk)
    _, doubt = lineup.among()
    if budget >= len(doubt):
        return BudgetPlan(risk, 0, len(doubt))
    choices = np.arange(0, budget, 1 + budget // _MOST_CHOICES)
    bounds = [_expected_bounds(level, budget, choices, risk) for level in other_odds(doubt)]
    doubtful = int(choices[np.argmin(np.sum(bounds, axis=0))])
    return BudgetPlan(risk, doubtful, budget - doubtful)


def judge_budget(
    plan: BudgetPlan, lineup: Lineup, shuffle: Ints, answers: Ints, unsure: Mask
) -> Verdict:
    """The bound on the errors that are left, and the rows that are still blank."""
    items, _ = lineup.among()
    N = len(items) - plan.doubtful
    draw = draw_from([items[:N], items[N:]], [plan.size, plan.doubtful], shuffle)
    pool = pool_of_errors(lineup, draw.sampled, answers, unsure)
    trusted = np.arange(len(items)) < N

    errors = most_hits(int(np.sum(pool.found & trusted)), N, plan.size, plan.risk)
    most_wrong = still_wrong(pool, errors, trusted) + int(np.sum(pool.unanswered & ~trusted))
    blank = pool.audited & pool.waiting
    to_answer = mixed([items[blank & trusted], items[blank & ~trusted]], shuffle)
    forecast = Forecast.exactly(len(to_answer))
    return Verdict(not blank.any(), most_wrong, to_answer, False, draw, forecast)


def _expected_bounds(doubt: Floats, budget: int, choices: Ints, risk: float) -> Floats:
    """For each choice (C,) of m, a smooth stand-in for the bound if `doubt` (N,) is true."""
    N = len(doubt) - choices
    n = budget - choices
    rate = np.minimum(np.cumsum(doubt)[N - 1] / N, 1 - 1e-9)
    margin = scipy.special.betaincinv(n * rate + 1, n * (1 - rate), 1 - risk) - rate
    return (N - n) * rate + np.sqrt(N * (N - n)) * margin
