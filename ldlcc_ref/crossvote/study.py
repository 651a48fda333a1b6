"""What a job shows by itself, before any fitted constant or gold label is used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ldlcc_ref.crossvote.ballots import Ballots, Map
from ldlcc_ref.crossvote.copies import count_once, find_copies, speakers
from ldlcc_ref.crossvote.crowd import Crowd, study_crowd
from ldlcc_ref.crossvote.hidden import next_vote_weights
from ldlcc_ref.crossvote.outside import FEATURES, MIN_FEATURE_ITEMS, Outside, learn_features
from ldlcc_ref.crossvote.warnings import Caution, Concern, constant_workers, some_names
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.votes import Votes


@dataclass(frozen=True, eq=False)
class Study:
    votes: Votes
    counted: Votes  # with each group and each block of copies counted once
    ordered: bool
    seed: int
    told: Mask  # (N,) the item has a vote by a worker whose answers vary
    copies: tuple[tuple[int, ...], ...]
    workers: tuple[str, ...]  # as the model knows them
    speaker: Ints  # for each of `workers`, the one as whom they count
    crowd: Crowd
    ballots: Ballots
    next_weights: Floats  # (4,) of Eq. 6
    converged: bool
    dependence: float  # of Eq. 4
    outside: Outside
    warnings: list[Caution]


def study(
    votes: Votes,
    outside: Outside,
    ordered: bool = False,
    groups: Sequence[Sequence[int]] = (),
    seed: int = 0,
    each: Map = map,
    progress: Progress = no_progress,
) -> Study:
    copies = find_copies(count_once(votes, speakers(votes.n_workers, groups)))
    speaker = speakers(votes.n_workers, [*groups, *copies])
    counted = count_once(votes, speaker)

    voted = np.bincount(votes.item, minlength=votes.n_items) > 0
    varies = ~constant_workers(votes)
    told = np.bincount(votes.item, varies[votes.worker], votes.n_items) > 0
    judged = counted
    if told.sum() < voted.sum() / 2:
        # Most items have only sources that say one thing or abstain, which Eq. 1 would ignore.
        judged = replace(counted, worker=np.zeros_like(counted.worker), workers=("",))
        speaker = np.zeros(1, int)

    crowd, ballots, dependence = study_crowd(judged, ordered, each, progress)
    next_weights, converged = next_vote_weights(crowd, ballots, np.random.default_rng(seed))
    learned = learn_features(outside, judged, np.random.default_rng(seed), progress)
    warnings = [_on_copies(votes, block) for block in copies]
    if outside.X is not None:
        warnings += _on_features(votes, learned, voted)
    return Study(
        votes=votes,
        counted=counted,
        ordered=ordered,
        seed=seed,
        told=told,
        copies=tuple(map(tuple, copies)),
        workers=judged.workers,
        speaker=speaker,
        crowd=crowd,
        ballots=ballots,
        next_weights=next_weights,
        converged=converged,
        dependence=dependence,
        outside=learned,
        warnings=warnings,
    )


def _on_copies(votes: Votes, block: list[int]) -> Caution:
    text = (
        "these workers agree with each other far more than skill explains, as copies would, and "
        f"were counted once: {some_names(votes.workers, block, 8)}"
    )
    return Caution(Concern.COPIES, text)


def _on_features(votes: Votes, learned: Outside, voted: Mask) -> list[Caution]:
    if learned.X is None:
        text = f"features were not used: under {MIN_FEATURE_ITEMS} items have features and votes"
        return [Caution(Concern.FEATURES_UNUSED, text)]
    lacking = np.flatnonzero(voted & (learned.kinds & FEATURES == 0))
    if len(lacking):
        text = f"judged from votes alone, for lack of features: {some_names(votes.items, lacking)}"
        return [Caution(Concern.FEATURES_LACKING, text)]
    return []
