"""Which labels to accept, given everything that is known about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from ldlcc_ref.downstream.review import Part, ReviewQueue, review_queue
from ldlcc_ref.formats.messages import counted
from ldlcc_ref.paper.checks import Floats, Mask

Range = tuple[float, float]
_SIGNIFICANCE = 0.025
# What can withdraw a cut, by the word that a result or a model keeps for it.
_WITNESSES = {"check_gold": "held-out gold", "gold": "the gold", "range": "cross-vote's range"}


@dataclass(frozen=True, eq=False)
class Evidence:
    """True labels that the confidences did not learn from."""

    witness: str  # "check_gold" or "gold"
    confidence: Floats  # (N,) before any true label was known
    correct: Floats  # (N,) 1 for a right label, 0 for a wrong one, NaN for unknown
    picked: bool = False  # they are no random sample, so their share of errors is not the job's


@dataclass(frozen=True, eq=False)
class Cut:
    queue: ReviewQueue
    accepted_range: Range | None = None  # 90%, for the labels accepted before any objection
    evidence: str = ""  # what true labels show about those labels
    objection: str = ""  # what contradicts their expected accuracy
    withdrawn_by: str = ""  # the word for the source of the objection
    untested: bool = False  # no label has a confidence that anything supports

    @property
    def goal(self) -> str:
        if self.queue.target_accuracy is None:
            return f"a budget of {self.queue.budget:,}"
        return f"{100 * self.queue.target_accuracy:.10g}% accuracy"

    @property
    def line(self) -> str:
        reviewed = self.queue.reviewed
        if self.untested:
            return (
                f"for {self.goal}: accept none, review {reviewed.count:,}, since nothing in this "
                "job can show how often a label is right"
            )
        if self.objection:
            rest = "" if self.queue.review.all() else ", and do not trust the rest"
            return f"for {self.goal}: review {reviewed.count:,}{rest}, since {self.objection}"
        return (
            f"for {self.goal}: accept {_part(self.queue.accepted)}, review {_part(reviewed)}; "
            "this is an estimate, only as good as the confidences"
        )

    @property
    def range_line(self) -> str:
        if self.accepted_range is None or self.objection:
            return ""
        line = f"the accepted labels are an estimated {span(self.accepted_range)} right (90% range)"
        target = self.queue.target_accuracy
        if target is not None and self.accepted_range[0] < target:
            return f"{line}, which is too wide to tell whether they reach {self.goal}"
        return line


def make_cut(
    confidence: Floats,
    doubted: Mask,
    target_accuracy: float | None,
    budget: int | None,
    *,
    evidence: Sequence[Evidence] = (),
    range_of: Callable[[Mask], Range] | None = None,
    withdrawn_by: str = "",
) -> Cut:
    """Cut the queue, and withdraw a target's cut if anything contradicts it.

    `range_of` gives the range of a subset's accuracy. `withdrawn_by` is that of an earlier cut of
    these confidences, or of the fit that they come from.
    """
    queue = review_queue(
        confidence, target_accuracy=target_accuracy, budget=budget, doubted=doubted
    )
    cut = Cut(queue, untested=bool(np.all(doubted | np.isnan(confidence))))
    if withdrawn_by:
        witness = _WITNESSES.get(withdrawn_by, "other evidence")
        objection = f"{witness} contradicted these confidences when they were fitted"
        cut = replace(cut, objection=objection, withdrawn_by=withdrawn_by)
    if range_of is not None and queue.accepted.count:
        cut = _with_range(cut, range_of(~queue.review))
    for known in evidence:
        cut = _with_evidence(cut, known)
    if cut.objection and queue.target_accuracy is not None:
        cut = replace(cut, queue=_all_reviewed(queue, confidence))
    return cut


def span(bounds: Range) -> str:
    """Rounded outwards."""
    return f"{np.floor(100 * bounds[0]):.0f}% to {np.ceil(100 * bounds[1]):.0f}%"


def _with_range(cut: Cut, bounds: Range) -> Cut:
    cut = replace(cut, accepted_range=bounds)
    target = cut.queue.target_accuracy
    if target is None or bounds[1] >= target:
        return cut
    objection = f"{_accepted(cut)} are an estimated {span(bounds)} right (90% range)"
    return replace(cut, objection=objection, withdrawn_by="range")


def _with_evidence(cut: Cut, known: Evidence) -> Cut:
    queue = cut.queue
    if not queue.accepted.count:
        return _with_evidence_on_all(cut, known)
    scored = ~queue.review & (known.confidence >= queue.threshold) & ~np.isnan(known.correct)
    n = int(scored.sum())
    if n == 0:
        return cut
    right = int(known.correct[scored].sum())
    expected = known.confidence[scored].mean()
    finding = (
        f"{_WITNESSES[known.witness]} finds {right:,} of {n:,} right ({right / n:.1%}) among "
        f"{_accepted(cut)}, where {expected:.1%} was expected"
    )
    if known.picked:
        finding = (
            f"{_WITNESSES[known.witness]}, though no random sample, finds "
            f"{counted(n - right, 'error')} among {_accepted(cut)}, where "
            f"{n * (1 - expected):,.1f} were expected"
        )
    target = queue.target_accuracy
    if known.witness == "check_gold" and target is not None:
        contradicts = right < target * n
    else:  # the gap must be more than chance, since no test of a target was asked for
        claimed = expected if target is None else min(target, expected)
        contradicts = scipy.special.bdtr(right, n, claimed) < _SIGNIFICANCE
    if contradicts:
        return replace(cut, evidence=finding, objection=finding, withdrawn_by=known.witness)
    return replace(cut, evidence=finding)


def _with_evidence_on_all(cut: Cut, known: Evidence) -> Cut:
    """This cut accepts nothing, but a later one of the same confidences may."""
    scored = ~np.isnan(known.correct) & ~np.isnan(known.confidence)
    n = int(scored.sum())
    if n == 0 or known.picked:
        return cut
    right = int(known.correct[scored].sum())
    expected = known.confidence[scored].mean()
    if scipy.special.bdtr(right, n, expected) >= _SIGNIFICANCE:
        return cut
    objection = (
        f"{_WITNESSES[known.witness]} finds {right:,} of {n:,} labels right ({right / n:.1%}), "
        f"where {expected:.1%} was expected"
    )
    return replace(cut, objection=objection, withdrawn_by=known.witness)


def _all_reviewed(queue: ReviewQueue, confidence: Floats) -> ReviewQueue:
    expected_errors = float(np.sum(1 - np.nan_to_num(confidence)))
    return replace(
        queue,
        review=np.ones(len(confidence), bool),
        accepted=Part(0, 0.0),
        reviewed=Part(len(confidence), expected_errors),
        threshold=float("nan"),
    )


def _accepted(cut: Cut) -> str:
    return f"the {counted(cut.queue.accepted.count, 'most confident label')}"


def _part(part: Part) -> str:
    if part.count == 0:
        return "none"
    return f"{part.count:,} (about {part.expected_errors:,.1f} wrong)"
