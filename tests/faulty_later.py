"""Ten more methods with one slip each. They were written after the kit's laws, to measure them."""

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
