"""A guarantee on delivered labels from a random audit, whatever the confidences are worth.

Of N labels, put in order before any answer is seen, the target allows A to be wrong.

1. Plan: for a tolerance k, the audit's size n is the least at which a random sample holds k or
   fewer of any A + k + 1 given items with probability at most 0.95 of the risk.
2. Audit: the expert answers n items, drawn uniformly without replacement.
3. Cut the order just before the (k + 1)th audited label that was wrong.
4. Review: the expert answers the rest below the cut. Every answer replaces our label.

Proof. If more than A unaudited errors lie above the cut, then at most k of the first A + k + 1
errors in the order were audited. Those are fixed before the draw, so step 1 bounds the chance.
(If there are fewer errors, make up the number with any other items.)

The rest of the risk buys an upper bound on all errors of the frozen labels, which says more when
the expert stops early. Unless one of these two bounds fails, every verdict at every stop is true.
"""

from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.downstream.review import checked_goal
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask

DEFAULT_RISK = 0.05
_SPARE = 0.05  # the least share of the risk that is left for the bound on all errors


@dataclass(frozen=True)
class Plan:
    """What is settled before the draw."""

    target_accuracy: float
    risk: float
    tolerance: int  # k
    size: int  # n


@dataclass(frozen=True, eq=False)
class Audit:
    """A drawn audit of N items. The expert answers `sample` without seeing our labels."""

    plan: Plan
    order: Ints  # (N,) item indices, most trusted first
    doubt: Floats  # (N,) along `order`: the estimated chance of an error; only the cost rests on it
    sample: Ints  # (n,) item indices, in random order

    @property
    def expected_answers(self) -> int:
        """An estimate for the audit and review together. It takes the confidences as true."""
        return round(_expected_answers(self.plan, self.doubt))


@dataclass(frozen=True, eq=False)
class Verdict:
    """What the answers so far show about the labels, once each answer has replaced ours."""

    shown: bool  # whether the target is
    most_wrong: int  # at the plan's risk, no more labels than this differ from the expert's
    to_answer: Ints  # item indices to ask for next; empty once the target is shown


def draw_audit(
    confidence: ArrayLike,
    *,
    target_accuracy: float | None = None,
    budget: int | None = None,
    risk: float = DEFAULT_RISK,
    seed: int = 0,
) -> Audit:
    """Plan and draw the audit for labels with this confidence (N,). NaN goes last in the order.

    The target is 0.95, unless it is given, or is the highest that `budget` answers should show.

    >>> audit = draw_audit(np.linspace(1, 0.8, 1000))
    >>> len(audit.sample), audit.expected_answers
    (214, 527)
    """
    values = checks.real_array("confidence", confidence, 1)
    claimed = checks.probabilities("confidence", np.where(np.isnan(values), 0.5, values))
    order = np.argsort(-values, kind="stable")
    plan = make_plan(1 - claimed[order], target_accuracy, budget, risk)
    random = np.random.default_rng(checks.whole_number("seed", seed, 0))
    return Audit(plan, order, 1 - claimed[order], random.permutation(len(order))[: plan.size])


def check_audit(
    audit: Audit, labels: ArrayLike, answers: ArrayLike, *, unsure: ArrayLike | None = None
) -> Verdict:
    """Judge the class indices `labels` (N,) by the expert's `answers` (N,); -1 means none.

    `unsure` (N,) marks items that the expert saw and could not answer. They count as errors that
    stay in the file, and so do audit items without an answer.

    >>> audit, labels = draw_audit(np.full(1000, 0.999)), np.zeros(1000, int)
    >>> answers = np.full(1000, -1)
    >>> answers[audit.sample] = 0
    >>> verdict = check_audit(audit, labels, answers)
    >>> verdict.shown, verdict.most_wrong
    (True, 50)
    """
    order, plan, N = audit.order, audit.plan, len(audit.order)
    ours, theirs = (
        checks.class_indices(name, values, N, 2**31, allow_unknown=True)[order]
        for name, values in (("labels", labels), ("answers", answers))
    )
    unanswered, audited = theirs < 0, np.isin(order, audit.sample)
    stuck = unanswered & (False if unsure is None else checks.mask("unsure", unsure, N)[order])
    fixed = ~unanswered & (theirs != ours)
    found = np.flatnonzero(audited & (fixed | unanswered))
    cut = found[plan.tolerance] if len(found) > plan.tolerance else N
    above = ~audited & (np.arange(N) < cut) & (ours >= 0)

    def still_wrong(errors: int, among: Mask) -> int:
        """What is left of a bound on errors; if the answers disprove it, all that is unanswered."""
        left, unknown = errors - np.sum(fixed & among), np.sum(unanswered & among)
        certain = np.sum(among & unanswered & (stuck | (ours < 0)))
        return int(min(left, unknown) if left >= certain else unknown)

    allowed = allowed_errors(plan.target_accuracy, N)
    by_cut = still_wrong(allowed, above) + int(np.sum(unanswered & ~above))
    spare = plan.risk - _chance(plan.tolerance, N, allowed + plan.tolerance + 1, plan.size)
    too_many = bisect_left(
        range(N + 1), True, key=lambda errors: _chance(len(found), N, errors, plan.size) <= spare
    )
    most_wrong = min(by_cut, still_wrong(too_many - 1, np.ones(N, bool)))
    if most_wrong <= allowed:
        return Verdict(True, most_wrong, order[:0])

    waiting = np.flatnonzero(unanswered & ~stuck)
    if audited[waiting].any():
        to_answer = audit.sample[np.isin(audit.sample, order[waiting])]
    elif stuck.sum() > allowed:
        to_answer = order[stuck]
    else:
        # Each error fixed above the cut makes up for one unsure answer. Ask for twice that, to
        # spare a further round, but never for more than leaves A items unanswered.
        waiting = waiting[np.lexsort((-waiting, above[waiting]))]
        count = int(np.sum(~above[waiting]))
        if (excess := by_cut - allowed - count) > 0:
            count += 1 + int(np.sum(np.cumsum(audit.doubt[waiting[count:]]) < 2 * excess))
        to_answer = order[waiting[: min(count, unanswered.sum() - allowed)]]
    return Verdict(False, most_wrong, to_answer)


def make_plan(doubt: Floats, target: float | None, budget: int | None, risk: float) -> Plan:
    """The plan with the fewest expected answers, for chances of error (N,) along the order."""
    if (risk := checks.positive_number("risk", risk)) >= 0.5:
        raise ValueError(f"risk must be below 0.5 (0.05 gives 95% confidence), not {risk:g}")
    target, _ = checked_goal(target, budget)
    if target is not None:
        return _cheapest_plan(doubt, target, risk)
    budget = checks.whole_number("budget", budget, 1)

    def too_dear(thousandths: int) -> bool:
        return _expected_answers(_cheapest_plan(doubt, thousandths / 1000, risk), doubt) > budget

    if not (thousandths := bisect_left(range(1, 1001), True, key=too_dear)):
        raise ValueError(f"a budget of {budget} is too small to show anything; raise it")
    return _cheapest_plan(doubt, thousandths / 1000, risk)


def allowed_errors(target: float, N: int) -> int:
    """A, from the target's decimal digits: in floats, (1 - 0.9) * 10 is below 1."""
    return int((1 - Fraction(str(target))) * N)


def audit_size(N: int, A: int, k: int, risk: float) -> int:
    """Step 1."""
    return bisect_left(range(N), True, key=lambda n: _chance(k, N, A + k + 1, n) <= risk)


def _cheapest_plan(doubt: Floats, target: float, risk: float) -> Plan:
    N, A = len(doubt), allowed_errors(target, len(doubt))
    cut_risk = risk * (1 - _SPARE)
    tolerances = np.unique(np.geomspace(1, min(N - A, 2000), 40).round().astype(int)) - 1
    plans = [Plan(target, risk, k, audit_size(N, A, k, cut_risk)) for k in tolerances.tolist()]
    # The confidences' level is often off, so the plan should suit other odds of error too.
    levels = [doubt * factor / (1 - doubt + doubt * factor) for factor in (1 / 3, 1, 3)]
    return min(plans, key=lambda plan: sum(_expected_answers(plan, level) for level in levels))


def _expected_answers(plan: Plan, doubt: Floats) -> float:
    """An item is spared if it is not audited, and at most k errors are found above it."""
    N, rate = len(doubt), plan.size / len(doubt)
    errors_above = np.cumsum(doubt)[:: 1 + N // 5000]
    spared = N * (1 - rate) * scipy.special.pdtr(plan.tolerance, rate * errors_above).mean()
    return N - max(spared, allowed_errors(plan.target_accuracy, N))


def _chance(k: int, N: int, E: int, n: int) -> float:
    """That n of N items hold at most k of E given ones: the hypergeometric distribution."""

    def log_choose(a: int, b: Ints | int) -> Floats:
        gammaln = scipy.special.gammaln
        return gammaln(a + 1) - gammaln(b + 1) - gammaln(a - b + 1)

    hits = np.arange(max(0, n + E - N), min(k, E, n) + 1)
    return float(np.exp(log_choose(E, hits) + log_choose(N - E, n - hits) - log_choose(N, n)).sum())
