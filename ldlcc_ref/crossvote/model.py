"""A fitted cross-vote: from any item's votes, features and probabilities to its distribution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ldlcc_ref.crossvote.arrays import checked_arrays
from ldlcc_ref.crossvote.ballots import Ballots, row_maxima, row_sums, softmax
from ldlcc_ref.crossvote.copies import count_once
from ldlcc_ref.crossvote.crowd import Crowd, Terms
from ldlcc_ref.crossvote.outside import Outside, checked_outside
from ldlcc_ref.crossvote.ridge import Ridge
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.scaling import Scaling
from ldlcc_ref.votes import Votes, item_starts, require_votes

FLOOR = 1e-4  # spread evenly over the classes, since no number of votes gives certainty
WITHOUT_GOLD = (1.0, 0.0, 0.0, 0.0, 0.0)  # the weights of Eq. 9 that change nothing
LONE_SHARE = 0.5  # the most that a lone class can have of the chance of an item's majority


@dataclass(frozen=True, eq=False)
class Lesson:
    """What gold labels taught: the weights of Eq. 9."""

    gold_weights: Floats  # (5,) of `gold_terms`
    offsets: Floats  # (Q,)
    worker_weights: Floats  # (R + 1,) added to the score of each label that the worker gives

    @classmethod
    def nothing(cls, crowd: Crowd) -> "Lesson":
        return cls(np.array(WITHOUT_GOLD), np.zeros(len(crowd.prior)), np.zeros(len(crowd.skill)))

    def apply(self, P: Floats, terms: Terms, ballots: Ballots) -> Floats:
        """Eq. 9, for the items whose votes are `ballots`. (n, Q) -> (n, Q)."""
        if np.array_equal(self.gold_weights, WITHOUT_GOLD):
            return P
        scores = weighted(self.gold_weights, gold_terms(P, terms)) + self.offsets
        scores += ballots.by_label(len(self.offsets), self.worker_weights[ballots.worker])
        return floored(softmax(scores))


@dataclass(frozen=True, eq=False)
class CrossVoteModel:
    """All that cross-vote learned from one job. Applying it learns nothing."""

    classes: tuple[str, ...]
    workers: tuple[str, ...]
    speaker: Ints  # (R,) the worker whose row of `crowd` each worker uses
    lone: Mask  # (Q,) the classes that a single vote named in the whole job
    crowd: Crowd
    weights: Floats  # (5,) of the `Terms`, by Eq. 7
    ridge: Ridge | None
    feature_names: tuple[str, ...]  # empty unless the features were a data frame
    outside_weights: Floats  # (4, 4) of the terms of Eq. 8, for each of `Outside.kinds`
    lesson: Lesson

    @property
    def uses_features(self) -> bool:
        return self.ridge is not None

    def apply(
        self,
        votes: Votes,
        X: ArrayLike | None = None,
        *,
        has_features: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
    ) -> Floats:
        """The distributions (N, Q) of new items.

        votes: with the model's classes. Workers are matched by name, and a new one is average.
        X: the features (N, M). If it and the fit's are data frames, columns are found by name.
        has_features: a mask (N,) of the rows of X to use. Other items are judged by their votes.
        probabilities: as in `cross_vote`. Like X, they have no weight unless the fit had them.

        >>> from ldlcc_ref import Votes, cross_vote
        >>> model = cross_vote(Votes.from_columns([*"1122"], [*"abab"], [*"xxyy"])).model
        >>> model.apply(Votes.from_columns([*"33"], [*"ac"], [*"yy"], ["x", "y"])).argmax(1)
        array([1])
        """
        require_votes(votes)
        if votes.classes != self.classes:
            raise ValueError(
                "votes must have the model's classes, in its order; "
                "pass classes=model.classes to Votes.from_columns"
            )
        outside = checked_outside(votes, X, has_features, probabilities, self.feature_names)
        if self.ridge is None:
            outside = outside.without_features()
        elif outside.X is not None and outside.X.shape[1] != self.ridge.landmarks.shape[1]:
            fitted = self.ridge.landmarks.shape[1]
            raise ValueError(f"X has {outside.X.shape[1]} columns, but the model has {fitted}")
        outside = replace(outside, ridge=self.ridge)
        ballots = self._ballots(votes)
        distribution = np.empty((votes.n_items, votes.n_classes))
        for rows in ballots.blocks(votes.n_classes):
            distribution[rows] = self.distribution(ballots.of(rows), outside, rows)
        return distribution

    def distribution(self, ballots: Ballots, outside: Outside, items: Ints | slice) -> Floats:
        """The one scorer, for the `items` whose votes are `ballots`. (n, Q)."""
        terms = self.crowd.terms(self.crowd.sums(ballots))
        P = self.lesson.apply(self.before_gold(terms, outside, items), terms, ballots)
        if self.lone.any():
            return _below_majority(P, ballots.by_label(len(self.classes)), self.lone)
        return P

    def before_gold(self, terms: Terms, outside: Outside, items: Ints | slice) -> Floats:
        """Eq. 7 and 8, for the `items` whose votes have these `terms`. (n, Q)."""
        scores = weighted(self.weights, terms)
        kinds = outside.kinds[items]
        if kinds.any():
            with_outside = outside.terms(scores, self.crowd.frequency, items)
            scores = np.einsum("nk,knq->nq", self.outside_weights[kinds], with_outside)
        return floored(softmax(scores))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.workers, self.speaker.tolist(), strict=True))

    def _ballots(self, votes: Votes) -> Ballots:
        new = len(self.workers)
        row = np.array([self._rows.get(name, new) for name in votes.workers], np.intp)
        # Workers who share a row are a block, but new workers each speak for themselves.
        _, first, block = np.unique(row, return_index=True, return_inverse=True)
        votes = count_once(votes, np.where(row == new, np.arange(len(row)), first[block]))
        worker = row[votes.worker]
        skill = self.crowd.skill[worker]
        lift = self.crowd.lift[worker, votes.label]
        return Ballots(item_starts(votes), worker, votes.label, skill, lift)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Arrays of numbers and text, which `np.savez` can store without pickle."""
        arrays = {
            "classes": np.array(self.classes),
            "workers": np.array(self.workers),
            "speaker": self.speaker,
            "lone": self.lone,
            "weights": self.weights,
            "outside_weights": self.outside_weights,
            **vars(self.crowd),
            **vars(self.lesson),
        }
        if self.ridge is not None:
            arrays |= vars(self.ridge.scaling)
            arrays["landmarks"] = self.ridge.landmarks
            arrays["coefficients"] = self.ridge.coefficients
            if self.feature_names:
                arrays["feature_names"] = np.array(self.feature_names)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "CrossVoteModel":
        """The model that gave these `to_arrays`, in this release or an earlier one.

        Raises ValueError if they do not fit together.
        """
        found = checked_arrays(arrays)

        def part(kind: type) -> Any:
            return kind(**{field.name: found[field.name] for field in fields(kind)})

        ridge = None
        if "landmarks" in found:
            ridge = Ridge(part(Scaling), found["landmarks"], found["coefficients"])
        return cls(
            classes=tuple(found["classes"].tolist()),
            workers=tuple(found["workers"].tolist()),
            speaker=found["speaker"],
            lone=found["lone"],
            crowd=part(Crowd),
            weights=found["weights"],
            ridge=ridge,
            feature_names=tuple(map(str, found.get("feature_names", ()))),
            outside_weights=found["outside_weights"],
            lesson=part(Lesson),
        )


def gold_terms(P: Floats, terms: Terms) -> list[Floats]:
    """Those of Eq. 9, from the distribution before gold and the terms of Eq. 6. (n, Q) each."""
    return [np.log(P), terms.share, terms.affinity, terms.compressed, terms.common]


def weighted(weights: Floats, terms: Sequence[Floats]) -> Floats:
    total = np.zeros(terms[0].shape)
    for weight, term in zip(weights, terms, strict=True):
        total += weight * term
    return total


def floored(P: Floats) -> Floats:
    return (1 - FLOOR) * P + FLOOR / P.shape[1]


def _below_majority(P: Floats, counts: Floats, lone: Mask) -> Floats:
    """Keep each `lone` (Q,) class below the label that most of an item's votes (n, Q) agree on.

    A label that was given once may be an error message or a slip. Nothing can show that it is a
    class, and yet its very rarity makes the vote look well informed.
    """
    agreed = (counts == row_maxima(counts)) & (counts > 1)
    limit = LONE_SHARE * row_maxima(P * agreed)
    limited = lone & (counts < 2) & (limit > 0)
    P = np.where(limited, np.minimum(P, limit), P)
    return P / row_sums(P)
