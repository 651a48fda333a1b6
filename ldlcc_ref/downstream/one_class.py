"""A guarantee on one class's recall r and precision p, whatever the confidences are worth.

The items labelled with the class are inside, and the others outside. Each side is audited, cut and
reviewed as in cut.py. With T a lower bound on the members that the final file labels rightly, the
outside may keep A = floor(T (1 - r) / r) missed members, and the inside floor(T (1 - p) / p) false
ones. The tolerance k is the largest that A affords. If A affords none, the sample grows along the
same random order until it affords k = 0.

Proof, for recall. Let P be the number of members, A* = floor((1 - r) P), and k* the tolerance that
A* affords. All are fixed before the draw. If recall fails then T < r P, so A <= A* and k <= k*: the
cut is no lower than that of k*, and more than A* unaudited members lie above it. That is the one
event whose chance cut.py bounds. So T may grow with every answer, and the cut may move with it.
For precision, T leaves out the members found outside, so that it bounds a fixed number too.

A sliver of the risk bounds all missed members, which says more when the expert stops early.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ldlcc_ref.downstream.cut import (
    Pool,
    above_cut,
    audit_size,
    still_wrong,
    to_review,
    tolerance,
)
from ldlcc_ref.downstream.draw import Forecast, Lineup, Verdict, draw_from, mixed
from ldlcc_ref.downstream.hypergeometric import fewest_hits, most_hits
from ldlcc_ref.paper.checks import Ints, Mask

_SLIVER = 0.02  # of the risk


@dataclass(frozen=True)
class ClassPlan:
    """What is settled before the draw. A target of None is not asked for."""

    positive: int  # the class
    target_recall: float | None
    target_precision: float | None
    risk: float
    size_inside: int
    size_outside: int


@dataclass(frozen=True)
class Risks:
    """The plan's risk, shared out. A bound whose risk is 0 rests on answers alone."""

    recall: float
    precision: float
    members: float  # of the lower bound on the members inside
    missed: float  # of the upper bound on the members outside


@dataclass(frozen=True, eq=False)
class _Side:
    """The inside or the outside, cut for one value of T."""

    pool: Pool
    above: Mask
    members: int  # T
    allowed: int  # A
    most_left: int  # errors, by a bound that does not rest on the cut
    most_wrong: int  # unless the event of the proof has come about, or the target is met anyway

    @property
    def shown(self) -> bool:
        return min(self.most_wrong, self.most_left) <= self.allowed


def share_risk(plan: ClassPlan, n_inside: int) -> Risks:
    """A side that is answered in full, or that has no target, needs no risk."""
    if plan.size_inside == n_inside:
        shares = 1 - _SLIVER, 0.0, 0.0, _SLIVER
    elif plan.target_precision is None:
        shares = 0.8 - _SLIVER, 0, 0.2, _SLIVER
    elif plan.target_recall is None:
        shares = 0, 0.8, 0.2, 0
    else:
        shares = 0.7 - _SLIVER, 0.2, 0.1, _SLIVER
    return Risks(*(share * plan.risk for share in shares))


def allowance(members: int, target: float) -> int:
    """A, from the target's decimal digits."""
    share = Fraction(str(target))
    return int(members * (1 - share) / share)


def afforded(N: int, A: int, n: int, risk: float) -> tuple[int, int]:
    """The tolerance and the sample's size, which is n unless that affords no tolerance."""
    if n == N:
        return N, n
    k = tolerance(N, A, n, risk)
    if k >= 0:
        return k, n
    return 0, max(n, audit_size(N, A, 0, risk))


def judge_class(
    plan: ClassPlan, lineup: Lineup, shuffle: Ints, answers: Ints, unsure: Mask
) -> Verdict:
    """Lower bounds on recall and precision that hold at any stop, and what to ask next."""
    audit = _ClassAudit(plan, lineup, shuffle, answers, unsure)
    recall = precision = None
    asked = [audit.inside[:0]]
    if plan.target_precision is not None:
        side = audit.cut_inside(plan.target_precision)
        precision = _at_least(side, plan.target_precision)
        asked += _to_ask(side)
    if plan.target_recall is not None:
        side = audit.cut_outside(plan.target_recall, audit.members)
        recall = _at_least(side, plan.target_recall)
        asked += audit.hopeful_review(side, plan.target_recall) or _to_ask(side)

    shown = recall == plan.target_recall and precision == plan.target_precision
    waiting = (answers < 0) & ~unsure
    blank = [pool[(waiting & audit.draw.sampled)[pool]] for pool in audit.draw.pools]
    is_review = not shown and not any(map(len, blank))
    to_answer = mixed(asked if shown or is_review else blank, shuffle)
    forecast = Forecast.exactly(len(to_answer))
    unanswered = int(np.sum((answers < 0) & ~lineup.settled))
    return Verdict(shown, unanswered, to_answer, is_review, audit.draw, forecast, recall, precision)


class _ClassAudit:
    """The two sides, and the bounds T that the answers so far give."""

    def __init__(
        self, plan: ClassPlan, lineup: Lineup, shuffle: Ints, answers: Ints, unsure: Mask
    ) -> None:
        self.plan = plan
        self.lineup = lineup
        self.shuffle = shuffle
        self.answers = answers
        self.unsure = unsure
        self.labelled = lineup.labels == plan.positive
        self.confirmed = answers == plan.positive
        self.inside, _ = lineup.among(self.labelled)
        self.outside, _ = lineup.among(~self.labelled)
        sizes = [plan.size_inside, plan.size_outside]
        self.draw = draw_from([self.inside, self.outside], sizes, shuffle)
        self.risks = share_risk(plan, len(self.inside))
        self.fewest_inside = self._fewest_inside()
        self.members_inside = self.fewest_inside + int(np.sum(self.confirmed & lineup.settled))
        self.members = self.members_inside + int(self.confirmed[self.outside].sum())

    def cut_inside(self, target: float) -> _Side:
        allowed = allowance(self.members_inside, target)
        size = self.plan.size_inside
        k, size = afforded(len(self.inside), allowed, size, self.risks.precision)
        pool = self._pool(self.labelled, size)
        most_left = int(np.sum(~pool.fixed)) - self.fewest_inside
        return _cut(pool, k, self.members_inside, allowed, most_left)

    def cut_outside(self, target: float, members: int) -> _Side:
        N = len(self.outside)
        size = self.plan.size_outside
        planned = self._pool(~self.labelled, size)
        missed = most_hits(int(planned.found.sum()), N, size, self.risks.missed)
        most_left = still_wrong(planned, missed, np.ones(N, bool))
        allowed = allowance(members, target)
        k, grown = afforded(N, allowed, size, self.risks.recall)
        pool = planned if grown == size else self._pool(~self.labelled, grown)
        return _cut(pool, k, members, allowed, most_left)

    def hopeful_review(self, side: _Side, target: float) -> list[Ints]:
        """A shorter first review, which counts on the members that it will find. It may be [].

        If they fall short, the next sheet goes by the T that is then known, and is the last.
        """
        pool = side.pool
        size = self.plan.size_outside
        review_begun = np.any(~pool.audited & ~pool.waiting)
        must_grow = pool.audited.sum() > size
        if side.shown or review_begun or must_grow:
            return []
        hoped = self.members_inside + int(pool.fixed.sum()) * len(pool.items) // max(size, 1)
        return _to_ask(self.cut_outside(target, hoped))

    def _fewest_inside(self) -> int:
        confirmed = self.confirmed[self.inside]
        if self.risks.members == 0:
            return int(confirmed.sum())
        hits = int(np.sum(confirmed & self.draw.sampled[self.inside]))
        bound = fewest_hits(hits, len(self.inside), self.plan.size_inside, self.risks.members)
        possible = confirmed | (self.answers[self.inside] < 0)
        if bound > possible.sum():  # the other answers disprove it
            return int(confirmed.sum())
        return max(bound, int(confirmed.sum()))

    def _pool(self, chosen: Mask, size: int) -> Pool:
        """One side, where an error is a label that is wrong about the class."""
        items, doubt = self.lineup.among(chosen)
        unanswered = self.answers[items] < 0
        return Pool(
            items=items,
            doubt=doubt,
            audited=draw_from([items], [size], self.shuffle).sampled[items],
            fixed=~unanswered & (self.confirmed != self.labelled)[items],
            unanswered=unanswered,
            unsure=self.unsure[items],
            unlabelled=np.zeros(len(items), bool),
        )


def _cut(pool: Pool, k: int, members: int, allowed: int, most_left: int) -> _Side:
    above = above_cut(pool, k)
    # The cut moves down over items that were reviewed, so their errors may well exceed A.
    left_above = max(allowed - int(np.sum(pool.fixed & above)), int(np.sum(pool.unsure & above)))
    by_cut = left_above + int(np.sum(pool.unanswered & ~above))
    most_left = max(most_left, int(pool.unsure.sum()))
    return _Side(pool, above, members, allowed, most_left, by_cut)


def _at_least(side: _Side, target: float) -> float:
    """The target if it is shown, and else the better of the two bounds.

    If the target r fails, then r left <= (1 - r) T + excess, which gives the bound by the cut.
    """
    if side.shown:
        return target
    excess = side.most_wrong - side.allowed
    by_cut = target * side.members / (side.members + excess)
    return max(by_cut, side.members / (side.members + side.most_left))


def _to_ask(side: _Side) -> list[Ints]:
    """The rest of a sample that has grown, or else the review. It is [] if the side is done."""
    if side.shown:
        return []
    pool = side.pool
    blank = pool.audited & pool.waiting
    if blank.any():
        return [pool.items[blank]]
    return [to_review(pool, side.above, side.allowed, side.most_wrong)]
