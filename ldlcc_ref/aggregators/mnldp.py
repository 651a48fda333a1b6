"""Multiple noisy label distribution propagation (Zhang, Jiang and Xu 2019; Jiang et al. 2022)."""

from numbers import Real

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.aggregators.needs import required_features
from ldlcc_ref.aggregators.rows import normalize_rows, sparse_rows
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Progress, no_progress
from ldlcc_ref.paper.fast.threads import row_blocks
from ldlcc_ref.paper.neighbors import nearest_neighbors
from ldlcc_ref.paper.scaling import min_max_scale
from ldlcc_ref.votes import Votes

_RIDGE = 1e-9  # makes the weights unique when neighbours are collinear
_SETTLED = 1e-10
_MAX_ROUNDS = 1000


def mnldp(
    votes: Votes,
    X: ArrayLike | None,
    *,
    k: int = 5,
    eta: float = 0.5,
    progress: Progress = no_progress,
) -> Floats:
    """Vote shares (N, Q), mixed with those of the k nearest items in min-max scaled X (N, M).

    votes: the job.
    X: the features (N, M), not yet scaled, with a row for each of `votes.items`.
    k: how many neighbours an item draws on.
    eta: the least share that an item takes from its neighbours, from 0 to 0.5.
    progress: called as `progress(stage, done, total)` during long work.

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2], list("xyzxy"), list("AABBB"))
    >>> mnldp(votes, [[0.0], [1.0]]).round(2).tolist()
    [[0.25, 0.75], [0.16, 0.84]]
    """
    scaled = min_max_scale(required_features("MNLDP", votes, X))
    return propagate(majority_vote(votes), scaled, neighbor_share(votes, eta), k, progress)


def neighbor_share(votes: Votes, eta: float) -> Floats:
    """alpha_i = eta + mean_q min(T_iq, 1 - T_iq), larger where the votes leave doubt. (N,).

    T_iq = I_0.5(n_iq + 1, n_i - n_iq + 1) is the chance that class q's true share is below half.
    """
    if not isinstance(eta, Real) or not 0 <= eta <= 0.5:
        raise ValueError(f"eta must be a number from 0 to 0.5, not {eta!r}")
    counts = votes.counts()
    others = counts.sum(axis=1, keepdims=True) - counts
    below_half = scipy.special.betainc(counts + 1, others + 1, 0.5)
    return eta + np.minimum(below_half, 1 - below_half).mean(axis=1)


def propagate(start: Floats, X: Floats, alpha: Floats, k: int, progress: Progress) -> Floats:
    """Repeat U_i <- alpha_i sum_j W_ij U_j + (1 - alpha_i) start_i until it settles. (N, Q).

    The closed form is no use: its matrix can be singular where alpha_i is 1.
    """
    k = min(checks.whole_number("k", k, 1), len(X) - 1)
    if k == 0:
        return start
    neighbors = nearest_neighbors(X, k, progress=progress)
    taken = alpha[:, None] * neighbor_weights(X, neighbors, progress)
    from_neighbors = sparse_rows(taken, neighbors, len(X))
    own = (1 - alpha[:, None]) * start
    U = start
    for done in range(_MAX_ROUNDS):
        progress("propagating", done, _MAX_ROUNDS)
        previous = U
        U = from_neighbors @ U + own
        if np.abs(U - previous).max() < _SETTLED:
            break
    progress("propagating", _MAX_ROUNDS, _MAX_ROUNDS)
    return normalize_rows(U)


def neighbor_weights(X: Floats, neighbors: Ints, progress: Progress) -> Floats:
    """The convex weights (N, k) that best rebuild each row of X (N, M) from its neighbours (N, k).

    With G_ab = (x_i - x_a) . (x_i - x_b) = (L L^T)_ab, they minimise w^T G w. Non-negative least
    squares on ||L^T v||^2 + (sum v - 1)^2 gives a multiple of that w.
    """
    k = neighbors.shape[1]
    weights = np.empty(neighbors.shape)
    target = np.append(np.zeros(k), 1)
    for rows in row_blocks(len(X), 1024):
        offsets = X[rows, None].astype(np.float64) - X[neighbors[rows]]
        gram = offsets @ offsets.mT
        trace = np.trace(gram, axis1=1, axis2=2)[:, None, None]
        roots = np.linalg.cholesky(gram / np.where(trace > 0, trace, 1) + _RIDGE * np.eye(k))
        systems = np.concatenate([roots.mT, np.ones((len(roots), 1, k))], axis=1)
        weights[rows] = [scipy.optimize.nnls(A, target, maxiter=100 * k)[0] for A in systems]
        progress("weighting neighbours", rows.stop, len(X))
    return normalize_rows(weights)
