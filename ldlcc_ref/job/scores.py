"""Labels scored against gold that they did not learn from."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np

from ldlcc_ref.downstream.evaluation import Estimate, Evaluation, evaluate, recall_by_class
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.messages import counted, show
from ldlcc_ref.paper.checks import Floats, Ints, Mask

SCORES = {"accuracy": "accuracy", "ece": "ECE", "brier": "Brier score", "auroc": "AUROC"}
_UNDEFINED = Estimate(np.nan, np.nan, np.nan)
_MOST_CLASSES = 6  # on a line


@dataclass(frozen=True, eq=False)
class Scores:
    """Every figure is of the gold's own items."""

    evaluations: dict[str, Evaluation]  # "before", if there was one, and "after"
    majority_accuracy: float | None  # with ties shared evenly, where "before" is the majority
    recall: dict[str, tuple[int, int]]  # for each true class: labels that are right, and items


def scorable(labels: Labels) -> Mask:
    """The items (N,) that have a label, and a confidence if any does, that gold did not settle."""
    mask = (labels.codes >= 0) & ~labels.marked("gold")
    return mask & ~np.isnan(labels.confidence) if labels.has_confidence else mask


def score(labels: Labels, gold: Ints, seed: int) -> Scores | None:
    """None if nothing can be scored. `gold` (N,) is -1 where it is unknown."""
    scored = scorable(labels) & (gold >= 0)
    if not scored.any():
        return None

    old_codes, old_confidence = labels.codes, labels.raw_confidence
    majority_accuracy = None
    if "majority" in labels.columns:
        code_of = {value: code for code, value in enumerate(labels.classes)}
        old_codes = np.array([code_of.get(value, -1) for value in labels.columns["majority"]])
        old_confidence = labels.columns["majority_share"]
        majority_accuracy = float(_credit(labels, old_codes, gold)[scored].mean())

    evaluations = {}
    had_label = scored & ~np.isnan(old_confidence)
    if had_label.any():
        was_right = old_codes == gold
        evaluations["before"] = _evaluation(old_confidence[had_label], was_right[had_label], seed)
    is_right = labels.codes == gold
    evaluations["after"] = _evaluation(labels.confidence[scored], is_right[scored], seed)

    names = labels.class_names
    right, total = recall_by_class(labels.codes, np.where(scored, gold, -1), len(names))
    recall = {name: (int(right[q]), int(total[q])) for q, name in enumerate(names) if total[q]}
    return Scores(evaluations, majority_accuracy, recall)


def _credit(labels: Labels, majority: Ints, gold: Ints) -> Floats:
    """The chance (N,) that the majority is right, if a tie is broken at random."""
    credit = np.where(majority >= 0, majority == gold, 1 / len(labels.classes))
    leaders_in = cache(json.loads)
    for item, text in enumerate(labels.columns["majority_tie"]):
        if text != "[]" and gold[item] >= 0:
            leaders = leaders_in(text)
            credit[item] = (labels.class_names[gold[item]] in leaders) / len(leaders)
    return credit


def _evaluation(confidence: Floats, right: Mask, seed: int) -> Evaluation:
    if not np.isnan(confidence).all():
        return evaluate(confidence, right, seed=seed)
    accuracy = evaluate(np.ones(len(right)), right, seed=seed).accuracy
    return Evaluation(len(right), accuracy, _UNDEFINED, _UNDEFINED, _UNDEFINED, np.nan)


def score_lines(scores: Scores) -> list[str]:
    """The table of scores, and the recall of each class."""
    stages = list(scores.evaluations.values())
    rows = [["", *scores.evaluations]]
    for key, title in SCORES.items():
        rows.append([title, *(_cell(getattr(stage, key)) for stage in stages)])
    if not np.isnan(stages[-1].ece_floor):
        rows.append(["ECE by chance", *(f"{stage.ece_floor:.4f}" for stage in stages)])

    lines = [
        f"scores on the gold's {counted(stages[-1].count, 'item')}, with 95% confidence "
        "intervals; they hold for the job only if those are a random sample"
    ]
    for title, *cells in rows:
        lines.append((title.ljust(15) + "".join(cell.ljust(25) for cell in cells)).rstrip())
    if scores.majority_accuracy is not None:
        lines.append(
            "before is the majority's label with its share of the votes; with ties shared, its "
            f"accuracy is {scores.majority_accuracy:.4f}"
        )
    lowest_first = sorted(scores.recall.items(), key=lambda pair: pair[1][0] / pair[1][1])
    parts = [f"{show(name)} {right:,} of {total:,}" for name, (right, total) in lowest_first]
    if parts:
        lines.append(f"lowest recall: {', '.join(parts[:_MOST_CLASSES])}")
    return lines


def _cell(estimate: Estimate) -> str:
    if np.isnan(estimate.value):
        return "undefined"
    return f"{estimate.value:.4f} ({estimate.low:.3f}-{estimate.high:.3f})"
