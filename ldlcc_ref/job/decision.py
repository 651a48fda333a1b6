"""Which labels to accept, given everything that is known about them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy

from ldlcc_ref.downstream.review import Part, ReviewQueue, review_queue
from ldlcc_ref.formats import counted
from ldlcc_ref.paper.checks import Floats, Mask

Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Decision:
    queue: ReviewQueue
    accepted_range: Range | None  # 90%, for the labels that were accepted before any objection
    evidence: str  # what held-out gold shows about those labels, or ""
    objection: str  # what contradicts their expected accuracy, or ""

    @property
    def goal(self) -> str:
        if self.queue.target_accuracy is None:
            return f"a budget of {self.queue.budget:,}"
        return f"{100 * self.queue.target_accuracy:.10g}% accuracy"

    @property
    def line(self) -> str:
        if self.objection:
            rest = "" if self.queue.review.all() else ", and do not trust the rest"
            reviewed = f"{self.queue.reviewed.count:,}{rest}"
            return f"for {self.goal}: review {reviewed}, since {self.objection}"
        return (
            f"for {self.goal}: accept {_part(self.queue.accepted)}, review "
            f"{_part(self.queue.reviewed)}; this is an estimate, only as good as the confidences"
        )

    @property
    def range_line(self) -> str:
        if self.accepted_range is None or self.objection:
            return ""
        line = f"the accepted labels are an estimated {span(self.accepted_range)} right (90% range)"
        if self.accepted_range[0] < (self.queue.target_accuracy or 0):
            return f"{line}, which is too wide to tell whether they reach {self.goal}"
        return line


def decide(
    confidence: Floats,
    doubted: Mask,
    target_accuracy: float | None,
    budget: int | None,
    correct: Floats | None = None,
    range_of: Callable[[Mask], Range] | None = None,
) -> Decision:
    """Cut the queue, and withdraw a target's cut if the evidence contradicts it.

    `correct` (N,) is from `held_out_outcomes`. `range_of` gives the range of a subset's accuracy.
    """
    queue = review_queue(
        confidence, target_accuracy=target_accuracy, budget=budget, doubted=doubted
    )
    accepted, target = ~queue.review, queue.target_accuracy
    bounds = range_of(accepted) if range_of is not None and accepted.any() else None
    evidence = objection = ""
    best = f"the {counted(queue.accepted.count, 'most confident label')}"
    if bounds is not None and target is not None and bounds[1] < target:
        objection = f"{best} are an estimated {span(bounds)} right (90% range)"
    if correct is not None and (scored := accepted & ~np.isnan(correct)).any():
        n, right, expected = (
            int(scored.sum()),
            int(correct[scored].sum()),
            confidence[scored].mean(),
        )
        evidence = (
            f"held-out gold finds {right:,} of {n:,} right ({right / n:.1%}) among {best}, "
            f"where {expected:.1%} was expected"
        )
        too_few = scipy.special.bdtr(right, n, expected) < 0.025
        objection = evidence if (too_few if target is None else right < target * n) else objection
    if objection and target is not None:
        everything = Part(len(confidence), float(np.sum(1 - np.nan_to_num(confidence))))
        queue = replace(
            queue,
            review=np.ones_like(accepted),
            accepted=Part(0, 0.0),
            reviewed=everything,
            threshold=float("nan"),
        )
    return Decision(queue, bounds, evidence, objection)


def span(bounds: Range) -> str:
    """Rounded outwards."""
    return f"{np.floor(100 * bounds[0]):.0f}% to {np.ceil(100 * bounds[1]):.0f}%"


def _part(part: Part) -> str:
    return f"{part.count:,} (about {part.expected_errors:,.1f} wrong)" if part.count else "none"
