"""What Eq. 5 to 9 demand of any implementation. `reference.py` says which items they pick."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np

from ldlcc_ref import reference
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Mask
from ldlcc_ref.testing.search import Trial, check_laws, require
from ldlcc_ref.testing.strategies import any_job, scattered


def check_sharpening(
    sharpening: Callable[[Floats, Floats], object],
    *,
    k: int = 3,
    examples: int = 100,
    waive: Collection[str] = (),
) -> None:
    """Raise an AssertionError, with the smallest job found, unless a function follows Eq. 5 to 9.

    What the paper leaves open is not judged: tied labels, tied distances, and too few neighbours.

    sharpening: `f(X, P)`, which gives the targets of Eq. 9 (N, Q), or a `Refinement`. It must
        leave X and P unchanged, and give the same answer twice.
    k: how many neighbours it asks, not counting the item itself.
    examples: how many small jobs to try for each law, before a few large ones.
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
    check_laws(sharpening, "targets", well_formed, laws, examples, waive, least_items=2 * k + 2)


def well_formed(trial: Trial) -> None:
    X, P = any_job(trial.rng, *trial.size)
    targets = trial.on_arrays(X, P, P.shape)
    again = trial.on_arrays(X, P, P.shape)
    require(again == targets, "two calls gave different answers", targets, again)


def a_changed_row_is_one_hot(k: int, trial: Trial) -> None:
    steps, targets, changed = _sharpened(k, trial)
    one_hot = np.eye(targets.shape[1])[steps.labels]
    fault = "a changed row is not one-hot on its label (Eq. 9)"
    require(~(changed & _differs(targets, one_hot)), fault, targets)


def only_confident_items_change(k: int, trial: Trial) -> None:
    steps, targets, changed = _sharpened(k, trial)
    fault = "an item is sharpened, though below its class's mean (Eq. 5)"
    require(steps.high | ~changed, fault, targets)


def a_disagreeing_neighbour_prevents_it(k: int, trial: Trial) -> None:
    steps, targets, changed = _sharpened(k, trial)
    fault = f"an item is sharpened, though one of its {k} nearest in X_h has another label (Eq. 7)"
    require(~(changed & steps.high & ~steps.kept), fault, targets)


def every_other_confident_item_changes(k: int, trial: Trial) -> None:
    steps, targets, changed = _sharpened(k, trial)
    fault = f"an item is not sharpened, though it is in X_h and its {k} nearest there agree (Eq. 8)"
    require(changed | ~steps.kept, fault, targets)


def _sharpened(k: int, trial: Trial) -> tuple[reference.Steps, Floats, Mask]:
    """On a job of loose clusters: the reference's steps, the targets, and the rows that changed."""
    N = max(trial.size.items, k + 1)
    Q = max(trial.size.classes, 2)
    while True:  # until X_h has neighbours enough
        labels = trial.rng.choice(trial.rng.integers(Q, size=4), N)

        # Eighths are exact in any precision, so rounding cannot decide Eq. 5. No row is one-hot.
        shares = trial.rng.integers(5, 8, N) / 8
        P = np.zeros((N, Q))
        P[np.arange(N), labels] = shares
        P[np.arange(N), (labels + 1) % Q] = 1 - shares
        X = scattered(trial.rng, 2.0 * labels)
        steps = reference.ldlcc(X, P, k, epochs=0)
        if steps.high.sum() > k:
            targets = trial.on_arrays(X, P, P.shape)
            return steps, targets, _differs(targets, P)
        N += 1


def _differs(rows: Floats, others: Floats) -> Mask:
    return np.abs(rows - others).max(axis=1) > 1e-5
