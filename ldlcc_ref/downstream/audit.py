"""The three kinds of audit behind one call: a target accuracy, a budget, and one class."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.downstream.accuracy import AccuracyPlan, judge_accuracy, plan_accuracy
from ldlcc_ref.downstream.budget import BudgetPlan, judge_budget, plan_budget
from ldlcc_ref.downstream.class_plan import forecast_class
from ldlcc_ref.downstream.draw import DEFAULT_RISK, Lineup, Verdict
from ldlcc_ref.downstream.one_class import ClassPlan, judge_class
from ldlcc_ref.downstream.review import DEFAULT_TARGET, checked_goal
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask

AnyPlan = AccuracyPlan | BudgetPlan | ClassPlan

TEACHING_SHEET = 50


def judge(
    plan: AnyPlan,
    lineup: Lineup,
    shuffle: Ints,
    answers: Ints | None = None,
    unsure: Mask | None = None,
    room: float = np.inf,
) -> Verdict:
    """What the `answers` (N,) show, where -1 is none. Without any, it asks for the first sheet.

    `shuffle` (N,) lists the items in a uniformly random order, which must not change between
    calls. `unsure` (N,) marks items that the expert saw and could not answer. Part of a look shows
    little, so a further look is asked for only if there is `room` for all its answers.
    """
    if answers is None:
        answers = np.full(len(shuffle), -1)
    if unsure is None:
        unsure = np.zeros(len(shuffle), bool)
    answers = np.where(lineup.settled & (answers < 0), lineup.labels, answers)
    unsure = unsure & (answers < 0)
    if isinstance(plan, BudgetPlan):
        return judge_budget(plan, lineup, shuffle, answers, unsure)
    if isinstance(plan, AccuracyPlan):
        return judge_accuracy(plan, lineup, shuffle, answers, unsure, room)
    verdict = judge_class(plan, lineup, shuffle, answers, unsure)
    if verdict.shown:
        return verdict
    return replace(verdict, forecast=forecast_class(plan, lineup, answers, len(verdict.to_answer)))


def teaching_pays(lineup: Lineup, verdict: Verdict, n_answered: int) -> bool:
    """Whether to fit the labels to a small sheet first, and to audit those instead.

    Taught labels are better ordered, which pays on a large job. It is never advised once answers
    are in: to give up only the audits that go badly would raise the risk of a false statement.
    """
    is_fresh = n_answered == 0 and not lineup.settled.any()
    return is_fresh and verdict.forecast.middle >= 10 * TEACHING_SHEET


@dataclass(frozen=True, eq=False)
class Audit:
    """An audit of N items. The expert answers `sample` first, without seeing our labels."""

    plan: AccuracyPlan | BudgetPlan
    order: Ints  # (N,) item indices, most trusted first
    doubt: Floats  # (N,) along `order`: the estimated chance of an error; only the cost rests on it
    shuffle: Ints  # (N,) item indices, in the random order of the draw
    sample: Ints  # (n,) item indices, in random order
    expected_answers: int  # an estimate for all sheets together


def draw_audit(
    confidence: ArrayLike,
    *,
    target_accuracy: float | None = None,
    budget: int | None = None,
    risk: float = DEFAULT_RISK,
    seed: int = 0,
) -> Audit:
    """A planned and drawn audit of N labels.

    confidence: (N,) of each label. NaN goes last in the order.
    target_accuracy: the accuracy to show. It is 0.95 unless this or `budget` is given.
    budget: in place of a target, the number of answers to ask for.
    risk: the chance of a false statement.
    seed: picks the draw.

    >>> audit = draw_audit(np.linspace(1, 0.8, 1000))
    >>> len(audit.sample)
    216
    """
    values = checks.real_array("confidence", confidence, 1)
    claimed = checks.probabilities("confidence", np.where(np.isnan(values), 0.5, values))
    order = np.argsort(-values, kind="stable")
    N = len(order)
    lineup = Lineup(np.zeros(N, np.intp), order, 1 - claimed[order], np.zeros(N, bool))
    target_accuracy, budget = checked_goal(target_accuracy, budget)
    plan: AccuracyPlan | BudgetPlan
    if budget is None:
        plan = plan_accuracy(lineup, target_accuracy or DEFAULT_TARGET, risk)
    else:
        plan = plan_budget(lineup, budget, risk)
    shuffle = np.random.default_rng(checks.whole_number("--seed", seed, 0)).permutation(N)
    first = judge(plan, lineup, shuffle)
    return Audit(plan, order, lineup.doubt, shuffle, first.to_answer, first.forecast.middle)


def check_audit(
    audit: Audit, labels: ArrayLike, answers: ArrayLike, *, unsure: ArrayLike | None = None
) -> Verdict:
    """What the expert's answers so far show. Until the target is `shown`, ask for `to_answer`.

    audit: what `draw_audit` returned.
    labels: (N,) class indices; -1 means none.
    answers: (N,) the expert's class indices; -1 means none. An audit item without an answer
        counts as an error.
    unsure: (N,) marks items that the expert saw and could not answer. They count as errors
        that stay in the file.

    >>> audit, labels = draw_audit(np.full(1000, 0.999)), np.zeros(1000, int)
    >>> answers = np.full(1000, -1)
    >>> answers[audit.sample] = 0
    >>> verdict = check_audit(audit, labels, answers)
    >>> verdict.shown, verdict.most_wrong
    (True, 50)
    """
    N = len(audit.order)
    labels = checks.class_indices("labels", labels, N, 2**31, allow_unknown=True)
    answers = checks.class_indices("answers", answers, N, 2**31, allow_unknown=True)
    unsure = None if unsure is None else checks.mask("unsure", unsure, N)
    lineup = Lineup(labels, audit.order, audit.doubt, np.zeros(N, bool))
    return judge(audit.plan, lineup, audit.shuffle, answers, unsure)
