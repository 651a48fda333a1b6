"""The head of the review queue, with each item's votes."""

import numpy as np

from ldlcc_ref.job.columns import runner_up
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.paper.checks import Ints
from ldlcc_ref.paper.labels import TOLERANCE
from ldlcc_ref.report.markup import (
    Html,
    flag,
    join,
    name,
    paragraph,
    percent,
    section,
    table,
    tag,
)
from ldlcc_ref.votes import Votes

_MOST_ROWS = 20
_CLASSES_PER_ITEM = 5
_WORKERS_PER_CLASS = 3


def queue_section(result: LabelResult) -> Html:
    to_review = result.decision.reviewed.count
    if not to_review:
        return section("Review queue", paragraph("No item is marked for review."))
    shown = result.decision.order[: min(to_review, _MOST_ROWS)]
    sentences = ["Least trustworthy first."]
    if to_review > len(shown):
        count = f"These are the first {len(shown)} of {to_review:,}; "
        sentences.append(join(count, flag("queue", "FILE"), " writes them all."))
    # Where labels can differ from the majority's, this label's share is not the page's "before".
    raw = "Before" if result.labels.majority is None else "Share"
    header = ["Item", "Label", "Confidence", raw, "Votes" if result.job.votes else ""]
    return section(
        "Review queue",
        paragraph(*sentences, kind="soft"),
        table(header, [_row(result, item) for item in shown], "queue"),
    )


def _row(result: LabelResult, item: int) -> list[str]:
    job = result.job
    label = result.outcome.labels[item]
    label_cell = [name(job.classes[label]) if label >= 0 else "–"]
    for word, marked in result.marks.items():
        if marked[item]:
            label_cell += [" ", tag("span", word.replace("_", " "), kind="flag")]
    return [
        name(job.items[item]),
        join(*label_cell, _rival(result, item)),
        percent(result.confidence[item]),
        percent(result.raw_confidence[item]),
        _votes_on(job.votes, item) if job.votes else "",
    ]


def _rival(result: LabelResult, item: int) -> str:
    """The class that comes into question in the label's place."""
    classes = result.job.classes
    fit = result.calibration
    in_network = result.network_rows
    if fit is not None and in_network is not None and result.marks["network_disagrees"][item]:
        row = in_network[:item].sum()
        likeliest = name(classes[fit.outputs[row].argmax()])
        return tag("div", "likelier by its features: ", likeliest, kind="rival")
    label = result.outcome.labels[item]
    others, chances = runner_up(result.distribution[[item]], np.array([label]))
    if others[0] < 0:
        return ""
    other = join(name(classes[others[0]]), f" ({percent(chances[0], 0)})")
    if chances[0] > result.distribution[item, label] + TOLERANCE:
        return tag("div", "likelier: ", other, kind="rival")
    return tag("div", "or ", other, kind="soft")


def _votes_on(votes: Votes, item: int) -> Html:
    """Each class that was voted for, with its count and its first few workers."""
    first, end = np.searchsorted(votes.item, np.array([item, item + 1], votes.item.dtype))
    labels = votes.label[first:end]
    workers = votes.worker[first:end]
    classes, counts = np.unique(labels, return_counts=True)
    chips = []
    for label in classes[np.argsort(-counts, kind="stable")[:_CLASSES_PER_ITEM]]:
        voters = workers[labels == label]
        words = name(votes.classes[label]), f" ×{len(voters):,} ", _voters(votes, voters)
        chips.append(tag("span", *words, kind="vote"))
    if len(classes) > len(chips):
        chips.append(tag("small", f"and {len(classes) - len(chips):,} more"))
    return join(*chips)


def _voters(votes: Votes, workers: Ints) -> str:
    if votes.anonymous:
        return ""
    names: list[str] = [name(votes.workers[worker]) for worker in workers[:_WORKERS_PER_CLASS]]
    if len(workers) > len(names):
        names.append("…")
    return tag("small", Html(", ".join(names)))
