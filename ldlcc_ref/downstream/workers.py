"""How often each worker is right, judged by the other workers and by any gold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.dawid_skene import Posteriors
from ldlcc_ref.aggregators.needs import gold_indices
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.votes import Votes, only_items, require_votes

_ROUNDS = 4  # before the one that judges the votes
_SHRINKAGE = 5.0  # votes of the whole crowd in each column of a worker's confusion matrix
_PRIOR_VOTES = 2.0  # votes at the job's mean accuracy in each worker's estimate
_CROWD_WORTH = 40.0  # in gold labels: the most that agreeing with others can prove


@dataclass(frozen=True, eq=False)
class WorkerTable:
    """One entry (R,) for each of `votes.workers`. NaN means that nothing can be said."""

    votes: Ints
    judged: Ints  # votes on items that have gold or another worker's vote
    accuracy: Floats
    low: Floats  # the ends of a 95% interval
    high: Floats
    mistook: Ints  # the commonest confusion: this class, or -1 if there is none,
    mistook_for: Ints  # was given this label,
    mistook_count: Ints  # so many times
    order: Ints  # worker indices, most accurate first, NaN last


@dataclass(frozen=True, eq=False)
class _Verdicts:
    """What is known of each vote (V,)."""

    right: Floats  # 1 if the item's other votes favour its label, else 0; a tie shares the 1
    right_at_best: Floats  # its label's posterior, with the vote itself counted as evidence
    instead: Ints  # the class that the other votes favour over its label, or -1


def worker_table(
    votes: Votes, *, gold: ArrayLike | None = None, progress: Progress = no_progress
) -> WorkerTable:
    """Estimate each worker's accuracy.

    A vote is scored against gold, or else against the Dawid-Skene label from the item's other
    votes. A worker with few votes stays near the job's mean. Accuracy is NaN for a worker without
    votes, and for all when there is no gold and either no shared item or only one class.

    votes: the job's votes, with their workers.
    gold: (N,) class indices, and -1 where unknown.
    progress: called as progress(stage, done, total).

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2, 2], list("xyzxyz"), list("AABBBA"))
    >>> votes.workers[worker_table(votes, gold=[0, 1]).order[-1]]
    'z'
    """
    require_votes(votes, "the worker table")
    known = gold_indices(votes, gold)
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    checkable = _checkable_items(votes, known)
    if not checkable.any():
        return _blank_table(cast)

    votes = only_items(votes, checkable)
    known = known[checkable]
    verdicts = _judge(votes, known, progress)
    judged = np.bincount(votes.worker, minlength=votes.n_workers)
    by_crowd = np.bincount(votes.worker[known[votes.item] < 0], minlength=votes.n_workers)

    def mean_per_worker(right: Floats) -> Floats:
        job_mean = (right.sum() + 1) / (len(right) + 2)
        sums = np.bincount(votes.worker, right, votes.n_workers) + _PRIOR_VOTES * job_mean
        return np.where(cast > 0, sums / (judged + _PRIOR_VOTES), np.nan)

    accuracy = mean_per_worker(verdicts.right)
    low, high = _interval(accuracy, mean_per_worker(verdicts.right_at_best), judged, by_crowd)
    confusions = _commonest_confusions(votes, verdicts.instead)
    order = np.argsort(-accuracy.round(12), kind="stable")
    return WorkerTable(cast, judged, accuracy, low, high, *confusions, order)


def _checkable_items(votes: Votes, gold: Ints) -> Mask:
    """Items (N,) whose votes can be checked. Agreeing on the only class proves nothing."""
    n_votes = np.bincount(votes.item, minlength=votes.n_items)
    several_classes = votes.label.min() < votes.label.max()
    by_others = (n_votes > 1) & several_classes
    by_gold = (gold >= 0) & (n_votes > 0)
    return by_others | by_gold


def _blank_table(cast: Ints) -> WorkerTable:
    R = len(cast)
    return WorkerTable(
        votes=cast,
        judged=np.zeros(R, np.intp),
        accuracy=np.full(R, np.nan),
        low=np.full(R, np.nan),
        high=np.full(R, np.nan),
        mistook=np.full(R, -1),
        mistook_for=np.full(R, -1),
        mistook_count=np.zeros(R, np.intp),
        order=np.arange(R),
    )


def _judge(votes: Votes, gold: Ints, progress: Progress) -> _Verdicts:
    """Run Dawid-Skene with gold held fixed, then divide each vote out of its item's posterior."""
    from ldlcc_ref.aggregators.dawid_skene_kernels import compare_class

    fit = Posteriors(votes)
    known = np.flatnonzero(gold >= 0)
    best = np.full(len(votes), -np.inf)
    ties, favourite, leads = np.zeros((3, len(votes)), np.int32)

    def compare(q: int, weight: Floats, chance: Floats) -> None:
        compare_class(fit.starts, votes.label, q, weight, chance, best, ties, favourite, leads)
        progress("judging votes", q + 1, votes.n_classes)

    def update(watch: Callable[[int, Floats, Floats], None] | None) -> None:
        fit.by_class[:, known] = 0
        fit.by_class[gold[known], known] = 1
        fit.update(shrinkage=_SHRINKAGE, smoothing=1, leave_out=True, watch=watch)

    for done in range(1, _ROUNDS + 1):
        update(None)
        progress("Workers", done, _ROUNDS)
    update(compare)

    truth = gold[votes.item]
    right = np.where(truth < 0, leads / ties, votes.label == truth)
    at_best = np.where(truth < 0, fit.by_class[votes.label, votes.item], right)
    judged_label = np.where(truth < 0, favourite, truth)
    return _Verdicts(right, at_best, instead=np.where(right > 0, -1, judged_label))


def _interval(
    accuracy: Floats, at_best: Floats, judged: Ints, by_crowd: Ints
) -> tuple[Floats, Floats]:
    """Jeffreys' interval (R,), (R,), widened for the two ways in which a crowd misjudges.

    Workers who err together flatter each other however many votes they cast, which caps the
    sample size. Few other votes understate a good worker, so the top end starts from `at_best`.
    """
    size = judged + _PRIOR_VOTES
    size = 1 / (1 / size + (by_crowd / size) ** 2 / _CROWD_WORTH)

    def quantile(mean: Floats, level: float) -> Floats:
        return scipy.special.betaincinv(mean * size + 0.5, (1 - mean) * size + 0.5, level)

    low = quantile(accuracy, 0.025)
    high = quantile(np.maximum(accuracy, at_best), 0.975)
    return np.minimum(low, accuracy), np.maximum(high, accuracy)


def _commonest_confusions(votes: Votes, instead: Ints) -> tuple[Ints, Ints, Ints]:
    """For each worker, the (class, label given, count) that occurs most among outvoted votes."""
    outvoted = instead >= 0
    shape = votes.n_workers, votes.n_classes, votes.n_classes
    triples = votes.worker[outvoted], votes.label[outvoted], instead[outvoted]
    cells, times = np.unique(np.ravel_multi_index(triples, shape), return_counts=True)
    ranked = np.argsort(-times, kind="stable")
    worker, label, favoured = np.unravel_index(cells[ranked], shape)
    workers, top = np.unique(worker, return_index=True)

    mistook, said = np.full((2, votes.n_workers), -1)
    count = np.zeros(votes.n_workers, np.intp)
    mistook[workers] = favoured[top]
    said[workers] = label[top]
    count[workers] = times[ranked[top]]
    return mistook, said, count
