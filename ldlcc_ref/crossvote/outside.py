"""Evidence from outside the votes: an item's features, and a model's probabilities for it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.crossvote import ridge
from ldlcc_ref.crossvote.ballots import by_item
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Progress
from ldlcc_ref.votes import Votes, item_starts

FEATURES, PROBABILITIES = 1, 2  # bits of `Outside.kinds`
MIN_FEATURE_ITEMS = 3
PROBABILITY_FLOOR = 0.02  # spread over the classes, so that a model's 0 is not the last word
_ROW_SUM_TOLERANCE = 0.02  # admits probabilities that were saved with two decimals


@dataclass(frozen=True, eq=False)
class Outside:
    kinds: Ints  # (N,) which of FEATURES and PROBABILITIES each item has
    X: Floats | None  # (N, M)
    probabilities: Floats | None  # (N, Q)
    ridge: "ridge.Ridge | None" = None
    left_out: Floats | None = None  # (n, Q) what `ridge` predicts for its training items, unseen
    training_row: Ints | None = None  # (N,) each item's row of `left_out`, or -1

    def without_features(self) -> "Outside":
        return replace(self, X=None, kinds=self.kinds & ~FEATURES)

    def terms(self, vote_scores: Floats, frequency: Floats, items: Ints | slice) -> Floats:
        """The terms of Eq. 7 (4, n, Q). One that an item lacks is 0."""
        terms = np.zeros((4, *vote_scores.shape))
        terms[0], terms[1] = vote_scores, np.log(frequency)
        if self.X is not None and self.ridge is not None:
            unseen = self.kinds[items] & FEATURES > 0
            if self.training_row is not None and self.left_out is not None:
                row = self.training_row[items]
                terms[2, row >= 0] = self.left_out[row[row >= 0]]
                unseen &= row < 0
            terms[2, unseen] = self.ridge.predict(self.X[items][unseen])
        if self.probabilities is not None:
            floor = PROBABILITY_FLOOR / len(frequency)
            terms[3] = np.nan_to_num(np.log(self.probabilities[items] + floor))
        return terms


def checked_outside(
    votes: Votes,
    X: ArrayLike | None,
    has_features: ArrayLike | None,
    probabilities: ArrayLike | None,
) -> Outside:
    kinds, features, predicted = np.zeros(votes.n_items, np.int8), None, None
    if X is None and has_features is not None:
        raise ValueError("has_features was given without X")
    if X is not None:
        described = np.ones(votes.n_items, bool)
        if has_features is not None:
            described = checks.mask("has_features", has_features, votes.n_items)
        features = checks.real_array("X", checks.in_item_order("X", X, votes.items), 2)
        if len(features) == votes.n_items and not described.all():
            features = np.where(described[:, None], features, 0)
        features = checks.feature_matrix(features, votes.n_items)
        kinds[described] |= FEATURES
    if probabilities is not None:
        predicted = _checked_probabilities(votes, probabilities)
        kinds[~np.isnan(predicted[:, 0])] |= PROBABILITIES
    return Outside(kinds, features, predicted)


def _checked_probabilities(votes: Votes, probabilities: ArrayLike) -> Floats:
    rows = checks.in_item_order("probabilities", probabilities, votes.items)
    rows = checks.real_array("probabilities", rows, 2)
    if rows.shape != (votes.n_items, votes.n_classes):
        raise ValueError(
            "probabilities must have a row for each item and a column for each class, "
            f"{votes.n_items} by {votes.n_classes}, but its shape is {rows.shape}"
        )
    with np.errstate(over="ignore", invalid="ignore"):
        good = (rows.min(axis=1) >= 0) & (abs(rows.sum(axis=1) - 1) <= _ROW_SUM_TOLERANCE)
    if len(bad := np.flatnonzero(~good & ~np.isnan(rows).all(axis=1))):
        raise ValueError(
            "each row of probabilities must be a distribution (no negative entry, sum 1) or all "
            f"NaN, but row {bad[0]} is neither"
        )
    return rows


def learn_features(
    outside: Outside, votes: Votes, rng: np.random.Generator, progress: Progress
) -> Outside:
    """Learn to predict centred vote shares from the features, or drop them if too few have any."""
    starts = item_starts(votes)
    usable = np.flatnonzero((outside.kinds & FEATURES > 0) & (np.diff(starts) > 0))
    if outside.X is None or len(usable) < MIN_FEATURE_ITEMS:
        return outside.without_features()
    training = rng.permutation(usable)[: ridge.MAX_TRAINING_ITEMS]
    counts = by_item(starts, votes.label, votes.n_classes)[training].toarray()
    shares = counts / counts.sum(axis=1, keepdims=True)
    fitted, left_out = ridge.fit_ridge(outside.X[training], shares - shares.mean(axis=0), progress)
    training_row = np.full(votes.n_items, -1)
    training_row[training] = np.arange(len(training))
    return replace(outside, ridge=fitted, left_out=left_out, training_row=training_row)
