"""A result as tables."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from ldlcc_ref.crossvote.judgement import Judgement, grades_of
from ldlcc_ref.downstream.workers import worker_table
from ldlcc_ref.formats.columns import Columns, taken
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.options import Options
from ldlcc_ref.job.outcome import Outcome, label_shares
from ldlcc_ref.paper.checks import Ints, Mask
from ldlcc_ref.votes import tally

STATUS_WORDS = (
    "gold",
    "expert",
    "no_votes",
    "tie",
    "no_features",
    "from_features",
    "overrules_majority",
    "assumed",
    "network_disagrees",
    "corrected",
)


def typed(names: Sequence[str], originals: Mapping[str, Any]) -> list[Any]:
    """The caller's own values for `names`."""
    return [originals.get(name, name) for name in names] if originals else list(names)


def status_column(marks: Mapping[str, Mask]) -> list[str]:
    """Each item's words joined by "+", or "ok"."""
    words = [word for word in STATUS_WORDS if word in marks]

    @cache
    def text(pattern: int) -> str:
        return "+".join(word for bit, word in enumerate(words) if pattern >> bit & 1) or "ok"

    patterns = (1 << np.arange(len(words))) @ np.array([marks[word] for word in words])
    return list(map(text, patterns.tolist()))


def evidence_columns(job: Job, options: Options, outcome: Outcome, classes: list[Any]) -> Columns:
    """The columns that set a label beside its votes, its runner-up and the majority's label."""
    if job.votes is None:
        return {}
    labels = outcome.labels
    crossed = outcome.crossed
    may_overrule = options.labels_by_crossvote or options.correct
    votes, ties = _tally_texts(job) if may_overrule else ([], [])

    table: Columns = {}
    if crossed is not None and options.labels_by_crossvote:
        table["tally"] = votes
        table |= _runner_up_columns(job, labels, crossed, classes)
    if crossed is not None and options.ordered and options.method == "crossvote":
        near = crossed.chance_within_one(np.maximum(labels, 0), grades_of(job.classes))
        if job.gold is not None:
            near = np.where(job.gold >= 0, 1, near)
        table["within_one"] = np.where(labels >= 0, near, np.nan)
    if may_overrule:
        majority = tally(job.votes).majority()
        table["majority"] = taken(classes, majority)
        table["majority_share"] = label_shares(job, majority)
        table["majority_tie"] = ties
    return table


def _runner_up_columns(job: Job, labels: Ints, crossed: Judgement, classes: list[Any]) -> Columns:
    """The likeliest class beside each label. A true label has none."""
    is_cross_votes = labels == crossed.labels
    other = np.where(is_cross_votes, crossed.runner_up, crossed.labels)
    chance = np.where(is_cross_votes, crossed.runner_up_confidence, crossed.confidence)
    has_none = labels < 0 if job.gold is None else (labels < 0) | (job.gold >= 0)
    other[has_none] = -1
    chance[has_none] = np.nan
    return {"runner_up": taken(classes, other), "runner_up_confidence": chance}


def _tally_texts(job: Job) -> tuple[list[str], list[str]]:
    """Each item's votes, as in "cat: 2, dog: 1", and as JSON the classes that tie for the lead."""
    assert job.votes is not None
    counts = tally(job.votes)
    cells = np.array([counts.label, counts.count], np.int32).tobytes(order="F")

    @cache  # most items share a few tallies
    def texts(item_cells: bytes) -> tuple[str, str]:
        pairs = np.frombuffer(item_cells, np.int32).reshape(-1, 2).tolist()
        leaders = [job.classes[q] for q, count in pairs if count == pairs[0][1]]
        votes = ", ".join(f"{job.classes[q]}: {count}" for q, count in pairs)
        return votes, _as_json(leaders) if len(leaders) > 1 else "[]"

    offsets = (8 * counts.starts).tolist()  # a cell is two numbers of four bytes
    both = [texts(cells[start:end]) for start, end in pairwise(offsets)]
    return [votes for votes, _ in both], [ties for _, ties in both]


def other_classes_column(table: Columns, names: Sequence[str], classes: list[Any]) -> Columns:
    """A stored result must name every class, or the expert's sheet could not offer them all."""
    named = set(table["label"]).union(table.get("runner_up", ()), table.get("majority", ()))
    others = [name for name, value in zip(names, classes, strict=True) if value not in named]
    if not others:
        return {}
    return {"other_classes": [_as_json(others)] + ["[]"] * (len(table["item"]) - 1)}


def _as_json(names: Sequence[str]) -> str:
    return json.dumps(names, ensure_ascii=False)


def trace_columns(job: Job, outcome: Outcome, classes: list[Any]) -> Columns:
    """The trace of the items that LDLCC judged, with names in place of indices."""
    if outcome.calibration is None or outcome.network_rows is None:
        raise ValueError("a trace follows a fit of LDLCC; give --features and --method ldlcc")
    items = taken(typed(job.items, job.originals.items), np.flatnonzero(outcome.network_rows))
    trace: Columns = {"item": items, **outcome.calibration.trace(job.classes)}
    trace["label"] = taken(classes, trace["label"])
    for name in trace:
        if name.startswith("neighbor_"):
            trace[name] = taken(items, trace[name])
        elif name == "s":
            trace[name] = [None if s < 0 else s for s in trace[name].tolist()]
    return trace


def worker_columns(job: Job, classes: list[Any]) -> Columns:
    if job.votes is None or job.votes.anonymous:
        raise ValueError("a worker table needs votes that name their workers")
    is_random = job.random_gold is not None
    table = worker_table(
        job.votes, gold=job.random_gold if is_random else job.gold, random_gold=is_random
    )
    order = table.order
    return {
        "worker": taken(typed(job.votes.workers, job.originals.workers), order),
        "votes": table.votes[order],
        "accuracy": table.accuracy[order],
        "accuracy_low": table.low[order],
        "accuracy_high": table.high[order],
        "mistook": taken(classes, table.mistook[order]),
        "mistook_for": taken(classes, table.mistook_for[order]),
        "mistook_count": table.mistook_count[order],
    }
