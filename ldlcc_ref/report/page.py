"""The job's page: pictures, the summary, and the items and workers to look at first."""

import base64
import io
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ldlcc_ref.downstream.agreement import cohen_kappa
from ldlcc_ref.extras import import_extra
from ldlcc_ref.job.result import LabelResult, QuestionsResult
from ldlcc_ref.names import is_missing
from ldlcc_ref.report.markup import (
    Html,
    document,
    join,
    name,
    opening_tag,
    paragraph,
    section,
    table,
    tag,
)
from ldlcc_ref.report.plots import plot_confidence, plot_reliability, plot_workers
from ldlcc_ref.votes import Votes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLE = "Label report"
_CAVEAT = (
    "Workers who are wrong together make any estimate too high. For a guarantee, have an expert "
    "answer the random sample that “ldlcc sheet” writes."
)
_MOST_ROWS = 8
_MOST_VOTED_CLASSES = 4  # beside an item
_MOST_DRAWN_WORKERS = 60
_MOST_PAIRED_WORKERS = 12
_MOST_QUESTIONS = 30  # with pictures and tables of their own


def render_report(
    result: LabelResult | QuestionsResult, inputs: Mapping[str, object] | None = None
) -> str:
    """The page of `--report`, to be saved as UTF-8. It has no script, and fetches nothing.

    result: what `label_items` or `label_questions` returned.
    inputs: names and values, such as those of files, to list at the foot of the page.

    >>> from ldlcc_ref import label_items
    >>> "Least certain items" in render_report(label_items(([1, 1], ["v", "w"], ["cat", "dog"])))
    True
    """
    lines = [_summary_line(line) for line in result.summary]
    summary = section("Summary", tag("div", *lines, kind="lines scroll"), paragraph(_CAVEAT))
    if isinstance(result, LabelResult):
        parts = [_pictures(result), summary, _tables(result)]
    else:
        parts = [summary]
        for question in list(result)[:_MOST_QUESTIONS]:
            findings = _pictures(result[question]), _tables(result[question])
            parts.append(tag("details", tag("summary", name(question)), *findings))
        if len(result) > _MOST_QUESTIONS:
            parts.append(paragraph("For further questions, name them in --questions."))
    given = "; ".join(f"{source}: {value}" for source, value in (inputs or {}).items())
    return document(_TITLE, tag("h1", _TITLE), *parts, paragraph(given, kind="soft"), kind="job")


def _summary_line(line: str) -> Html:
    if line.startswith("warning"):
        return paragraph(line, kind="warning")
    is_row_of_table = "  " in line
    return paragraph(line, kind="aligned" if is_row_of_table else "")


def _pictures(result: LabelResult) -> Html:
    confidence, raw = result.confidence, result.raw_confidence
    cards = [
        _picture(
            "Confidence",
            lambda ax: plot_confidence(ax, confidence, raw_confidence=raw),
            "The estimated chance that a label is right. “Before” is the same label’s share of "
            "the votes, or its aggregator’s own figure.",
        )
    ]
    scored = ~np.isnan(result.correct)
    if scored.any():
        right = result.correct[scored]
        card = _picture(
            "Against ground truth",
            lambda ax: plot_reliability(ax, confidence[scored], right, raw_confidence=raw[scored]),
            "The items of --check-gold, with 95% intervals. A larger dot holds more of them. "
            "Below the diagonal, the confidence is too high.",
        )
        cards.append(card)
    judged = _judged_workers(result)
    if judged:
        busiest = sorted(judged, key=lambda worker: -worker["votes"])[:_MOST_DRAWN_WORKERS]
        figures = np.array(
            [[w["accuracy"], w["accuracy_low"], w["accuracy_high"]] for w in busiest]
        )
        card = _picture(
            "Workers" if len(busiest) == len(judged) else f"The {len(busiest)} busiest workers",
            lambda ax: plot_workers(ax, *figures.T),
            "Judged by the other votes, so it runs low where those are few. A worker who beats "
            "the rest can rank low; only an expert’s answers show that.",
        )
        cards.append(card)
    return tag("div", *cards, kind="cards")


def _picture(heading: str, draw: Callable[["Axes"], None], caption: str) -> Html:
    """A section with a plot as an embedded image, drawn without pyplot."""
    figures = import_extra("matplotlib.figure", "plot", "the report")
    figure = figures.Figure(figsize=(4.2, 2.9), dpi=200, layout="constrained")
    draw(figure.add_subplot())
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi="figure", metadata={"Software": None})
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    image = opening_tag("img", alt=f"A plot: {heading}", src=source)
    return section(heading, image, paragraph(caption, kind="soft"))


def _tables(result: LabelResult) -> Html:
    cards = tag("div", _least_certain(result), _weakest_workers(result), kind="cards")
    return join(cards, _pairs(result.job.votes))


def _least_certain(result: LabelResult) -> Html:
    rows = []
    for item in result.decision.order[:_MOST_ROWS]:
        status = result.status[item]
        label = join(name(result.labels[item]), " ", tag("small", "" if status == "ok" else status))
        confidence = _percent(result.confidence[item])
        rows.append([name(result.items[item]), label, confidence, _tally(result.job.votes, item)])
    return section(
        "Least certain items",
        table(["Item", "Label", "Confidence", "Votes"], rows),
        paragraph("--queue FILE lists every item in this order.", kind="soft"),
    )


def _tally(votes: Votes | None, item: int) -> str:
    if votes is None:
        return "–"
    counts = Counter(votes.label[votes.item == item].tolist())
    commonest = counts.most_common(_MOST_VOTED_CLASSES)
    parts: list[str] = [join(name(votes.classes[q]), f"\u00a0×{n:,}") for q, n in commonest]
    if len(counts) > len(commonest):
        parts.append("…")
    return Html(", ".join(parts))


def _judged_workers(result: LabelResult) -> list[dict[str, Any]]:
    """The rows of the worker table that have an accuracy."""
    if result.job.votes is None or result.job.votes.anonymous:
        return []
    columns = result.workers
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return [row for row in rows if not is_missing(row["accuracy"])]


def _weakest_workers(result: LabelResult) -> Html:
    # The interval's high end keeps out a worker who was unlucky with a few votes.
    weakest = sorted(_judged_workers(result), key=lambda worker: worker["accuracy_high"])
    if not weakest:
        return Html()
    rows = []
    for worker in weakest[:_MOST_ROWS]:
        accuracy = f"{_percent(worker['accuracy_low'])} to {_percent(worker['accuracy_high'])}"
        mistake = Html()
        if worker["mistook_count"]:
            count = f"\u00a0×{worker['mistook_count']:,}"
            mistake = join(
                "says ", name(worker["mistook_for"]), " for ", name(worker["mistook"]), count
            )
        rows.append([name(worker["worker"]), f"{worker['votes']:,}", accuracy, mistake])
    return section(
        "Weakest workers, by estimate",
        table(["Worker", "Votes", "Accuracy", "Commonest mistake"], rows),
        paragraph("--worker-table FILE lists every worker.", kind="soft"),
    )


def _pairs(votes: Votes | None) -> Html:
    """Cohen's kappa, as the lower half of a matrix."""
    if votes is None or votes.anonymous or not 2 <= votes.n_workers <= _MOST_PAIRED_WORKERS:
        return Html()
    kappa, shared = cohen_kappa(votes)
    names = [name(worker) for worker in votes.workers]
    rows = []
    for worker in range(1, votes.n_workers):
        cells = []
        for value, count in zip(kappa[worker, :worker], shared[worker, :worker], strict=True):
            text = "–" if np.isnan(value) else f"{value:z.2f}"
            cells.append(join(text, tag("small", f" ({count:,.0f})")))
        rows.append([names[worker], *cells])
    meaning = "Cohen’s kappa, and the number of items that both voted on. 0 is chance, 1 perfect."
    content = tag("section", table(["", *names[:-1]], rows), paragraph(meaning, kind="soft"))
    return tag("details", tag("summary", "Agreement of each pair of workers"), content)


def _percent(share: float) -> str:
    """A whole percentage, which reads 100% only when it is."""
    if np.isnan(share):
        return "–"
    return f"{share if share == 1 else min(share, 0.99):.0%}"
