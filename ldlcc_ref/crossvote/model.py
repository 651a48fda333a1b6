"""A fitted cross-vote: from any item's votes, features and probabilities to its distribution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ldlcc_ref.crossvote.ballots import Ballots, softmax
from ldlcc_ref.crossvote.copies import count_once
from ldlcc_ref.crossvote.crowd import Crowd
from ldlcc_ref.crossvote.outside import Outside, checked_outside
from ldlcc_ref.crossvote.ridge import Ridge
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.scaling import Scaling
from ldlcc_ref.votes import Votes, item_starts

FLOOR = 1e-4  # spread evenly over the classes, since no number of votes gives certainty
WITHOUT_GOLD = (1.0, 0.0, 0.0, 0.0)  # the weights of Eq. 8 that change nothing

# The stored arrays and their shapes: S is R + 1, and L landmarks have M features. Saved models
# must keep their answers, so these, and all that `apply` computes from them, may not change.
_SHAPES = {
    "classes": "Q", "workers": "R", "speaker": "R",
    "skill": "S", "lift": "SQ", "lean": "SQ", "confusion": "QQ", "affinity": "QQ",
    "frequency": "Q", "prior": "Q",
    "weights": "3", "outside_weights": "44", "gold_weights": "4", "offsets": "Q",
}  # fmt: skip
_RIDGE_SHAPES = {
    "low": "M", "span": "M", "mean": "M", "deviation": "M", "landmarks": "LM", "coefficients": "LQ",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class CrossVoteModel:
    """All that cross-vote learned from one job. Applying it learns nothing."""

    classes: tuple[str, ...]
    workers: tuple[str, ...]
    speaker: Ints  # (R,) the worker whose row of `crowd` each worker uses
    crowd: Crowd
    ridge: Ridge | None
    weights: Floats  # (3,) of the terms of Eq. 6
    outside_weights: Floats  # (4, 4) of the terms of Eq. 7, for each of `Outside.kinds`
    gold_weights: Floats  # (4,) of the terms of Eq. 8
    offsets: Floats  # (Q,) of Eq. 8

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
        """The distributions (N, Q) of new items. The arguments are as in `cross_vote`.

        Workers are matched by name, and a new one counts as an average one. Features and
        probabilities have no weight unless the fit had them.

        >>> from ldlcc_ref import Votes, cross_vote
        >>> model = cross_vote(Votes.from_columns([*"1122"], [*"abab"], [*"xxyy"])).model
        >>> model.apply(Votes.from_columns([*"33"], [*"ac"], [*"yy"], ["x", "y"])).argmax(1)
        array([1])
        """
        checks.votes(votes)
        if votes.classes != self.classes:
            raise ValueError(
                "votes must have the model's classes, in its order; "
                "pass classes=model.classes to Votes.from_columns"
            )
        outside = checked_outside(votes, X, has_features, probabilities)
        if self.ridge is None:
            outside = outside.without_features()
        elif outside.X is not None and outside.X.shape[1] != self.ridge.landmarks.shape[1]:
            fitted = self.ridge.landmarks.shape[1]
            raise ValueError(f"X has {outside.X.shape[1]} columns, but the model has {fitted}")
        ballots, outside = self._ballots(votes), replace(outside, ridge=self.ridge)
        distribution = np.empty((votes.n_items, votes.n_classes))
        for rows in ballots.blocks(votes.n_classes):
            distribution[rows] = self.distribution(ballots.of(rows), outside, rows)
        return distribution

    def distribution(self, ballots: Ballots, outside: Outside, items: Ints | slice) -> Floats:
        """Eq. 6 to 8, for the `items` whose votes are `ballots`. (n, Q)."""
        terms = self.crowd.terms(ballots)
        scores = weighted(self.weights, terms)
        if (kinds := outside.kinds[items]).any():
            with_outside = outside.terms(scores, self.crowd.frequency, items)
            scores = np.einsum("nk,knq->nq", self.outside_weights[kinds], with_outside)
        P = floored(softmax(scores))
        if np.array_equal(self.gold_weights, WITHOUT_GOLD):
            return P
        return floored(softmax(weighted(self.gold_weights, gold_terms(P, terms)) + self.offsets))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.workers, self.speaker.tolist(), strict=True))

    def _ballots(self, votes: Votes) -> Ballots:
        new = len(self.workers)
        row = np.array([self._rows.get(name, new) for name in votes.workers], np.intp)
        _, first, block = np.unique(row, return_index=True, return_inverse=True)
        votes = count_once(votes, np.where(row == new, np.arange(len(row)), first[block]))
        worker = row[votes.worker]
        worth = self.crowd.skill[worker], self.crowd.lift[worker, votes.label]
        return Ballots(item_starts(votes), worker, votes.label, *worth)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Arrays of numbers and text, which `np.savez` can store without pickle."""
        parts: list[Any] = [
            self,
            self.crowd,
            *([self.ridge, self.ridge.scaling] if self.ridge else []),
        ]
        found = {field.name: getattr(part, field.name) for part in parts for field in fields(part)}
        return {name: np.array(found[name]) for name in _SHAPES | _RIDGE_SHAPES if name in found}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "CrossVoteModel":
        """The model that gave these `to_arrays`. Raises ValueError if they do not fit together."""
        has_ridge = any(name in arrays for name in _RIDGE_SHAPES)
        found: dict[str, Any] = _checked(arrays, _SHAPES | (_RIDGE_SHAPES if has_ridge else {}))

        def built(kind: type) -> Any:
            return kind(**{field.name: found[field.name] for field in fields(kind)})

        found |= {name: tuple(found[name].tolist()) for name in ("classes", "workers")}
        found |= {"crowd": built(Crowd), "scaling": built(Scaling) if has_ridge else None}
        found["ridge"] = built(Ridge) if has_ridge else None
        return built(cls)


def gold_terms(P: Floats, terms: Sequence[Floats]) -> list[Floats]:
    """Those of Eq. 8, from the distribution without gold and the `terms` of Eq. 6. (n, Q) each."""
    share, affinity, independent = terms
    return [np.log(P), share, affinity, np.arcsinh(independent)]


def weighted(weights: Floats, terms: Sequence[Floats]) -> Floats:
    return reduce(np.add, (weight * term for weight, term in zip(weights, terms, strict=True)))


def floored(P: Floats) -> Floats:
    return (1 - FLOOR) * P + FLOOR / P.shape[1]


def _checked(arrays: Mapping[str, NDArray[Any]], shapes: Mapping[str, str]) -> dict[str, Any]:
    sizes = {str(size): size for size in range(5)}
    found = {}
    for name, axes in shapes.items():
        if name not in arrays:
            raise ValueError(f"the cross-vote model lacks the array {name!r}")
        array = found[name] = np.asarray(arrays[name])
        sizes |= {axis: n for axis, n in zip(axes, array.shape, strict=False) if axis not in sizes}
        sizes |= {"S": sizes["R"] + 1} if "R" in sizes else {}
        kind = {"classes": "U", "workers": "U", "speaker": "i"}.get(name, "f")
        if array.shape != tuple(map(sizes.get, axes)) or array.dtype.kind != kind or not array.size:
            raise ValueError(f"the cross-vote model's {name!r} has the wrong shape or type")
        if not _is_possible(name, array):
            raise ValueError(f"the cross-vote model's {name!r} has impossible values")
    return found


def _is_possible(name: str, array: NDArray[Any]) -> bool:
    if array.dtype.kind == "U":
        return len(np.unique(array)) == len(array)
    if name == "speaker":
        return bool(np.all((array >= 0) & (array < len(array))))
    positive = name in ("skill", "frequency", "prior", "span", "deviation")
    bounded = name == "span" or np.all(abs(array) < (np.inf if name == "low" else 1e100))
    return bool(bounded and (not positive or np.all(array > 0)))
