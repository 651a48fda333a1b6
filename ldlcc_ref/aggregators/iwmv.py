"""Iterative weighted majority voting (Li and Yu 2014, Algorithm 1)."""

import numpy as np

from ldlcc_ref.aggregators.rows import normalize_rows, weighted_counts
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.labels import TOLERANCE, leading_classes, winning_labels
from ldlcc_ref.votes import Votes, require_votes


def iwmv(votes: Votes, *, max_rounds: int = 50) -> Floats:
    """Each class's share of the positive weighted votes. (N, Q).

    The method defines labels only. Where no score is positive, the classes with the highest score
    share the row equally, so the most probable class is always the method's own label.

    votes: the job, with its workers.
    max_rounds: the most times that the workers are weighed again.

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2], list("xyzxy"), list("AABBB"))
    >>> iwmv(votes).argmax(axis=1).tolist()
    [0, 1]
    """
    require_votes(votes, "IWMV")
    scores = iwmv_scores(votes, checks.whole_number("max_rounds", max_rounds, 1))
    some_positive = scores.max(axis=1, keepdims=True) > TOLERANCE
    weights = np.where(some_positive, np.maximum(scores, 0), leading_classes(scores))
    return normalize_rows(weights)


def iwmv_scores(votes: Votes, max_rounds: int) -> Floats:
    """S_iq = sum_r w_r [l_ir = q], reweighted until the labels stop changing. (N, Q)."""
    labels = winning_labels(weighted_counts(votes, np.ones(votes.n_workers)))
    for _ in range(max_rounds):
        scores = weighted_counts(votes, worker_weights(votes, labels))
        previous = labels
        labels = winning_labels(scores)
        if np.array_equal(labels, previous):
            break
    return scores


def worker_weights(votes: Votes, labels: Ints) -> Floats:
    """w_r = Q a_r - 1, with a_r the share of r's votes that match `labels` (N,). (R,).

    A worker below chance gets a negative weight, and one without votes gets 0.
    """
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    matching = np.bincount(votes.worker, votes.label == labels[votes.item], votes.n_workers)
    return (votes.n_classes * matching - cast) / np.maximum(cast, 1)
