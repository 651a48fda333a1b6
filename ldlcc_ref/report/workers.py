"""The page's workers: how far they agree, and how often each is right."""

import numpy as np

from ldlcc_ref.downstream.agreement import cohen_kappa
from ldlcc_ref.downstream.workers import WorkerTable
from ldlcc_ref.formats.messages import counted
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.job.summary import agreement_text, class_agreement_line
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.report.markup import (
    Html,
    decimal,
    flag,
    join,
    name,
    paragraph,
    percent,
    section,
    sentence,
    table,
    tag,
)
from ldlcc_ref.votes import Votes

_MOST_ROWS = 24
_MOST_RATERS = 12  # in the table of pairs


def workers_section(result: LabelResult) -> Html:
    votes = result.job.votes
    agreement = result.agreement
    if votes is None or agreement is None:
        return section("Workers", paragraph("These labels came without votes."))
    agreed = paragraph(
        f"Their {agreement_text(agreement)}. An alpha of 0 is chance, and 1 is perfect.",
        sentence(class_agreement_line(result.job, agreement)),
    )
    if votes.anonymous:
        return section("Workers", paragraph("The votes do not name their workers."), agreed)
    workers = result.worker_table
    active = workers.order[workers.votes[workers.order] > 0]
    cast = paragraph(f"{counted(len(active), 'worker')} cast {counted(len(votes), 'vote')}.")
    accuracies = _accuracies(votes, workers, active)
    return section("Workers", cast, agreed, accuracies, _pairs(votes, np.sort(active)))


def _accuracies(votes: Votes, workers: WorkerTable, active: Ints) -> Html:
    rest = ""
    if len(active) > _MOST_ROWS:
        command = flag("worker_table", "FILE")
        rest = join("Only some workers are shown; ", command, " writes them all.")
    if not workers.judged.any():
        reason = "Accuracy cannot be measured: no vote can be checked against a different answer."
        rows = _worker_rows(votes, workers, active[:_MOST_ROWS])
        return join(paragraph(reason, rest, kind="soft"), rows)
    method = paragraph(
        "Each vote is judged by the item’s other votes, or by gold that was learned from. The",
        "ranges are 95% intervals. They stay wide because a crowd can be wrong together, and with",
        "two or three votes per item the estimates run low. A worker who is better than the others",
        "can even rank low here; only an expert’s random answers show that.",
        rest,
        kind="soft",
    )
    if len(active) <= _MOST_ROWS:
        return join(method, _worker_rows(votes, workers, active))
    average = float(np.average(workers.accuracy[active], weights=workers.votes[active]))
    below = workers.accuracy[active] < average
    return join(
        method,
        tag("h3", f"Most clearly below the job’s average of {percent(average, 0)}"),
        _worker_rows(votes, workers, _surest(active[below][::-1], workers.high)),
        tag("h3", "Most clearly above it"),
        _worker_rows(votes, workers, _surest(active[~below], -workers.low)),
    )


def _pairs(votes: Votes, raters: Ints) -> Html:
    """Cohen's kappa, as the lower half of a matrix."""
    if len(raters) < 2 or votes.n_workers > _MOST_RATERS:
        return Html()
    kappa, shared = cohen_kappa(votes)
    rows = []
    for place, rater in enumerate(raters[1:], 1):
        cells = [_pair(kappa[rater, other], shared[rater, other]) for other in raters[:place]]
        padding = [""] * (len(raters) - 1 - place)
        rows.append([name(votes.workers[rater]), *cells, *padding])
    header = ["", *(name(votes.workers[rater]) for rater in raters[:-1])]
    return join(
        tag("h3", "Agreement of each pair"),
        paragraph("Cohen’s kappa, on the items that both voted on. 0 is chance.", kind="soft"),
        table(header, rows, "scores"),
    )


def _pair(kappa: float, shared: int) -> Html:
    return join(decimal(kappa, 2), tag("small", counted(int(shared), "item")))


def _surest(candidates: Ints, doubt: Floats) -> Ints:
    """Choosing by an end of the interval keeps out workers with one lucky or unlucky vote."""
    chosen = np.argsort(doubt[candidates], kind="stable")[: _MOST_ROWS // 2]
    return candidates[np.sort(chosen)]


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
