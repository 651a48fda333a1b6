"""Input checks. Each returns a plain value, or raises a ValueError that names the argument."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Progress = Callable[[str, int, int], None]
"""Called as progress(stage, done, total) after each step of long work.

A stage's first call comes after its kernels are compiled, so time the rest from that call.
"""

_ROW_SUM_TOLERANCE = 1e-5  # admits rows that were normalised in float32
_JOINS_BY_ID = "ldlcc_ref.label_items takes data frames and names, and joins them by item id"


def no_progress(stage: str, done: int, total: int) -> None:
    """The default progress callback."""


def votes(value: object, needing_workers: str | None = None) -> None:
    """`value` must be `Votes`. `needing_workers` names a method that anonymous votes rule out."""
    if not hasattr(type(value), "anonymous"):  # Votes is in a later layer
        raise ValueError(
            f"votes must be Votes, not {type(value).__name__}; build them with "
            f"Votes.from_columns(items, workers, labels). {_JOINS_BY_ID}"
        )
    if needing_workers and value.anonymous:  # type: ignore[attr-defined]
        raise ValueError(
            f"{needing_workers} needs to know which worker cast each vote, but these votes have no "
            "workers; majority vote (mv) needs none"
        )


def in_item_order(name: str, values: Any, items: Sequence[str]) -> Any:
    """`values`, without its pandas index if that lists `items`. Refuses them in another order."""
    index = _own_index(values)
    if index is None:
        return values
    ids = [str(key) for key in index]
    if ids == list(items):
        return values.reset_index(drop=True)
    may_be_row_numbers = index.name is None and index.dtype.kind in "iu"
    if sorted(ids) == sorted(items) and not may_be_row_numbers:
        raise ValueError(
            f"{name} is indexed by the items, but not in the order of votes.items; reorder its "
            f"rows. {_JOINS_BY_ID}"
        )
    return values


def _own_index(values: Any) -> Any:
    """The index of a pandas frame or series, unless it is 0, 1, 2 and so on."""
    if not hasattr(values, "iloc") or np.array_equal(values.index, np.arange(len(values))):
        return None
    return values.index


def real_array(name: str, values: ArrayLike, ndim: int) -> Floats:
    """A non-empty float32 or float64 array with `ndim` axes. It may share memory with `values`."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; fill them first")
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is a sparse matrix; pass {name}.toarray()")
    if hasattr(type(values), "anonymous"):
        raise ValueError(f"{name} must be an array, not Votes; majority_vote(votes) gives P")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        if array.dtype != np.float32:
            array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        problem = f"{name} must be a rectangular array of real numbers: {error}"
        raise ValueError(f"{problem}. {_JOINS_BY_ID}") from None
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, but its shape is {array.shape}")
    if _own_index(values) is not None:
        warnings.warn(
            f"{name} has an index, which is ignored: rows are matched by position. If they are in "
            f"the right order, pass {name}.to_numpy(). {_JOINS_BY_ID}",
            stacklevel=4,
        )
    return array


def finite_array(name: str, values: ArrayLike, ndim: int) -> Floats:
    """As `real_array`, without NaN or infinity."""
    array = real_array(name, values, ndim)
    if not (np.isfinite(array.min()) and np.isfinite(array.max())):
        where = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise ValueError(f"{name} must be finite, but {name}{list(where)} is {array[where]}")
    return array


def feature_matrix(X: ArrayLike, n_items: int | None = None) -> Floats:
    """Finite features (N, M), with one row per item."""
    features = finite_array("X", X, 2)
    if n_items is not None and len(features) != n_items:
        raise ValueError(f"X has {len(features)} rows, but there are {n_items} items")
    return features


def distributions(P: ArrayLike) -> Floats:
    """Label distributions (N, Q) in float64: rows are non-negative and sum to 1."""
    rows = finite_array("P", P, 2).astype(np.float64, copy=False)
    with np.errstate(over="ignore"):
        sums = rows.sum(axis=1)
    bad = np.flatnonzero((rows.min(axis=1) < 0) | (np.abs(sums - 1) > _ROW_SUM_TOLERANCE))
    if len(bad):
        raise ValueError(
            f"each row of P must be a distribution (no negative entry, sum 1), but row {bad[0]} "
            f"has minimum {rows[bad[0]].min():.6g} and sum {sums[bad[0]]:.6g}"
        )
    return rows


def class_indices(
    name: str, values: ArrayLike, n_items: int, n_classes: int, *, allow_unknown: bool = False
) -> Ints:
    """A new array (N,) of indices below `n_classes`. With `allow_unknown`, -1 means no label."""
    try:
        array = finite_array(name, values, 1)
    except ValueError:
        cells = np.array(values, object).flat
        if isinstance(values, Mapping) or any(isinstance(cell, str) for cell in cells):
            raise ValueError(
                f"{name} must hold one class index for each item, not names; "
                f"votes.classes.index(name) gives one. {_JOINS_BY_ID}"
            ) from None
        raise
    if len(array) != n_items:
        raise ValueError(f"{name} has {len(array)} entries, but there are {n_items} items")
    lowest = -1 if allow_unknown else 0
    bad = np.flatnonzero((array < lowest) | (array >= n_classes) | (array != np.floor(array)))
    if len(bad):
        raise ValueError(
            f"{name} must hold class indices from {lowest} to {n_classes - 1}, "
            f"but {name}[{bad[0]}] is {array[bad[0]]:g}"
        )
    return array.astype(np.intp)


def probabilities(name: str, values: ArrayLike) -> Floats:
    """A float64 vector (N,) within [0, 1], give or take rounding, which is clipped."""
    array = finite_array(name, values, 1).astype(np.float64, copy=False)
    bad = np.flatnonzero((array < 0) | (array > 1 + 1e-9))
    if len(bad):
        raise ValueError(f"{name} must lie in [0, 1], but {name}[{bad[0]}] is {array[bad[0]]}")
    return np.minimum(array, 1.0)


def mask(name: str, values: ArrayLike, n_items: int) -> Mask:
    """A boolean vector (N,), from booleans or from zeros and ones."""
    array = finite_array(name, values, 1)
    if len(array) != n_items:
        raise ValueError(f"{name} has {len(array)} entries, but there are {n_items} items")
    if not ((array == 0) | (array == 1)).all():
        raise ValueError(f"{name} must hold only True and False, or 1 and 0")
    return array == 1


def outcomes(confidence: Any, correct: Any) -> tuple[Floats, Mask]:
    """Confidences (N,), and whether each label was right (N,)."""
    index = _own_index(confidence)
    if index is not None and index.equals(_own_index(correct)):  # two columns of one frame
        confidence, correct = confidence.to_numpy(), correct.to_numpy()
    claimed = probabilities("confidence", confidence)
    return claimed, mask("correct", correct, len(claimed))


def whole_number(name: str, value: object, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def positive_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


def one_of(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def precision(dtype: DTypeLike) -> np.dtype[Any]:
    for allowed in (np.dtype(np.float32), np.dtype(np.float64)):
        if dtype in (allowed, allowed.type, allowed.name):
            return allowed
    raise ValueError(f"dtype must be float32 or float64, not {dtype!r}")
