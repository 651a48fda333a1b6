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
    gold_weights: Floats  # (3,) of the score, the shares and the compressed evidence
    offsets: Floats  # (Q,)
    worker_weights: Floats  # (R + 1,) added to each label that the worker gives

    def gain(self, ballots: Ballots, shares: Floats) -> Floats:
        """What it adds to each cell (C,), given the cells' `shares`."""
        _, of_shares, of_evidence = self.gold_weights
        by_workers = ballots.cells.sum(self.worker_weights[ballots.worker])
        return of_shares * shares + of_evidence * _compressed(ballots) + by_workers


def learn_from_gold(
    crowd: Crowd, ballots: Ballots, scores: Floats, shares: Floats, gold: Ints
) -> Lesson:
    """The lesson of n items with `gold` (n,), their `scores` (n, Q) and their cells' `shares` (C,).

    The priors let a few labels move the result little, and many much.
    """
    cells = ballots.cells
    common = np.log(crowd.frequency)
    tables = (
        scores,
        cells.table(shares) + common,
        cells.table(_compressed(ballots)),
        np.broadcast_to(common, scores.shape),
    )
    terms = np.array([table.T for table in tables])
    parts = [len(terms), len(terms) + len(common)]

    def scores_of(weights: Floats) -> Floats:
        of_terms, offsets, of_workers = np.split(weights, parts)
        by_workers = cells.table(cells.sum(of_workers[ballots.worker]))
        return np.tensordot(of_terms, terms, 1) + (offsets + by_workers).T

    def slopes_of(errors: Floats) -> Floats:
        of_workers = np.bincount(
            ballots.worker, errors[ballots.label, ballots.item], len(crowd.cast)
        )
        return np.concatenate([np.tensordot(terms, errors, 2), errors.sum(axis=1), of_workers])

    deviation = np.concatenate(
        [
            constants.GOLD_DEVIATIONS,
            np.full(len(common), constants.OFFSET_DEVIATION),
            np.full(len(crowd.cast), constants.WORKER_DEVIATION),
        ]
    )
    is_power = np.arange(len(deviation)) == 0
    prior = Prior(1.0 * is_power, deviation, np.where(is_power, constants.LEAST_POWER, -np.inf))
    weights, _ = fit_softmax(scores_of, slopes_of, gold, prior)
    of_terms, offsets, of_workers = np.split(weights, parts)
    return Lesson(of_terms[:3], offsets + (of_terms[1] + of_terms[3]) * common, of_workers)


def _compressed(ballots: Ballots) -> Floats:
    """Each cell's evidence (C,), with large gaps to the item's best shrunk to their logarithm."""
    cells = ballots.cells
    evidence = cells.sum(ballots.lift)
    best = cells.item_maxima(evidence)[cells.item]
    return 2 * (np.arcsinh(best / 2) - np.arcsinh((best - evidence) / 2))
