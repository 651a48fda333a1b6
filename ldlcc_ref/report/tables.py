"""The page's two long tables, each cut to what a person will read."""

import numpy as np

from ldlcc_ref.downstream.workers import WorkerTable
from ldlcc_ref.formats import counted
from ldlcc_ref.job.columns import runner_up
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.job.summary import agreement_text, class_agreement_line
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.labels import TOLERANCE
from ldlcc_ref.report.markup import (
    Html,
    join,
    name,
    paragraph,
    percent,
    section,
    table,
    tag,
)
from ldlcc_ref.votes import Votes

QUEUE_ROWS = 20
WORKER_ROWS = 24
_CLASSES_PER_ITEM = 5
_WORKERS_PER_CLASS = 3


def queue_section(result: LabelResult) -> Html:
    to_review = result.decision.reviewed.count
    if not to_review:
        return section("Review queue", paragraph("No item is marked for review."))
    shown = result.decision.order[: min(to_review, QUEUE_ROWS)]
    header = ["Item", "Label", "Confidence", "Before", "Votes" if result.job.votes else ""]
    flag = tag("code", "--queue FILE")
    rest = join(f"These are the first {len(shown)} of {to_review:,}; ", flag, " writes them all.")
    return section(
        "Review queue",
        paragraph("Least trustworthy first.", rest if to_review > len(shown) else "", kind="soft"),
        table(header, (_queue_row(result, item) for item in shown), "queue"),
    )


def _queue_row(result: LabelResult, item: int) -> list[str]:
    job, label = result.job, result.outcome.labels[item]
    words = [word for word, marked in result.marks.items() if marked[item]]
    flags = [join(" ", tag("span", word.replace("_", " "), kind="flag")) for word in words]
    return [
        name(job.items[item]),
        join(name(job.classes[label]) if label >= 0 else "–", *flags, _rival(result, item)),
        percent(result.confidence[item]),
        percent(result.raw_confidence[item]),
        _votes_on(job.votes, item) if job.votes else "",
    ]


def _rival(result: LabelResult, item: int) -> str:
    """The class that comes into question in the label's place."""
    fit, rows, classes = result.calibration, result.network_rows, result.job.classes
    if result.marks["network_disagrees"][item] and fit is not None and rows is not None:
        best = fit.outputs[rows[:item].sum()].argmax()
        return tag("div", "likelier by its features: ", name(classes[best]), kind="rival")
    scores, label = result.distribution[[item]], result.outcome.labels[[item]]
    (other,), (chance,) = runner_up(scores, label)
    if other < 0:
        return ""
    likelier = chance > scores[0, label[0]] + TOLERANCE
    words = "likelier: " if likelier else "or ", name(classes[other]), f" ({percent(chance, 0)})"
    return tag("div", *words, kind="rival" if likelier else "soft")


def _votes_on(votes: Votes, item: int) -> Html:
    """Each class that was voted for, with its count and its first few workers."""
    rows = slice(*np.searchsorted(votes.item, np.array([item, item + 1], votes.item.dtype)))
    labels, workers = votes.label[rows], votes.worker[rows]
    classes, counts = np.unique(labels, return_counts=True)
    chips = []
    for position in np.argsort(-counts, kind="stable")[:_CLASSES_PER_ITEM]:
        voters = workers[labels == classes[position]]
        names = Html(", ".join(name(votes.workers[w]) for w in voters[:_WORKERS_PER_CLASS]))
        who = (
            ""
            if votes.anonymous
            else tag("small", names, ", …" if len(voters) > _WORKERS_PER_CLASS else "")
        )
        label = name(votes.classes[classes[position]])
        chips.append(tag("span", label, f" ×{counts[position]:,} ", who, kind="vote"))
    if len(classes) > len(chips):
        chips.append(tag("small", f"and {len(classes) - len(chips):,} more"))
    return join(*chips)


def workers_section(result: LabelResult) -> Html:
    votes, agreement = result.job.votes, result.agreement
    if votes is None or agreement is None:
        return section("Workers", paragraph("These labels came without votes."))
    by_class = class_agreement_line(result.job, agreement)
    agreed = paragraph(
        f"Their {agreement_text(agreement)}. An alpha of 0 is chance, and 1 is perfect.",
        by_class and f"A{by_class[1:]}.",
    )
    if votes.anonymous:
        return section("Workers", paragraph("The votes do not name their workers."), agreed)
    workers = result.worker_table
    active = workers.order[workers.votes[workers.order] > 0]
    cast = f"{counted(len(active), 'worker')} cast {counted(len(votes), 'vote')}."
    summary = join(paragraph(cast), agreed)
    if not workers.judged.any():
        reason = "Accuracy cannot be measured: no vote can be checked against a different answer."
        rows = _worker_rows(votes, workers, active[:WORKER_ROWS])
        return section("Workers", summary, paragraph(reason, _rest(active), kind="soft"), rows)
    method = paragraph(
        "Each vote is judged by the item’s other votes, or by gold that was learned from. The",
        "ranges are 95% intervals. They stay wide because a crowd can be wrong together, and with",
        "two or three votes per item the estimates run low.",
        _rest(active),
        kind="soft",
    )
    if len(active) <= WORKER_ROWS:
        return section("Workers", summary, method, _worker_rows(votes, workers, active))
    average = float(np.average(workers.accuracy[active], weights=workers.votes[active]))
    below = workers.accuracy[active] < average
    weak = _surest(active[below][::-1], workers.high)
    strong = _surest(active[~below], -workers.low)
    return section(
        "Workers",
        summary,
        method,
        tag("h3", f"Most clearly below the job’s average of {percent(average, 0)}"),
        _worker_rows(votes, workers, weak),
        tag("h3", "Most clearly above it"),
        _worker_rows(votes, workers, strong),
    )


def _surest(candidates: Ints, doubt: Floats) -> Ints:
    """Choosing by an end of the interval keeps out workers with one lucky or unlucky vote."""
    chosen = np.argsort(doubt[candidates], kind="stable")[: WORKER_ROWS // 2]
    return candidates[np.sort(chosen)]


def _rest(active: Ints) -> str:
    if len(active) <= WORKER_ROWS:
        return ""
    return join(
        "Only some workers are shown; ", tag("code", "--worker-table FILE"), " writes them all."
    )


def _worker_rows(votes: Votes, workers: WorkerTable, shown: Ints) -> Html:
    rows = [
        [
            name(votes.workers[w]),
            f"{workers.votes[w]:,}",
            _accuracy(workers.accuracy[w], workers.low[w], workers.high[w]),
            _confusion(votes, workers, w),
        ]
        for w in shown
    ]
    return table(["Worker", "Votes", "Estimated accuracy", "Commonest confusion"], rows, "workers")


def _accuracy(estimate: float, low: float, high: float) -> str:
    if np.isnan(estimate):
        return "–"
    span = tag("span", style=f"left:{low:.1%};width:{high - low:.1%}")
    bar = tag("span", span, tag("span", style=f"left:{estimate:.1%}"), kind="range")
    return join(bar, percent(estimate, 0), tag("small", f" ({low:.0%}–{high:.0%})"))


def _confusion(votes: Votes, workers: WorkerTable, worker: int) -> str:
    if not workers.mistook_count[worker]:
        return ""
    return join(
        "says ",
        tag("b", name(votes.classes[workers.mistook_for[worker]])),
        " for ",
        tag("b", name(votes.classes[workers.mistook[worker]])),
        tag("small", f" ×{workers.mistook_count[worker]:,}"),
    )
