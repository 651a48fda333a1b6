"""How often each worker is right, judged by the other workers and by any gold."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref import checks
from ldlcc_ref.aggregators.confusion import (
    Answers,
    index_answers,
    shrunk_confusion,
    tally,
    update_truth,
)
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.aggregators.rows import normalize_rows
from ldlcc_ref.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.core.labels import label_entries, leading_classes
from ldlcc_ref.fast.threads import row_blocks
from ldlcc_ref.votes import Votes, only_items

_ROUNDS = 5
_SHRINKAGE = 5.0  # votes of the whole crowd in each column of a worker's confusion matrix
_PRIOR_VOTES = 2.0  # votes at the job's mean accuracy in each worker's estimate
_CROWD_WORTH = 40.0  # in gold labels: the most that agreeing with others can prove
_BLOCK_CELLS = 1 << 18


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
    """Estimate each worker's accuracy. `gold` (N,) holds class indices, and -1 where unknown.

    A vote is scored against gold, or else against the Dawid-Skene label from the item's other
    votes. A worker with few votes stays near the job's mean. Accuracy is NaN for a worker without
    votes, and for all when there is no gold and either no shared item or only one class.
    """
    known = np.full(votes.n_items, -1)
    if gold is not None:
        known = checks.class_indices(
            "gold", gold, votes.n_items, votes.n_classes, allow_unknown=True
        )
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    checkable = _checkable_items(votes, known)
    if not checkable.any():
        return _blank_table(cast)

    votes, known = only_items(votes, checkable), known[checkable]
    answers = index_answers(votes)
    verdicts = _judge(answers, known, progress)
    judged = np.bincount(votes.worker, minlength=votes.n_workers)
    by_crowd = np.bincount(votes.worker[known[votes.item] < 0], minlength=votes.n_workers)

    def mean_per_worker(right: Floats) -> Floats:
        job_mean = (right.sum() + 1) / (len(right) + 2)
        sums = np.bincount(votes.worker, right, votes.n_workers) + _PRIOR_VOTES * job_mean
        return np.where(cast > 0, sums / (judged + _PRIOR_VOTES), np.nan)

    accuracy = mean_per_worker(verdicts.right)
    low, high = _interval(accuracy, mean_per_worker(verdicts.right_at_best), judged, by_crowd)
    confusions = _commonest_confusions(answers, verdicts.instead)
    order = np.argsort(-accuracy.round(12), kind="stable")
    return WorkerTable(cast, judged, accuracy, low, high, *confusions, order)


def _checkable_items(votes: Votes, gold: Ints) -> Mask:
    """Items (N,) whose votes can be checked. Agreeing on the only class proves nothing."""
    n_votes = np.bincount(votes.item, minlength=votes.n_items)
    shared = (n_votes > 1) & (votes.label.min() < votes.label.max())
    return shared | ((gold >= 0) & (n_votes > 0))


def _blank_table(cast: Ints) -> WorkerTable:
    judged, count = np.zeros((2, len(cast)), np.intp)
    accuracy, low, high = np.full((3, len(cast)), np.nan)
    mistook, said = np.full((2, len(cast)), -1)
    return WorkerTable(
        cast, judged, accuracy, low, high, mistook, said, count, np.arange(len(cast))
    )


def _judge(answers: Answers, gold: Ints, progress: Progress) -> _Verdicts:
    """Run Dawid-Skene with gold held fixed, then divide each vote out of its item's posterior."""
    votes, known = answers.votes, np.flatnonzero(gold >= 0)

    def with_gold(rows: Floats) -> Floats:
        rows[known] = 0
        rows[known, gold[known]] = 1
        return rows

    truth = with_gold(majority_vote(votes))
    for done in range(_ROUNDS):
        progress("Workers", done, _ROUNDS)
        tallied = truth.copy()
        confusion = shrunk_confusion(answers, tally(answers, tallied), _SHRINKAGE)
        prior = (tallied.sum(axis=0) + 1) / (votes.n_items + votes.n_classes)
        update_truth(answers, confusion, prior, truth, leave_out=True)
        with_gold(truth)

    right, instead = np.empty(len(votes)), np.empty(len(votes), np.int32)
    for rows in row_blocks(len(votes), max(1, _BLOCK_CELLS // votes.n_classes)):
        item, answer = votes.item[rows], answers.of_vote[rows]
        own = tallied[item]
        chance = (confusion.given[answer] - own) / (confusion.total[answer] - own)
        favoured = leading_classes(normalize_rows(truth[item] / chance))
        right[rows] = label_entries(normalize_rows(favoured.astype(float)), votes.label[rows])
        instead[rows] = np.where(right[rows] > 0, -1, favoured.argmax(axis=1))
    progress("Workers", _ROUNDS, _ROUNDS)
    return _Verdicts(right, truth[votes.item, votes.label], instead)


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

    low, high = quantile(accuracy, 0.025), quantile(np.maximum(accuracy, at_best), 0.975)
    return np.minimum(low, accuracy), np.maximum(high, accuracy)


def _commonest_confusions(answers: Answers, instead: Ints) -> tuple[Ints, Ints, Ints]:
    """For each worker, the (class, label given, count) that occurs most among outvoted votes."""
    n_workers, n_classes = answers.votes.n_workers, answers.votes.n_classes
    outvoted = instead >= 0
    cell = answers.of_vote[outvoted].astype(np.intp) * n_classes + instead[outvoted]
    times = np.bincount(cell, minlength=len(answers.label) * n_classes).reshape(-1, n_classes)
    most = times.max(axis=1)  # (K,)
    ranked = np.argsort(-most, kind="stable")[: np.count_nonzero(most)]
    workers, first = np.unique(answers.worker[ranked], return_index=True)
    top = ranked[first]

    mistook, said = np.full((2, n_workers), -1)
    count = np.zeros(n_workers, np.intp)
    mistook[workers] = times[top].argmax(axis=1)
    said[workers], count[workers] = answers.label[top], most[top]
    return mistook, said, count
