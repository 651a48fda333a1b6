"""How often each worker is right, judged by the other workers and by any gold."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.needs import gold_indices
from ldlcc_ref.crossvote.agreement import chance_right, information, standing
from ldlcc_ref.crossvote.ballots import sums
from ldlcc_ref.crossvote.duel import duel
from ldlcc_ref.crossvote.judgement import SparseTable
from ldlcc_ref.crossvote.skill import CrowdFit, fit_crowd
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.paper.labels import TOLERANCE
from ldlcc_ref.votes import Votes, require_votes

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


def worker_table(
    votes: Votes,
    *,
    gold: ArrayLike | None = None,
    random_gold: bool = False,
    progress: Progress = no_progress,
) -> WorkerTable:
    """Each worker's estimated accuracy, with a confidence interval and her commonest mistake.

    A vote is scored against gold, or else by its item's other votes, with cross-vote's model of a
    worker. One with few votes stays near the job's mean. Accuracy is NaN for a worker without
    votes, for one who sees only items on which the others are split, and for all when no vote can
    be checked.

    votes: the job's votes, with their workers.
    gold: (N,) class indices, and -1 where unknown.
    random_gold: the gold items were drawn at random, so they also speak for the other items.
    progress: called as progress(stage, done, total).

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2, 2], list("xyzxyz"), list("AABBBA"))
    >>> votes.workers[worker_table(votes, gold=[0, 1]).order[-1]]
    'z'
    """
    require_votes(votes, "the worker table")
    truth = gold_indices(votes, gold)
    fit = fit_crowd(votes, truth if random_gold else np.full(votes.n_items, -1), progress)
    workers = standing(fit, truth)
    right, by_others = chance_right(fit, truth)
    trust = duel(votes, fit, workers, np.random.default_rng(0)).trust()

    by_gold = truth[votes.item] >= 0
    several_classes = votes.label.min() < votes.label.max()  # or agreeing would prove nothing
    by_crowd = fit.checked & ~by_gold & several_classes
    weight, size = _weights(votes, by_gold, by_crowd, right, random_gold)
    total = sums(votes.worker, weight, votes.n_workers) + _PRIOR_VOTES
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    has_figure = (cast > 0) & ~workers.unjudged & weight.any()

    def mean(chances: Floats) -> Floats:
        job_mean = (weight @ chances + 1) / (weight.sum() + 2)
        hits = sums(votes.worker, weight * chances, votes.n_workers) + _PRIOR_VOTES * job_mean
        return np.where(has_figure, hits / total, np.nan)

    # A vote speaks for itself as one of its item's, and fully as far as workers err independently.
    own_say = trust + (1 - trust) / np.bincount(votes.item)[votes.item]
    accuracy = mean(own_say * right + (1 - own_say) * by_others)
    low = np.minimum(_jeffreys(accuracy, size, 0.025), accuracy)
    high = np.maximum(_jeffreys(mean(right), size, 0.975), accuracy)
    judged = np.bincount(votes.worker[by_gold | by_crowd], minlength=votes.n_workers)
    confusions = _commonest_confusions(votes, fit, truth)
    order = np.argsort(-accuracy.round(12), kind="stable")
    return WorkerTable(cast, judged, accuracy, low, high, *confusions, order)


def _weights(
    votes: Votes, by_gold: Mask, by_crowd: Mask, right: Floats, random_gold: bool
) -> tuple[Floats, Floats]:
    """Each vote's weight (V,) in its worker's mean, and how many trials (R,) that mean is worth."""
    n_gold = sums(votes.worker, by_gold, votes.n_workers)
    n_crowd = sums(votes.worker, by_crowd, votes.n_workers)
    # Workers who err together flatter each other however many votes they cast.
    shown = information(votes.worker[by_crowd], right[by_crowd], votes.n_workers) + 1e-9
    worth = 1 / (1 / shown + 1 / _CROWD_WORTH)
    # Beside a random sample, the crowd's verdicts together weigh only what they are worth.
    together = np.where(random_gold & (n_gold > 0), worth, n_crowd)
    weight = by_gold + by_crowd * (together / np.maximum(n_crowd, 1))[votes.worker]
    certain = n_gold + _PRIOR_VOTES
    return weight, (certain + together) ** 2 / (certain + together**2 / worth)


def _jeffreys(mean: Floats, size: Floats, level: float) -> Floats:
    """That quantile (R,) of the accuracy, after `size` trials with this `mean`."""
    return scipy.special.betaincinv(mean * size + 0.5, (1 - mean) * size + 0.5, level)


def _commonest_confusions(votes: Votes, fit: CrowdFit, gold: Ints) -> tuple[Ints, Ints, Ints]:
    """For each worker, the (class, label given, count) that occurs most among outvoted votes."""
    cells = fit.ballots.cells
    table = SparseTable(cells, fit.crowd.prior, cells.sum(fit.ballots.lift))
    instead = np.where(gold >= 0, gold, table.best(beside=gold))[votes.item]
    leads = table.chance[cells.of_vote] >= cells.item_maxima(table.chance)[votes.item] - TOLERANCE
    outvoted = (votes.label != instead) & ((gold[votes.item] >= 0) | ~leads)
    shape = votes.n_workers, votes.n_classes, votes.n_classes
    triples = votes.worker[outvoted], votes.label[outvoted], instead[outvoted]
    places, times = np.unique(np.ravel_multi_index(triples, shape), return_counts=True)
    ranked = np.argsort(-times, kind="stable")
    worker, label, favoured = np.unravel_index(places[ranked], shape)
    workers, top = np.unique(worker, return_index=True)

    mistook, said = np.full((2, votes.n_workers), -1)
    count = np.zeros(votes.n_workers, np.intp)
    mistook[workers] = favoured[top]
    said[workers] = label[top]
    count[workers] = times[ranked[top]]
    return mistook, said, count
