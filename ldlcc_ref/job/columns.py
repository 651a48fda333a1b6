"""A result as tables."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ldlcc_ref.downstream.review import ReviewQueue
from ldlcc_ref.downstream.workers import WorkerTable
from ldlcc_ref.formats import RESULT_COLUMNS
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.paper.algorithm import Calibration
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.fast.threads import row_blocks
from ldlcc_ref.paper.labels import winning_labels
from ldlcc_ref.votes import Tally

Columns = dict[str, Any]
_BLOCK_CELLS = 1 << 20


def typed(names: Sequence[str], originals: Mapping[str, Any], indices: Ints | None = None) -> Any:
    """A list of the caller's values for `names`, or for those at `indices`, where -1 is None."""
    values = [originals.get(name, name) for name in names] if originals else list(names)
    return values if indices is None else np.array([*values, None], object)[indices].tolist()


def status_column(marks: Mapping[str, Mask]) -> list[str]:
    """Each item's words joined by "+", or "ok"."""
    patterns = sum(marked.astype(np.int32) << bit for bit, marked in enumerate(marks.values()))
    distinct, inverse = np.unique(patterns, return_inverse=True)
    words = ["+".join(w for bit, w in enumerate(marks) if p >> bit & 1) or "ok" for p in distinct]
    return typed(words, {}, inverse)


def tally_column(tally: Tally, classes: Sequence[str]) -> list[str]:
    """Each item's votes, such as "cat: 2, dog: 1"."""
    texts, lengths = [""], np.diff(tally.starts)
    text_of, base = np.zeros(len(lengths), np.int64), int(tally.count.max()) + 1
    # Items share their text, and so its memory, for as long as their tallies agree.
    for rank in range(lengths.max()):
        items = np.flatnonzero(lengths > rank)
        cells = tally.starts[items] + rank
        keys = (text_of[items] * len(classes) + tally.label[cells]) * base + tally.count[cells]
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        parts = text_of[items[first]], tally.label[cells[first]], tally.count[cells[first]]
        text_of[items] = len(texts) + inverse
        texts += [
            f"{texts[before]}{', ' * bool(rank)}{classes[label]}: {count}"
            for before, label, count in zip(*(part.tolist() for part in parts), strict=True)
        ]
    return typed(texts, {}, text_of)


def tally_entries(tally_text: str) -> list[tuple[str, str]]:
    """Each class and its count in one cell of `tally_column`."""
    return re.findall(r"(.+?): (\d+)(?:, |$)", tally_text, re.DOTALL)


def leaders_in(tally_text: str) -> list[str]:
    entries = tally_entries(tally_text)
    return [name for name, count in entries if count == entries[0][1]]


def runner_up(distribution: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """The likeliest class (N,) beside each label, and its chance; -1 and NaN for none."""
    classes, chances = np.empty(len(labels), np.intp), np.empty(len(labels))
    for rows in row_blocks(len(labels), 1 + _BLOCK_CELLS // distribution.shape[1]):
        block = distribution[rows].copy()
        block[np.arange(len(block)), labels[rows]] = 0
        classes[rows], chances[rows] = winning_labels(block), block.max(axis=1)
    exists = (chances > 0) & (labels >= 0) & (classes != labels)
    return np.where(exists, classes, -1), np.where(exists, chances, np.nan)


def queue_columns(result: Mapping[str, Any], queue: ReviewQueue) -> Columns:
    """A result's columns in the queue's order, with the decision after the first six."""
    columns = [(name, column) for name, column in result.items() if name != "decision"]
    decisions = np.array(["accept", "review"], object)[queue.review.astype(int)].tolist()
    columns.insert(len(RESULT_COLUMNS), ("decision", decisions))
    order = queue.order.tolist()
    return {
        name: column[queue.order] if isinstance(column, np.ndarray) else [column[i] for i in order]
        for name, column in columns
    }


def trace_columns(job: Job, calibration: Calibration, rows: Mask) -> Columns:
    """The trace of the items in `rows` (N,), with names in place of indices."""
    items = [job.items[i] for i in np.flatnonzero(rows)]
    trace: Columns = {"item": typed(items, job.originals.items), **calibration.trace(job.classes)}
    trace["label"] = typed(job.classes, job.originals.classes, trace["label"])
    for name in trace:
        if name.startswith("neighbor_"):
            trace[name] = typed(items, job.originals.items, trace[name])
        elif name == "s":
            trace[name] = [None if s < 0 else s for s in trace[name].tolist()]
    return trace


def worker_columns(job: Job, table: WorkerTable) -> Columns:
    assert job.votes is not None
    order, classes = table.order, job.originals.classes
    return {
        "worker": typed(job.votes.workers, job.originals.workers, order),
        "votes": table.votes[order],
        "accuracy": table.accuracy[order],
        "accuracy_low": table.low[order],
        "accuracy_high": table.high[order],
        "mistook": typed(job.classes, classes, table.mistook[order]),
        "mistook_for": typed(job.classes, classes, table.mistook_for[order]),
        "mistook_count": table.mistook_count[order],
    }
