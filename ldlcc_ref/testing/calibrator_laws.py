"""What a sound calibrator does."""

from collections.abc import Callable, Collection

import numpy as np

from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.testing.search import Trial, check_laws, require
from ldlcc_ref.testing.strategies import any_job, scattered

_TRAINING_NOISE = 0.1  # training amplifies rounding, and starts from random weights


def check_calibrator(
    calibrator: Callable[[Floats, Floats], object],
    *,
    examples: int = 100,
    waive: Collection[str] = (),
) -> None:
    """Raise an AssertionError, with the smallest job found, unless a calibrator is sound.

    calibrator: `f(X, P)`, which gives a confidence from 0 to 1 for each item (N,), or a
        `Calibration`. It must leave X and P unchanged, and give the same answer twice.
    examples: how many small jobs to try for each law, before a few large ones.
    waive: the laws that it breaks by design, of "items", "label", "doubt", "ranking" and
        "neighbors". docs/testing.md states them.

    >>> check_calibrator(lambda X, P: P.max(axis=1))
    """
    laws = {
        "items": reordering_items_reorders_the_confidences,
        "label": it_is_the_labels_confidence,
        "doubt": doubt_lowers_the_confidence,
        "ranking": sure_items_get_more_than_doubtful_ones,
        "neighbors": agreeing_neighbours_do_no_harm,
    }
    check_laws(calibrator, "confidence", well_formed, laws, examples, waive)


def well_formed(trial: Trial) -> None:
    X, P = any_job(trial.rng, *trial.size)
    confidence = _confidence(trial, X, P)
    again = _confidence(trial, X, P)
    require(again == confidence, "two calls gave different answers", confidence, again)


def reordering_items_reorders_the_confidences(trial: Trial) -> None:
    """Only where no distances tie, since a tie may well go to the first item."""
    _, P = any_job(trial.rng, *trial.size)
    X = scattered(trial.rng, np.zeros(len(P)))
    order = trial.rng.permutation(len(P))
    confidence = _confidence(trial, X, P)
    other = _confidence(trial, X[order], P[order])[np.argsort(order)]
    _require_alike(trial, confidence, other, "the answer depends on the order of the items")


def it_is_the_labels_confidence(trial: Trial) -> None:
    """One group is sure of a class, and another leans to a second. Neither class is special."""
    X, sure, Q = _two_groups(trial)
    labels = np.where(sure, Q - 1, trial.rng.integers(Q - 1))
    P = _rows(labels, np.where(sure, trial.rng.choice([0.875, 1]), 0.625), Q)
    confidence = _confidence(trial, X, P)
    fault = "an item that is sure of its class, as its neighbours are, gets chance or less"
    require(~sure | (confidence > 1 / Q), fault, confidence)
    other = _confidence(trial, X, trial.rng.permutation(P, axis=1))
    _require_alike(trial, confidence, other, "the answer depends on which class is the label")


def doubt_lowers_the_confidence(trial: Trial) -> None:
    """Labels that barely lead, and differ between neighbours, get less than certain ones."""
    N = max(trial.size.items, 2)
    Q = max(trial.size.classes, 2)
    X = scattered(trial.rng, np.zeros(N))
    X = X[np.argsort(X[:, 0])]
    high = _confidence(trial, X, _rows(np.zeros(N, int), 1, Q)).mean()
    low = _confidence(trial, X, _rows(np.arange(N) % Q, 1.125 / Q, Q)).mean()
    require(low < high, "doubtful labels get as much as certain ones", low, high)


def sure_items_get_more_than_doubtful_ones(trial: Trial) -> None:
    """Two groups of one job have the same label, which barely leads in the second."""
    X, doubtful, Q = _two_groups(trial)
    labels = np.full(len(X), trial.rng.integers(Q))
    shares = np.where(doubtful, 1.125 / Q, trial.rng.choice([0.875, 1]))
    confidence = _confidence(trial, X, _rows(labels, shares, Q))
    low = confidence[doubtful].mean()
    fault = f"a sure item gets no more than the {low:.6g} of the job's doubtful ones"
    require(doubtful | (confidence > low + trial.rounding), fault, confidence)


def agreeing_neighbours_do_no_harm(trial: Trial) -> None:
    """Each of two groups has a class, and one stray item with the other group's."""
    X, second, Q = _two_groups(trial, least=3)
    stray = np.zeros(len(X), bool)
    stray[[second.argmin(), second.argmax()]] = True
    confidence = _confidence(trial, X, _rows(np.where(second == stray, 0, 1), 0.75, Q))
    means = confidence[stray].mean(), confidence[~stray].mean()
    fault = "an item gets more if its neighbours have another label than if they share its own"
    require(means[0] <= means[1] + _TRAINING_NOISE, fault, *means)


def _require_alike(trial: Trial, first: Floats, second: Floats, fault: str) -> None:
    """Long training can turn rounding into a large difference, but on few items."""
    mostly_alike = np.abs(first - second).mean() <= _TRAINING_NOISE / 2
    tolerance = 3 * _TRAINING_NOISE if mostly_alike else 0
    require(trial.same(first, second, tolerance), fault, first, second)


def _two_groups(trial: Trial, least: int = 1) -> tuple[Floats, Mask, int]:
    """X (N, M) of two equal groups that lie far apart, the second group (N,), and Q."""
    second = trial.rng.permutation(2 * max(trial.size.items, least)) % 2 == 1
    X = scattered(trial.rng, np.where(second, 4.0, -4.0)) / 4
    return X, second, max(trial.size.classes, 2)


def _rows(labels: Ints, shares: Floats | float, n_classes: int) -> Floats:
    """P (N, Q) in which each label (N,) has its share, and the other classes split the rest."""
    own = np.reshape(shares, (-1, 1))
    is_label = labels[:, None] == np.arange(n_classes)
    return np.where(is_label, own, (1 - own) / (n_classes - 1))


def _confidence(trial: Trial, X: Floats, P: Floats) -> Floats:
    return trial.on_arrays(X, P, (len(P),))
