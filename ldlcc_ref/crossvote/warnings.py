"""What a user should know about a job's votes."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.agreement import Standing, agreeing_votes, constant_workers, crowd_kappa
from ldlcc_ref.messages import listing
from ldlcc_ref.paper.checks import Mask
from ldlcc_ref.votes import Votes, without_workers

ENOUGH_OVERLAP = 100  # items with two votes or more
DOMINANT_SHARE = 0.95
CHANCE_KAPPA = 0.05


def vote_warnings(votes: Votes, n_gold: int = 0, standing: Standing | None = None) -> list[str]:
    """At most one line for each cause. `n_gold` counts the random gold that was learned from."""
    if votes.label.min() == votes.label.max():
        return ["only one class was seen in the votes, so confidence says nothing"]
    constant = constant_workers(votes)
    some_are_skilled = standing is not None and bool(standing.better.any())
    found = _on_agreement(votes, constant, n_gold, some_are_skilled)
    found += naming("workers who always give the same label", votes.workers, constant)
    if standing is not None and some_are_skilled and not votes.anonymous:
        found += naming(
            "workers who do little or no better than guessing",
            votes.workers,
            standing.guessing & ~constant,
        )
        found += naming(
            "workers who do worse than guessing, as if they had the classes the wrong way round",
            votes.workers,
            standing.worse & ~constant,
        )
    return found


def naming(cause: str, names: Sequence[str], chosen: Mask) -> list[str]:
    """A warning that lists the `chosen` names, if there are any."""
    return [f"{cause}: {listing(list(compress(names, chosen)))}"] if chosen.any() else []


def _on_agreement(votes: Votes, constant: Mask, n_gold: int, some_are_skilled: bool) -> list[str]:
    """At most one warning. The `constant` (R,) workers do not make the others look random."""
    overlap = np.count_nonzero(np.bincount(votes.item) > 1)
    if overlap == 0:
        cause = "no item has two votes, so worker reliability cannot be measured"
        if n_gold >= constants.ENOUGH_GOLD:
            return [f"{cause}; confidence rests on the gold labels"]
        return [
            f"{cause} and confidence is assumed; add {constants.ENOUGH_GOLD} random gold labels"
        ]

    shares = np.bincount(votes.label) / len(votes)
    if shares.max() >= DOMINANT_SHARE:
        shared, agreed = agreeing_votes(votes)
        return [
            f"the class {listing([votes.classes[shares.argmax()]])} has {shares.max():.1%} of the "
            f"votes, so the raw agreement of {agreed.sum() / shared.sum():.1%} says little about the others"
        ]
    if overlap < ENOUGH_OVERLAP:
        return [
            f"only {overlap} of {votes.n_items} items have two votes or more, which is too little "
            "to learn from, so read confidences as a rough ranking"
        ]
    kappa, error = crowd_kappa(without_workers(votes, constant))
    if kappa < CHANCE_KAPPA and error < np.inf and not some_are_skilled:
        return ["the workers hardly agree, so the labels may be little better than chance"]
    return []
