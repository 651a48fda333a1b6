"""A caller's own function as the aggregator of a job."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.votes import Votes, in_item_order, only_items, require_votes, without_idle_workers

AggregatorFunction = Callable[[Votes], ArrayLike]


def call_aggregator(function: AggregatorFunction, votes: Votes) -> Floats:
    """The distributions (N, Q) of `function(votes)`, checked and in float64.

    The function sees only jobs of the kind that `check_aggregator` tries: every item and worker has
    a vote, and no worker has two on one item. An item without votes gets the uniform distribution.
    """
    require_votes(votes)
    voted = np.bincount(votes.item, minlength=votes.n_items) > 0
    job = without_idle_workers(only_items(votes, voted))
    if job.anonymous:
        job = _with_a_worker_for_each_vote(job)

    name = "the aggregator's answer"
    answer = in_item_order(name, function(job), job.items)
    if set(checks.column_names(answer) or ()) == set(job.classes):
        answer = checks.columns_by_name(name, answer, job.classes)
    rows = checks.distributions(answer, name)
    if rows.shape != (job.n_items, job.n_classes):
        raise ValueError(
            f"{name} must have a row for each item and a column for each class, "
            f"{job.n_items, job.n_classes}, but its shape is {rows.shape}"
        )

    P = np.full((votes.n_items, votes.n_classes), 1 / votes.n_classes)
    P[voted] = rows
    return P


def _with_a_worker_for_each_vote(votes: Votes) -> Votes:
    """Or a function that fills an items x workers table would keep one vote of each item."""
    worker = np.arange(len(votes), dtype=np.int32)
    return replace(votes, worker=worker, workers=tuple(map(str, range(len(votes)))))
