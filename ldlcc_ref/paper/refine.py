"""Label distribution refinement: section 4.1, and lines 1 to 18 of Algorithm 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.paper.labels import TOLERANCE, given_or_winning_labels, label_entries
from ldlcc_ref.paper.neighbors import nearest_neighbors


@dataclass(frozen=True, eq=False)
class Refinement:
    """Every intermediate of section 4.1. H is the number of `high` items."""

    class_means: Floats  # (Q,) Eq. 4; NaN for a class that is never the label
    high: Mask  # (N,) Eq. 5
    neighbors: Ints  # (H, min(K, H - 1)) item indices, a row for each high item in turn
    kept: Mask  # (N,) Eq. 8
    targets: Floats  # (N, Q) Eq. 9


def refine(
    X: ArrayLike,
    P: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    k: int = 3,
    threads: int = 1,
    progress: Progress = no_progress,
) -> Refinement:
    """Sharpen the rows of P (N, Q) that are confident and agree with their neighbours in X (N, M).

    `labels` (N,) are class indices; by default, each row's most probable class.

    >>> refine([[0], [1], [2]], [[0.8, 0.2], [0.8, 0.2], [0.6, 0.4]]).targets.tolist()
    [[1.0, 0.0], [1.0, 0.0], [0.6, 0.4]]
    """
    P = checks.distributions(P)
    X = checks.feature_matrix(X, len(P))
    y = given_or_winning_labels(P, labels)
    k = checks.whole_number("k", k, 1)

    confidence = label_entries(P, y)
    means = class_means(confidence, y, P.shape[1])
    high = high_confidence(confidence, y, means)
    neighbors = neighbors_within(X, high, k, threads, progress)
    kept = neighbor_filter(y, high, neighbors)
    return Refinement(means, high, np.flatnonzero(high)[neighbors], kept, sharpen(P, y, kept))


def class_means(confidence: Floats, labels: Ints, n_classes: int) -> Floats:
    """Eq. 4: mu_q, the mean confidence of the items labelled q. (N,), (N,) -> (Q,)."""
    means = np.full(n_classes, np.nan)
    for q in np.unique(labels):
        means[q] = confidence[labels == q].mean()
    return means


def high_confidence(confidence: Floats, labels: Ints, means: Floats) -> Mask:
    """Eq. 5: X_h, the items at or above the mean of their class. (N,), (N,), (Q,) -> (N,)."""
    return confidence >= means[labels] - TOLERANCE


def neighbors_within(X: Floats, high: Mask, k: int, threads: int, progress: Progress) -> Ints:
    """Eq. 6: each high item's nearest others in X_h. (N, M), (N,) -> (H, K) positions in X_h."""
    k = min(k, int(high.sum()) - 1)
    if k == 0:
        return np.empty((1, 0), np.intp)
    return nearest_neighbors(X[high], k, threads=threads, progress=progress)


def neighbor_filter(labels: Ints, high: Mask, neighbors: Ints) -> Mask:
    """Eq. 7 and 8: the high items whose neighbours all share their label. -> (N,)."""
    from ldlcc_ref.paper import kernels

    kept, s = np.zeros_like(high), np.zeros(len(neighbors), bool)
    kernels.mark_disagreement(labels[high], neighbors, s)
    if neighbors.size:  # a lone item has nobody to vouch for it
        kept[high] = ~s
    return kept


def sharpen(P: Floats, labels: Ints, kept: Mask) -> Floats:
    """Eq. 9: a copy of P (N, Q) whose kept rows are one-hot on their label."""
    targets = P.copy()
    targets[kept] = 0
    targets[kept, labels[kept]] = 1
    return targets
