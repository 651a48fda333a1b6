"""From votes to label distributions, and from those to labels (section 3 of the paper)."""

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .checks import Floats, Ints, Mask

TOLERANCE = checks.ROUNDING[np.float64]
"""Probabilities in float64 that are this close are equal: they differ by rounding alone."""


def vote_shares(
    item: ArrayLike, label: ArrayLike, n_items: int | None = None, n_classes: int | None = None
) -> Floats:
    """Majority vote: P_iq = n_iq / n_i, each class's share of an item's votes. (V,) -> (N, Q).

    An item without votes gets 1/Q for each class.

    item: the row of each vote's item (V,), from 0.
    label: the class that each vote names (V,), from 0.
    n_items: N; by default, the rows up to the last that has a vote.
    n_classes: Q; by default, the classes up to the last that has a vote. Give it for new items.

    >>> vote_shares([0, 0, 0, 0, 1], [0, 0, 0, 1, 1]).tolist()
    [[0.75, 0.25], [0.0, 1.0]]
    """
    rows, N = checks.codes("item", item, "n_items", n_items)
    columns, Q = checks.codes("label", label, "n_classes", n_classes)
    if len(rows) != len(columns):
        raise ValueError(f"item has {len(rows)} entries, but label has {len(columns)}")
    sums = np.bincount(rows * Q + columns, weights=np.ones(len(rows)), minlength=N * Q)
    counts = sums.astype(np.float64, copy=False).reshape(N, Q)
    counts[~counts.any(axis=1)] = 1
    counts /= counts.sum(axis=1, keepdims=True)  # in place: with many classes the table is large
    return counts


def leading_classes(scores: Floats) -> Mask:
    """The classes that share each row's maximum. (N, Q) -> (N, Q); several make a tie."""
    return scores >= scores.max(axis=1, keepdims=True) - checks.rounding(scores)


def winning_labels(scores: Floats) -> Ints:
    """y_i = argmax_q P_iq, with a tie going to the first class. (N, Q) -> (N,)."""
    return leading_classes(scores).argmax(axis=1)


def given_or_winning_labels(P: Floats, labels: ArrayLike | None) -> Ints:
    """The caller's labels (N,), checked against P (N, Q), or else P's own."""
    if labels is None:
        return winning_labels(P)
    return checks.class_indices("labels", labels, *P.shape)


def label_entries(P: Floats, labels: Ints) -> Floats:
    """Each row's entry for its label. (N, Q), (N,) -> (N,)."""
    return P[np.arange(len(P)), labels]
