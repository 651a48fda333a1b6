"""Each worker's votes beside the expert's random answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ldlcc_ref.delivery.audits import QuestionAudit
from ldlcc_ref.delivery.figures import interval
from ldlcc_ref.downstream.judges import score_judges
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.votes import VoteFile, read_questions, read_votes
from ldlcc_ref.messages import counted, listing
from ldlcc_ref.votes import Votes


def votes_by_question(
    votes: Any, audits: Sequence[QuestionAudit], options: Mapping[str, Any]
) -> Mapping[str, VoteFile]:
    """The votes of each question, in the classes of its labels."""
    classes = {audit.question: audit.labels.class_names for audit in audits}
    if "" in classes:
        return {"": read_votes(votes, classes=classes[""], **options)}
    return read_questions(votes, list(classes), classes=classes, **options)


def judges_figures(audit: QuestionAudit, file: VoteFile) -> tuple[dict[str, Any], list[str]]:
    """The scores of the panel and of the workers that the sample met, the best first, and notes."""
    votes = _on_the_items_of(audit.labels, file.votes)
    notes = list(file.notes)
    left_out = len(file.votes.item) - len(votes.item)
    if left_out:
        notes.append(f"left out {counted(left_out, 'vote')} on items that the labels do not have")

    scores = score_judges(votes, audit.lineup, audit.verdict.draw, audit.given, audit.plan.risk)
    low, estimate, _ = scores.accuracy.T
    workers = {}
    # By the low end, or a worker with one lucky answer would lead.
    for worker in np.lexsort((-estimate, -low, ~scores.beats_panel)).tolist():
        if scores.answered[worker]:
            workers[votes.workers[worker]] = {
                "checked": int(scores.answered[worker]),
                "accuracy": interval(scores.accuracy[worker]),
                "beats_panel": bool(scores.beats_panel[worker]),
            }
    figures = {
        "majority": interval(scores.majority),
        "labels": interval(scores.labels),
        "workers": workers,
        "unchecked": int(np.sum(scores.answered == 0)),
    }
    return figures, notes


def _on_the_items_of(labels: Labels, votes: Votes) -> Votes:
    """The same votes, with the positions that `labels` has for the items."""
    if votes.anonymous:
        raise ValueError("--votes must say who cast each vote, but it has no workers")
    position = {name: index for index, name in enumerate(labels.items)}
    item = np.array([position.get(name, -1) for name in votes.items])[votes.item]
    kept = np.flatnonzero(item >= 0)
    if not len(kept):
        raise ValueError(
            f"none of the items in --votes ({listing(votes.items, 3)}) is in the labels "
            f"({listing(labels.items, 3)}); give the votes that the labels came from"
        )
    kept = kept[np.argsort(item[kept], kind="stable")]
    worker, label = votes.worker[kept], votes.label[kept]
    return replace(votes, item=item[kept], worker=worker, label=label, items=labels.items)
