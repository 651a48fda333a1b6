"""The page's plots of the confidences, and their scores against gold."""

from typing import TYPE_CHECKING

import numpy as np

from ldlcc_ref.downstream.evaluation import Estimate
from ldlcc_ref.formats.messages import counted
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.job.scores import Scores
from ldlcc_ref.report.markup import (
    Html,
    flag,
    join,
    name,
    paragraph,
    percent,
    picture,
    section,
    table,
    tag,
)
from ldlcc_ref.report.plots import plot_acceptance, plot_confidence, plot_stages

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES = 12
_SCORES = {
    "ece": "Calibration error (lower is better)",
    "brier": "Brier score (lower is better)",
    "auroc": "AUROC (higher is better)",
}


def confidence_sections(result: LabelResult) -> Html:
    spread = _spread_section(result)
    if result.cut.objection or result.cut.untested:
        return spread
    return tag("div", spread, _trade_off_section(result), kind="pair")


def _spread_section(result: LabelResult) -> Html:
    majority = result.labels.majority
    if majority is None:
        before = result.raw_confidence
        meaning = "“Before” is the aggregator’s own figure, such as the share of votes."
    else:
        before = majority.share
        meaning = "“Before” is the majority’s label, with its share of the votes."
    return section(
        "Confidence before and after",
        picture(
            lambda ax: plot_confidence(ax, result.confidence, raw_confidence=before),
            "Bars of the number of labels at each confidence, before and after calibration",
        ),
        paragraph(
            "Confidence is the estimated chance that a label is right.", meaning, kind="soft"
        ),
    )


def _trade_off_section(result: LabelResult) -> Html:
    trusted = np.where(result.labels.doubted, np.nan, result.confidence)
    has_random_gold = result.held_out is not None and not result.held_out.picked

    def draw(ax: "Axes") -> None:
        correct = result.correct if has_random_gold else None
        plot_acceptance(ax, trusted, queue=result.decision, correct=correct)

    overall = percent(float(np.nanmean(result.confidence)))
    return section(
        "Accuracy against share accepted",
        picture(draw, "A curve of the accuracy of accepted labels against the share accepted"),
        paragraph(
            "The most confident labels are accepted first.",
            f"Accepting every label gives an expected {overall}.",
            kind="soft",
        ),
    )


def gold_section(result: LabelResult) -> Html:
    heading = "Reliability against gold"
    scores = result.held_out
    learned = int(result.labels.marked("gold").sum())
    unscored = ""
    if learned:
        unscored = f"Gold that was learned from ({counted(learned, 'label')}) is never scored."
    if scores is None:
        advice = "To check the confidences, hold out some gold and pass it with "
        reason = unscored or "There is no gold to score against."
        return section(heading, paragraph(reason, join(advice, flag("check_gold", "FILE"), ".")))
    if scores.picked:
        reason = (
            f"The held-out gold is no random sample of the job: {scores.picked}. So it gives "
            "neither the accuracy nor the calibration, only the recall of each class."
        )
        return section(heading, paragraph(reason, unscored), _recall_table(scores))

    diagram = picture(
        lambda ax: plot_stages(ax, scores.stages["after"], scores.stages.get("before")),
        "The share of right labels against confidence, beside the ideal diagonal",
    )
    floor = scores.evaluations["after"].ece_floor
    small_print = paragraph(
        "Ranges and whiskers are 95% intervals, if gold items were drawn at random. On this",
        f"many labels, perfect confidences would show an error of about {floor:.3f}.",
        unscored,
        kind="soft",
    )
    text = tag("div", _accuracy_paragraph(scores), _score_table(scores), small_print)
    return section(heading, tag("div", diagram, text, kind="pair"), _recall_table(scores))


def _accuracy_paragraph(scores: Scores) -> Html:
    confidence, right = scores.stages["after"]
    sentences = [
        f"Of {counted(len(right), 'label')} with held-out gold, {percent(right.mean())} are right;",
        f"{percent(confidence.mean())} was expected.",
    ]
    if scores.majority_accuracy is not None:
        sentences.append(f"Majority vote gets {percent(scores.majority_accuracy)} of them right.")
    return paragraph(*sentences)


def _score_table(scores: Scores) -> Html:
    rows = []
    for key, title in _SCORES.items():
        cells = [_score(getattr(stage, key)) for stage in scores.evaluations.values()]
        rows.append([title, *cells])
    return table(["", *map(str.title, scores.evaluations)], rows, "scores")


def _score(estimate: Estimate) -> str:
    if np.isnan(estimate.value):
        return "undefined"
    return join(f"{estimate.value:.3f}", tag("small", f"{estimate.low:.3f}–{estimate.high:.3f}"))


def _recall_table(scores: Scores) -> Html:
    shares = {label: right / total for label, (right, total) in scores.recall.items()}
    rows = []
    for label in sorted(shares, key=shares.__getitem__)[:_MOST_CLASSES]:
        right, total = scores.recall[label]
        rows.append([name(label), f"{right:,} of {total:,}", percent(shares[label], 0)])
    return table(["Gold class, lowest recall first", "Labelled rightly", "Recall"], rows, "recall")
