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
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ldlcc_ref.downstream.cut import Pool, above_cut, audit_size, to_review, tolerance
from ldlcc_ref.downstream.draw import Draw, Lineup, Verdict, draw_from, mixed
from ldlcc_ref.downstream.hypergeometric import fewest_hits
from ldlcc_ref.paper.checks import Ints, Mask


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


@dataclass(frozen=True, eq=False)
class _Side:
    """The inside or the outside, cut for one value of T."""

    pool: Pool
    above: Mask
    allowed: int  # A
    most_wrong: int  # unless the event of the proof has come about, or the target is met anyway


def share_risk(plan: ClassPlan, n_inside: int) -> Risks:
    """A side that is answered in full, or that has no target, needs no risk."""
    risk = plan.risk
    if plan.size_inside == n_inside:
        return Risks(risk, 0, 0)
    if plan.target_precision is None:
        return Risks(0.8 * risk, 0, 0.2 * risk)
    if plan.target_recall is None:
        return Risks(0, 0.8 * risk, 0.2 * risk)
    return Risks(0.7 * risk, 0.2 * risk, 0.1 * risk)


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
        precision = _at_least(side, audit.members_inside, plan.target_precision)
        asked += _to_ask(side)
    if plan.target_recall is not None:
        side = audit.cut_outside(plan.target_recall, audit.members)
        recall = _at_least(side, audit.members, plan.target_recall)
        asked += audit.hopeful_review(side, plan.target_recall) or _to_ask(side)

    shown = recall == plan.target_recall and precision == plan.target_precision
    waiting = (answers < 0) & ~unsure
    blank = [pool[(waiting & audit.draw.sampled)[pool]] for pool in audit.draw.pools]
    if not shown and any(map(len, blank)):
        asked = blank
    to_answer = mixed(asked, shuffle)
    unanswered = int(np.sum((answers < 0) & ~lineup.settled))
    return Verdict(shown, unanswered, to_answer, True, audit.draw, recall, precision)


class _ClassAudit:
    """The two sides, and the bounds T that the answers so far give."""

    def __init__(
        self, plan: ClassPlan, lineup: Lineup, shuffle: Ints, answers: Ints, unsure: Mask
    ) -> None:
        self.plan, self.lineup, self.shuffle = plan, lineup, shuffle
        self.answers, self.unsure = answers, unsure
        self.labelled = lineup.labels == plan.positive
        self.confirmed = answers == plan.positive
        self.inside, _ = lineup.among(self.labelled)
        self.outside, _ = lineup.among(~self.labelled)
        sizes = [plan.size_inside, plan.size_outside]
        self.draw: Draw = draw_from([self.inside, self.outside], sizes, shuffle)
        self.risks = share_risk(plan, len(self.inside))
        settled_members = int(np.sum(self.confirmed & lineup.settled))
        self.members_inside = settled_members + self._fewest_inside()
        self.members = self.members_inside + int(self.confirmed[self.outside].sum())

    def cut_inside(self, target: float) -> _Side:
        allowed = allowance(self.members_inside, target)
        return self._cut(self.labelled, allowed, self.plan.size_inside, self.risks.precision)

    def cut_outside(self, target: float, members: int) -> _Side:
        allowed = allowance(members, target)
        return self._cut(~self.labelled, allowed, self.plan.size_outside, self.risks.recall)

    def hopeful_review(self, side: _Side, target: float) -> list[Ints]:
        """A shorter first review, which counts on the members that it will find. It may be [].

        If they fall short, the next sheet goes by the T that is then known, and is the last.
        """
        pool, size = side.pool, self.plan.size_outside
        review_begun = np.any(~pool.audited & ~pool.waiting)
        if side.most_wrong <= side.allowed or review_begun or pool.audited.sum() != size:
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
        return int(np.clip(bound, confirmed.sum(), possible.sum()))

    def _cut(self, chosen: Mask, allowed: int, size: int, risk: float) -> _Side:
        items, doubt = self.lineup.among(chosen)
        k, size = afforded(len(items), allowed, size, risk)
        unanswered = self.answers[items] < 0
        pool = Pool(
            items=items,
            doubt=doubt,
            audited=draw_from([items], [size], self.shuffle).sampled[items],
            fixed=~unanswered & (self.confirmed != self.labelled)[items],
            unanswered=unanswered,
            unsure=self.unsure[items],
            unlabelled=np.zeros(len(items), bool),
        )
        above = above_cut(pool, k)
        # The cut moves down over items that were reviewed, so their errors may well exceed A.
        left_above = max(allowed - np.sum(pool.fixed & above), np.sum(pool.unsure & above))
        most_wrong = min(left_above + np.sum(unanswered & ~above), unanswered.sum())
        return _Side(pool, above, allowed, int(most_wrong))


def _at_least(side: _Side, members: int, target: float) -> float:
    """The target if it is shown. If not, each error beyond A may cost as much as a member gives."""
    excess = side.most_wrong - side.allowed
    if excess <= 0:
        return target
    by_cut = target * members / (members + excess)
    by_answers = members / (members + int(side.pool.unanswered.sum()))
    return max(by_cut, by_answers)


def _to_ask(side: _Side) -> list[Ints]:
    """The rest of a sample that has grown, or else the review. It is [] if the side is done."""
    if side.most_wrong <= side.allowed:
        return []
    pool = side.pool
    blank = pool.audited & pool.waiting
    if blank.any():
        return [pool.items[blank]]
    return [to_review(pool, side.above, side.allowed, side.most_wrong)]
