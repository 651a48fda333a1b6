"""Labels as an audit sees them: in a fixed order, with a fingerprint.

Users store sheets, so the order and the fingerprint are part of the sheet's format.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ldlcc_ref.downstream.class_chance import chance_from_runner_up, class_doubt
from ldlcc_ref.downstream.draw import Lineup
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.tickets import digest
from ldlcc_ref.names import as_text, is_missing
from ldlcc_ref.paper.checks import Floats, Mask

_DECIMALS = 6  # as many as survive a spreadsheet
_UNKNOWN_DOUBT = 0.05  # for labels without confidences; only the cost rests on it


@dataclass(frozen=True, eq=False)
class Frozen:
    """The lineup of each question, in sorted order, and a hash of them all."""

    lineups: dict[str, Lineup]
    fingerprint: str


def freeze(by_question: Mapping[str, Labels], version: int, positive: str | None = None) -> Frozen:
    """Order the labels by trust, or, given `positive`, by how sure they are about that class."""
    lineups = {}
    contents = []
    for question in sorted(by_question):
        labels = by_question[question]
        settled = settled_items(labels) if version > 1 else np.zeros(len(labels.items), bool)
        lineup = _lineup(labels, settled, positive)
        items, names = labels.items, labels.labels
        pairs = [(items[i], names[i]) for i in lineup.order.tolist()]
        lineups[question] = lineup
        contents.append([question, pairs, np.flatnonzero(settled[lineup.order]).tolist()])
    if version == 1:
        return Frozen(lineups, digest(json.dumps(pairs)))
    return Frozen(lineups, digest(json.dumps(contents)))


def settled_items(labels: Labels) -> Mask:
    """Those (N,) whose label is an answer that the expert gave before the labels were fitted."""
    return labels.marked("expert") & (labels.codes >= 0)


def _lineup(labels: Labels, settled: Mask, positive: str | None) -> Lineup:
    confidence = np.nan_to_num(labels.confidence)
    if not labels.has_confidence:
        confidence = np.full(len(confidence), 1 - _UNKNOWN_DOUBT)
    if positive is None:
        trust, doubt = confidence, 1 - confidence
    else:
        doubt = _doubt_about(labels, positive, confidence)
        trust = 1 - doubt

    unlabelled = labels.codes < 0
    ties = np.array(
        [digest(item) for item in labels.items], bytes
    )  # whatever the order of the rows
    order = np.lexsort((ties, -np.rint(trust * 10**_DECIMALS), labels.doubted, unlabelled))
    doubt = np.maximum(doubt, labels.doubted / 2)
    if positive is None:
        doubt[unlabelled] = 1
    return Lineup(labels.codes, order, doubt[order], settled)


def _doubt_about(labels: Labels, positive: str, confidence: Floats) -> Floats:
    """The chance (N,) that each label is wrong about `positive`, from rounded figures."""
    code = labels.classes.index(positive)
    confidence = confidence.astype(float).round(_DECIMALS)
    chance = _numbers(labels, f"p_{positive}")
    second = _numbers(labels, "runner_up_confidence")
    if chance is None and second is not None and "runner_up" in labels.columns:
        runner_up = np.maximum(
            Classes(labels.classes).codes(texts(labels.columns["runner_up"])), -1
        )
        chance = chance_from_runner_up(labels.codes, code, confidence, runner_up, second)
    # Classes that are only declared must not change the order.
    n_classes = len(np.union1d(labels.codes[labels.codes >= 0], [code]))
    return class_doubt(labels.codes, code, confidence, chance, n_classes)


def _numbers(labels: Labels, name: str) -> Floats | None:
    column = labels.columns.get(name)
    return column.astype(float).round(_DECIMALS) if isinstance(column, np.ndarray) else None


def texts(cells: Iterable[Any]) -> list[str]:
    return ["" if is_missing(cell) else as_text(cell) for cell in cells]
