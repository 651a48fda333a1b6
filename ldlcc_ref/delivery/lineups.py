"""Labels in the order in which an audit trusts them. Stored sheets rest on this order."""

from collections.abc import Mapping

import numpy as np

from ldlcc_ref.delivery.tickets import digests
from ldlcc_ref.downstream.class_chance import chance_from_runner_up, class_doubt
from ldlcc_ref.downstream.draw import Lineup
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.table import cell_text
from ldlcc_ref.paper.checks import Floats, Mask

_DECIMALS = 6  # as many as survive a spreadsheet
_UNKNOWN_DOUBT = 0.05  # for labels without confidences; only the cost rests on it


def line_up(by_question: Mapping[str, Labels], positive: str | None) -> dict[str, Lineup]:
    """The lineup of each question, in sorted order. Given `positive`, trust is about that class."""
    return {name: _lineup(by_question[name], positive) for name in sorted(by_question)}


def settled_items(labels: Labels) -> Mask:
    """The items (N,) whose label is an answer that the expert gave before this audit."""
    return labels.marked("expert") & (labels.codes >= 0)


def _lineup(labels: Labels, positive: str | None) -> Lineup:
    confidence = np.nan_to_num(labels.confidence)
    if not labels.has_confidence:
        confidence = np.full(len(confidence), 1 - _UNKNOWN_DOUBT)
    if positive is None:
        trust, doubt = confidence, 1 - confidence
    else:
        doubt = _doubt_about(labels, positive, confidence)
        trust = 1 - doubt

    unlabelled = labels.codes < 0
    doubted = labels.doubted
    ties = digests(labels.items)  # whatever the order of the rows
    order = np.lexsort((ties, -np.rint(trust * 10**_DECIMALS), doubted, unlabelled))
    doubt = np.maximum(doubt, doubted / 2)
    if positive is None:
        doubt[unlabelled] = 1
    return Lineup(labels.codes, order, doubt[order], settled_items(labels))


def _doubt_about(labels: Labels, positive: str, confidence: Floats) -> Floats:
    """The chance (N,) that each label is wrong about `positive`, from rounded figures."""
    code = labels.class_names.index(positive)
    confidence = confidence.astype(float).round(_DECIMALS)
    chance = _numbers(labels, f"p_{positive}")
    second = _numbers(labels, "runner_up_confidence")
    if chance is None and second is not None and "runner_up" in labels.columns:
        names = map(cell_text, labels.columns["runner_up"])
        runner_up = np.maximum(Classes(labels.class_names).codes(names), -1)
        chance = chance_from_runner_up(labels.codes, code, confidence, runner_up, second)
    # Classes that are only declared must not change the order.
    n_classes = len(np.union1d(labels.codes[labels.codes >= 0], [code]))
    return class_doubt(labels.codes, code, confidence, chance, n_classes)


def _numbers(labels: Labels, name: str) -> Floats | None:
    column = labels.columns.get(name)
    return column.astype(float).round(_DECIMALS) if isinstance(column, np.ndarray) else None
