"""Softmax regression under a Gaussian prior.

Scores are held as (Q, n), classes first, where sums over the classes are several times as fast.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ldlcc_ref.paper.checks import Floats, Ints

_MOST_STEPS = 100
_SETTLED = 1e-9  # in nats, the gain that a further step promises

Linear = Callable[[Floats], Floats]


class Prior(NamedTuple):
    """A Gaussian for each of K weights, cut off below `lowest`."""

    centre: Floats
    deviation: Floats
    lowest: Floats


def softmax(scores: Floats, axis: int = -1) -> Floats:
    """Chances that sum to 1 along `axis`. SciPy's would slow the start of a process that serves."""
    weights = scores - scores.max(axis, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis, keepdims=True)
    return weights


def fit_terms(terms: list[Floats], labels: Ints, prior: Prior) -> tuple[Floats, float]:
    """`fit_softmax` for scores that are a weighted sum of K `terms`, (n, Q) each."""
    stacked = np.array([term.T for term in terms])
    return fit_softmax(
        lambda weights: np.tensordot(weights, stacked, 1),
        lambda errors: np.tensordot(stacked, errors, 2),
        labels,
        prior,
    )


def fit_softmax(
    scores_of: Linear, slopes_of: Linear, labels: Ints, prior: Prior
) -> tuple[Floats, float]:
    """The likeliest weights (K,), and their log loss on `labels` (n,) in nats.

    `scores_of` maps weights to scores (Q, n), and `slopes_of` is its transpose. This is Newton's
    method, by hand because importing SciPy's optimisers takes longer than most jobs do.
    """
    precision = prior.deviation**-2.0
    given = labels, np.arange(len(labels))

    def predict(weights: Floats) -> tuple[Floats, float, float]:
        P = softmax(scores_of(weights), axis=0)
        loss = -np.log(np.maximum(P[given], 1e-300)).sum()
        return P, loss, loss + precision @ (weights - prior.centre) ** 2 / 2

    def curvature(direction: Floats) -> Floats:
        change = P * scores_of(direction)
        return free * (slopes_of(change - P * change.sum(axis=0)) + precision * direction)

    weights = prior.centre
    P, loss, cost = predict(weights)
    for _ in range(_MOST_STEPS):
        errors = P.copy()
        errors[given] -= 1
        gradient = slopes_of(errors) + precision * (weights - prior.centre)
        free = (weights > prior.lowest) | (gradient < 0)
        step = _solve(curvature, free * gradient)
        if step @ gradient < _SETTLED:
            break
        before, cost_before = weights, cost
        while True:  # far from the best point, a whole step can overshoot
            weights = np.maximum(before - step, prior.lowest)
            P, loss, cost = predict(weights)
            if not cost > cost_before + _SETTLED:
                break
            step /= 2
    return weights, float(loss)


def _solve(matrix: Linear, target: Floats) -> Floats:
    """The x (K,) with matrix(x) = `target` to about four digits, by conjugate gradients."""
    x = np.zeros(len(target))
    residual = direction = target
    for _ in range(_MOST_STEPS):
        size = residual @ residual
        if size <= 1e-8 * (target @ target):
            break
        image = matrix(direction)
        length = size / (direction @ image)
        x += length * direction
        residual = residual - length * image
        direction = residual + (residual @ residual / size) * direction
    return x
