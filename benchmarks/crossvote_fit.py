"""Fit cross-vote's constants to real sets' gold, with or without each family of sets."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from benchmarks.datasets import DataSet, family
from ldlcc_ref.crossvote.accuracy import right_count_range, uncertainty
from ldlcc_ref.crossvote.algorithm import CrossVote, conclude
from ldlcc_ref.crossvote.constants import Constants
from ldlcc_ref.crossvote.model import FLOOR, floored, weighted
from ldlcc_ref.crossvote.outside import checked_outside
from ldlcc_ref.crossvote.study import Study, study
from ldlcc_ref.paper.checks import Floats, Ints

SURE = 0.9  # labels with this confidence stand for the accepted ones
MIN_SCORED = 20  # labels, for a range to be tested on them
MAX_EXAMPLES = 1000  # gold labels of one set
START = Constants(1.0, 0.0, 200.0, 1.0)  # round numbers


@dataclass(frozen=True, eq=False)
class Examples:
    """Some of a set's gold labels, and what Eq. 7 needs of their votes."""

    name: str
    gold: Ints  # (n,)
    terms: Floats  # (3, Q, n) log next, share and independent; items come last, for speed
    dependence: float

    def distributions(self, constants: Constants) -> Floats:
        """(Q, n), without the floor."""
        trust = constants.trust(self.dependence)
        weights = [(1 - trust) * constants.next_vote, (1 - trust) * constants.share, trust]
        return scipy.special.softmax(np.tensordot(weights, self.terms, 1), axis=0)

    def loss(self, constants: Constants) -> tuple[float, Floats]:
        """The mean log loss, and its gradient (3,) in next_vote, share and log damping."""
        P = self.distributions(constants)
        items = np.arange(len(self.gold))
        unfloored = (1 - FLOOR) * P[self.gold, items]
        chance = unfloored + FLOOR / len(P)
        P[self.gold, items] -= 1
        slopes = np.tensordot(self.terms, P * unfloored / chance, 2) / len(items)

        trust = constants.trust(self.dependence)
        by_trust = slopes @ [-constants.next_vote, -constants.share, 1]
        gradient = (1 - trust) * np.append(slopes[:2], -trust * by_trust)
        return -np.log(chance).mean(), gradient


def study_of(data: DataSet, ordered: bool = False) -> Study:
    return study(data.votes, checked_outside(data.votes, data.features, None, None), ordered)


def examples_of(data: DataSet, job: Study) -> Examples:
    known = np.flatnonzero(data.gold >= 0)
    known = known[:: 1 + len(known) // MAX_EXAMPLES]
    terms = job.crowd.terms(job.crowd.sums(job.ballots.of(known)))
    next_vote = weighted(job.next_weights, terms[: len(job.next_weights)])
    stacked = np.array([next_vote.T, terms.share.T, terms.independent.T], order="C")
    return Examples(data.name, data.gold[known], stacked, job.dependence)


def fit_constants(sets: Sequence[Examples]) -> Constants:
    """Those with the least log loss on gold from the votes alone, every set counting equally."""
    return _with_range(_with_weights(sets), sets)


def _with_weights(sets: Sequence[Examples]) -> Constants:
    def constants(point: Floats) -> Constants:
        return Constants(point[0], point[1], np.exp(point[2]), START.deviation)

    def objective(point: Floats) -> tuple[float, Floats]:
        found = [examples.loss(constants(point)) for examples in sets]
        return sum(loss for loss, _ in found), sum(gradient for _, gradient in found)

    first = [START.next_vote, START.share, np.log(START.damping)]
    return constants(scipy.optimize.minimize(objective, first, jac=True, tol=1e-3).x)


def _with_range(start: Constants, sets: Sequence[Examples]) -> Constants:
    """The least deviation whose ranges cover 90% of the sets, and of their surest labels."""
    cases = []
    for examples in sets:
        P = floored(examples.distributions(start).T)
        confidence = P.max(axis=1)
        right = P.argmax(axis=1) == examples.gold
        for part in (confidence > 0, confidence >= SURE):
            if part.sum() >= MIN_SCORED:
                cases.append((confidence[part], right[part].sum()))

    def is_enough(deviation: float) -> bool:
        covariance = uncertainty(deviation, np.zeros(0))
        covered = 0
        for confidence, n_right in cases:
            low, high = right_count_range(confidence, confidence, confidence > 0, covariance)
            covered += low - 0.5 <= n_right <= high + 0.5
        return covered >= 0.9 * len(cases)

    choices = np.arange(1, 129) / 100
    return replace(start, deviation=choices[bisect_left(choices[:-1], True, key=is_enough)])


def left_out_constants(sets: Sequence[Examples]) -> dict[str, Constants]:
    """For each set, the constants that are fitted without its family."""
    fitted = {}
    for left_out in {family(examples.name) for examples in sets}:
        others = [examples for examples in sets if family(examples.name) != left_out]
        fitted[left_out] = fit_constants(others)
    return {examples.name: fitted[family(examples.name)] for examples in sets}


def held_out(sets: Sequence[DataSet]) -> dict[str, CrossVote]:
    """Each set's result, with its features and no gold, by constants fitted without its family."""
    jobs = {data.name: study_of(data) for data in sets}
    constants = left_out_constants([examples_of(data, jobs[data.name]) for data in sets])
    return {
        name: conclude(job, constants[name], np.full(job.votes.n_items, -1))
        for name, job in jobs.items()
    }
