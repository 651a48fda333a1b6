"""Eq. 6: evidence from outside the votes: an item's features, or a model's probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.ballots import Ballots, require_room
from ldlcc_ref.crossvote.regression import Prior, fit_terms
from ldlcc_ref.crossvote.ridge import Ridge, fit_ridge
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress
from ldlcc_ref.votes import Votes, in_item_order

_ROW_SUM_TOLERANCE = 0.02  # admits probabilities that were saved with two decimals


class Evidence(NamedTuple):
    has: Mask  # (N,) the items that have it
    rows: Floats  # (N, M) features, or (N, Q) what speaks for each class

    def on(self, items: Ints) -> "Evidence":
        return Evidence(self.has[items], self.rows[items])


def checked_features(
    votes: Votes, X: ArrayLike, has_features: ArrayLike | None, names: Sequence[str] = ()
) -> Evidence:
    """The features, with 0 in unused rows. `names` are the columns to take from a data frame."""
    require_room((votes.n_items, votes.n_classes))
    has = np.ones(votes.n_items, bool)
    if has_features is not None:
        has = checks.mask("has_features", has_features, votes.n_items)
    X = checks.columns_by_name("X", in_item_order("X", X, votes.items), names or None)
    features = checks.real_array("X", X, 2)
    if len(features) == votes.n_items and not has.all():
        features = np.where(has[:, None], features, 0)
    return Evidence(has, checks.feature_matrix(features, votes.n_items))


def from_features(ridge: Ridge, votes: Votes, X: ArrayLike, has: ArrayLike | None) -> Evidence:
    """What the features of new items predict."""
    features = checked_features(votes, X, has, ridge.feature_names)
    return Evidence(features.has, ridge.predict(features.rows))


def from_probabilities(votes: Votes, probabilities: ArrayLike) -> Evidence:
    """The logs of a model's probabilities (N, Q), which has a row of NaN where it gave none."""
    given = in_item_order("probabilities", probabilities, votes.items)
    if sorted(checks.column_names(given) or ()) == sorted(votes.classes):
        given = checks.columns_by_name("probabilities", given, votes.classes)
    rows = checks.real_array("probabilities", given, 2)
    if rows.shape != (votes.n_items, votes.n_classes):
        raise ValueError(
            "probabilities must have a row for each item and a column for each class, "
            f"{votes.n_items} by {votes.n_classes}, but its shape is {rows.shape}"
        )
    has = np.isnan(rows).sum(axis=1) < votes.n_classes
    with np.errstate(over="ignore", invalid="ignore"):
        sums_to_one = abs(rows.sum(axis=1) - 1) <= _ROW_SUM_TOLERANCE
    bad = np.flatnonzero(has & ~(sums_to_one & (rows.min(axis=1) >= -checks.rounding(given))))
    if len(bad):
        raise ValueError(
            "each row of probabilities must be a distribution (no negative entry, sum 1) or all "
            f"NaN, but row {bad[0]} is neither"
        )
    floor = constants.PROBABILITY_FLOOR / votes.n_classes
    return Evidence(has, np.nan_to_num(np.log(np.maximum(rows, 0) + floor)))


def learn_features(
    features: Evidence, ballots: Ballots, rng: np.random.Generator, threads: int, progress: Progress
) -> tuple[Ridge, Evidence] | None:
    """A regression of centred vote shares on the features, or None if too few items have both.

    Also returns its predictions, none of which has seen its own item's votes.
    """
    has_votes = np.bincount(ballots.item, minlength=len(features.has)) > 0
    usable = np.flatnonzero(features.has & has_votes)
    if len(usable) < constants.LEAST_DESCRIBED:
        return None
    training = rng.permutation(usable)[: constants.TRAINING_ITEMS]
    part = ballots.on(training)
    shares = part.cells.table(part.cells.sum(1 / np.bincount(part.item)[part.item]))
    progress("features", 0, 1)
    ridge, left_out = fit_ridge(features.rows[training], shares - shares.mean(axis=0))
    predicted = ridge.predict(features.rows, threads)
    progress("features", 1, 1)
    predicted[training] = left_out
    return ridge, Evidence(features.has, predicted)


def weigh(kind: str, scores: Floats, frequency: Floats, evidence: Floats, labels: Ints) -> Floats:
    """The weights (3,) of Eq. 6, from hidden votes' `labels` (n,) and the rest's `scores` (n, Q).

    The votes are predicted without the evidence, and with it. A vote is noisier than the truth, so
    the change in the weights is divided by the weight that the scores had alone.
    """
    centre = np.array(constants.OUTSIDE_CENTRE)
    deviation = np.array(constants.OUTSIDE_DEVIATIONS[kind])
    prior = Prior(centre, deviation, lowest=np.array([0, -np.inf, 0]))
    common = np.broadcast_to(np.log(frequency), scores.shape)
    alone, _ = fit_terms([scores, common, np.zeros(scores.shape)], labels, prior)
    joint, _ = fit_terms([scores, common, evidence], labels, prior)
    return [1, 0, 0] + (joint - alone) / max(alone[0], constants.LEAST_TEMPERATURE)
