"""CLNC-style noise correction: a reconstruction after Su, Jiang and Si (2026), not their algorithm.

Only the outline is published practice: split the items by confidence, learn on the clean ones and
relabel the rest. The classifiers and the relabelling rule are our own.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.rows import normalize_rows
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.paper.labels import (
    TOLERANCE,
    given_or_winning_labels,
    label_entries,
    winning_labels,
)
from ldlcc_ref.paper.neighbors import nearest_neighbors
from ldlcc_ref.paper.refine import class_means, high_confidence
from ldlcc_ref.paper.scaling import standardize

_MAX_STEPS = 2000


@dataclass(frozen=True, eq=False)
class Correction:
    labels: Ints  # (N,) after correction
    clean: Mask  # (N,) the items that were learned from; their labels never change
    distribution: Floats  # (N, Q) P for clean items, normalised scores for the rest; uncalibrated


def correct_labels(
    X: ArrayLike | None,
    P: ArrayLike,
    confidence: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    k: int = 5,
    penalty: float = 1.0,
    progress: Progress = no_progress,
) -> Correction:
    """A CLNC-style reconstruction: relabel the items whose confidence is below their class mean.

    Two classifiers learn from the other items: the nearest neighbours, and logistic regression.
    With pi their mean prediction, a noisy item takes the class with the highest P_iq (pi_iq + 1/Q),
    so never one that P rules out.

    X: (N, M) features, which are standardised here.
    P: (N, Q) label distributions.
    confidence: (N,) of each label.
    labels: (N,) class indices; by default each row's most probable class.
    k: the number of neighbours.
    penalty: the weight of the regression's L2 penalty.
    progress: called as progress(stage, done, total).

    >>> X, P = [[0], [1], [8], [9], [7]], [[1, 0], [1, 0], [0, 1], [0, 1], [0.5, 0.5]]
    >>> correct_labels(X, P, [1, 1, 1, 1, 0.5]).labels.tolist()
    [0, 0, 1, 1, 1]
    """
    P = checks.distributions(P)
    N, Q = P.shape
    if X is None:
        raise ValueError("CLNC-style noise correction needs features (X)")
    X = checks.feature_matrix(X, N)
    y = given_or_winning_labels(P, labels)
    claimed = checks.probabilities("confidence", confidence)
    if len(claimed) != N:
        raise ValueError(f"confidence has {len(claimed)} entries, but there are {N} items")
    k = checks.whole_number("k", k, 1)
    penalty = checks.positive_number("penalty", penalty)

    clean = high_confidence(claimed, y, class_means(claimed, y, Q))
    classes, code = np.unique(y[clean], return_inverse=True)
    if len(classes) < 2 or clean.all():
        return Correction(y, clean, P.copy())

    scaled = standardize(X)
    predicted = neighbor_shares(scaled, y, clean, Q, k, progress) / 2
    weights, intercepts = fit_logistic(scaled[clean], code, penalty, progress)
    predicted[:, classes] += scipy.special.softmax(scaled @ weights + intercepts, axis=1) / 2

    scores = P * (predicted + 1 / Q)
    overruled = ~clean & (scores.max(axis=1) > label_entries(scores, y) + TOLERANCE)
    distribution = np.where(clean[:, None], P, normalize_rows(scores))
    return Correction(np.where(overruled, winning_labels(scores), y), clean, distribution)


def neighbor_shares(
    X: Floats, labels: Ints, clean: Mask, n_classes: int, k: int, progress: Progress
) -> Floats:
    """The class shares (N, Q) among the k clean items nearest to each noisy one."""
    if k < clean.sum():
        nearby = labels[nearest_neighbors(X, k, among=clean, progress=progress)]
    else:
        nearby = np.tile(labels[clean], (len(X), 1))
    counts = np.zeros((len(X), n_classes))
    for column in nearby.T:
        counts[np.arange(len(X)), column] += 1
    return normalize_rows(counts)


def fit_logistic(
    X: Floats, labels: Ints, penalty: float, progress: Progress
) -> tuple[Floats, Floats]:
    """Weights (M, C) and intercepts (C,) that minimise cross-entropy + penalty / 2 ||weights||^2.

    `labels` (n,) use every class below C.
    """
    X = X.astype(np.float64, copy=False)
    targets = labels[:, None] == np.arange(labels.max() + 1)
    shape = X.shape[1] + 1, targets.shape[1]
    if targets.shape[1] == 2:
        penalty *= 2  # the usual single vector w is the pair (-w/2, w/2), of half its squared norm
    steps = iter(range(_MAX_STEPS))

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape)[:-1]
        intercepts = flat.reshape(shape)[-1]
        log_p = scipy.special.log_softmax(X @ weights + intercepts, axis=1)
        error = np.exp(log_p) - targets
        value = penalty / 2 * np.sum(weights**2) - log_p[targets].sum()
        gradient = np.vstack([X.T @ error + penalty * weights, error.sum(axis=0)])
        return value, gradient.ravel()

    best = scipy.optimize.minimize(
        objective,
        np.zeros(shape).ravel(),
        jac=True,
        method="L-BFGS-B",
        callback=lambda _: progress("correcting labels", next(steps), _MAX_STEPS),
        options={"maxiter": _MAX_STEPS, "ftol": 1e-12},
    ).x.reshape(shape)
    progress("correcting labels", _MAX_STEPS, _MAX_STEPS)
    return best[:-1], best[-1]
