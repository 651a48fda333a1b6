"""What a user should know about a job's votes."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.agreement import Standing, agreeing_votes, constant_workers, crowd_kappa
from ldlcc_ref.crossvote.ballots import cells_of
from ldlcc_ref.messages import listing, show
from ldlcc_ref.paper.checks import Mask
from ldlcc_ref.votes import Votes, without_workers

ENOUGH_OVERLAP = 100  # items with two votes or more
DOMINANT_SHARE = 0.95
CHANCE_KAPPA = 0.05
_GUESSING = "workers who do little or no better than guessing"
_WORSE = "workers who do worse than guessing, as if they had swapped classes"
_UNJUDGED = "workers whose accuracy is unknown, as the other votes on their items are split"


def vote_warnings(votes: Votes, n_gold: int = 0, workers: Standing | None = None) -> list[str]:
    """At most one line for each cause. `n_gold` counts the random gold that was learned from."""
    if votes.label.min() == votes.label.max():
        return ["only one class was seen in the votes, so confidence says nothing"]
    constant = constant_workers(votes)
    found = _on_overlap(votes, n_gold)
    if workers is not None and workers.beyond_chance:
        if not votes.anonymous:
            found += naming(_GUESSING, votes.workers, workers.guessing & ~constant)
            found += naming(_WORSE, votes.workers, workers.worse & ~constant)
            found += naming(_UNJUDGED, votes.workers, workers.unjudged & ~constant)
    elif not found and crowd_kappa(cells_of(without_workers(votes, constant)))[0] < CHANCE_KAPPA:
        found.append("the workers hardly agree, so the labels may be little better than chance")
    return found + naming("workers who always give the same label", votes.workers, constant)


def naming(cause: str, names: Sequence[str], chosen: Mask) -> list[str]:
    """A warning that lists the `chosen` names, if there are any."""
    return [f"{cause}: {listing(list(compress(names, chosen)))}"] if chosen.any() else []


def _on_overlap(votes: Votes, n_gold: int) -> list[str]:
    """A warning if too few votes meet, or if their agreement says little."""
    overlap = np.count_nonzero(np.bincount(votes.item) > 1)
    if overlap == 0:
        cause = "no item has two votes, so worker reliability cannot be measured"
        if n_gold >= constants.ENOUGH_GOLD:
            return [f"{cause}; confidence rests on the gold labels"]
        remedy = (
            f"add {constants.ENOUGH_GOLD} gold labels that were drawn at random (--random-gold)"
        )
        return [f"{cause} and confidence is assumed; {remedy}"]

    shares = np.bincount(votes.label) / len(votes)
    if shares.max() >= DOMINANT_SHARE:
        shared, agreed = agreeing_votes(cells_of(votes))
        return [
            f"the class {show(votes.classes[shares.argmax()])} dominates, with {shares.max():.1%} "
            f"of the votes; raw agreement is {agreed.sum() / shared.sum():.1%}, which says little "
            "about the other classes"
        ]
    if overlap < ENOUGH_OVERLAP:
        return [
            f"too little to learn from: under {ENOUGH_OVERLAP} items have two votes or more, so "
            "read confidences as a rough ranking"
        ]
    return []
