"""Softmax regression under a Gaussian prior: `labels` (n,) ~ softmax(weights . terms)."""

from typing import NamedTuple

import numpy as np
import scipy

from ldlcc_ref.crossvote.ballots import softmax
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.labels import label_entries

NEWTON_STEPS = 100
SETTLED = 1e-9  # in nats, the gain that a further step promises


class Prior(NamedTuple):
    """A Gaussian for each weight, cut off below `lowest`."""

    centre: Floats
    deviation: Floats
    lowest: Floats


def fit_few(
    terms: Floats, labels: Ints, prior: Prior, importance: Floats | None = None
) -> tuple[Floats, bool]:
    """The most probable weights (K,) of a few `terms` (K, n, Q), and whether they converged.

    Each label counts by its `importance` (n,). This is Newton's method, by hand because every job
    runs it, and importing SciPy's optimiser would take longer than most jobs do.
    """
    counted = np.ones(len(labels)) if importance is None else importance
    precision = prior.deviation**-2
    given = terms[:, np.arange(len(labels)), labels]  # (K, n)

    def predict(weights: Floats) -> tuple[Floats, float]:
        P = softmax(np.tensordot(weights, terms, 1))
        surprise = -np.log(np.maximum(label_entries(P, labels), 1e-300))
        return P, float(counted @ surprise + precision @ (weights - prior.centre) ** 2 / 2)

    weights = prior.centre
    P, loss = predict(weights)
    for _ in range(NEWTON_STEPS):
        expected = np.einsum("knq,nq->kn", terms, P)
        gradient = (expected - given) @ counted + precision * (weights - prior.centre)
        squares = np.tensordot(terms * (counted[:, None] * P), terms, axes=((1, 2), (1, 2)))
        curvature = squares - (expected * counted) @ expected.T + np.diag(precision)
        free = (weights > prior.lowest) | (gradient < 0)
        step = np.zeros(len(weights))
        step[free] = np.linalg.solve(curvature[free][:, free], gradient[free])
        if step @ gradient < SETTLED:
            return weights, True
        while True:  # far from the best point, a whole step can overshoot
            moved = np.maximum(weights - step, prior.lowest)
            P, new_loss = predict(moved)
            if not new_loss > loss + SETTLED:
                break
            step /= 2
        weights = moved
        loss = new_loss
    return weights, False


def fit_many(
    terms: Floats, counts: "scipy.sparse.csr_array", labels: Ints, prior: Prior
) -> tuple[Floats, bool]:
    """The same (K + J,), with J further terms that are mostly 0: the columns of `counts` (n Q, J).

    J may be in the thousands, so the search is L-BFGS.
    """
    n_terms, n_rows, n_classes = terms.shape
    rows = np.arange(n_rows)
    transposed = counts.T

    def objective(steps: Floats) -> tuple[float, Floats]:
        """`steps` measures the weights from the prior's centre, in its deviations."""
        weights = prior.centre + steps * prior.deviation
        scores = np.tensordot(weights[:n_terms], terms, 1)
        scores += (counts @ weights[n_terms:]).reshape(n_rows, n_classes)
        logs = scipy.special.log_softmax(scores, axis=1)
        loss = steps @ steps / 2 - logs[rows, labels].sum()

        by_score = np.exp(logs)
        by_score[rows, labels] -= 1
        by_weight = np.append(np.tensordot(terms, by_score, 2), transposed @ by_score.ravel())
        return loss / n_rows, (by_weight * prior.deviation + steps) / n_rows

    bounds = scipy.optimize.Bounds((prior.lowest - prior.centre) / prior.deviation, np.inf)
    start = np.zeros(len(prior.centre))
    found = scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return prior.centre + found.x * prior.deviation, bool(found.success)
