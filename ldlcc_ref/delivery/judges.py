"""Each worker's votes beside the expert's random answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ldlcc_ref.delivery.audits import Audit
from ldlcc_ref.downstream.judges import score_judges
from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.joins import Items
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.messages import counted, listing
from ldlcc_ref.formats.votes import VoteFile, read_questions, read_votes
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.votes import Votes


def votes_by_question(
    votes: Any, by_question: Mapping[str, Labels], options: Mapping[str, Any]
) -> Mapping[str, VoteFile]:
    """The votes in the classes of the labels."""
    if "" in by_question:
        return {"": read_votes(votes, classes=by_question[""].classes, **options)}
    classes = {question: labels.classes for question, labels in by_question.items()}
    return read_questions(votes, list(by_question), classes=classes, **options)


def judges_figures(audit: Audit, file: VoteFile, notes: list[str]) -> dict[str, Any]:
    """Plain values: the workers that the sample met, the best first, and the panel."""
    notes += file.notes
    votes = _on_the_items_of(audit.labels, file.votes, notes)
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
    return {
        "majority": interval(scores.majority),
        "labels": interval(scores.labels),
        "workers": workers,
        "unchecked": int(np.sum(scores.answered == 0)),
    }


def interval(figures: Floats) -> list[float] | None:
    """[low, estimate, high] for JSON, which has no NaN."""
    return None if np.isnan(figures).any() else figures.tolist()


def _on_the_items_of(labels: Labels, votes: Votes, notes: list[str]) -> Votes:
    """The same votes, with the positions that `labels` has for the items."""
    if votes.anonymous:
        raise InputError(Option("votes"), " must say who cast each vote, but it has no workers")
    items = Items(labels.items)
    matches = items.matches(votes.items)
    if not matches:
        raise InputError(
            "none of the items in ",
            Option("votes"),
            f" ({listing(votes.items, 3)}) is in the labels ({listing(labels.items, 3)}); "
            "give the votes that the labels came from",
        )
    positions = [items.position[matches[name]] if name in matches else -1 for name in votes.items]
    item = np.array(positions)[votes.item]
    kept = np.flatnonzero(item >= 0)
    if len(kept) < len(item):
        left_out = counted(len(item) - len(kept), "vote")
        notes.append(f"left out {left_out} on items that the labels do not have")
    kept = kept[np.argsort(item[kept], kind="stable")]
    return replace(
        votes,
        item=item[kept],
        worker=votes.worker[kept],
        label=votes.label[kept],
        items=labels.items,
    )
