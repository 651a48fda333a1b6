"""Labels scored against gold that they did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ldlcc_ref.crossvote.gold import how_picked
from ldlcc_ref.downstream.classes import class_figures
from ldlcc_ref.downstream.draw import Draw, Lineup
from ldlcc_ref.downstream.evaluation import Estimate, Evaluation, evaluate, recall_by_class
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.labels import Labels, Majority
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_UNDEFINED = Estimate(np.nan, np.nan, np.nan)
_MOST_SHARES = 50  # classes


@dataclass(frozen=True, eq=False)
class Scores:
    stages: dict[str, tuple[Floats, Mask]]  # each stage's confidences, and which labels are right
    evaluations: dict[str, Evaluation]  # "before", if there was one, and "after"
    before_is_majority: bool  # or else the same labels, before calibration
    majority_accuracy: float | None  # with ties shared evenly
    recall: dict[str, tuple[int, int]]  # for each true class: labels that are right, and items
    shares: dict[str, Floats]  # of `class_shares`; none if the gold is no random sample
    picked: str  # what shows that the gold is no random sample; there is then no accuracy
    learned_from: int  # gold items that may not be scored
    no_label: int  # gold items that cannot be


def outcomes(labels: Ints, gold: Ints, learned: Mask) -> Floats:
    """(N,): 1 for a right label, 0 for a wrong one, and NaN where it may not be scored."""
    scored = (labels >= 0) & (gold >= 0) & ~learned
    return np.where(scored, labels == gold, np.nan)


def score(labels: Labels, majority: Majority | None, gold: Ints, seed: int) -> Scores | None:
    """None if nothing can be scored. `gold` (N,) is -1 if unknown, and Q for any other class."""
    learned = labels.marked("gold")
    scorable = (labels.codes >= 0) & ~learned
    if labels.has_confidence:
        scorable &= ~np.isnan(labels.confidence)
    scored = scorable & (gold >= 0)
    if not scored.any():
        return None

    stages = {}
    if labels.majority is None:
        old_codes, old_confidence = labels.codes, labels.raw_confidence
    else:
        old_codes, old_confidence = labels.majority.codes, labels.majority.share
    had_label = scored & ~np.isnan(old_confidence)
    if had_label.any():
        stages["before"] = old_confidence[had_label], (old_codes == gold)[had_label]
    stages["after"] = labels.confidence[scored], (labels.codes == gold)[scored]

    picked = sign_of_picking(labels.codes, labels.confidence, gold, scorable)
    evaluations = {name: _evaluation(*stage, seed) for name, stage in stages.items()}
    if picked:
        evaluations = {name: replace(e, accuracy=_UNDEFINED) for name, e in evaluations.items()}
    majority_accuracy = None
    if majority is not None and not picked:
        majority_accuracy = float(_credit(majority, labels.classes, gold)[scored].mean())
    return Scores(
        majority_accuracy=majority_accuracy,
        stages=stages,
        evaluations=evaluations,
        before_is_majority=labels.majority is not None and "before" in stages,
        recall=_recall(labels, np.where(scored, gold, -1)),
        shares={} if picked else class_shares(labels.codes, labels.classes, gold, learned),
        picked=picked,
        learned_from=int(np.sum((gold >= 0) & learned)),
        no_label=int(np.sum((gold >= 0) & ~learned & ~scorable)),
    )


def class_shares(
    codes: Ints, classes: Sequence[str], gold: Ints, settled: Mask
) -> dict[str, Floats]:
    """Each class's true share of the items, as (low, estimate, high) of a 95% interval.

    `gold` (N,) is a random sample of the items that are not `settled`, and `codes` (N,) are labels
    that did not learn from it. Counting the labels alone would repeat the workers' bias.
    """
    if len(classes) > _MOST_SHARES or (settled | (gold >= 0)).all():
        return {}
    n_items = len(codes)
    lineup = Lineup(codes, np.arange(n_items), np.zeros(n_items), settled)
    draw = Draw(pools=(np.flatnonzero(~settled),), sampled=(gold >= 0) & ~settled)
    answers = np.where(settled, codes, gold)
    counts = class_figures(lineup, draw, answers, np.zeros(n_items, bool), len(classes) + 1).count
    return {name: counts[q] / n_items for q, name in enumerate(classes)}


def _credit(majority: Majority, classes: Sequence[str], gold: Ints) -> Floats:
    """The chance (N,) that the majority is right, if a tie is broken at random."""
    credit = np.where(majority.codes >= 0, majority.codes == gold, 1 / len(classes))
    known = Classes(tuple(classes))
    is_tie = np.array([len(names) > 1 for names in majority.ties])
    for item in np.flatnonzero(is_tie[majority.tie] & (gold >= 0)):
        tied = majority.ties[majority.tie[item]]
        credit[item] = np.mean(known.codes(tied) == gold[item])
    return credit


def _evaluation(confidence: Floats, right: Mask, seed: int) -> Evaluation:
    if not np.isnan(confidence).all():
        return evaluate(confidence, right, seed=seed)
    accuracy = evaluate(np.ones(len(right)), right, seed=seed).accuracy
    return Evaluation(len(right), accuracy, _UNDEFINED, _UNDEFINED, _UNDEFINED, np.nan)


def sign_of_picking(codes: Ints, confidence: Floats, gold: Ints, scorable: Mask) -> str:
    """What shows that the gold is no random sample of the `scorable` items, or ""."""
    gold = gold[scorable]
    if (gold >= 0).all() or (gold < 0).all():
        return ""
    return how_picked(codes[scorable], np.nan_to_num(confidence[scorable], nan=1), gold) or ""


def _recall(labels: Labels, gold: Ints) -> dict[str, tuple[int, int]]:
    right, total = recall_by_class(labels.codes, gold, len(labels.classes) + 1)
    return {
        name: (int(right[q]), int(total[q])) for q, name in enumerate(labels.classes) if total[q]
    }
