"""A fitted cross-vote: from any item's votes, features and probabilities to its distribution."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.crossvote.ballots import Ballots, cells_of
from ldlcc_ref.crossvote.gold import Lesson
from ldlcc_ref.crossvote.judgement import DenseTable, Judgement, SparseTable, floored, require_room
from ldlcc_ref.crossvote.outside import (
    Evidence,
    checked_features,
    from_probabilities,
    with_evidence,
)
from ldlcc_ref.crossvote.regression import softmax
from ldlcc_ref.crossvote.ridge import Ridge
from ldlcc_ref.crossvote.roster import Roster
from ldlcc_ref.crossvote.skill import Crowd
from ldlcc_ref.crossvote.stored import Arrays, check_arrays, part_of, ridge_of
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes

KINDS = ("features", "probabilities")  # of outside evidence, in the order in which they are added
_SHAPES = {
    **dict.fromkeys(["classes", "lone", "frequency", "prior"], "Q"),
    **dict.fromkeys(["workers", "speaker"], "R"),
    **dict.fromkeys(["cast", "known"], "S"),
    **dict.fromkeys(["answers", "guessed"], "A"),
    "constant_workers": "K",
    "feature_names": "F",
    "tested": "",
    "smoothing": "",
    "reading_weights": "2",
}
_LESSON_SHAPES = {"classes": "Q", "gold_weights": "3", "offsets": "Q", "worker_weights": "S"}


@dataclass(frozen=True, eq=False, repr=False)
class CrossVoteModel:
    """All that cross-vote learned from one job. Applying it learns nothing."""

    roster: Roster
    lone: Mask  # (Q,) the classes that a single vote named in the whole job
    tested: bool  # the job could test the confidences
    crowd: Crowd
    smoothing: float  # of Eq. 3
    reading_weights: Floats  # (2,) of the shares and of Bayes, in Eq. 5
    outside_weights: Mapping[str, Floats]  # (3,) of Eq. 6, for the KINDS that the job had
    ridge: Ridge | None = None
    feature_names: tuple[str, ...] = ()  # empty unless the features were a data frame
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
        ballots = self._ballots(votes)
        outside = {}
        features = checked_features(votes, X, has_features, self.feature_names)
        if features is not None and self.ridge is not None:
            require_room(votes.n_items, votes.n_classes, "features")
            outside["features"] = Evidence(features.has, self.ridge.predict(features.rows))
        if probabilities is not None and "probabilities" in self.outside_weights:
            outside["probabilities"] = from_probabilities(votes, probabilities)
        no_gold = np.full(votes.n_items, -1)
        return Judgement(
            self.table(ballots, outside), no_gold, self.classes, self.assumed(votes, outside)
        )

    def apply(
        self,
        votes: Votes,
        X: ArrayLike | None = None,
        *,
        has_features: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
    ) -> Floats:
        """The distributions (N, Q) of new items. The arguments are those of `judge`."""
        return self.judge(
            votes, X, has_features=has_features, probabilities=probabilities
        ).distribution

    def shares(self, support: Floats, label: Ints) -> Floats:
        """Eq. 3: how far a summed skill raises the log share of its `label`."""
        return np.log1p(support / (self.smoothing * self.crowd.frequency[label]))

    def gain(self, support: Floats, evidence: Floats, label: Ints) -> Floats:
        """Eq. 5: how far a summed skill and a summed lift raise the score of their `label`."""
        of_shares, of_bayes = self.reading_weights
        return of_shares * self.shares(support, label) + of_bayes * evidence

    @cached_property
    def base(self) -> Floats:
        """Eq. 5 for a class without votes. (Q,)."""
        return self.reading_weights @ np.log([self.crowd.frequency, self.crowd.prior])

    def scores(self, gains: Floats, outside: Mapping[str, Evidence]) -> Floats:
        """Eq. 5 and 6, from a table of `gains`. (n, Q) -> (n, Q)."""
        scores = self.base + gains
        for kind, evidence in outside.items():
            scores = with_evidence(
                scores, self.crowd.frequency, evidence, self.outside_weights[kind]
            )
        return scores

    def table(self, ballots: Ballots, outside: Mapping[str, Evidence]) -> DenseTable | SparseTable:
        """The distributions, by Eq. 5 to 7."""
        cells = ballots.cells
        support = cells.sum(ballots.skill)
        gain = self.gain(support, cells.sum(ballots.lift), cells.label)
        power, offsets, taught = 1.0, np.zeros(cells.shape[1]), np.zeros(len(gain))
        if self.lesson is not None:
            power = self.lesson.gold_weights[0]
            offsets = self.lesson.offsets
            taught = self.lesson.gain(ballots, self.shares(support, cells.label))
        if not outside and np.all(power * gain + taught >= 0):
            return SparseTable(cells, softmax(power * self.base + offsets), power * gain + taught)
        scores = power * self.scores(cells.table(gain), outside) + offsets
        scores[cells.item, cells.label] += taught
        return DenseTable(floored(softmax(scores), cells.shape[1]))

    def assumed(self, votes: Votes, outside: Mapping[str, Evidence]) -> Mask:
        """The items (N,) whose confidence rests on nothing that the job could test."""
        supported = self.roster.informed(votes)
        for kind, evidence in outside.items():
            if self.outside_weights[kind][2] > 0:
                supported |= evidence.has
        return ~(supported & self.tested)

    def _ballots(self, votes: Votes) -> Ballots:
        votes, worker = self.roster.counted(votes)
        crowd = self.crowd
        guessed = crowd.guesses_of(worker, votes.label)
        skill, guess = crowd.skill_and_guess(
            crowd.cast[worker], crowd.known[worker], guessed, votes.label
        )
        lift = np.log1p(skill / guess)
        ballots = Ballots(cells_of(votes), votes.item, worker, votes.label, skill, lift)
        return ballots.without_strays(self.lone)

    def to_arrays(self) -> Arrays:
        """Arrays of numbers and text, which `np.savez` can store without pickle."""
        values = {
            "classes": self.classes,
            "workers": self.roster.workers,
            "speaker": self.roster.speaker,
            "constant_workers": sorted(self.roster.constant_workers),
            "lone": self.lone,
            "tested": self.tested,
            "smoothing": self.smoothing,
            "reading_weights": self.reading_weights,
            "feature_names": self.feature_names,
            **asdict(self.crowd),
            **self.outside_weights,
        }
        if self.ridge is not None:
            values |= asdict(self.ridge.scaling)
            values |= {"landmarks": self.ridge.landmarks, "coefficients": self.ridge.coefficients}
        if self.lesson is not None:
            values |= asdict(self.lesson)
        return {name: np.asarray(value) for name, value in values.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "CrossVoteModel":
        """The model that gave these `to_arrays`. Raises ValueError if they do not fit together."""
        kinds = [kind for kind in KINDS if kind in arrays]
        was_taught = "gold_weights" in arrays
        check_arrays(
            arrays, _SHAPES | dict.fromkeys(kinds, "3") | (_LESSON_SHAPES if was_taught else {})
        )
        roster = Roster(
            classes=tuple(arrays["classes"].tolist()),
            workers=tuple(arrays["workers"].tolist()),
            speaker=arrays["speaker"],
            constant_workers=frozenset(arrays["constant_workers"].tolist()),
        )
        return cls(
            roster=roster,
            lone=arrays["lone"],
            tested=bool(arrays["tested"]),
            crowd=part_of(arrays, Crowd),
            smoothing=float(arrays["smoothing"]),
            reading_weights=arrays["reading_weights"],
            outside_weights={kind: arrays[kind] for kind in kinds},
            ridge=ridge_of(arrays),
            feature_names=tuple(arrays["feature_names"].tolist()),
            lesson=part_of(arrays, Lesson) if was_taught else None,
        )
