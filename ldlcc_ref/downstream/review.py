"""Which labels to accept, and which to send back to a person."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.downstream.draw import checked_target
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import TOLERANCE

DEFAULT_TARGET = 0.95
_TARGET_SLACK = 1e-9  # a long sum of 0.95s must still reach 0.95


@dataclass(frozen=True)
class Part:
    """The accepted or the reviewed items. Its figures are only as good as the confidences."""

    count: int
    expected_errors: float  # the sum of 1 - confidence; a missing label is one error

    @property
    def expected_accuracy(self) -> float:
        """NaN for an empty part."""
        return 1 - self.expected_errors / self.count if self.count else float("nan")


@dataclass(frozen=True, eq=False)
class ReviewQueue:
    """N items in the order to check them. The first `reviewed.count` need a look."""

    order: Ints  # (N,) item indices, least trustworthy first
    review: Mask  # (N,) by item: True to review, False to accept
    accepted: Part
    reviewed: Part
    threshold: float  # the lowest accepted confidence; NaN when nothing is accepted
    target_accuracy: float | None  # exactly one of these two is None
    budget: int | None


def review_queue(
    confidence: ArrayLike,
    *,
    target_accuracy: float | None = None,
    budget: int | None = None,
    doubted: ArrayLike | None = None,
) -> ReviewQueue:
    """Split items into those to accept and those to review.

    confidence: (N,) of each label. NaN marks an item without a label, which comes first and is
        never accepted, even when that exceeds the budget.
    target_accuracy: accept as many labels as keep their mean confidence at or above this.
        Equal confidences stay on one side of the cut. It is 0.95 if neither option is given.
    budget: review this many items, taking equal confidences in row order.
    doubted: (N,) marks labels that come next and are never accepted, whatever their confidence.

    >>> review_queue([0.99, 0.6, 0.97]).review.tolist()
    [False, True, False]
    """
    target_accuracy, budget = checked_goal(target_accuracy, budget)
    values = checks.real_array("confidence", confidence, 1)
    missing = np.isnan(values)
    claimed = checks.probabilities("confidence", np.where(missing, 0, values))
    held = missing
    if doubted is not None:
        held = missing | checks.mask("doubted", doubted, len(values))
    order = np.lexsort((np.where(missing, -1, claimed), ~held))
    ranked = claimed[order]
    n_held = int(held.sum())

    if target_accuracy is not None:
        cut = len(ranked) - _most_acceptable(ranked[n_held:][::-1], target_accuracy)
    else:
        cut = min(max(budget or 0, n_held), len(ranked))

    review = np.zeros(len(ranked), bool)
    review[order[:cut]] = True
    return ReviewQueue(
        order=order,
        review=review,
        accepted=_part(ranked[cut:]),
        reviewed=_part(ranked[:cut]),
        threshold=float(ranked[cut]) if cut < len(ranked) else float("nan"),
        target_accuracy=target_accuracy,
        budget=budget,
    )


def acceptance_curve(descending: Floats) -> tuple[Ints, Floats]:
    """For each distinct confidence, how many labels have at least that much, and their mean.

    (N,) sorted with the most confident first -> (T,), (T,).
    """
    counts = np.flatnonzero(np.diff(descending, append=-1) < -TOLERANCE) + 1
    return counts, 1 - np.cumsum(1 - descending)[counts - 1] / counts


def _most_acceptable(descending: Floats, target: float) -> int:
    counts, accuracy = acceptance_curve(descending)
    allowed_errors = (1 - target) * (1 + _TARGET_SLACK)
    return int(counts[1 - accuracy <= allowed_errors].max(initial=0))


def _part(confidence: Floats) -> Part:
    return Part(len(confidence), float(np.sum(1 - confidence)))


def checked_goal(target: float | None, budget: int | None) -> tuple[float | None, int | None]:
    """A target accuracy or a budget, with None for the other."""
    if budget is None:
        target = DEFAULT_TARGET if target is None else target
        return checked_target("--target-accuracy", target), None
    if target is not None:
        raise ValueError("give --target-accuracy or --budget, not both")
    return None, checks.whole_number("--budget", budget, 0)
