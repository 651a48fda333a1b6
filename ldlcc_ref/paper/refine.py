"""Label distribution refinement: section 4.1, and lines 1 to 18 of Algorithm 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .checks import Floats, Ints, Mask, Progress, no_progress
from .labels import TOLERANCE, given_or_winning_labels, label_entries
from .neighbors import find_nearest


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
    """Sharpen the distributions of the items that are confident and agree with their neighbours.

    X: the features (N, M). They are used as given, so `standardize` them first.
    P: the label distributions (N, Q).
    labels: class indices (N,); by default, each row's most probable class.
    k: how many neighbours must share an item's label, not counting the item itself.
    threads: how many threads may work. The result does not depend on it.
    progress: called as `progress(stage, done, total)` during long work.

    >>> refine([[0], [1], [2]], [[0.8, 0.2], [0.8, 0.2], [0.6, 0.4]]).targets.tolist()
    [[1.0, 0.0], [1.0, 0.0], [0.6, 0.4]]
    """
    rounding = checks.rounding(P)
    P = checks.distributions(P)
    X = checks.feature_matrix(X, len(P))
    y = given_or_winning_labels(P, labels)
    k = checks.whole_number("k", k, 1)
    threads = checks.whole_number("threads", threads, 1)
    return refinement_steps(X, P, y, k, rounding, threads, progress)


def refinement_steps(
    X: Floats, P: Floats, labels: Ints, k: int, rounding: float, threads: int, progress: Progress
) -> Refinement:
    """Lines 1 to 18, on input that has been checked."""
    confidence = label_entries(P, labels)
    means = class_means(confidence, labels, P.shape[1])  # Eq. 4
    high = high_confidence(confidence, labels, means, rounding)  # Eq. 5
    neighbors = neighbors_within(X, high, k, threads, progress)  # Eq. 6
    kept = neighbor_filter(labels, high, neighbors)  # Eq. 7 and 8
    targets = sharpen(P, labels, kept)  # Eq. 9
    return Refinement(means, high, neighbors, kept, targets)


def class_means(confidence: Floats, labels: Ints, n_classes: int) -> Floats:
    """Eq. 4: mu_q, the mean confidence of the items labelled q. (N,), (N,) -> (Q,)."""
    means = np.full(n_classes, np.nan)
    for q in np.unique(labels):
        means[q] = confidence[labels == q].mean()
    return means


def high_confidence(
    confidence: Floats, labels: Ints, means: Floats, rounding: float = TOLERANCE
) -> Mask:
    """Eq. 5: X_h, the items at or above the mean of their class. (N,), (N,), (Q,) -> (N,)."""
    return confidence >= means[labels] - rounding


def neighbors_within(X: Floats, high: Mask, k: int, threads: int, progress: Progress) -> Ints:
    """Eq. 6: for each high item, the nearest others in X_h. (N, M), (N,) -> (H, K) items."""
    members = np.flatnonzero(high)
    k = min(k, len(members) - 1)
    if k == 0:
        return np.empty((1, 0), np.intp)
    everyone = np.ones(len(members), bool)
    return members[find_nearest(X[members], k, everyone, threads, progress)]


def neighbor_filter(labels: Ints, high: Mask, neighbors: Ints) -> Mask:
    """Eq. 7 and 8: the high items whose neighbours (H, K) all share their label. -> (N,)."""
    from . import kernels

    kept = np.zeros_like(high)
    if neighbors.size == 0:  # a lone item has nobody to vouch for it
        return kept
    s = np.zeros(len(neighbors), bool)
    kernels.mark_disagreement(labels[high], labels[neighbors], s)
    kept[high] = ~s
    return kept


def sharpen(P: Floats, labels: Ints, kept: Mask) -> Floats:
    """Eq. 9: a copy of P (N, Q) whose kept rows are one-hot on their label."""
    targets = P.copy()
    targets[kept] = 0
    targets[kept, labels[kept]] = 1
    return targets
