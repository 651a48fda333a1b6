"""Cross-vote from end to end: study the job, fit a model, and say how far to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.needs import gold_indices
from ldlcc_ref.crossvote.accuracy import right_count_range, uncertainty
from ldlcc_ref.crossvote.ballots import Map
from ldlcc_ref.crossvote.constants import Constants
from ldlcc_ref.crossvote.gold import (
    MAX_GOLD_CELLS,
    MIN_GOLD,
    how_picked,
    is_surprising,
    learn_from_gold,
    learn_power,
)
from ldlcc_ref.crossvote.hidden import hide
from ldlcc_ref.crossvote.model import CrossVoteModel, Lesson
from ldlcc_ref.crossvote.outside import VOTES_ALONE, checked_outside
from ldlcc_ref.crossvote.study import Study, study
from ldlcc_ref.crossvote.warnings import ENOUGH_GOLD, Caution, Concern, vote_warnings
from ldlcc_ref.crossvote.weighing import hidden_losses, weigh_outside
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.paper.fast.threads import thread_map
from ldlcc_ref.paper.labels import label_entries, winning_labels
from ldlcc_ref.votes import Votes, require_votes, tally

MAX_CELLS = 250_000_000  # classes, times items, workers or classes

_NOT_CONVERGED = Caution(
    Concern.NOT_CONVERGED, "the fit did not converge, so the confidences may be off"
)
_SURPRISING_GOLD = Caution(
    Concern.SURPRISING_GOLD,
    "the gold labels contradict the votes far more often than expected: either the crowd is wrong "
    "together, or the gold is not a random sample. They lowered the confidences, and changed no "
    "other item's label",
)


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
    copies: tuple[tuple[int, ...], ...]  # blocks of workers that were found and counted once
    within_one: Floats | None  # (N,) the chance that an ordered label is within one grade
    gold_is_random: bool  # gold was given, was taken for a random sample, and was learned from
    _covariance: Floats = field(repr=False)  # (2, 2) of Eq. 10

    @cached_property
    def accuracy_range(self) -> tuple[float, float]:
        """An estimated 90% range for the share of `labels` that are right."""
        return self.range_of(self.labels)

    def range_of(self, labels: ArrayLike, among: ArrayLike | None = None) -> tuple[float, float]:
        """The same range for other labels. One whose confidence is `assumed` may be right or wrong.

        labels: a class index (N,) for every item.
        among: a mask (N,) of the items to count. If it has none, the range is NaN.

        >>> result = cross_vote(Votes.from_columns([*"111222"], [*"abcabc"], [*"xxxyyy"]))
        >>> result.range_of([1, 0])[1] < result.accuracy_range[1]
        True
        """
        labels = checks.class_indices("labels", labels, *self.distribution.shape)
        chosen = np.ones(len(labels), bool)
        if among is not None:
            chosen = checks.mask("among", among, len(labels))
        if not chosen.any():
            return float("nan"), float("nan")

        chance = label_entries(self.distribution, labels)
        is_own = labels == self.labels
        judged = chosen & ~self.assumed
        unsure = judged & (self.confidence < 1)
        low, high = right_count_range(
            chance[unsure], self.confidence[unsure], is_own[unsure], self._covariance
        )
        n_certain = np.sum(judged & ~unsure & is_own)
        n_unknown = np.sum(chosen & ~judged)
        n_chosen = chosen.sum()
        return float((n_certain + low) / n_chosen), float((n_certain + high + n_unknown) / n_chosen)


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

    votes: the job's `Votes`. Every array's rows follow `votes.items`.
    X: features (N, M), which are encoded but need not be scaled.
    has_features: a mask (N,) of the rows of X to use. The default is all of them.
    probabilities: (N, Q), from a model that was not trained on these items' votes, with a row of
        NaN where it gave none. The columns follow `votes.classes`, unless a frame's name them.
    gold: known class indices (N,), with -1 for unknown.
    random_gold: you vouch that the gold items were drawn at random. Gold then also teaches how far
        to believe each worker, and may overturn what the votes agree on.
    ordered: `votes.classes` are grades in order.
    groups: lists of the indices of workers who count as one.
    seed: draws the samples that keep large jobs quick.
    threads: how many to use. It changes no result.
    progress: called as progress(stage, done, total).

    >>> votes = Votes.from_columns([*"111222333"], [*"abcabcabc"], [*"xxxyyyxxy"])
    >>> result = cross_vote(votes)
    >>> result.labels, result.confidence.argmin()
    (array([0, 1, 0]), np.int64(2))
    """
    require_votes(votes)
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
    rng = np.random.default_rng(job.seed)
    model, converged = _fit_model(job, constants, rng)
    hidden = hide(job.crowd, job.ballots, np.ones(len(gold), bool), rng)
    hidden_loss, baseline_loss = hidden_losses(model, hidden, job.outside)
    P = np.empty((job.votes.n_items, job.votes.n_classes))
    labels = _judge(job, model, each, out=P)

    checked, warnings = _random_sample(job.votes, P, labels, gold, random_gold, rng)
    if len(checked):
        if not random_gold and is_surprising(P[checked], gold[checked]):
            lesson, settled = learn_power(job.crowd, P[checked], gold[checked])
            warnings.append(_SURPRISING_GOLD)
        else:
            lesson, settled = learn_from_gold(
                job.crowd, job.ballots.of(checked), P[checked], gold[checked], random_gold
            )
        converged = converged and settled
        model = replace(model, lesson=lesson)
        labels = _judge(job, model, each, out=P)
    if not converged:
        warnings.append(_NOT_CONVERGED)
    covariance = uncertainty(constants.deviation, P[checked].max(axis=1))

    known = np.flatnonzero(gold >= 0)
    labels[known] = gold[known]
    P[known] = 0
    P[known, gold[known]] = 1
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
    is_grade = (near >= 0) & (near < P.shape[1])
    entries = np.take_along_axis(P, near.clip(0, P.shape[1] - 1), axis=1)
    return np.minimum(entries.sum(axis=1, where=is_grade), 1)


def _fit_model(
    job: Study, constants: Constants, rng: np.random.Generator
) -> tuple[CrossVoteModel, bool]:
    """The model before any gold, and whether its fit converged."""
    model = CrossVoteModel(
        classes=job.votes.classes,
        workers=job.workers,
        speaker=job.speaker,
        lone=np.bincount(job.counted.label, minlength=job.votes.n_classes) == 1,
        crowd=job.crowd,
        weights=constants.weights(job.next_weights, job.dependence),
        ridge=job.outside.ridge,
        feature_names=job.outside.feature_names,
        outside_weights=np.tile(VOTES_ALONE, (4, 1)),
        lesson=Lesson.nothing(job.crowd),
    )
    weights, converged = weigh_outside(model, job.ballots, job.outside, rng)
    return replace(model, outside_weights=weights), job.converged and converged


def _judge(job: Study, model: CrossVoteModel, each: Map, out: Floats) -> Ints:
    """Each item's label (N,). Its distribution goes into `out` (N, Q), which can be gigabytes."""

    def judge_block(rows: slice) -> Ints:
        out[rows] = model.distribution(job.ballots.of(rows), job.outside, rows)
        return winning_labels(out[rows])

    return np.concatenate(list(each(judge_block, job.ballots.blocks(job.votes.n_classes))))


def _random_sample(
    votes: Votes, P: Floats, labels: Ints, gold: Ints, vouched: bool, rng: np.random.Generator
) -> tuple[Ints, list[Caution]]:
    """The items whose gold may teach about the others, and a warning if it was picked."""
    known = np.flatnonzero(gold >= 0)
    nothing = known[:0]
    if not vouched:
        if len(known) < MIN_GOLD:
            return nothing, []
        sign = how_picked(labels, label_entries(P, labels), gold, tally(votes).majority())
        if sign is not None:
            text = (
                f"the gold labels are not a random sample ({sign}), so they settle their own items "
                "and teach nothing about the rest"
            )
            return nothing, [Caution(Concern.PICKED_GOLD, text)]
    most = 1 + MAX_GOLD_CELLS // votes.n_classes
    return np.sort(rng.permutation(known)[:most]), []


def _untested(job: Study, model: CrossVoteModel, n_checked: int) -> Mask:
    """The items (N,) whose confidence rests on no evidence from the votes."""
    no_overlap = job.ballots.sizes().max() < 2 and n_checked < ENOUGH_GOLD
    one_class = job.votes.label.min() == job.votes.label.max()
    has_outside = model.outside_weights[:, 2:].any(axis=1).take(job.outside.kinds)
    return (~job.told & ~has_outside) | no_overlap | one_class


def _checked_groups(votes: Votes, groups: Sequence[Sequence[int]]) -> list[list[int]]:
    rule = f"groups must hold lists of worker indices below {votes.n_workers}"
    checked = []
    for group in groups:
        if not np.iterable(group):
            raise ValueError(rule)
        members = [checks.whole_number("each worker in groups", worker, 0) for worker in group]
        if max(members, default=0) >= votes.n_workers:
            raise ValueError(rule)
        checked.append(members)
    return checked
