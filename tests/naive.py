"""Slow, obvious twins of the package's routines. Nothing here imports ldlcc_ref."""

from fractions import Fraction
from itertools import combinations
from math import comb, dist, log, sqrt

import numpy as np

# The core


def neighbors(X, k, among=None):
    """Sort all of a row's squared distances, summed column by column in float64."""
    X = np.asarray(X, np.float64)
    allowed = np.arange(len(X)) if among is None else np.flatnonzero(among)
    result = []
    for i, row in enumerate(X):
        others = allowed[allowed != i]
        squares = np.cumsum((X[others] - row) ** 2, axis=1)[:, -1]
        result.append(others[np.argsort(squares, kind="stable")[:k]])
    return np.array(result)


def slopes_by_differences(function, parameters, step=1e-6):
    """Central differences of function() by each entry of `parameters`, which it reads."""
    slopes = np.zeros_like(parameters)
    for index in np.ndindex(parameters.shape):
        value = parameters[index]
        parameters[index] = value + step
        above = function()
        parameters[index] = value - step
        slopes[index] = (above - function()) / (2 * step)
        parameters[index] = value
    return slopes


def adam(theta, gradients, rate):
    """Algorithm 1 of Kingma and Ba, for one number."""
    m = v = 0.0
    for t, g in enumerate(gradients, 1):
        m = 0.9 * m + 0.1 * g
        v = 0.999 * v + 0.001 * g * g
        theta -= rate * (m / (1 - 0.9**t)) / (sqrt(v / (1 - 0.999**t)) + 1e-8)
    return theta


def ece(confidence, correct, bins):
    """Eq. 3 in exact fractions."""
    total = Fraction(0)
    for t in range(1, bins + 1):
        low, high = Fraction(t - 1, bins) if t > 1 else -1, Fraction(t, bins)
        inside = [(c, r) for c, r in zip(confidence, correct, strict=True) if low < c <= high]
        total += abs(sum(r - c for c, r in inside))
    return float(total / len(confidence))


def auroc(confidence, correct):
    right = [c for c, r in zip(confidence, correct, strict=True) if r]
    wrong = [c for c, r in zip(confidence, correct, strict=True) if not r]
    return np.mean([(a > b) + (a == b) / 2 for a in right for b in wrong])


# The aggregators. A grid is items x workers, with -1 for no vote.


def as_shares(values):
    values = np.array(values, float)
    return values / values.sum() if values.sum() > 0 else np.full(len(values), 1 / len(values))


def softmax_of(scores):
    return as_shares(np.exp(np.array(scores) - max(scores)))


def first_best(scores):
    return next(q for q, score in enumerate(scores) if score >= max(scores) - 1e-12)


def lead_of_best(values):
    return sorted(values)[-1] - sorted(values)[-2]


def grid_scores(grid, n_classes, weights):
    return np.array([[weights[row == q].sum() for q in range(n_classes)] for row in grid])


def grid_shares(grid, n_classes):
    return np.array([as_shares([sum(row == q) for q in range(n_classes)]) for row in grid])


def share_equal(first, second, otherwise):
    both = [a == b for a, b in zip(first, second, strict=True) if a >= 0 and b >= 0]
    return sum(both) / len(both) if both else otherwise


def iwmv_labels(grid, n_classes):
    weights, labels = np.ones(grid.shape[1]), None
    for _ in range(51):
        previous, labels = labels, [first_best(s) for s in grid_scores(grid, n_classes, weights)]
        if labels == previous:
            break
        accuracy = [share_equal(column, labels, 1 / n_classes) for column in grid.T]
        weights = n_classes * np.array(accuracy) - 1
    return labels


def lagnn_untrained(grid, n_classes):
    columns = [column for column in grid.T if (column >= 0).any()]
    B = np.array([[share_equal(r, s, 0.5) for s in columns] for r in columns])
    A = B / np.sqrt(np.outer(B.sum(axis=1), B.sum(axis=1)))
    items = np.transpose(columns)
    scores = [[(A @ A @ A @ (row == q)).sum() for q in range(n_classes)] for row in items]
    return np.array([softmax_of(row) for row in scores])


def crowd_layer_loss(grid, outputs, matrices):
    return -sum(
        np.log(softmax_of(softmax_of(outputs[i]) @ matrices[r])[grid[i, r]])
        for i, r in np.argwhere(grid >= 0)
    )


def convex_weights_by_subsets(point, neighbours):
    k, gram = len(neighbours), (point - neighbours) @ (point - neighbours).T
    if np.trace(gram) == 0:
        return np.full(k, 1 / k)
    gram, best = gram / np.trace(gram) + 1e-9 * np.eye(k), np.zeros(k)
    for size in range(1, k + 1):
        for subset in map(list, combinations(range(k), size)):
            v = np.zeros(k)
            v[subset] = np.linalg.solve(gram[np.ix_(subset, subset)], np.ones(size))
            if (v[subset] > 0).all() and v.sum() > best.sum():
                best = v
    return best / best.sum()


def propagated_distributions(grid, X, start, k=5, eta=0.5):
    (N, Q), X = start.shape, (X - X.min(axis=0)) / np.ptp(X, axis=0)
    W, alpha = np.zeros((N, N)), np.full((N, 1), eta)
    for i in range(N):
        near = sorted(set(range(N)) - {i}, key=lambda j: (dist(X[i], X[j]), j))[:k]
        W[i, near] = convex_weights_by_subsets(X[i], X[near])
        n = int(sum(grid[i] >= 0))
        for q in range(Q):
            tail = sum(comb(n + 1, j) for j in range(sum(grid[i] == q) + 1, n + 2)) / 2 ** (n + 1)
            alpha[i] += min(tail, 1 - tail) / Q
    U = start
    for _ in range(1000):
        U = alpha * (W @ U) + (1 - alpha) * start
    return U


def eldp_style_start(grid, X, n_classes):
    X, weights = (X - X.min(axis=0)) / np.ptp(X, axis=0), []
    for r in range(grid.shape[1]):
        rows = [row for row in grid if row[r] >= 0 and sum(row >= 0) > 1]
        agreement = sum((sum(row == row[r]) - 1) / (sum(row >= 0) - 1) for row in rows)
        weights.append((agreement + 1 / n_classes) / (len(rows) + 1))
    G = np.array([as_shares(s) for s in grid_scores(grid, n_classes, np.array(weights))])
    labels, margin = np.array([first_best(g) for g in G]), np.array([lead_of_best(g) for g in G])
    reliable = [
        i
        for i in range(len(G))
        if (grid[i] >= 0).any() and margin[i] >= margin[labels == labels[i]].mean() - 1e-12
    ]
    for i in set(range(len(G))) - set(reliable):
        spans = [[dist(X[i], X[j]) for j in reliable if labels[j] == q] for q in range(n_classes)]
        G[i] = (G[i] + as_shares([1 / (np.mean(s) + 1e-12) if s else 0 for s in spans])) / 2
    return G


def kfnn_distributions(grid, X, n_classes):
    N, identity, E = len(X), np.eye(X.shape[1]), grid_shares(grid, n_classes)
    voted = [i for i in range(N) if (grid[i] >= 0).any()]
    groups = [X[[i for i in voted if first_best(E[i]) == q]] for q in range(n_classes)]
    inverses = [
        np.linalg.inv(np.cov(g.T) + identity / 10) if len(g) > 1 else identity * (10, 1)[len(g)]
        for g in groups
    ]

    def length(v, q):
        return sqrt(v @ inverses[q] @ v)

    if min(map(len, groups)) >= 10:
        for i in range(N):
            c = np.array([length(X[i] - g.mean(axis=0), q) for q, g in enumerate(groups)])
            E[i] = as_shares(E[i] + (c.max() - c) / (c.max() - c.min()))
    P = E.copy()
    for i in voted:
        D = [sum(length(X[i] - X[j], q) for q in range(n_classes)) for j in range(N)]
        order = sorted(range(N), key=lambda j: (j != i, D[j], j))[: max(1, N // (2 * n_classes))]
        terms = [share_equal(grid[i], grid[j], 0) * E[j] for j in order]
        H = [as_shares(sum(terms[: size + 1])) for size in range(len(terms))]
        filtered, state, variance = [lead_of_best(H[0])], 0, 1
        for h in H[1:]:
            gain = (variance + 0.1) / (variance + 1.1)
            state, variance = (
                state + gain * (lead_of_best(h) - state),
                (1 - gain) * (variance + 0.1),
            )
            filtered.append(state)
        P[i] = H[first_best(filtered)]
    return P


def clnc_style_scores(X, P, confidence, logistic, k=5):
    """The clean mask and scores. logistic(X_clean, labels_clean, X) gives class probabilities."""
    (N, Q), X = P.shape, (X - X.mean(axis=0)) / X.std(axis=0)
    y = np.array([first_best(row) for row in P])
    clean = np.array([confidence[i] >= confidence[y == y[i]].mean() - 1e-12 for i in range(N)])
    linear, scores = np.zeros((N, Q)), P.copy()
    linear[:, sorted(set(y[clean]))] = logistic(X[clean], y[clean], X)
    for i in np.flatnonzero(~clean):
        near = sorted(np.flatnonzero(clean), key=lambda j: (dist(X[i], X[j]), j))[:k]
        shares = as_shares([sum(y[near] == q) for q in range(Q)])
        scores[i] = as_shares(P[i] * ((shares + linear[i]) / 2 + 1 / Q))
    return clean, scores


# Dawid-Skene. A vote is (item, worker, label), in codes.


def vote_share_rows(rows, n_items, n_classes):
    shares = np.full((n_items, n_classes), 1 / n_classes)
    for item in {i for i, _, _ in rows}:
        labels = [label for i, _, label in rows if i == item]
        shares[item] = [labels.count(c) / len(labels) for c in range(n_classes)]
    return shares


def posterior_rows(rows, truth, smoothing, chance):
    """Bayes' rule on each item, with chance(item, worker, label, true class)."""
    prior = truth[list({i for i, _, _ in rows})].sum(axis=0) + smoothing
    logs = np.tile(np.log(prior), (len(truth), 1))
    for item, worker, label in rows:
        for c in range(len(prior)):
            logs[item, c] += log(chance(item, worker, label, c))
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def dawid_skene_round(rows, truth, shrinkage):
    n_classes = truth.shape[1]

    def chance(item, worker, label, c):
        pooled = sum(truth[i, c] for i, _, said in rows if said == label) + 1 / n_classes
        pooled /= sum(truth[i, c] for i, _, _ in rows) + 1
        own = [(i, said) for i, w, said in rows if w == worker]
        given = sum(truth[i, c] for i, said in own if said == label)
        return (given + shrinkage * pooled) / (sum(truth[i, c] for i, _ in own) + shrinkage)

    return posterior_rows(rows, truth, shrinkage, chance)


# Decisions


def most_labels_reaching(confidences, target):
    """The size of the largest set {confidence >= t} with a mean of at least `target`."""
    groups = [[c for c in confidences if c >= threshold] for threshold in confidences]
    return max((len(g) for g in groups if sum(g) >= target * len(g)), default=0)
