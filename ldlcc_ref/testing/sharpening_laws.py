"""What Eq. 5 to 9 demand of any implementation. `reference.py` says which items they pick."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from ldlcc_ref import reference
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Mask
from ldlcc_ref.testing.search import Trial, check_laws, require
from ldlcc_ref.testing.strategies import distributions, features, scattered


def check_sharpening(
    sharpening: Callable[[Floats, Floats], ArrayLike],
    *,
    k: int = 3,
    examples: int = 100,
    waive: Collection[str] = (),
) -> None:
    """Raise an AssertionError, with the smallest job found, unless a function follows Eq. 5 to 9.

    What the paper leaves open is not judged: tied labels, tied distances, and too few neighbours.

    sharpening: `f(X, P)`, which gives the targets of Eq. 9 (N, Q). It must leave X and P unchanged,
        and give the same answer twice.
    k: how many neighbours it asks, not counting the item itself.
    examples: how many jobs to try for each law.
    waive: the laws that it breaks by design, of "one_hot", "confident", "neighbors" and
        "complete". docs/testing.md states them.

    >>> from ldlcc_ref import refine
    >>> check_sharpening(lambda X, P: refine(X, P).targets, examples=10)
    """
    k = checks.whole_number("k", k, 1)
    laws = {
        "one_hot": partial(a_changed_row_is_one_hot, k),
        "confident": partial(only_confident_items_change, k),
        "neighbors": partial(a_disagreeing_neighbour_prevents_it, k),
        "complete": partial(every_other_confident_item_changes, k),
    }
    check_laws(sharpening, well_formed, laws, examples, waive)


def well_formed(trial: Trial) -> None:
    P = trial.draw(distributions())
    X = trial.draw(features(len(P)))
    targets = trial.on_arrays(X, P, P.shape)
    again = trial.on_arrays(X, P, P.shape)
    require(np.array_equal(targets, again), "two calls gave different answers", targets, again)


def a_changed_row_is_one_hot(k: int, trial: Trial) -> None:
    steps, targets, changed = _sharpened(k, trial)
    one_hot = np.eye(targets.shape[1])[steps.labels]
    _require_none(changed & _differs(targets, one_hot), "is not one-hot on its label (Eq. 9)")


def only_confident_items_change(k: int, trial: Trial) -> None:
    steps, _, changed = _sharpened(k, trial)
    _require_none(changed & ~steps.high, "is sharpened, though below its class's mean (Eq. 5)")


def a_disagreeing_neighbour_prevents_it(k: int, trial: Trial) -> None:
    steps, _, changed = _sharpened(k, trial)
    fault = f"is sharpened, though one of its {k} nearest in X_h has another label (Eq. 7)"
    _require_none(changed & steps.high & ~steps.kept, fault)


def every_other_confident_item_changes(k: int, trial: Trial) -> None:
    steps, _, changed = _sharpened(k, trial)
    fault = f"is not sharpened, though it is in X_h and its {k} nearest there agree (Eq. 8)"
    _require_none(steps.kept & ~changed, fault)


def _sharpened(k: int, trial: Trial) -> tuple[reference.Steps, Floats, Mask]:
    """On a job of loose clusters: the reference's steps, the targets, and the rows that changed."""
    n_classes = trial.draw(st.integers(2, 3))
    n_items = trial.draw(st.integers(k + 1, 6 * k + 6))
    labels = np.array([trial.draw(st.integers(0, n_classes - 1)) for _ in range(n_items)])

    # Eighths are exact in any precision, so rounding cannot decide Eq. 5. No row is one-hot yet.
    shares = np.array([trial.draw(st.integers(5, 7)) for _ in range(n_items)]) / 8
    P = np.zeros((n_items, n_classes))
    P[np.arange(n_items), labels] = shares
    P[np.arange(n_items), (labels + 1) % n_classes] = 1 - shares
    X = trial.draw(scattered(2.0 * labels))

    steps = reference.ldlcc(X, P, k, epochs=0)
    assume(steps.high.sum() > k)
    targets = trial.on_arrays(X, P, P.shape)
    return steps, targets, _differs(targets, P)


def _differs(rows: Floats, others: Floats) -> Mask:
    return np.abs(rows - others).max(axis=1) > 1e-5


def _require_none(faulty: Mask, fault: str) -> None:
    require(not faulty.any(), f"item {faulty.argmax()} {fault}")
