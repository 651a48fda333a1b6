"""Twenty methods, each with one slip of a kind that people make. They predate the kit's laws."""

import numpy as np


def normalised(scores):
    return scores / scores.sum(axis=1, keepdims=True)


def weighted_vote(votes, weights):
    scores = np.zeros((votes.n_items, votes.n_classes))
    np.add.at(scores, (votes.item, votes.label), weights[votes.worker])
    return scores


def agreement_with_majority(votes):
    """Each worker's mean vote share, which is above 0."""
    share = normalised(votes.counts())[votes.item, votes.label]
    return np.bincount(votes.worker, share) / np.bincount(votes.worker)


# Aggregators.


def classes_counted_from_one(votes):
    scores = np.zeros((votes.n_items, votes.n_classes))
    np.add.at(scores, (votes.item, votes.label - 1), 1)
    return normalised(scores)


def softmax_of_costs(votes):
    """The sign is lost, so the class with most votes against it wins."""
    counts = votes.counts()
    against = counts.sum(axis=1, keepdims=True) - counts
    return normalised(np.exp(against))


def rows_sorted_as_text(votes):
    """A group-by on the ids puts i10 before i2."""
    return normalised(votes.counts())[np.argsort(votes.items)]


def columns_in_order_of_appearance(votes):
    seen = list(dict.fromkeys(votes.label.tolist()))
    unseen = [q for q in range(votes.n_classes) if q not in seen]
    return normalised(votes.counts())[:, seen + unseen]


def counter_never_reset(votes):
    counter = np.zeros(votes.n_classes)
    rows = []
    for i in range(votes.n_items):
        counter += np.bincount(votes.label[votes.item == i], minlength=votes.n_classes)
        rows.append(counter / counter.sum())
    return np.array(rows)


def blanks_count_as_the_first_class(votes):
    grid = np.zeros((votes.n_items, votes.n_workers), int)
    grid[votes.item, votes.worker] = votes.label
    return np.eye(votes.n_classes)[grid].mean(axis=1)


def repeated_index_adds_once(votes):
    """`scores[rows, columns] += 1` counts a repeated cell once, so two votes equal one."""
    scores = np.zeros((votes.n_items, votes.n_classes))
    scores[votes.item, votes.label] += 1
    return normalised(scores)


def weights_looked_up_by_item(votes):
    """No law can catch this one: a row's weights are equal and cancel, leaving majority vote."""
    weights = agreement_with_majority(votes)
    scores = np.zeros((votes.n_items, votes.n_classes))
    np.add.at(scores, (votes.item, votes.label), weights[votes.item % votes.n_workers])
    return normalised(scores)


def prior_multiplied_in_for_every_vote(votes):
    prior = (votes.counts().sum(axis=0) + 1) / (len(votes) + votes.n_classes)
    accuracy = 0.7
    likelihood = np.full((votes.n_classes, votes.n_classes), (1 - accuracy) / votes.n_classes)
    likelihood += accuracy * np.eye(votes.n_classes)
    scores = np.ones((votes.n_items, votes.n_classes))
    np.multiply.at(scores, votes.item, likelihood[votes.label] * prior)
    return normalised(scores)


def last_class_left_out_of_the_loop(votes):
    counts = weighted_vote(votes, agreement_with_majority(votes))
    scores = np.full(counts.shape, 0.01)
    for q in range(votes.n_classes - 1):
        scores[:, q] += counts[:, q]
    return normalised(scores)


# Calibrators.


def squared_distances(X):
    return ((X[:, None] - X[None]) ** 2).sum(axis=2)


def second_column_as_if_binary(X, P):
    return P[:, -1]


def doubt_in_place_of_confidence(X, P):
    return 1 - P.max(axis=1)


def sorted_and_never_unsorted(X, P):
    """As after an isotonic fit."""
    return np.sort(P.max(axis=1)) ** 1.5


def softmax_over_the_items(X, P):
    scores = np.exp(P / 0.5)
    return (scores / scores.sum(axis=0)).max(axis=1)


def smoothed_with_the_neighbours_label(X, P):
    """It takes its nearest neighbour's support for the neighbour's label, not for its own."""
    distances = squared_distances(X)
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argmin(axis=1)
    return P[np.arange(len(P)), P[nearest].argmax(axis=1)]


def last_batch_dropped(X, P):
    confidence = np.zeros(len(P))
    size = 8
    for start in range(0, max(len(P) - size + 1, 1), size):
        confidence[start : start + size] = P[start : start + size].max(axis=1) ** 1.5
    return confidence


# Sharpening, Eq. 4 to 9.


def sharpening(X, P, *, slip=None):
    """Sound without a `slip`."""
    y = P.argmax(axis=1)
    p = P.max(axis=1)
    means = np.array([p[y == label].mean() for label in y])
    if slip == "one mean for all classes":
        means = p.mean()
    high = p > means if slip == "above the mean" else p >= means - 1e-12

    candidates = np.arange(len(P)) if slip == "neighbours outside X_h" else np.flatnonzero(high)
    distances = squared_distances(X)
    targets = P.copy()
    for i in np.flatnonzero(high):
        others = candidates[candidates != i]
        agree = y[others[np.argsort(distances[i, others], kind="stable")[:3]]] == y[i]
        needed = len(agree) / 2 if slip == "most neighbours suffice" else len(agree)
        if len(agree) and agree.sum() >= needed:
            targets[i] = np.arange(P.shape[1]) == y[i]
    return targets
