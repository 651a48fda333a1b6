"""The scorer of models that were saved in format 1 or 2, by the method of that time.

It only keeps their answers as they were, so its numbers are its own and never change.
"""

from collections.abc import Iterable

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.crossvote.ballots import cells_of
from ldlcc_ref.crossvote.judgement import DenseTable, Judgement
from ldlcc_ref.crossvote.outside import from_features, from_probabilities
from ldlcc_ref.crossvote.regression import softmax
from ldlcc_ref.crossvote.roster import Roster
from ldlcc_ref.crossvote.stored import Arrays, part_of, ridge_of
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes


class OldModel:
    """`tested` says that the fitted job could test the confidences."""

    def __init__(self, arrays: Arrays, tested: bool, constant_workers: Iterable[str]) -> None:
        self.arrays = arrays if "lone" in arrays else _from_format_1(arrays)
        self.tested = tested
        self.constant_workers = tuple(constant_workers)
        self.roster = part_of(arrays, Roster, tested=tested, constant_workers=self.constant_workers)
        self.ridge = ridge_of({"feature_names": np.array((), str), **arrays})
        self.uses_features = self.ridge is not None

    def to_arrays(self) -> Arrays:
        return self.arrays

    def judge(
        self,
        votes: Votes,
        X: ArrayLike | None = None,
        *,
        has_features: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
    ) -> Judgement:
        """As `CrossVoteModel.judge`."""
        arrays = self.arrays
        counted, worker = self.roster.counted(votes)
        terms = _terms(arrays, counted, worker)
        supported = self.roster.informed(votes)

        outside = np.zeros((4, *terms[0].shape))
        outside[0] = np.tensordot(arrays["weights"], terms, 1)
        outside[1] = np.log(arrays["frequency"])
        kind = np.zeros(votes.n_items, int)
        if X is not None and self.ridge is not None:
            has, predicted = from_features(self.ridge, votes, X, has_features)
            outside[2, has] = predicted[has]
            kind += has
            supported |= has
        if probabilities is not None:
            has, outside[3] = from_probabilities(votes, probabilities)
            kind += 2 * has
        P = _floored_softmax(np.einsum("nk,knq->nq", arrays["outside_weights"][kind], outside))

        power, *weights = arrays["gold_weights"]
        if power != 1 or any(weights):
            scores = power * np.log(P) + np.tensordot(weights, terms[:4], 1) + arrays["offsets"]
            P = _floored_softmax(scores + _by_label(counted, arrays["worker_weights"][worker]))
        P = _below_majority(P, counted.counts(), arrays["lone"])
        return Judgement(DenseTable(P), np.full(len(P), -1), ~(supported & self.tested))


def _terms(arrays: Arrays, votes: Votes, worker: Ints) -> Floats:
    """Share, affinity, compressed, common and independent. (5, N, Q)."""
    shape = votes.n_items, len(arrays["skill"])
    by_worker = scipy.sparse.csr_array((np.ones(len(votes)), (votes.item, worker)), shape)
    independent = _by_label(votes, arrays["lift"][worker, votes.label]) + np.log(arrays["prior"])
    independent += votes.counts() @ arrays["confusion"] + by_worker @ arrays["lean"]
    independent -= independent.max(axis=1, keepdims=True)
    support = _by_label(votes, arrays["skill"][worker])
    share = np.log(support + 0.5 * arrays["frequency"])
    affinity = support @ arrays["affinity"] / (support.sum(axis=1, keepdims=True) + 0.5)
    common = np.broadcast_to(np.log(arrays["frequency"]), share.shape)
    return np.array([share, affinity, 2 * np.arcsinh(independent / 2), common, independent])


def _by_label(votes: Votes, values: Floats) -> Floats:
    cells = cells_of(votes)
    return cells.table(cells.sum(values))


def _floored_softmax(scores: Floats) -> Floats:
    return (1 - 1e-4) * softmax(scores) + 1e-4 / scores.shape[1]


def _below_majority(P: Floats, counts: Ints, lone: Mask) -> Floats:
    """A `lone` (Q,) class gets at most half the chance of the label that most votes agree on."""
    agreed = (counts == counts.max(axis=1, keepdims=True)) & (counts > 1)
    limit = (P * agreed).max(axis=1, keepdims=True) / 2
    P = np.where(lone & (counts < 2) & (limit > 0), np.minimum(P, limit), P)
    return P / P.sum(axis=1, keepdims=True)


def _from_format_1(old: Arrays) -> Arrays:
    """Its tables are kept. Its weights, which favoured rare classes, are replaced."""
    dependence = (1 / np.clip(old["weights"][2], 1e-9, 1) - 1) / 427
    dependence += (1 - np.quantile(old["skill"], 0.9)) ** 2
    trust = 1 / (1 + 249 * dependence)
    return {
        **old,
        "weights": np.array([(1 - trust) * (0.792 + 0.047), 0, 0, 0, trust]),
        "gold_weights": np.append(old["gold_weights"] * [1, 1, 1, 0.72], 0),
        "worker_weights": np.zeros(len(old["skill"])),
        "lone": np.zeros(len(old["classes"]), bool),
    }
