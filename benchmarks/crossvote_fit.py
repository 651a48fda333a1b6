"""Fit cross-vote's constants to real sets' gold, with or without each family of sets."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from benchmarks.datasets import DataSet, family
from ldlcc_ref.crossvote.accuracy import right_count_range, uncertainty
from ldlcc_ref.crossvote.algorithm import Constants, CrossVote, conclude
from ldlcc_ref.crossvote.ballots import softmax
from ldlcc_ref.crossvote.model import floored
from ldlcc_ref.crossvote.outside import checked_outside
from ldlcc_ref.crossvote.study import Study, study
from ldlcc_ref.paper.checks import Floats, Ints

SURE = 0.9  # labels with this confidence stand for the accepted ones
MAX_EXAMPLES = 1000  # gold labels of one set
START = Constants(0.5, 1.0, 200.0, 1.0)  # owes nothing to any set's gold


@dataclass(frozen=True, eq=False)
class Examples:
    """Some of a set's gold labels (n,), and the terms (3, n, Q) of their votes."""

    name: str
    gold: Ints
    terms: Floats
    dependence: float

    def scores(self, constants: Constants) -> Floats:
        return np.tensordot(constants.weights(self.dependence), self.terms, 1)

    def loss(self, P: Floats) -> float:
        return -np.log(floored(P)[np.arange(len(P)), self.gold]).mean()


def study_of(data: DataSet, ordered: bool = False) -> Study:
    return study(data.votes, checked_outside(data.votes, data.features, None, None), ordered)


def examples_of(data: DataSet, job: Study) -> Examples:
    known = np.flatnonzero(data.gold >= 0)
    known = known[:: 1 + len(known) // MAX_EXAMPLES]
    terms = np.stack(job.crowd.terms(job.ballots.of(known)))
    return Examples(data.name, data.gold[known], terms, job.dependence)


def fit_constants(sets: Sequence[Examples]) -> Constants:
    """Those with the least log loss on gold from the votes alone, every set counting equally."""
    return _with_range(_with_weights(START, sets), sets)


def _with_weights(start: Constants, sets: Sequence[Examples]) -> Constants:
    def constants(point: Floats) -> Constants:
        return replace(start, share=point[0], affinity=point[1], damping=np.exp(point[2]))

    def objective(point: Floats) -> tuple[float, Floats]:
        loss, gradient = 0.0, np.zeros(3)
        for examples in sets:
            rows, P = np.arange(len(examples.gold)), softmax(examples.scores(constants(point)))
            loss += examples.loss(P)
            counted = P[rows, examples.gold] / floored(P)[rows, examples.gold]
            P[rows, examples.gold] -= 1
            trust = constants(point).weights(examples.dependence)[2]
            slopes = np.tensordot(examples.terms, P * counted[:, None], 2) / len(rows)
            gradient += (1 - trust) * np.append(slopes[:2], trust * (slopes @ [*point[:2], -1]))
        return loss, gradient

    first = [start.share, start.affinity, np.log(start.damping)]
    return constants(scipy.optimize.minimize(objective, first, jac=True, tol=1e-3).x)


def _with_range(start: Constants, sets: Sequence[Examples]) -> Constants:
    """The least deviation whose ranges cover 90% of the sets, and of their surest labels."""
    cases = []
    for examples in sets:
        P = floored(softmax(examples.scores(start)))
        confidence, right = P.max(axis=1), P.argmax(axis=1) == examples.gold
        parts = confidence > 0, confidence >= SURE
        cases += [(confidence[part], right[part].sum()) for part in parts if part.sum() >= 20]

    def is_enough(deviation: float) -> bool:
        covariance, covered = uncertainty(deviation, np.zeros(0)), 0
        for confidence, n_right in cases:
            low, high = right_count_range(confidence, confidence, confidence > 0, covariance)
            covered += low - 0.5 <= n_right <= high + 0.5
        return covered >= 0.9 * len(cases)

    choices = np.arange(1, 300) / 100
    return replace(start, deviation=choices[bisect_left(choices[:-1], True, key=is_enough)])


def left_out_constants(sets: Sequence[Examples]) -> dict[str, Constants]:
    """For each set, the constants that are fitted without its family."""
    families = {family(examples.name) for examples in sets}
    fitted = {f: fit_constants([e for e in sets if family(e.name) != f]) for f in families}
    return {examples.name: fitted[family(examples.name)] for examples in sets}


def held_out(sets: Sequence[DataSet]) -> dict[str, CrossVote]:
    """Each set's result, with its features and no gold, by constants fitted without its family."""
    jobs = {data.name: study_of(data) for data in sets}
    constants = left_out_constants([examples_of(data, jobs[data.name]) for data in sets])
    return {
        name: conclude(job, constants[name], np.full(job.votes.n_items, -1))
        for name, job in jobs.items()
    }
