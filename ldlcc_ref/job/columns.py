"""A result as tables."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ldlcc_ref.crossvote.algorithm import within_one
from ldlcc_ref.downstream.review import ReviewQueue
from ldlcc_ref.formats.labels import RESULT_COLUMNS, status_column
from ldlcc_ref.job.finished import Finished
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.fast.threads import row_blocks
from ldlcc_ref.paper.labels import winning_labels

Columns = dict[str, Any]
_BLOCK_CELLS = 1 << 20


def typed(
    names: Sequence[str], originals: Mapping[str, Any], indices: Ints | None = None
) -> list[Any]:
    """The caller's values for `names`, or for those at `indices`, where -1 is None."""
    values = [originals.get(name, name) for name in names] if originals else list(names)
    if indices is None:
        return values
    return np.array([*values, None], object)[indices].tolist()


def result_columns(result: Finished) -> Columns:
    job = result.job
    settings = result.settings
    labels = result.outcome.labels
    table: Columns = {
        "item": typed(job.items, job.originals.items),
        "label": typed(job.classes, job.originals.classes, labels),
        "confidence": result.confidence,
        "raw_confidence": result.raw_confidence,
        "votes": job.n_votes,
        "status": status_column(result.marks),
    }
    named = [labels]  # the classes that some column names
    if settings.distribution:
        for q, name in enumerate(job.classes):
            table[f"p_{name}"] = result.distribution[:, q]
        named.append(np.arange(len(job.classes)))
    if job.tally is not None and settings.aggregator == "crossvote":
        other, chance = runner_up(result.distribution, labels)
        table["tally"] = typed(result.tallies.texts(), {}, result.tallies.kind)
        table["runner_up"] = typed(job.classes, job.originals.classes, other)
        table["runner_up_confidence"] = chance
        named.append(other)
    if settings.ordered and settings.method == "crossvote":
        table["within_one"] = np.where(labels >= 0, within_one(result.distribution, labels), np.nan)
    if result.relabels:
        table["majority"] = typed(job.classes, job.originals.classes, result.majority.codes)
        table["majority_share"] = result.majority.share
        table["majority_tie"] = _listings(result.majority.ties, result.majority.tie)
        named.append(result.majority.codes)
    if result.cut.withdrawn_by:
        table["withdrawn_by"] = [result.cut.withdrawn_by] * len(labels)
    if result.applied is None:  # a model's batches all have the same columns
        table |= _other_classes(job.classes, named)
    return table


def _other_classes(classes: Sequence[str], named: list[Ints]) -> Columns:
    """A stored result must name every class, or the expert's sheet could not offer them all."""
    is_named = np.zeros(len(classes) + 1, bool)
    for codes in named:
        is_named[codes] = True
    others = [name for q, name in enumerate(classes) if not is_named[q]]
    if not others:
        return {}
    only_the_first = np.minimum(np.arange(len(named[0])), 1)
    return {"other_classes": _listings([tuple(others), ()], only_the_first)}


def _listings(lists: Sequence[tuple[str, ...]], indices: Ints) -> list[str]:
    """The lists of classes at `indices` as JSON, which any name survives."""
    text_of = {names: json.dumps(names, ensure_ascii=False) for names in set(lists)}
    return typed([text_of[names] for names in lists], {}, indices)


def runner_up(distribution: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """The likeliest class (N,) beside each label, and its chance; -1 and NaN for none."""
    classes = np.empty(len(labels), np.intp)
    chances = np.empty(len(labels))
    for rows in row_blocks(len(labels), 1 + _BLOCK_CELLS // distribution.shape[1]):
        block = distribution[rows].copy()
        block[np.arange(len(block)), labels[rows]] = 0
        classes[rows] = winning_labels(block)
        chances[rows] = block.max(axis=1)
    exists = (chances > 0) & (labels >= 0) & (classes != labels)
    return np.where(exists, classes, -1), np.where(exists, chances, np.nan)


def queue_columns(result: Mapping[str, Any], queue: ReviewQueue) -> Columns:
    """A result's columns in the queue's order, with the decision after the usual ones."""
    table = {name: result[name] for name in RESULT_COLUMNS if name in result}
    table["decision"] = typed(["accept", "review"], {}, queue.review.astype(int))
    table |= {name: column for name, column in result.items() if name not in table}
    order = queue.order.tolist()
    for name, column in table.items():
        if isinstance(column, np.ndarray):
            table[name] = column[queue.order]
        else:
            table[name] = [column[row] for row in order]
    return table


def trace_columns(result: Finished) -> Columns:
    """The trace of the items that LDLCC judged, with names in place of indices."""
    assert result.calibration is not None and result.network_rows is not None
    job = result.job
    items = [job.items[i] for i in np.flatnonzero(result.network_rows)]
    trace: Columns = {"item": typed(items, job.originals.items)}
    trace |= result.calibration.trace(job.classes)
    trace["label"] = typed(job.classes, job.originals.classes, trace["label"])
    for name in trace:
        if name.startswith("neighbor_"):
            trace[name] = typed(items, job.originals.items, trace[name])
        elif name == "s":
            trace[name] = [None if s < 0 else s for s in trace[name].tolist()]
    return trace


def worker_columns(result: Finished) -> Columns:
    table = result.worker_table
    job = result.job
    assert job.votes is not None
    order = table.order
    return {
        "worker": typed(job.votes.workers, job.originals.workers, order),
        "votes": table.votes[order],
        "accuracy": table.accuracy[order],
        "accuracy_low": table.low[order],
        "accuracy_high": table.high[order],
        "mistook": typed(job.classes, job.originals.classes, table.mistook[order]),
        "mistook_for": typed(job.classes, job.originals.classes, table.mistook_for[order]),
        "mistook_count": table.mistook_count[order],
    }


def long_table(by_question: Mapping[str, Mapping[str, Any]]) -> Columns:
    """One table under another, with a first column `question`. The question "" needs none."""
    if list(by_question) == [""]:
        return dict(by_question[""])
    table: Columns = {"question": []}
    lengths = {}
    for question, part in by_question.items():
        lengths[question] = len(next(iter(part.values())))
        table["question"] += [question] * lengths[question]
    for name in dict.fromkeys(name for part in by_question.values() for name in part):
        pieces = [part.get(name) for part in by_question.values()]
        table[name] = _stacked(pieces, list(lengths.values()))
    return table


def _stacked(pieces: list[Any], lengths: list[int]) -> Any:
    """A question that lacks the column gets empty cells."""
    pairs = list(zip(pieces, lengths, strict=True))
    if all(piece is None or isinstance(piece, np.ndarray) for piece in pieces):
        return np.concatenate([np.full(n, np.nan) if p is None else p for p, n in pairs])
    cells: list[Any] = []
    for piece, length in pairs:
        cells.extend([None] * length if piece is None else piece)
    return cells
