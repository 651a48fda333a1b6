"""From label distributions to labels (section 3 of the paper)."""

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .checks import Floats, Ints, Mask

TOLERANCE = checks.ROUNDING[np.float64]
"""Probabilities in float64 that are this close are equal: they differ by rounding alone."""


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
