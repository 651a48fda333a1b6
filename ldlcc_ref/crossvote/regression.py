"""Softmax regression under a Gaussian prior, which hidden votes and gold labels both use."""

import numpy as np
import scipy

from ldlcc_ref.paper.checks import Floats, Ints


def fit_softmax(
    terms: Floats, labels: Ints, centre: Floats, deviation: Floats, lowest: Floats
) -> tuple[Floats, bool]:
    """The most probable point for `labels` (n,) ~ softmax(weights . terms + offsets).

    `terms` is (K, n, Q). The point is the K weights, then Q offsets if the prior's `centre`,
    `deviation` and `lowest` are that long. Also returns whether the search converged.
    """
    rows, n_terms = np.arange(len(labels)), len(terms)
    has_offsets = len(centre) > n_terms

    def objective(steps: Floats) -> tuple[float, Floats]:
        point = centre + steps * deviation
        scores = np.tensordot(point[:n_terms], terms, 1) + (point[n_terms:] if has_offsets else 0)
        logs = scipy.special.log_softmax(scores, axis=1)
        by_score = np.exp(logs)
        by_score[rows, labels] -= 1
        slopes = np.append(np.tensordot(terms, by_score, 2), by_score.sum(axis=0))[: len(centre)]
        loss = steps @ steps / 2 - logs[rows, labels].sum()
        return loss / len(rows), (slopes * deviation + steps) / len(rows)

    bounds = scipy.optimize.Bounds((lowest - centre) / deviation, np.inf)
    start = np.zeros(len(centre))
    found = scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return centre + found.x * deviation, bool(found.success)
