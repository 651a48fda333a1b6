"""Evidence from outside the votes: an item's features, and a model's probabilities for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.crossvote.ballots import by_item
from ldlcc_ref.crossvote.ridge import Ridge, fit_ridge
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress
from ldlcc_ref.votes import Votes, in_item_order, item_starts

# The bits of `Outside.kinds`.
FEATURES = 1
PROBABILITIES = 2
VOTES_ALONE = (1.0, 0.0, 0.0, 0.0)  # the weights of Eq. 8 that change nothing
MIN_FEATURE_ITEMS = 3
MAX_TRAINING_ITEMS = 10_000
PROBABILITY_FLOOR = 0.02  # spread over the classes, so that a model's 0 is not the last word
_ROW_SUM_TOLERANCE = 0.02  # admits probabilities that were saved with two decimals


@dataclass(frozen=True, eq=False)
class Outside:
    kinds: Ints  # (N,) which of FEATURES and PROBABILITIES each item has
    X: Floats | None  # (N, M)
    feature_names: tuple[str, ...]  # empty unless X was a data frame
    probabilities: Floats | None  # (N, Q)
    ridge: Ridge | None = None
    left_out: Floats | None = None  # (n, Q) what `ridge` predicts for its training items, unseen
    training_row: Ints | None = None  # (N,) each item's row of `left_out`, or -1

    def without_features(self) -> "Outside":
        return replace(self, X=None, feature_names=(), kinds=self.kinds & ~FEATURES)

    def terms(self, vote_scores: Floats, frequency: Floats, items: Ints | slice) -> Floats:
        """The terms of Eq. 8 (4, n, Q). One that an item lacks is 0."""
        terms = np.zeros((4, *vote_scores.shape))
        terms[0] = vote_scores
        terms[1] = np.log(frequency)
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
    fitted_names: Sequence[str] = (),
) -> Outside:
    """`fitted_names` are the columns to take from X, if it and the model's were data frames."""
    if X is None and has_features is not None:
        raise ValueError("has_features was given without X")
    kinds = np.zeros(votes.n_items, np.int8)
    features = None
    if X is not None:
        described = np.ones(votes.n_items, bool)
        if has_features is not None:
            described = checks.mask("has_features", has_features, votes.n_items)
        features = _checked_features(votes, X, described, fitted_names)
        kinds[described] |= FEATURES
    predicted = None
    if probabilities is not None:
        predicted = _checked_probabilities(votes, probabilities)
        kinds[~np.isnan(predicted[:, 0])] |= PROBABILITIES
    return Outside(kinds, features, checks.column_names(X) or (), predicted)


def _checked_features(votes: Votes, X: ArrayLike, described: Mask, names: Sequence[str]) -> Floats:
    X = checks.columns_by_name("X", in_item_order("X", X, votes.items), names or None)
    features = checks.real_array("X", X, 2)
    if len(features) == votes.n_items and not described.all():
        features = np.where(described[:, None], features, 0)
    return checks.feature_matrix(features, votes.n_items)


def _checked_probabilities(votes: Votes, probabilities: ArrayLike) -> Floats:
    given = in_item_order("probabilities", probabilities, votes.items)
    if sorted(checks.column_names(given) or ()) == sorted(votes.classes):
        given = checks.columns_by_name("probabilities", given, votes.classes)
    rows = checks.real_array("probabilities", given, 2)
    if rows.shape != (votes.n_items, votes.n_classes):
        raise ValueError(
            "probabilities must have a row for each item and a column for each class, "
            f"{votes.n_items} by {votes.n_classes}, but its shape is {rows.shape}"
        )
    with np.errstate(over="ignore", invalid="ignore"):
        sums_to_one = abs(rows.sum(axis=1) - 1) <= _ROW_SUM_TOLERANCE
        is_distribution = sums_to_one & (rows.min(axis=1) >= -checks.rounding(given))
    bad = np.flatnonzero(~is_distribution & ~np.isnan(rows).all(axis=1))
    if len(bad):
        raise ValueError(
            "each row of probabilities must be a distribution (no negative entry, sum 1) or all "
            f"NaN, but row {bad[0]} is neither"
        )
    if (rows < 0).any():
        return np.maximum(rows, 0)
    return rows


def learn_features(
    outside: Outside, votes: Votes, rng: np.random.Generator, progress: Progress
) -> Outside:
    """Learn to predict centred vote shares from the features, or drop them if too few have any."""
    if outside.X is None:
        return outside
    starts = item_starts(votes)
    usable = np.flatnonzero((outside.kinds & FEATURES > 0) & (np.diff(starts) > 0))
    if len(usable) < MIN_FEATURE_ITEMS:
        return outside.without_features()
    training = rng.permutation(usable)[:MAX_TRAINING_ITEMS]
    counts = by_item(starts, votes.label, votes.n_classes)[training].toarray()
    shares = counts / counts.sum(axis=1, keepdims=True)
    ridge, left_out = fit_ridge(outside.X[training], shares - shares.mean(axis=0), progress)
    training_row = np.full(votes.n_items, -1)
    training_row[training] = np.arange(len(training))
    return replace(outside, ridge=ridge, left_out=left_out, training_row=training_row)
