"""K-free nearest neighbour (Zhang, Jiang and Li 2024).

Its distance is a sum of Mahalanobis distances, which LDLCC's Euclidean search cannot serve.
"""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.aggregators.needs import required_features, within_limit
from ldlcc_ref.aggregators.overlap import Overlap
from ldlcc_ref.aggregators.rows import margins, normalize_rows
from ldlcc_ref.paper.checks import Floats, Ints, Progress, no_progress
from ldlcc_ref.paper.fast.threads import row_blocks
from ldlcc_ref.paper.labels import TOLERANCE, winning_labels
from ldlcc_ref.votes import Votes, require_votes

MAX_ITEMS = 10_000  # every pair of items is measured once per class
MAX_CELLS = 50_000_000  # each class has a covariance and its own copy of the features
_LARGEST_VALUE = 1e100
_RIDGE = 0.1
_SMALLEST_GROUP = 10  # with fewer items in any class, the class means are not used
_PROCESS_NOISE = 0.1
_MEASUREMENT_NOISE = 1.0


def kfnn(votes: Votes, X: ArrayLike | None, *, progress: Progress = no_progress) -> Floats:
    """Each item's distribution (N, Q), pooled over the number of neighbours that suits it best.

    votes: the job, with its workers.
    X: the features (N, M), with a row for each of `votes.items`. As in the authors' code they are
        not scaled, so units and category codes matter.
    progress: called as `progress(stage, done, total)` during long work.

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2], list("xyzxy"), list("AABBB"))
    >>> kfnn(votes, [[0.0], [1.0]]).argmax(axis=1).tolist()
    [0, 1]
    """
    require_votes(votes, "KFNN")
    features = required_features("KFNN", votes, X).astype(np.float64, copy=False)
    N, M = features.shape
    Q = votes.n_classes
    within_limit("KFNN", N, MAX_ITEMS, "items")
    within_limit("KFNN", Q * M * (N + M), MAX_CELLS, "classes x features x (items + features)")
    if np.abs(features).max() > _LARGEST_VALUE:
        raise ValueError(f"X has values beyond {_LARGEST_VALUE:g}, too large for KFNN; scale it")

    shares = majority_vote(votes)
    voted = votes.counts().any(axis=1)
    group = np.where(voted, winning_labels(shares), -1)
    views = [whiten(features, features[group == q]) for q in range(Q)]
    enhanced = shares
    if np.bincount(group[voted], minlength=Q).min() >= _SMALLEST_GROUP:
        enhanced = normalize_rows(shares + closeness_to_classes(views))

    overlap = Overlap(votes.item, votes.worker, votes.label, N)
    P = np.empty((N, Q))
    for rows in row_blocks(N, 128):
        P[rows], _ = pool_neighbors(enhanced, views, overlap, rows)
        progress("KFNN", rows.stop, N)
    P[~voted] = enhanced[~voted]
    return P


def pool_neighbors(
    enhanced: Floats, views: list[Floats], overlap: Overlap, rows: slice
) -> tuple[Floats, Ints]:
    """For the items `rows`: H_K (n, Q) at the K (n,) whose smoothed margin is largest.

    H_K pools `enhanced` (N, Q) over the K nearest items, weighted by how often workers gave them
    the same label as this one. K runs up to N / 2Q.
    """
    N, Q = enhanced.shape
    largest_k = max(1, N // (2 * Q))
    order = nearest_first(views, rows)[:, :largest_k]
    weights = np.take_along_axis(overlap.agreement(rows, otherwise=0.0), order, axis=1)
    sums = np.cumsum(weights[:, :, None] * enhanced[order], axis=1)
    pooled = normalize_rows(sums.reshape(-1, Q)).reshape(sums.shape)
    best = winning_labels(smooth(margins(pooled)))
    return pooled[np.arange(len(pooled)), best], best + 1


def whiten(X: Floats, members: Floats) -> Floats:
    """X (N, M) in coordinates where `members` (n, M) have mean 0 and lengths are Mahalanobis."""
    identity = np.eye(X.shape[1])
    covariance = np.cov(members, rowvar=False) if len(members) > 1 else 0
    ridge = 1.0 if len(members) == 1 else _RIDGE
    while True:
        try:
            root = np.linalg.cholesky(covariance + ridge * identity)
            break
        except np.linalg.LinAlgError:
            ridge *= 10
    distinct, copy_of = np.unique(X, axis=0, return_inverse=True)  # so equal rows stay equal
    centre = members.mean(axis=0) if len(members) else X.mean(axis=0)
    whitened = scipy.linalg.solve_triangular(root, (distinct - centre).T, lower=True).T
    return whitened[copy_of.ravel()]


def closeness_to_classes(views: list[Floats]) -> Floats:
    """g (N, Q): 1 for the class whose mean is nearest, 0 for the farthest, linear between."""
    distance = np.column_stack([np.linalg.norm(view, axis=1) for view in views])
    gain = distance.max(axis=1, keepdims=True) - distance
    span = gain.max(axis=1, keepdims=True)
    return gain / np.where(span > 0, span, 1)


def nearest_first(views: list[Floats], rows: slice) -> Ints:
    """All items, by their summed distance in `views` from each of `rows`, itself first. (n, N).

    Equal distances go to the lower index.
    """
    distance = np.zeros((rows.stop - rows.start, len(views[0])))
    for view in views:
        distance += scipy.spatial.distance.cdist(view[rows], view)
    np.fill_diagonal(distance[:, rows], -1)
    order = np.argsort(distance, axis=1)
    ranked = np.take_along_axis(distance, order, axis=1)
    # Whitening rounds equal distances apart, and differently on each processor.
    further = np.diff(ranked, axis=1, prepend=-1) > TOLERANCE * np.abs(ranked)
    rank = further.cumsum(axis=1)
    by_rank_then_index = np.lexsort((order, rank))
    return np.take_along_axis(order, by_rank_then_index, axis=1)


def smooth(margin: Floats) -> Floats:
    """Kalman-filter each row (n, K_max). As in the authors' code, the first entry bypasses it."""
    filtered = margin.copy()
    state = np.zeros(len(margin))
    variance = 1.0
    for size in range(1, margin.shape[1]):
        variance += _PROCESS_NOISE
        gain = variance / (variance + _MEASUREMENT_NOISE)
        state += gain * (margin[:, size] - state)
        variance *= 1 - gain
        filtered[:, size] = state
    return filtered
