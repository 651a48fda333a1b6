"""From label distributions to labels (section 3 of the paper)."""

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask

TOLERANCE = 1e-12
"""Probabilities this close are equal: they differ by rounding alone."""


def leading_classes(scores: Floats) -> Mask:
    """The classes that share each row's maximum. (N, Q) -> (N, Q); several make a tie."""
    return scores >= scores.max(axis=1, keepdims=True) - TOLERANCE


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
