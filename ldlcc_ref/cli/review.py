"""ldlcc review."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

import numpy as np

from ldlcc_ref.cli.summary import decision_line
from ldlcc_ref.cli.terminal import say
from ldlcc_ref.downstream.review import ReviewQueue, review_queue
from ldlcc_ref.formats import read_result
from ldlcc_ref.formats.outputs import check_outputs
from ldlcc_ref.formats.writing import write_table


def review(options: Namespace) -> None:
    """Say which labels of a result to accept and which to review, least trustworthy first."""
    check_outputs([options.output], [options.result])
    result = read_result(options.result)
    labels = [label or None for label in result.labels]
    confidence = np.where(list(map(bool, labels)), result.confidence, np.nan)
    queue = review_queue(confidence, target_accuracy=options.target_accuracy, budget=options.budget)
    columns = {
        "item": result.items,
        "label": labels,
        "confidence": confidence,
        "raw_confidence": result.raw_confidence,
        "votes": result.votes,
        "status": result.status,
    }
    write_table(options.output, queue_columns(columns, queue))
    say(decision_line(queue))


def queue_columns(result: Mapping[str, Any], queue: ReviewQueue) -> dict[str, Any]:
    """A result's columns in the queue's order, with the decision after the first six."""
    columns = list(result.items())
    columns.insert(6, ("decision", np.where(queue.review, "review", "accept")))
    return {name: np.asarray(column, object)[queue.order] for name, column in columns}
