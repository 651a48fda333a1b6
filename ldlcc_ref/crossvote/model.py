"""A fitted cross-vote: from any item's votes, features and probabilities to its distribution."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.ballots import Ballots, cells_of
from ldlcc_ref.crossvote.gold import Lesson
from ldlcc_ref.crossvote.judgement import DenseTable, Judgement, SparseTable, floored
from ldlcc_ref.crossvote.outside import Evidence, from_features, from_probabilities
from ldlcc_ref.crossvote.regression import softmax
from ldlcc_ref.crossvote.ridge import Ridge
from ldlcc_ref.crossvote.roster import Roster
from ldlcc_ref.crossvote.skill import Crowd
from ldlcc_ref.crossvote.stored import Arrays, flattened, part_of, ridge_of
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes

Outside = Mapping[str, Evidence]  # "features" and then "probabilities", where they were given


@dataclass(frozen=True, eq=False, repr=False)
class CrossVoteModel:
    """All that cross-vote learned from one job. Applying it learns nothing."""

    roster: Roster
    crowd: Crowd
    lone: Mask  # (Q,) the classes that a single vote named in the whole job
    smoothing: float  # of Eq. 3
    reading_weights: Floats  # (2,) of the shares and of Bayes, in Eq. 5
    outside_weights: Mapping[str, Floats]  # (3,) of Eq. 6, for each kind that the job had
    ridge: Ridge | None = None
    lesson: Lesson | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.roster.classes

    @property
    def uses_features(self) -> bool:
        return self.ridge is not None

    def judge(
        self,
        votes: Votes,
        X: ArrayLike | None = None,
        *,
        has_features: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
    ) -> Judgement:
        """The labels and confidences of new items.

        votes: with the model's classes. Workers are matched by name, and a new one is average.
        X: the features (N, M). If it and the fit's are data frames, columns are found by name.
        has_features: a mask (N,) of the rows of X to use. Other items are judged by their votes.
        probabilities: as in `cross_vote`. Like X, they have no weight unless the fit had them.

        >>> from ldlcc_ref import Votes, cross_vote
        >>> model = cross_vote(Votes.from_columns([*"1122"], [*"abab"], [*"xxyy"])).model
        >>> model.judge(Votes.from_columns([*"33"], [*"ac"], [*"yy"], ["x", "y"])).labels
        array([1])
        """
        counted, worker = self.roster.counted(votes)
        skill, guess = self.crowd.by_record(worker, counted.label)
        ballots = Ballots(
            cells_of(counted), counted.item, worker, counted.label, skill, np.log1p(skill / guess)
        )
        outside = {}
        if X is not None and self.ridge is not None:
            outside["features"] = from_features(self.ridge, votes, X, has_features)
        if probabilities is not None and "probabilities" in self.outside_weights:
            outside["probabilities"] = from_probabilities(votes, probabilities)
        table = self.table(ballots.without_strays(self.lone), outside)
        return Judgement(table, np.full(votes.n_items, -1), self.assumed(votes, outside))

    def apply(self, votes: Votes, X: ArrayLike | None = None, **evidence: Any) -> Floats:
        """The distributions (N, Q) of new items. The arguments are those of `judge`."""
        return self.judge(votes, X, **evidence).distribution

    @cached_property
    def base(self) -> Floats:
        """Eq. 5 for a class without votes. (Q,)."""
        return self.reading_weights @ np.log([self.crowd.frequency, self.crowd.prior])

    def gain(self, support: Floats, evidence: Floats, label: Ints) -> Floats:
        """Eq. 5: how far a summed skill and a summed lift raise the score of their `label`."""
        of_shares, of_bayes = self.reading_weights
        shares = np.log1p(support / (self.smoothing * self.crowd.frequency[label]))
        return of_shares * shares + of_bayes * evidence

    def scores(self, gains: Floats, outside: Outside) -> Floats:
        """Eq. 5 and 6, from a table of `gains`. (n, Q) -> (n, Q)."""
        scores = self.base + gains
        for kind, (has, rows) in outside.items():
            a, b, c = self.outside_weights[kind]
            changed = a * scores + b * np.log(self.crowd.frequency) + c * rows
            scores = np.where(has[:, None], changed, scores)
        return scores

    def table(self, ballots: Ballots, outside: Outside) -> DenseTable | SparseTable:
        """The distributions, by Eq. 5 to 7."""
        cells = ballots.cells
        gain = self.gain(cells.sum(ballots.skill), cells.sum(ballots.lift), cells.label)
        power, offsets, taught = 1.0, np.zeros_like(self.base), np.zeros_like(gain)
        if self.lesson is not None:
            power, offsets = self.lesson.gold_weights[0], self.lesson.offsets
            taught = self.lesson.gain(ballots, self.crowd.frequency)
        if cells.shape[1] > constants.FEW_CLASSES:
            # Votes that count against their label would need a table of all items and classes.
            taught = np.maximum(taught, -power * gain)
        if not outside and np.all(power * gain + taught >= 0):
            return SparseTable(cells, softmax(power * self.base + offsets), power * gain + taught)
        scores = power * self.scores(cells.table(gain), outside) + offsets + cells.table(taught)
        return DenseTable(floored(softmax(scores), cells.shape[1]))

    def assumed(self, votes: Votes, outside: Outside) -> Mask:
        """The items (N,) whose confidence rests on nothing that the job could test."""
        supported = self.roster.informed(votes)
        for kind, evidence in outside.items():
            supported |= evidence.has & (self.outside_weights[kind][2] > 0)
        return ~(supported & self.roster.tested)

    def to_arrays(self) -> Arrays:
        """Arrays of numbers and text, which `np.savez` can store without pickle."""
        return flattened(asdict(self))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "CrossVoteModel":
        """The model that gave these `to_arrays`."""
        kinds = [kind for kind in ("features", "probabilities") if kind in arrays]
        return part_of(
            arrays,
            cls,
            roster=part_of(arrays, Roster),
            crowd=part_of(arrays, Crowd),
            outside_weights={kind: arrays[kind] for kind in kinds},
            ridge=ridge_of(arrays),
            lesson=part_of(arrays, Lesson) if "gold_weights" in arrays else None,
        )
