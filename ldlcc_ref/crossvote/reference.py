"""Cross-vote from votes alone, in plain NumPy, for reading. It specifies Eq. 1 to 5.

Vote v is worker[v] giving item[v] the class label[v]. There are V votes, N items, R workers and Q
classes. Nothing here is checked or tuned: `ldlcc_ref.cross_vote` is, and it gives the same answer
on a job without copies, rules or stray labels, if that is small enough to hide every vote.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

Array = NDArray[Any]


def cross_vote(item: Array, worker: Array, label: Array, N: int, Q: int) -> tuple[Array, float]:
    """Each item's distribution (N, Q), and the trust that the workers err independently."""
    on = np.eye(N)[item]  # (V, N)
    by = np.eye(worker.max() + 1)[worker]  # (V, R)
    said = np.eye(Q)[label]  # (V, Q)
    f = (said.sum(axis=0) + 1) / (len(label) + Q)
    shared = on @ on.sum(axis=0) > 1  # (V,) the item has another vote
    skill, guess, mean_skill, prior = _fit_workers(on, by, said, shared, f)  # Eq. 1
    lift = said * np.log(1 + skill / guess)

    # The rest of each shared vote's item, read by Eq. 2 and by Eq. 3.
    others = (on @ on.T - np.eye(len(label)))[shared]
    by_bayes = softmax(others @ lift + np.log(prior), axis=1)
    by_shares = _normalised(others @ (said * skill) + f / 2)
    beyond_chance, all_guess = _agreement(others, by[shared], said, shared, by_bayes - prior)

    trust = 0.0
    if beyond_chance:  # Eq. 4: predict each hidden vote from each reading of the rest
        hidden = said[shared]
        mean_lift = said * np.log(1 + mean_skill / ((1 - mean_skill) * f))
        alike = softmax(others @ mean_lift + np.log(prior), axis=1)
        B, A, S = (skill[shared] * rest + guess[shared] for rest in (by_bayes, alike, by_shares))
        habits = [guess[shared], np.broadcast_to(f, B.shape)]
        with_all = _least_loss([B, A, S], habits, hidden)
        in_favour = max(-np.sum(hidden * np.log(S)) - with_all, 0)
        against = max(_least_loss([B, A], habits, hidden) - with_all, 0)
        against += _confusion(by_bayes, B, hidden)
        reach = np.mean(1 - 1 / others.sum(axis=1) ** 2)
        trust = reach * in_favour**2 / (in_favour**2 + (50 * (against + 1)) ** 2)

    bayes = on.T @ lift + np.log(prior)  # Eq. 2
    shares = np.log(on.T @ (said * skill) + (5 if all_guess else 0.5) * f)  # Eq. 3
    P = softmax((1 - trust) * 1.1 * shares + trust * bayes, axis=1)  # Eq. 5
    return 0.9999 * P + 0.0001 / Q, trust


def _fit_workers(
    on: Array, by: Array, said: Array, shared: Array, f: Array
) -> tuple[Array, Array, float, Array]:
    """Skill (V, 1) and guesses (V, Q) by each worker's other votes; mean skill; the prior (Q,)."""
    Q = len(f)
    counted = said * shared[:, None]  # (V, Q)
    given = by.T @ counted  # (R, Q)
    has_two = on.sum(axis=0) > 1

    def estimate(given: Array, known: Array, mean_skill: float) -> tuple[Array, Array]:
        skill = (known.sum(axis=1) + 2 * mean_skill) / (given.sum(axis=1) + 2)
        return skill[:, None], (1 - skill[:, None]) * _normalised(given - known + Q**2 * f)

    def mean_skill(known: Array) -> float:
        return (known.sum() + 20 * 0.7) / (given.sum() + 20)

    # To start with, a worker counts as far as their answers vary.
    habit = _normalised(given + 2 * f) * (by.T @ said > 0)
    variety = np.clip((1 - np.sum(habit**2, axis=1)) / (1 - f @ f + 1e-12), 1e-6, 1)
    truth = _normalised(on.T @ (said * (by @ variety)[:, None]) + 1e-300)  # (N, Q)
    hits = by.T @ (counted * (on @ truth))  # (R, Q) right votes
    known_if_right = 0.7 / (0.7 + 0.3 * f)
    for _ in range(30):  # expectation-maximisation
        known_before = hits * known_if_right
        for _ in range(4):
            known = hits * known_if_right
            skill, guess = estimate(given, known, mean_skill(known))
            known_if_right = skill / (skill + guess)
        prior = _normalised(has_two @ truth + 1)
        truth = softmax(on.T @ (said * (by @ np.log(1 + skill / guess))) + np.log(prior), axis=1)
        hits = by.T @ (counted * (on @ truth))
        if np.abs(hits * known_if_right - known_before).sum() <= 1e-4 * given.sum():
            break

    own = counted * (on @ truth) * (by @ known_if_right)  # (V, Q) the vote was known
    skill, guess = estimate(by @ given - counted, by @ by.T @ own - own, mean_skill(own))
    return skill, guess, mean_skill(own), _normalised(has_two @ truth + 1)


def _agreement(
    others: Array, by: Array, said: Array, shared: Array, excess: Array
) -> tuple[bool, bool]:
    """Whether the crowd or a worker is five standard errors above chance, and whether all guess."""
    own = np.sum(excess * said[shared], axis=1)
    best_worker = np.max(own @ by / np.sqrt(own**2 @ by + 1))
    if np.count_nonzero(said[shared].sum(axis=0)) < 2:
        return best_worker > 5, False
    p = said[shared].mean(axis=0)
    agreed = np.mean(np.sum(_normalised(others @ said) * said[shared], axis=1))
    kappa = (agreed - p @ p) / (1 - p @ p)
    variance = (p @ p + (p @ p) ** 2 - 2 * np.sum(p**3)) * np.sum(2 / others.sum(axis=1))
    error = np.sqrt(variance) / (len(own) * (1 - p @ p))
    beyond_chance = max(best_worker, kappa / error) > 5
    return beyond_chance, not beyond_chance and abs(kappa) + 2 * error < 0.1


def _least_loss(readings: list[Array], habits: list[Array], said: Array) -> float:
    """The log loss of the likeliest softmax of their logs. No reading counts against itself."""
    terms = np.log(readings + habits)
    centre = np.array([1 / len(readings)] * len(readings) + [0, 0])

    def loss(weights: Array) -> float:
        return -np.sum(said * log_softmax(np.tensordot(weights, terms, 1), axis=1))

    def cost(weights: Array) -> float:
        return loss(weights) + np.sum((weights - centre) ** 2) / 2

    bounds = [(0, np.inf)] * len(readings) + [(-np.inf, np.inf)] * 2
    return loss(minimize(cost, centre, jac="3-point", bounds=bounds, tol=1e-14).x)


def _confusion(posterior: Array, predicted: Array, said: Array) -> float:
    """Half the chi-square of which wrong labels each class gets, less 2 for each of its entries."""
    wrong = 1 - np.eye(said.shape[1])
    observed = wrong * (posterior.T @ said)
    expected = _normalised(wrong * (posterior.T @ predicted)) * observed.sum(axis=1, keepdims=True)
    variance = posterior.T**2 @ (predicted - predicted**2) + 1
    return max(np.sum((observed - expected) ** 2 / variance) / 2 - 2 * wrong.size, 0)


def _normalised(rows: Array) -> Array:
    return rows / rows.sum(axis=-1, keepdims=True)
