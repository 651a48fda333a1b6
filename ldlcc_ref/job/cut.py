"""The estimated cut between the labels to accept and those to review."""

from dataclasses import replace

import numpy as np

from ldlcc_ref.downstream.review import Part, ReviewQueue, review_queue
from ldlcc_ref.formats.columns import Columns, rows_at, taken
from ldlcc_ref.formats.labels import RESULT_COLUMNS, Labels
from ldlcc_ref.job.outcome import Range
from ldlcc_ref.job.summary import span
from ldlcc_ref.paper.checks import Floats


def cut_of(labels: Labels, target_accuracy: float | None, budget: int | None) -> ReviewQueue:
    """The cut. If a stored result or model withdrew its own, a target accepts nothing."""
    queue = review_queue(
        labels.confidence, target_accuracy=target_accuracy, budget=budget, doubted=labels.doubted
    )
    if not labels.withdrawn_by or queue.target_accuracy is None:
        return queue
    n_items = len(labels.items)
    return replace(
        queue,
        review=np.ones(n_items, bool),
        accepted=Part(0, 0.0),
        reviewed=Part(n_items, queue.accepted.expected_errors + queue.reviewed.expected_errors),
        threshold=float("nan"),
    )


def queue_columns(labels: Labels, queue: ReviewQueue) -> Columns:
    """The labels' table in the queue's order, with the decision after the usual columns."""
    table = {name: labels.columns[name] for name in RESULT_COLUMNS if name in labels.columns}
    table["decision"] = taken(["accept", "review"], queue.review.astype(int))
    table |= {name: column for name, column in labels.columns.items() if name not in table}
    return rows_at(table, queue.order)


def cut_line(
    labels: Labels, queue: ReviewQueue, correct: Floats | None = None, bounds: Range | None = None
) -> str:
    """What the cut says. The word "accept" never stands beside evidence against it.

    `correct` (N,) is 1 or 0 where held-out gold can tell, and else NaN. `bounds` is cross-vote's
    range for the labels above the cut.
    """
    if queue.target_accuracy is None:
        goal = f"a budget of {queue.budget:,}"
    else:
        goal = f"{100 * queue.target_accuracy:.10g}% accuracy"
    line = f"estimated cut for {goal}: review {queue.reviewed.count:,}"
    if labels.withdrawn_by:
        return f"{line}, and trust none: other evidence contradicted these confidences in their fit"
    if not queue.accepted.count:
        return f"{line}, which is every label"

    claimed = queue.target_accuracy or queue.accepted.expected_accuracy
    evidence = f"about {queue.accepted.expected_errors:,.0f} of them wrong"
    at_best = 1.0
    if bounds is not None:
        evidence = f"an estimated {span(bounds)} of them right"
        at_best = bounds[1]
    checked = np.empty(0) if correct is None else correct[~queue.review & ~np.isnan(correct)]
    if len(checked):
        evidence = f"--check-gold finds {checked.sum():,.0f} of {len(checked):,} right"
        at_best = checked.mean()
    if at_best < claimed:
        return (
            f"{line}; the other {queue.accepted.count:,} fall short of {claimed:.0%} ({evidence})"
        )
    return f"{line}, accept {queue.accepted.count:,} ({evidence}); this is no guarantee"
