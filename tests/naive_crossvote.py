"""Slow, obvious twins of cross-vote and of agreement. A vote is (item, worker, label)."""

from fractions import Fraction
from itertools import permutations
from math import exp

import numpy as np

from naive import posterior_rows, vote_share_rows


def label_frequencies(rows, n_classes):
    labels = [label for _, _, label in rows]
    return np.array([(labels.count(c) + 1) / (len(rows) + n_classes) for c in range(n_classes)])


def skill_and_habit(known, prior, vote, skip_it):
    """Of the worker who cast `vote`. `known` maps votes to the chance that they were no guess."""
    own = [row for row in known if row[1] == vote[1] and not (skip_it and row == vote)]
    crowd = (sum(known.values()) + 20 * 0.7) / (len(known) + 20)
    alike = sum(1 - known[row] for row in own if row[2] == vote[2])
    return (
        (sum(known[row] for row in own) + 2 * crowd) / (len(own) + 2),
        (alike + 2 * prior[vote[2]]) / (sum(1 - known[row] for row in own) + 2),
    )


def judged_workers(rows, n_items, n_classes):
    """Each vote's (skill, habit) without it, and the posteriors under independent errors."""
    shared = [row for row in rows if sum(other[0] == row[0] for other in rows) > 1]
    prior, truth = label_frequencies(rows, n_classes), vote_share_rows(shared, n_items, n_classes)
    traits = {row: (0.7, prior[row[2]]) for row in rows}

    def chance(item, worker, label, c):
        skill, habit = traits[item, worker, label]
        return skill * (label == c) + (1 - skill) * habit

    def known():
        return {r: truth[r[0], r[2]] * traits[r][0] / chance(*r, r[2]) for r in shared}

    def chance_with_confusions(item, worker, label, c):
        own = [(i, said) for i, w, said in shared if w == worker and i != item]
        given = sum(truth[i, c] for i, said in own if said == label)
        return (given + 5 * chance(item, worker, label, c)) / (sum(truth[i, c] for i, _ in own) + 5)

    for _ in range(30):
        before = known()
        traits = {row: skill_and_habit(before, prior, row, False) for row in rows}
        truth = posterior_rows(shared, truth, 1, chance)
    without_own = np.array([skill_and_habit(known(), prior, row, True) for row in rows])
    return without_own, posterior_rows(shared, truth, 1, chance_with_confusions, judged=rows)


def vote_evidence(rows, skill, prior, item, hidden=None):
    """The three terms (3, Q) from the votes on `item`, but for rows[hidden]."""
    support, affinity = np.zeros(len(prior)), np.zeros(len(prior))
    for v, (i, _, label) in enumerate(rows):
        if i != item or v == hidden:
            continue
        met = prior.copy()
        for elsewhere, worker, said in rows:
            if elsewhere != item and said == label:
                others = [c for j, w, c in rows if j == elsewhere and w != worker]
                for c in others:
                    met[c] += 1 / len(others)
        support[label] += skill[v]
        affinity += skill[v] * np.log(met / met.sum() / prior)
    return np.array([np.log(prior), np.log(support + prior / 2), affinity / (support.sum() + 0.5)])


def kernel_ridge_prediction(X, targets, training, at, rate, ridge):
    """Exact RBF kernel ridge regression, fitted on the rows `training`, at the row `at`."""

    def kernel(i, j):
        return exp(-rate * sum((X[i] - X[j]) ** 2))

    gram = np.array([[kernel(i, j) for j in training] for i in training])
    solution = np.linalg.solve(gram + ridge * np.eye(len(training)), targets[training])
    return np.array([kernel(at, j) for j in training]) @ solution


def alpha_from_pairs(rows):
    """Nominal alpha of rows (item, worker, label), by listing pairs. None when undefined."""
    by_item = {}
    for item, _, label in rows:
        by_item.setdefault(item, []).append(label)
    units = [labels for labels in by_item.values() if len(labels) > 1]
    values = [label for labels in units for label in labels]
    if len(set(values)) < 2:
        return None
    within = sum(
        Fraction(a != b, len(labels) - 1) for labels in units for a, b in permutations(labels, 2)
    )
    anywhere = sum(a != b for a, b in permutations(values, 2))
    return float(1 - within / Fraction(anywhere, len(values) - 1))
