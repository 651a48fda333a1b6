"""ELDP-style: a reconstruction after Zhang, Jiang and Li (2025), not their algorithm.

Neither the article nor its code was available. Every formula here is our own.
"""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.mnldp import neighbor_share, propagate
from ldlcc_ref.aggregators.needs import required_features, within_limit
from ldlcc_ref.aggregators.rows import margins, normalize_rows, weighted_counts
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.paper.fast.threads import row_blocks
from ldlcc_ref.paper.labels import winning_labels
from ldlcc_ref.paper.refine import class_means, high_confidence
from ldlcc_ref.paper.scaling import min_max_scale
from ldlcc_ref.votes import Votes

MAX_ITEMS = 50_000  # every doubtful item is measured against every reliable one
_NAME = "ELDP-style (a reconstruction)"


def eldp_style(
    votes: Votes,
    X: ArrayLike | None,
    *,
    k: int = 5,
    eta: float = 0.5,
    progress: Progress = no_progress,
) -> Floats:
    """A reconstruction: `mnldp`, started from enhanced distributions. (N, Q).

    Votes are weighted by their worker's agreement with others. An item whose margin is below its
    class's mean then gets half of its distribution from its place in min-max scaled X (N, M).

    votes: the job.
    X: the features (N, M), not yet scaled, with a row for each of `votes.items`.
    k: how many neighbours an item draws on.
    eta: the least share that an item takes from its neighbours, from 0 to 0.5.
    progress: called as `progress(stage, done, total)` during long work.

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2], list("xyzxy"), list("AABBB"))
    >>> eldp_style(votes, [[0.0], [1.0]]).round(2).tolist()
    [[0.32, 0.68], [0.2, 0.8]]
    """
    features = required_features(_NAME, votes, X)
    within_limit(_NAME, votes.n_items, MAX_ITEMS, "items")
    k = checks.whole_number("k", k, 1)
    alpha = neighbor_share(votes, eta)
    scaled = min_max_scale(features)

    enhanced = normalize_rows(weighted_counts(votes, agreement_weights(votes)))
    labels = winning_labels(enhanced)
    margin = margins(enhanced)
    reliable = high_confidence(margin, labels, class_means(margin, labels, votes.n_classes))
    reliable &= votes.counts().any(axis=1)
    if reliable.any():
        membership = class_membership(scaled, labels, reliable, votes.n_classes, progress)
        enhanced[~reliable] = (enhanced[~reliable] + membership) / 2
    return propagate(enhanced, scaled, alpha, k, progress)


def agreement_weights(votes: Votes) -> Floats:
    """Each worker's mean agreement with an item's other voters, plus one vote at chance. (R,)."""
    counts = votes.counts()
    others = counts.sum(axis=1)[votes.item] - 1
    agreement = (counts[votes.item, votes.label] - 1) / np.maximum(others, 1)
    total = np.bincount(votes.worker, agreement, votes.n_workers)
    compared = np.bincount(votes.worker, others > 0, votes.n_workers)
    return (total + 1 / votes.n_classes) / (compared + 1)


def class_membership(
    X: Floats, labels: Ints, reliable: Mask, n_classes: int, progress: Progress
) -> Floats:
    """For each other item, 1 / its mean distance to each class's reliable items, normalised."""
    doubtful = X[~reliable]
    members = {q: X[reliable & (labels == q)] for q in np.unique(labels[reliable])}
    closeness = np.zeros((len(doubtful), n_classes))
    for rows in row_blocks(len(doubtful), 128):
        for q, points in members.items():
            distance = scipy.spatial.distance.cdist(doubtful[rows], points).mean(axis=1)
            closeness[rows, q] = 1 / (distance + 1e-12)
        progress("class distances", rows.stop, len(doubtful))
    return normalize_rows(closeness)
