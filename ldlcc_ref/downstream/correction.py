"""CLNC-style noise correction: a reconstruction after Su, Jiang and Si (2026), not their algorithm.

Only the outline is published practice: split the items by confidence, learn on the clean ones and
relabel the rest. The classifiers and the relabelling rule are our own.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.rows import normalize_rows
from ldlcc_ref.crossvote.regression import Prior, fit_softmax, softmax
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
    predicted = _neighbor_shares(scaled, y, clean, Q, k, progress) / 2
    predicted[:, classes] += _logistic_chances(scaled, clean, code, penalty) / 2

    scores = P * (predicted + 1 / Q)
    overruled = ~clean & (scores.max(axis=1) > label_entries(scores, y) + TOLERANCE)
    distribution = np.where(clean[:, None], P, normalize_rows(scores))
    return Correction(np.where(overruled, winning_labels(scores), y), clean, distribution)


def _neighbor_shares(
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


def _logistic_chances(X: Floats, clean: Mask, codes: Ints, penalty: float) -> Floats:
    """Chances (N, C) that minimise cross-entropy + penalty / 2 ||weights||^2 on the clean items.

    Their `codes` (n,) use every class below C. The intercepts have no penalty.
    """
    C = codes.max() + 1
    if C == 2:
        penalty *= 2  # the usual single vector w is the pair (-w/2, w/2), of half its squared norm
    inputs = np.column_stack([X, np.ones(len(X))])
    known = inputs[clean]
    deviation = np.tile(np.append(np.full(X.shape[1], penalty**-0.5), np.inf), C)
    weights, _ = fit_softmax(
        lambda weights: weights.reshape(C, -1) @ known.T,
        lambda errors: (errors @ known).ravel(),
        codes,
        Prior(np.zeros(len(deviation)), deviation, np.full(len(deviation), -np.inf)),
    )
    return softmax(inputs @ weights.reshape(C, -1).T)
