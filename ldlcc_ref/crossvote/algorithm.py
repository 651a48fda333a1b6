"""Cross-vote from end to end: study the job, fit a model, and say how far to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.needs import gold_indices
from ldlcc_ref.crossvote.accuracy import right_count_range, uncertainty
from ldlcc_ref.crossvote.ballots import Map
from ldlcc_ref.crossvote.gold import (
    MAX_GOLD_CELLS,
    MIN_GOLD,
    how_picked,
    is_surprising,
    learn_from_gold,
)
from ldlcc_ref.crossvote.hidden import VOTES_ALONE, hidden_losses, hide, weigh_outside
from ldlcc_ref.crossvote.model import WITHOUT_GOLD, CrossVoteModel
from ldlcc_ref.crossvote.outside import (
    checked_outside,
)
from ldlcc_ref.crossvote.study import Study, study
from ldlcc_ref.crossvote.warnings import ENOUGH_GOLD, Caution, Concern, vote_warnings
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.paper.fast.threads import thread_map
from ldlcc_ref.paper.labels import label_entries, winning_labels
from ldlcc_ref.votes import Votes, tally

MAX_CELLS = 250_000_000  # classes, times items, workers or classes


@dataclass(frozen=True)
class Constants:
    """All that was fitted to real jobs' gold, by `python -m benchmarks.crossvote`."""

    share: float = 0.312  # the weights of Eq. 6
    affinity: float = 1.41
    damping: float = 427.0
    deviation: float = 0.7  # of the shift in Eq. 9

    def weights(self, dependence: float) -> Floats:
        trust = 1 / (1 + self.damping * dependence)
        return np.array([(1 - trust) * self.share, (1 - trust) * self.affinity, trust])


@dataclass(frozen=True, eq=False)
class CrossVote:
    """The confidence of any aggregator's label is that label's entry in `distribution`."""

    distribution: Floats  # (N, Q); one-hot on gold items
    labels: Ints  # (N,) a tie goes to the first class
    confidence: Floats  # (N,)
    assumed: Mask  # (N,) nothing in this job could test these confidences
    converged: bool
    hidden_loss: float  # mean log loss on hidden votes, in nats
    baseline_loss: float  # the same for the smoothed shares of the item's other votes
    used_features: bool
    n_gold: int
    warnings: tuple[Caution, ...]
    model: CrossVoteModel = field(repr=False)
    copies: tuple[tuple[int, ...], ...] = ()  # blocks of workers that were found and counted once
    within_one: Floats | None = None  # (N,) the chance that an ordered label is within one grade
    gold_is_random: bool = False  # gold was given, looked like a random sample, and set the level
    _covariance: Floats = field(default_factory=lambda: np.eye(2), repr=False)

    @cached_property
    def accuracy_range(self) -> tuple[float, float]:
        """An estimated 90% range for the share of `labels` that are right."""
        return self.range_of(self.labels)

    def range_of(self, labels: ArrayLike, among: ArrayLike | None = None) -> tuple[float, float]:
        """The same for any `labels` (N,), on the items of the mask `among`; NaN if it has none.

        A label whose confidence is `assumed` may be right or wrong.
        """
        labels = checks.class_indices("labels", labels, *self.distribution.shape)
        chosen = np.ones(len(labels), bool)
        if among is not None:
            chosen = checks.mask("among", among, len(labels))
        if not chosen.any():
            return float("nan"), float("nan")
        chance, is_own = label_entries(self.distribution, labels), labels == self.labels
        judged = chosen & ~self.assumed
        open_ = judged & (self.confidence < 1)
        low, high = right_count_range(
            chance[open_], self.confidence[open_], is_own[open_], self._covariance
        )
        certain, unknown, n = (
            np.sum(judged & ~open_ & is_own),
            np.sum(chosen & ~judged),
            chosen.sum(),
        )
        return float((certain + low) / n), float((certain + high + unknown) / n)


def cross_vote(
    votes: Votes,
    X: ArrayLike | None = None,
    *,
    has_features: ArrayLike | None = None,
    probabilities: ArrayLike | None = None,
    gold: ArrayLike | None = None,
    random_gold: bool = False,
    ordered: bool = False,
    groups: Sequence[Sequence[int]] = (),
    seed: int = 0,
    threads: int = 1,
    progress: Progress = no_progress,
) -> CrossVote:
    """A calibrated distribution over the classes for every item, from its votes and all else known.

    X (N, M) is encoded but need not be scaled; its rows outside the mask `has_features` (N,) are
    ignored. `probabilities` (N, Q) come from a model that was not trained on these items' votes,
    with a row of NaN where it gave none. `gold` (N,) holds class indices, with -1 for unknown.
    `random_gold` vouches that the gold is a random sample.
    `ordered` says that `votes.classes` are grades in order. Each of `groups` lists the indices of
    workers who count as one. The seed draws the samples that keep large jobs quick, and `threads`
    changes no result.

    >>> votes = Votes.from_columns([*"111222333"], [*"abcabcabc"], [*"xxxyyyxxy"])
    >>> result = cross_vote(votes)
    >>> result.labels, result.confidence.argmin()
    (array([0, 1, 0]), np.int64(2))
    """
    checks.votes(votes)
    seed = checks.whole_number("seed", seed, 0)
    if max(votes.n_items, votes.n_workers, votes.n_classes) * votes.n_classes > MAX_CELLS:
        raise ValueError(
            f"{votes!r} is above cross-vote's limit: the classes, times the items, the workers or "
            f"the classes, may be at most {MAX_CELLS:,}; split the job or merge rare classes"
        )
    truth = gold_indices(votes, gold)
    outside = checked_outside(votes, X, has_features, probabilities)
    with thread_map(checks.whole_number("threads", threads, 1)) as each:
        job = study(votes, outside, ordered, _checked_groups(votes, groups), seed, each, progress)
        return conclude(job, Constants(), truth, random_gold, each)


def conclude(
    job: Study, constants: Constants, gold: Ints, random_gold: bool = False, each: Map = map
) -> CrossVote:
    """The result, given `gold` (N,) with -1 for unknown."""
    votes, ballots, rng = job.votes, job.ballots, np.random.default_rng(job.seed)
    model, converged = _fit_model(job, constants, rng)
    hidden = hide(ballots, np.ones(votes.n_items, bool), votes.n_classes, rng)
    hidden_loss, baseline_loss = hidden_losses(model, hidden, job.outside)
    P, labels = np.empty((votes.n_items, votes.n_classes)), np.empty(votes.n_items, np.intp)

    def judge(rows: slice) -> None:
        P[rows] = model.distribution(ballots.of(rows), job.outside, rows)
        labels[rows] = winning_labels(P[rows])

    list(each(judge, ballots.blocks(votes.n_classes)))
    known = np.flatnonzero(gold >= 0)
    checked, warnings = _random_gold(votes, P, labels, gold, random_gold, rng)
    if len(checked):
        terms = job.crowd.terms(ballots.of(checked))
        weights, offsets, done = learn_from_gold(
            P[checked], terms, gold[checked], job.crowd.frequency, random_gold
        )
        model, converged = replace(model, gold_weights=weights, offsets=offsets), converged and done
        list(each(judge, ballots.blocks(votes.n_classes)))
    covariance = uncertainty(constants.deviation, P[checked].max(axis=1))
    P[known], labels[known] = 0, gold[known]
    P[known, gold[known]] = 1
    if not converged:
        warnings.append(
            Caution(
                Concern.NOT_CONVERGED, "the fit did not converge, so the confidences may be off"
            )
        )
    return CrossVote(
        distribution=P,
        labels=labels,
        confidence=label_entries(P, labels),
        assumed=_untested(job, model, len(checked)) & (gold < 0),
        converged=converged,
        hidden_loss=hidden_loss,
        baseline_loss=baseline_loss,
        used_features=model.uses_features,
        n_gold=len(known),
        warnings=(*vote_warnings(job.counted, len(checked)), *job.warnings, *warnings),
        model=model,
        copies=job.copies,
        within_one=within_one(P, labels) if job.ordered else None,
        gold_is_random=len(checked) > 0,
        _covariance=covariance,
    )


def within_one(P: Floats, labels: Ints) -> Floats:
    """The chance (N,) that each of `labels` is at most one grade from the truth."""
    near = labels[:, None] + np.array([-1, 0, 1])
    entries = np.take_along_axis(P, near.clip(0, P.shape[1] - 1), axis=1)
    return np.minimum(entries.sum(axis=1, where=(near >= 0) & (near < P.shape[1])), 1)


def _fit_model(
    job: Study, constants: Constants, rng: np.random.Generator
) -> tuple[CrossVoteModel, bool]:
    """The model before any gold, and whether its fit converged."""
    model = CrossVoteModel(
        classes=job.votes.classes,
        workers=job.workers,
        speaker=job.speaker,
        crowd=job.crowd,
        ridge=job.outside.ridge,
        weights=constants.weights(job.dependence),
        outside_weights=np.tile(VOTES_ALONE, (4, 1)),
        gold_weights=np.array(WITHOUT_GOLD),
        offsets=np.zeros(job.votes.n_classes),
    )
    weights, converged = weigh_outside(model, job.ballots, job.outside, rng)
    return replace(model, outside_weights=weights), converged


def _random_gold(
    votes: Votes, P: Floats, labels: Ints, gold: Ints, vouched: bool, rng: np.random.Generator
) -> tuple[Ints, list[Caution]]:
    """The items whose gold may teach about the others, and any warning about it."""
    known = np.flatnonzero(gold >= 0)
    checked = np.sort(rng.permutation(known)[: 1 + MAX_GOLD_CELLS // votes.n_classes])
    if vouched:
        return checked, []
    sign = how_picked(labels, label_entries(P, labels), gold, tally(votes).majority())
    if len(known) < MIN_GOLD:
        return known[:0], []
    if sign:
        return known[:0], [
            Caution(
                Concern.PICKED_GOLD,
                f"the gold labels are not a random sample ({sign}), so they settle their own items and "
                "teach nothing about the rest",
            )
        ]
    if is_surprising(P[checked], gold[checked]):
        return checked, [
            Caution(
                Concern.SURPRISING_GOLD,
                "the gold labels contradict the votes far more often than expected: either the crowd "
                "is wrong together, or the gold is not a random sample. They lowered the confidences, "
                "and changed no other item's label",
            )
        ]
    return checked, []


def _untested(job: Study, model: CrossVoteModel, n_checked: int) -> Mask:
    """The items (N,) whose confidence rests on no evidence from the votes."""
    no_overlap = job.ballots.sizes().max() < 2 and n_checked < ENOUGH_GOLD
    one_class = job.votes.label.min() == job.votes.label.max()
    has_outside = model.outside_weights[:, 2:].any(axis=1).take(job.outside.kinds)
    return (~job.told & ~has_outside) | no_overlap | one_class


def _checked_groups(votes: Votes, groups: Sequence[Sequence[int]]) -> list[list[int]]:
    found = [
        [checks.whole_number("each worker in groups", worker, 0) for worker in group]
        if np.iterable(group)
        else [votes.n_workers]
        for group in groups
    ]
    if any(worker >= votes.n_workers for group in found for worker in group):
        raise ValueError(f"groups must hold lists of worker indices below {votes.n_workers}")
    return found
