"""Twenty more methods with one slip each, written after the kit's laws in order to measure them."""

from itertools import pairwise

import numpy as np

from faulty import agreement_with_majority, normalised, squared_distances, weighted_vote

# Aggregators.


def log_odds_never_clipped(votes):
    """A worker who always agrees gets an infinite weight."""
    accuracy = agreement_with_majority(votes)
    with np.errstate(all="ignore"):
        scores = weighted_vote(votes, np.log(accuracy / (1 - accuracy)))
        return normalised(np.exp(scores - scores.max(axis=1, keepdims=True)))


def one_round_of_dawid_skene(votes, *, transposed=False, in_logs=True):
    """Sound at its defaults."""
    shares = normalised(votes.counts())
    confusion = np.full((votes.n_workers, votes.n_classes, votes.n_classes), 0.01)
    np.add.at(confusion, (votes.worker, votes.label), shares[votes.item])
    confusion /= confusion.sum(axis=1, keepdims=True)  # P(label | class)
    if transposed:
        confusion = confusion.mT
    logs = np.zeros(shares.shape)
    np.add.at(logs, votes.item, np.log(confusion[votes.worker, votes.label]))
    with np.errstate(all="ignore"):
        return normalised(np.exp(logs - logs.max(axis=1, keepdims=True) * in_logs))


def confusion_matrix_transposed(votes):
    return one_round_of_dawid_skene(votes, transposed=True)


def chances_multiplied_without_logarithms(votes):
    return one_round_of_dawid_skene(votes, in_logs=False)


def accuracy_divided_by_all_items(votes):
    """A skipped item counts as an error, so a busy worker outweighs a careful one."""
    share = normalised(votes.counts())[votes.item, votes.label]
    return normalised(weighted_vote(votes, np.bincount(votes.worker, share) / votes.n_items))


def weights_sorted_as_text(votes):
    """A group-by on the names puts w10 before w2."""
    weights = agreement_with_majority(votes)[np.argsort(votes.workers)]
    return normalised(weighted_vote(votes, weights))


# Calibrators.


def certainty_falls_in_no_bin(X, P):
    p = P.max(axis=1)
    confidence = np.zeros(len(p))
    for low in np.arange(10) / 10:
        inside = (low <= p) & (p < low + 0.1)
        confidence[inside] = low + 0.05
    return confidence


def temperature_on_probabilities(X, P):
    """It should divide their logarithms."""
    return normalised(np.exp(P / 2)).max(axis=1)


def constant_feature_divided_by_zero(X, P):
    with np.errstate(all="ignore"):
        closeness = np.exp(-squared_distances((X - X.mean(axis=0)) / X.std(axis=0)))
    return (normalised(closeness) @ P)[np.arange(len(P)), P.argmax(axis=1)]


def class_means_of_the_classes_present(X, P):
    """If a class is never the label, the later ones look up another's mean."""
    y, p = P.argmax(axis=1), P.max(axis=1)
    means = np.array([p[y == q].mean() for q in np.unique(y)])
    return (p + means.take(y, mode="clip")) / 2


def neighbours_weighted_by_distance(X, P):
    """It should be by the inverse."""
    weights = normalised(squared_distances(X) + 1e-9)
    return ((P + weights @ P) / 2)[np.arange(len(P)), P.argmax(axis=1)]


# Three laws were changed for the ten above. These ten came after that, and changed none.


def accuracy_by_integer_division(votes):
    """That leaves a weight only to workers who always agree."""
    agrees = votes.label == votes.counts().argmax(axis=1)[votes.item]
    weights = np.bincount(votes.worker[agrees], minlength=votes.n_workers)
    return normalised(weighted_vote(votes, weights // np.bincount(votes.worker)) + 1e-3)


def normalised_by_class_first(votes):
    """The wrong axis makes a rare class outweigh a common one."""
    counts = votes.counts() + 0.1
    return normalised(counts / counts.sum(axis=0))


def two_classes_assumed_in_the_weights(votes):
    """2a - 1 in place of Qa - 1: among many classes, a good worker can count against."""
    scores = weighted_vote(votes, 2 * agreement_with_majority(votes) - 1)
    return normalised(np.exp(scores - scores.max(axis=1, keepdims=True)))


def item_ends_off_by_one(votes):
    """Each item's slice takes in the next item's first vote."""
    starts = np.searchsorted(votes.item, np.arange(votes.n_items + 1))
    said = np.eye(votes.n_classes)[votes.label]
    return np.array([said[a : b + 1].mean(axis=0) for a, b in pairwise(starts)])


def pairs_packed_for_a_hundred_workers(votes):
    """A key of item * 100 + worker drops votes as repeats."""
    _, first = np.unique(votes.item * 100 + votes.worker, return_index=True)
    scores = np.full((votes.n_items, votes.n_classes), 0.01)
    np.add.at(scores, (votes.item[first], votes.label[first]), 1)
    return normalised(scores)


def order_applied_in_place_of_its_inverse(X, P):
    order = np.argsort(P.max(axis=1))
    return (P.max(axis=1)[order] ** 1.5)[order]


def stretched_from_the_least_to_the_most(X, P):
    """Min-max scaling makes a confidence depend on the job's extremes alone."""
    p = P.max(axis=1)
    return (p - p.min() + 1e-9) / (np.ptp(p) + 1e-9)


def platt_scaling_with_the_sign_lost(X, P):
    return 1 / (1 + np.exp(4 * (P.max(axis=1) - 1.2)))


def neighbours_within_blocks_only(X, P):
    """Each block of 128 rows is searched on its own."""
    confidence = []
    for start in range(0, len(P), 128):
        block = P[start : start + 128]
        nearest = np.argsort(squared_distances(X[start : start + 128]), axis=1)[:, :4]
        confidence += block[nearest].mean(axis=1)[np.arange(len(block)), block.argmax(1)].tolist()
    return confidence


def only_the_first_feature_is_read(X, P):
    nearest = np.argsort(squared_distances(X[:, :1]), axis=1, kind="stable")[:, :4]
    return P[nearest].mean(axis=1)[np.arange(len(P)), P.argmax(axis=1)]
