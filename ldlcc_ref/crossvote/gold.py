"""Eq. 7: what a random sample of gold labels teaches about the other items."""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.ballots import Ballots
from ldlcc_ref.crossvote.regression import Prior, fit_softmax
from ldlcc_ref.crossvote.skill import Crowd
from ldlcc_ref.paper.checks import Floats, Ints


@dataclass(frozen=True, eq=False)
class Lesson:
    gold_weights: Floats  # (3,) of the score and of the two `_readings`
    offsets: Floats  # (Q,)
    worker_weights: Floats  # (R + 1,) added to each label that the worker gives

    def gain(self, ballots: Ballots, frequency: Floats) -> Floats:
        """What the readings and the workers add to each cell (C,)."""
        by_workers = ballots.cells.sum(self.worker_weights[ballots.worker])
        return self.gold_weights[1:] @ _readings(ballots, frequency) + by_workers


def learn_from_gold(crowd: Crowd, ballots: Ballots, scores: Floats, gold: Ints) -> Lesson:
    """The lesson of n items with `gold` (n,) and `scores` (n, Q). A few move the result little."""
    cells = ballots.cells
    common = np.log(crowd.frequency)
    shares, compressed = map(cells.table, _readings(ballots, crowd.frequency))
    terms = np.stack(np.broadcast_arrays(scores, shares + common, compressed, common)).transpose(
        0, 2, 1
    )
    sizes = len(terms), len(common), len(crowd.cast)

    def scores_of(weights: Floats) -> Floats:
        of_terms, offsets, of_workers = np.split(weights, np.cumsum(sizes[:2]))
        by_workers = cells.table(cells.sum(of_workers[ballots.worker]))
        return np.einsum("k,kqn->qn", of_terms, terms) + (offsets + by_workers).T

    def slopes_of(errors: Floats) -> Floats:
        of_workers = np.bincount(ballots.worker, errors[ballots.label, ballots.item], sizes[2])
        return np.concatenate(
            [np.einsum("kqn,qn->k", terms, errors), errors.sum(axis=1), of_workers]
        )

    is_power = np.arange(sum(sizes)) == 0
    lowest = np.where(is_power, constants.LEAST_POWER, -np.inf)
    prior = Prior(1.0 * is_power, np.repeat(constants.GOLD_DEVIATIONS, sizes), lowest)
    weights, _ = fit_softmax(scores_of, slopes_of, gold, prior)
    of_terms, offsets, of_workers = np.split(weights, np.cumsum(sizes[:2]))
    return Lesson(of_terms[:3], offsets + (of_terms[1] + of_terms[3]) * common, of_workers)


def _readings(ballots: Ballots, frequency: Floats) -> Floats:
    """What the cells' votes add (2, C) to the log shares, and to Bayes with large gaps shrunk."""
    cells = ballots.cells
    shares = np.log1p(cells.sum(ballots.skill) / (constants.SMOOTHING * frequency[cells.label]))
    evidence = cells.sum(ballots.lift)
    best = cells.item_maxima(evidence)[cells.item]
    return np.array([shares, 2 * (np.arcsinh(best / 2) - np.arcsinh((best - evidence) / 2))])
