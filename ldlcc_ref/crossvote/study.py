"""What a job shows by itself, before any fitted constant or gold label is used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ldlcc_ref.crossvote.ballots import Ballots, Map
from ldlcc_ref.crossvote.copies import count_once, find_copies, speakers
from ldlcc_ref.crossvote.crowd import Crowd, study_crowd
from ldlcc_ref.crossvote.outside import FEATURES, MIN_FEATURE_ITEMS, Outside, learn_features
from ldlcc_ref.crossvote.warnings import Caution, Concern, constant_workers, some_names
from ldlcc_ref.paper.checks import Ints, Mask, Progress, no_progress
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
    dependence: float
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
    merged = counted = count_once(votes, speaker)
    voted = np.bincount(votes.item, minlength=votes.n_items) > 0
    told = np.bincount(votes.item, ~constant_workers(votes)[votes.worker], votes.n_items) > 0
    if told.sum() < voted.sum() / 2:
        # Most items have only sources that say one thing or abstain, which Eq. 1 would ignore.
        merged = replace(merged, worker=np.zeros_like(merged.worker), workers=("",))
        speaker = np.zeros(1, int)
    crowd, ballots, dependence = study_crowd(merged, ordered, each, progress)
    learned = learn_features(outside, merged, np.random.default_rng(seed), progress)

    warnings = [
        Caution(
            Concern.COPIES,
            "these workers agree with each other far more than skill explains, as copies would, and "
            f"were counted once: {some_names(votes.workers, block, 8)}",
        )
        for block in copies
    ]
    lacking = np.flatnonzero(voted & (outside.kinds & FEATURES == 0))
    if outside.X is not None and learned.X is None:
        few = f"under {MIN_FEATURE_ITEMS} items have features and votes"
        warnings.append(Caution(Concern.FEATURES_UNUSED, f"features were not used: {few}"))
    elif outside.X is not None and len(lacking):
        names = some_names(votes.items, lacking)
        warnings.append(
            Caution(
                Concern.FEATURES_LACKING, f"judged from votes alone, for lack of features: {names}"
            )
        )
    return Study(
        votes=votes,
        counted=counted,
        ordered=ordered,
        seed=seed,
        told=told,
        copies=tuple(map(tuple, copies)),
        workers=merged.workers,
        speaker=speaker,
        crowd=crowd,
        ballots=ballots,
        dependence=dependence,
        outside=learned,
        warnings=warnings,
    )
