"""What a sound calibrator does."""

from collections.abc import Callable, Collection

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.testing.search import Trial, check_laws, require
from ldlcc_ref.testing.strategies import distributions, features, scattered

_TRAINING_NOISE = 0.1  # training amplifies rounding, and starts from random weights


def check_calibrator(
    calibrator: Callable[[Floats, Floats], ArrayLike],
    *,
    examples: int = 100,
    waive: Collection[str] = (),
) -> None:
    """Raise an AssertionError, with the smallest job found, unless a calibrator is sound.

    calibrator: `f(X, P)`, which gives a confidence from 0 to 1 for each item (N,). It must leave X
        and P unchanged, and give the same answer twice.
    examples: how many jobs to try for each law.
    waive: the laws that it breaks by design, of "items", "label" and "doubt". docs/testing.md
        states them.

    >>> check_calibrator(lambda X, P: P.max(axis=1))
    """
    laws = {
        "items": reordering_items_reorders_the_confidences,
        "label": it_is_the_labels_confidence,
        "doubt": doubt_lowers_the_confidence,
    }
    check_laws(calibrator, well_formed, laws, examples, waive)


def well_formed(trial: Trial) -> None:
    P = trial.draw(distributions())
    X = trial.draw(features(len(P)))
    confidence = _confidence(trial, X, P)
    again = _confidence(trial, X, P)
    fault = "two calls gave different answers"
    require(np.array_equal(confidence, again), fault, confidence, again)


def reordering_items_reorders_the_confidences(trial: Trial) -> None:
    """Only where no distances tie, since a tie may well go to the first item."""
    P = trial.draw(distributions())
    X = trial.draw(scattered(np.zeros(len(P))))
    order = trial.draw(st.permutations(range(len(P))))
    confidence = _confidence(trial, X, P)
    other = _confidence(trial, X[order], P[order])
    same = trial.same(confidence[order], other, _TRAINING_NOISE)
    require(same, "the answer depends on the order of the items", confidence, other)


def it_is_the_labels_confidence(trial: Trial) -> None:
    """Where all items are sure of one class, it is above chance, whichever class that is."""
    X, n_classes = _items_and_classes(trial)
    means = np.empty(n_classes)
    for q in range(n_classes):
        P = np.full((len(X), n_classes), 0.0625)
        P[:, q] = 1 - 0.0625 * (n_classes - 1)
        confidence = _confidence(trial, X, P)
        means[q] = confidence.mean()
        fault = f"every item is nearly sure of class {q}, yet the confidence is chance or less"
        require(means[q] > 1 / n_classes, fault, confidence)
    fault = "the mean confidence depends on which class is the label"
    require(np.ptp(means) <= _TRAINING_NOISE, fault, means)


def doubt_lowers_the_confidence(trial: Trial) -> None:
    """Labels that barely lead, and differ between neighbours, get less than certain ones."""
    X, n_classes = _items_and_classes(trial)
    X = X[np.argsort(X[:, 0])]
    certain = np.eye(n_classes)[np.zeros(len(X), int)]
    mixed = np.eye(n_classes)[np.arange(len(X)) % n_classes]
    doubtful = (mixed + 4) / (1 + 4 * n_classes)
    high = _confidence(trial, X, certain)
    low = _confidence(trial, X, doubtful)
    require(high.mean() > low.mean(), "doubtful labels get as much as certain ones", high, low)


def _items_and_classes(trial: Trial) -> tuple[Floats, int]:
    n_items = trial.draw(st.integers(4, 16))
    return trial.draw(scattered(np.zeros(n_items))), trial.draw(st.integers(2, 4))


def _confidence(trial: Trial, X: Floats, P: Floats) -> Floats:
    return trial.on_arrays(X, P, (len(P),))
