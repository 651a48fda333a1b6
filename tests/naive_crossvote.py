"""Slow, obvious twins of cross-vote and of agreement. A vote is (item, worker, label), in codes.

Equation numbers are those of docs/crossvote.md. The twin is for jobs too small to be sampled or to
show copies, and takes any gold to be random and unsurprising.
"""

from collections import Counter
from fractions import Fraction
from itertools import permutations, product
from math import log

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax


def cross_vote(
    rows,
    n_items,
    n_classes,
    *,
    X=None,
    probabilities=None,
    gold=None,
    random_gold=False,
    ordered=False,
):
    """The distributions, the loss on hidden votes, and that of the other votes' shares."""
    crowd = Crowd(rows, n_items, n_classes, ordered)
    outside = [] if X is None else [(from_features(crowd, X), 5.0)]
    if probabilities is not None:
        outside.append((np.log(probabilities + 0.02 / n_classes), 0.5))

    def terms(item, votes):
        return np.array([crowd.score(votes), np.log(crowd.f), *(x[item] for x, _ in outside)])

    hidden = [(vote, [v for v in crowd.on[vote[0]] if v != vote]) for vote in rows]
    weights = np.append(1.0, np.zeros(1 + len(outside)))
    if outside:  # Eq. 8
        examples = np.array([terms(vote[0], rest) for vote, rest in hidden])
        labels = [vote[2] for vote in rows]
        priors = [(0.6, 0.3, 0), (0.4, 0.5, None), *((0, spread, 0) for _, spread in outside)]
        change = most_probable(examples, labels, priors)
        alone = most_probable(examples[:, :2], labels, priors[:2])
        change[:2] -= alone
        weights += change / max(alone[0], 0.4)

    def distribution(item, votes):
        return floored(softmax(weights @ terms(item, votes)))

    loss = [-log(distribution(v[0], rest) @ crowd.likelihood(v)) for v, rest in hidden]
    baseline = [
        -log((sum(other[2] == v[2] for other in rest) + crowd.f[v[2]]) / (len(rest) + 1))
        for v, rest in hidden
    ]
    P = np.array([distribution(item, votes) for item, votes in enumerate(crowd.on)])
    if gold is not None:
        P = with_gold(crowd, P, gold, {vote[1] for vote in rows} if random_gold else ())
    for item, votes in enumerate(crowd.on):
        P[item] = below_majority(P[item], votes, rows)
        if gold is not None and gold[item] >= 0:
            P[item] = crowd.eye[gold[item]]
    return P, np.mean(loss), np.mean(baseline)


def below_majority(row, votes, all_votes):
    """A class with one vote in the job gets at most half the chance of what most votes agree on."""
    counts = Counter(vote[2] for vote in votes)
    most = max(counts.values(), default=0)
    if most > 1:
        limit = max(row[label] for label in counts if counts[label] == most) / 2
        for label, count in Counter(vote[2] for vote in all_votes).items():
            if count == 1:
                row[label] = min(row[label], limit)
    return row / row.sum()


class Crowd:
    def __init__(self, rows, n_items, n_classes, ordered):
        self.classes, self.eye = range(n_classes), np.eye(n_classes)
        self.on = [[vote for vote in rows if vote[0] == item] for item in range(n_items)]
        self.shared = [vote for vote in rows if len(self.on[vote[0]]) > 1]
        self.f = (sum(self.eye[vote[2]] for vote in rows) + 1) / (len(rows) + n_classes)
        self.ratio = np.ones((n_classes, n_classes))
        self.fit_skills()
        self.worth = {vote: self.traits(vote[1], without=vote) for vote in rows}
        self.fit_confusion()
        self.trust = 1 / (1 + 249 * self.dependence(rows))
        self.affinity = self.affinities(ordered)
        self.next_weights = self.fit_next_vote()

    def traits(self, worker, without=None):
        """Eq. 1: skill, and the chance of guessing each label."""
        own = [vote for vote in self.shared if vote[1] == worker and vote != without]
        known = sum(self.known[vote] for vote in own)
        guesses = sum((1 - self.known[vote]) * self.eye[vote[2]] for vote in own)
        skill = (known + 2 * self.crowd_skill) / (len(own) + 2)
        return skill, (1 - skill) * (guesses + 2 * self.f) / (len(own) - known + 2)

    def fit_skills(self):
        workers = {vote[1] for vote in self.shared}
        variety = {}
        for worker in workers:
            given = sum(self.eye[vote[2]] for vote in self.shared if vote[1] == worker)
            habit = (given + 2 * self.f) / (given.sum() + 2)
            said = list({v[2] for votes in self.on for v in votes if v[1] == worker})
            variety[worker] = (1 - sum(habit[said] ** 2)) / (1 - self.f @ self.f + 1e-12)
        truth = {}
        for item in {vote[0] for vote in self.shared}:
            support = sum(np.clip(variety[w], 1e-6, 1) * self.eye[c] for _, w, c in self.on[item])
            truth[item] = support / support.sum()

        traits, self.prior, before = dict.fromkeys(workers, (0.7, 0.3 * self.f)), self.f, None
        for round_ in range(30):
            for _ in range(4):
                self.known = {
                    (i, w, c): truth[i][c] * traits[w][0] / (traits[w][0] + traits[w][1][c])
                    for i, w, c in self.shared
                }
                self.crowd_skill = (sum(self.known.values()) + 20 * 0.7) / (len(self.shared) + 20)
                traits = {worker: self.traits(worker) for worker in workers}
            hits = Counter()
            for item, worker, label in self.shared:
                hits[worker, label] += truth[item][label]
            moved = sum(abs(hits[key] - before[key]) for key in hits) if before else np.inf
            if round_ == 29 or moved < 1e-4 * len(self.shared):
                break
            before = hits
            for item in truth:
                each = [traits[w][0] * self.eye[c] + traits[w][1][c] for _, w, c in self.on[item]]
                truth[item] = softmax(np.log(self.prior) + np.log(each).sum(axis=0))
            self.prior = (sum(truth.values(), 0 * self.f) + 1) / (len(truth) + len(self.f))

    def table(self, worker):
        """P(label | class) by label and class, before it is normalised."""
        skill, guess = self.traits(worker)
        return (guess[:, None] + skill * self.eye) * self.ratio

    def likelihood(self, vote):
        """P(vote | each class), by what the worker's other votes show."""
        (skill, guess), label = self.worth[vote], vote[2]
        chance = (skill * self.eye[label] + guess[label]) * self.ratio[label]
        return chance / self.table(vote[1]).sum(axis=0)

    def independent(self, votes):
        """Eq. 3."""
        return np.log(self.prior) + sum(np.log(self.likelihood(vote)) for vote in votes)

    def fit_confusion(self):
        """Eq. 2."""
        truth = {vote[0]: softmax(self.independent(self.on[vote[0]])) for vote in self.shared}
        observed = sum(np.outer(self.eye[label], truth[item]) for item, _, label in self.shared)
        expected = sum(self.table(worker) * truth[item] for item, worker, _ in self.shared)
        self.ratio = self.ratio * (observed + 5) / (expected + 5)
        self.prior = (sum(truth.values(), 0 * self.f) + 1) / (len(truth) + len(self.f))

    def dependence(self, rows):
        """Eq. 4."""
        covariance = variance = 0
        for votes in self.on:
            truth = softmax(self.independent(votes))
            recall = {v: np.diag(self.table(v[1])) / self.table(v[1]).sum(axis=0) for v in votes}
            for u, v in permutations(votes, 2):
                covariance += truth @ ((self.eye[u[2]] - recall[u]) * (self.eye[v[2]] - recall[v]))
                variance += truth @ (recall[u] * (1 - recall[u]))
        good_skill = np.quantile([self.worth[vote][0] for vote in rows], 0.9)
        measured = min(max(covariance, -covariance / 2) / variance, 1) if variance > 1e-9 else 0
        return measured + (1 - good_skill) ** 2

    def affinities(self, ordered):
        """Eq. 5."""
        usual = self.crowd_skill**2
        met = 5 * (usual * self.eye + (1 - usual) * self.f)
        for votes in self.on:
            for u, v in permutations(votes, 2):
                met[u[2], v[2]] += self.worth[u][0] * self.worth[v][0] / usual / (len(votes) - 1)
        by_chance = np.outer(met.sum(axis=1), met.sum(axis=0)) / met.sum()
        affinity, cells = np.empty(met.shape), list(product(self.classes, repeat=2))
        for a, b in cells:
            alike = [(c, d) for c, d in cells if abs(c - d) == abs(a - b)] if ordered else [(a, b)]
            affinity[a, b] = log(sum(met[k] for k in alike) / sum(by_chance[k] for k in alike))
        return affinity

    def terms(self, votes):
        """Those of Eq. 6."""
        support = sum((self.worth[vote][0] * self.eye[vote[2]] for vote in votes), 0 * self.f)
        affinity = support @ self.affinity / (support.sum() + 0.5)
        gap = self.independent(votes).max() - self.independent(votes)
        share = np.log(support + 0.5 * self.f)
        return np.array([share, affinity, -2 * np.arcsinh(gap / 2), np.log(self.f)])

    def fit_next_vote(self):
        """The weights of Eq. 6. That of the share may be as low as minus half the third."""
        if not self.shared:
            return np.array([0, 0, 1, 0])
        examples = []
        for vote in self.shared:
            share, affinity, compressed, common = self.terms(set(self.on[vote[0]]) - {vote})
            examples.append([share, affinity, compressed - share / 2, common])
        importance = np.array([self.worth[vote][0] ** 2 for vote in self.shared])
        importance *= len(self.shared) / len(self.worth) / importance.mean()
        priors = [(0.5, 0.3, 0), (0, 0.5, 0), (1, 0.3, 0), (0, 0.3, None)]
        labels = [vote[2] for vote in self.shared]
        weights = most_probable(np.array(examples), labels, priors, importance)
        weights[0] -= weights[2] / 2
        return weights

    def score(self, votes):
        """Eq. 7."""
        terms = self.terms(votes)
        cautious = 0.792 * self.next_weights @ terms + 0.047 * terms[0]
        independent = self.independent(votes)
        return (1 - self.trust) * cautious + self.trust * (independent - independent.max())


def with_gold(crowd, P, gold, workers):
    """Eq. 9, with a weight for each of `workers`."""
    terms = []
    for row, votes in zip(P, crowd.on, strict=True):
        said = [sum((crowd.eye[v[2]] for v in votes if v[1] == w), 0 * row) for w in workers]
        terms.append([np.log(row), *crowd.terms(votes), *crowd.eye, *said])
    terms = np.array(terms)
    spreads = [0.3, 0.6, 0.3, 0.4] + [0.4] * len(crowd.f) + [0.3] * len(workers)
    priors = [(1, 0.3, 0.05), *((0, spread, None) for spread in spreads)]
    weights = most_probable(terms[gold >= 0], gold[gold >= 0], priors)
    return np.array([floored(softmax(weights @ own)) for own in terms])


def most_probable(examples, labels, priors, importance=1):
    """Softmax weights for examples (n, terms, Q). A prior is (centre, deviation, lowest)."""
    centre, deviation, lowest = zip(*priors, strict=True)

    def loss(weights):
        chances = softmax(weights @ examples, axis=1)[range(len(labels)), labels]
        penalty = np.sum(((weights - centre) / deviation) ** 2) / 2
        return penalty - np.sum(importance * np.log(chances))

    return minimize(loss, centre, bounds=[(low, None) for low in lowest], tol=1e-13).x


def floored(row):
    return 0.9999 * row + 0.0001 / len(row)


def from_features(crowd, X):
    """Each item's centred vote shares, by the best kernel ridge regression on the other items."""
    voted = [item for item, votes in enumerate(crowd.on) if votes]
    X = X / X[voted].std(axis=0)
    shares = np.zeros((len(X), len(crowd.f)))
    shares[voted] = [np.mean([crowd.eye[vote[2]] for vote in crowd.on[i]], axis=0) for i in voted]
    shares -= shares[voted].mean(axis=0)
    scale = np.median([sum((X[i] - X[j]) ** 2) for i, j in permutations(voted, 2)])
    candidates = [
        np.array(
            [
                kernel_ridge(X, shares, [j for j in voted if j != i], i, sharpness / scale, ridge)
                for i in range(len(X))
            ]
        )
        for sharpness, ridge in product([0.25, 1, 4], [0.03, 0.1, 0.3, 1, 3, 10, 30])
    ]
    return min(candidates, key=lambda found: np.sum((found - shares)[voted] ** 2))


def kernel_ridge(X, targets, training, at, rate, ridge):
    """Exact RBF kernel ridge regression, fitted on the rows `training`, at the row `at`."""
    kernel = np.exp(-rate * ((X[:, None] - X[training]) ** 2).sum(axis=2))
    solution = np.linalg.solve(kernel[training] + ridge * np.eye(len(training)), targets[training])
    return kernel[at] @ solution


def alpha_from_pairs(rows, ordered=False):
    """Alpha of rows (item, worker, label), by listing pairs. None when undefined."""
    by_item = {}
    for item, _, label in rows:
        by_item.setdefault(item, []).append(label)
    units = [labels for labels in by_item.values() if len(labels) > 1]
    values = [label for labels in units for label in labels]
    if len(set(values)) < 2:
        return None

    def distance(a, b):
        if not ordered:
            return Fraction(a != b)
        between = sum(min(a, b) <= value <= max(a, b) for value in values)
        return (between - Fraction(values.count(a) + values.count(b), 2)) ** 2

    within = sum(
        distance(*pair) / (len(unit) - 1) for unit in units for pair in permutations(unit, 2)
    )
    anywhere = sum(distance(*pair) for pair in permutations(values, 2))
    return float(1 - within / (anywhere / (len(values) - 1)))
