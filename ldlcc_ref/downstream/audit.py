"""The three kinds of audit behind one call: a target accuracy, a budget, and one class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.downstream.accuracy import Plan, accuracy_cost, judge_accuracy, plan_accuracy
from ldlcc_ref.downstream.budget import BudgetPlan, judge_budget, plan_budget
from ldlcc_ref.downstream.class_plan import class_cost
from ldlcc_ref.downstream.draw import DEFAULT_RISK, Lineup, Verdict
from ldlcc_ref.downstream.one_class import ClassPlan, judge_class
from ldlcc_ref.downstream.review import DEFAULT_TARGET, checked_goal
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask

AnyPlan = Plan | BudgetPlan | ClassPlan


def judge(
    plan: AnyPlan,
    lineup: Lineup,
    shuffle: Ints,
    answers: Ints | None = None,
    unsure: Mask | None = None,
) -> Verdict:
    """What the `answers` (N,) show, where -1 is none. Without any, it asks for the first sheet.

    `shuffle` (N,) lists the items in a uniformly random order, which must not change between
    calls. `unsure` (N,) marks items that the expert saw and could not answer.
    """
    if answers is None:
        answers = np.full(len(shuffle), -1)
    if unsure is None:
        unsure = np.zeros(len(shuffle), bool)
    answers = np.where(lineup.settled & (answers < 0), lineup.labels, answers)
    unsure = unsure & (answers < 0)
    if isinstance(plan, BudgetPlan):
        return judge_budget(plan, lineup, shuffle, answers, unsure)
    if isinstance(plan, ClassPlan):
        return judge_class(plan, lineup, shuffle, answers, unsure)
    return judge_accuracy(plan, lineup, shuffle, answers, unsure)


def expected_answers(plan: AnyPlan, lineup: Lineup) -> int:
    """An estimate for all sheets together. It takes the doubts as true."""
    if isinstance(plan, BudgetPlan):
        return plan.doubtful + plan.size
    if isinstance(plan, ClassPlan):
        return round(class_cost(plan, lineup))
    return round(accuracy_cost(plan, lineup))


@dataclass(frozen=True, eq=False)
class Audit:
    """A drawn audit of N items. The expert answers `sample` without seeing our labels."""

    plan: Plan | BudgetPlan
    order: Ints  # (N,) item indices, most trusted first
    doubt: Floats  # (N,) along `order`: the estimated chance of an error; only the cost rests on it
    sample: Ints  # (n,) item indices, in random order

    @property
    def expected_answers(self) -> int:
        """An estimate for the audit and review together. It takes the confidences as true."""
        return expected_answers(self.plan, _lineup(self.order, self.doubt))


def draw_audit(
    confidence: ArrayLike,
    *,
    target_accuracy: float | None = None,
    budget: int | None = None,
    risk: float = DEFAULT_RISK,
    seed: int = 0,
) -> Audit:
    """Plan and draw the audit of N labels.

    confidence: (N,) of each label. NaN goes last in the order.
    target_accuracy: the accuracy to show. It is 0.95 unless this or `budget` is given.
    budget: in place of a target, the number of answers to ask for.
    risk: the chance of a false statement.
    seed: picks the draw.

    >>> audit = draw_audit(np.linspace(1, 0.8, 1000))
    >>> len(audit.sample), audit.expected_answers
    (214, 527)
    """
    values = checks.real_array("confidence", confidence, 1)
    claimed = checks.probabilities("confidence", np.where(np.isnan(values), 0.5, values))
    order = np.argsort(-values, kind="stable")
    lineup = _lineup(order, 1 - claimed[order])
    target_accuracy, budget = checked_goal(target_accuracy, budget)
    plan: Plan | BudgetPlan
    if budget is None:
        plan = plan_accuracy(lineup, target_accuracy or DEFAULT_TARGET, risk)
    else:
        plan = plan_budget(lineup, budget, risk)
    random = np.random.default_rng(checks.whole_number("seed", seed, 0))
    sample = judge(plan, lineup, random.permutation(len(order))).to_answer
    return Audit(plan, order, lineup.doubt, sample)


def check_audit(
    audit: Audit, labels: ArrayLike, answers: ArrayLike, *, unsure: ArrayLike | None = None
) -> Verdict:
    """Judge labels by the expert's answers so far.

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
    shuffle = np.append(audit.sample, np.setdiff1d(np.arange(N), audit.sample))
    return judge(audit.plan, lineup, shuffle, answers, unsure)


def _lineup(order: Ints, doubt: Floats) -> Lineup:
    """A lineup for planning and drawing, which do not look at the labels."""
    return Lineup(np.zeros(len(order), np.intp), order, doubt, np.zeros(len(order), bool))
