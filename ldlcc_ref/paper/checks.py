"""Input checks. Each returns a plain value, or raises a ValueError that names the argument."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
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

ROUNDING: Mapping[type[np.floating[Any]], float] = {
    np.float16: 2e-3,
    np.float32: 1e-6,
    np.float64: 1e-12,
}
"""How far rounding alone can move a probability of each type. Every tolerance starts from here."""

_ROW_SUM_SLACK = 1e-5  # rows that were normalised in float32 are often handed on as float64


def no_progress(stage: str, done: int, total: int) -> None:
    """The default progress callback."""


def float_type(values: Any) -> type[np.floating[Any]]:
    """float16 or float32 if `values` are of that type, and otherwise float64."""
    try:
        given = np.asarray(values).dtype.type
    except (TypeError, ValueError):  # `real_array` will say what is wrong
        return np.float64
    return given if given in ROUNDING else np.float64


def rounding(values: Any) -> float:
    """How far rounding alone can move a probability of the type that `values` have."""
    return ROUNDING[float_type(values)]


def row_sum_slack(values: Any) -> float:
    """How far from 1 a row of `values` may sum, and still be a distribution."""
    return max(_ROW_SUM_SLACK, 4 * rounding(values))


def real_array(name: str, values: ArrayLike, ndim: int) -> Floats:
    """A non-empty float32 or float64 array with `ndim` axes. It may share memory with `values`."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; fill them first")
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is a sparse matrix; pass {name}.toarray()")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        if array.dtype != np.float32:
            array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    if array.ndim != ndim:
        raise ValueError(f"{name} must be {ndim}-dimensional, but its shape is {array.shape}")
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


def column_keys(values: Any) -> list[Any]:
    """What indexes each column of a pandas, polars or Arrow table. Anything else has none."""
    if hasattr(values, "column_names"):
        return list(values.column_names)
    return list(getattr(values, "columns", ()))


def column_names(values: Any) -> tuple[str, ...] | None:
    """The names of a data frame's columns, or None if `values` is no frame."""
    return tuple(str(key) for key in column_keys(values)) or None


def columns_by_name(name: str, values: Any, wanted: Sequence[str] | None) -> Any:
    """The `wanted` columns of a data frame, in that order. Without names, `values` as they are."""
    given = column_names(values)
    if given is None or wanted is None or given == tuple(wanted):
        return values

    key_of = dict(zip(given, column_keys(values), strict=True))
    missing = [column for column in wanted if column not in key_of]
    numbered = tuple(str(m) for m in range(len(wanted)))  # pandas' stand-in for no names
    if missing and numbered in (given, tuple(wanted)):
        return values
    if missing:
        raise ValueError(f"{name} lacks the column {missing[0]!r}; add it, or pass an array")
    if len(key_of) < len(given) or len(set(wanted)) < len(wanted):
        raise ValueError(f"the columns of {name} cannot be found by name, as a name is repeated")
    return np.column_stack([values[key_of[column]] for column in wanted])


def distributions(P: ArrayLike, name: str = "P") -> Floats:
    """Label distributions (N, Q) in float64. Rows are non-negative and sum to 1.

    What rounding did in the given type is undone, since in float64 it would pass for meaning.
    """
    rows = finite_array(name, P, 2).astype(np.float64, copy=False)
    noise = rounding(P)
    with np.errstate(over="ignore"):
        sums = rows.sum(axis=1)
    negative = rows.min(axis=1) < -noise
    bad = np.flatnonzero(negative | (np.abs(sums - 1) > row_sum_slack(P)))
    if len(bad):
        raise ValueError(
            f"each row of {name} must be a distribution (no negative entry, sum 1), but row "
            f"{bad[0]} has minimum {rows[bad[0]].min():.6g} and sum {sums[bad[0]]:.6g}"
        )

    if rows.min() < 0 or rows.max() > 1:
        rows = np.clip(rows, 0, 1)
    if noise > ROUNDING[np.float64]:  # a tie for the lead must stay a tie
        lead = rows.max(axis=1, keepdims=True)
        rows = np.where(rows >= lead * (1 - noise), lead, rows)
    if noise > _ROW_SUM_SLACK:  # and float16's rows must still sum to 1
        rows /= rows.sum(axis=1, keepdims=True)
    return rows


def class_indices(
    name: str, values: ArrayLike, n_items: int, n_classes: int, *, allow_unknown: bool = False
) -> Ints:
    """A new array (N,) of indices below `n_classes`. With `allow_unknown`, -1 means no label."""
    array = finite_array(name, values, 1)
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


def codes(name: str, values: ArrayLike, count_name: str, count: int | None) -> tuple[Ints, int]:
    """Whole numbers (V,) from 0 to count - 1, and that count: by default the least that fits."""
    array = np.asarray(values)
    whole = array.dtype.kind in "biu" or array.size == 0
    if not whole or array.ndim != 1 or np.ma.is_masked(values) or array.min(initial=0) < 0:
        raise ValueError(
            f"{name} must be a vector of integers from 0; "
            "numpy.unique(names, return_inverse=True) turns names into those"
        )
    needed = int(array.max(initial=0)) + 1
    count = needed if count is None else whole_number(count_name, count, needed)
    return array.astype(np.intp, copy=False), count


def vote_counts(n_votes: ArrayLike, n_items: int) -> Floats:
    """How many votes each item has (N,), from as many numbers or from one."""
    array = finite_array("n_votes", np.atleast_1d(n_votes), 1)
    wanted = 1 if np.ndim(n_votes) == 0 else n_items
    if len(array) != wanted or array.min() < 0:
        raise ValueError(f"n_votes must be a number of at least 0, or {n_items}: one for each item")
    return array


def probabilities(name: str, values: ArrayLike) -> Floats:
    """A float64 vector (N,) within [0, 1], give or take rounding, which is clipped."""
    array = finite_array(name, values, 1).astype(np.float64, copy=False)
    slack = max(rounding(values), 1e-9)  # a long sum in float64 can be that far off
    bad = np.flatnonzero((array < -slack) | (array > 1 + slack))
    if len(bad):
        raise ValueError(f"{name} must lie in [0, 1], but {name}[{bad[0]}] is {array[bad[0]]}")
    return np.clip(array, 0, 1)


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
    claimed = probabilities("confidence", confidence)
    return claimed, mask("correct", correct, len(claimed))


def loss_and_gradient(loss: Any, outputs: Floats, targets: Floats) -> tuple[float, Floats]:
    """What a caller's loss makes of a batch (n, Q). It gets copies, which it is free to change."""
    form = "loss must be a function f(outputs, targets) that returns a number and its gradient"
    if not callable(loss):
        raise ValueError(f"{form}, not {loss!r}")
    answer = loss(np.array(outputs, targets.dtype), targets.copy())
    if not isinstance(answer, tuple | list) or len(answer) != 2 or np.ndim(answer[0]) != 0:
        raise ValueError(f"{form}; take the mean over the batch, and return both")
    gradient = np.ascontiguousarray(answer[1], targets.dtype)
    if gradient.shape != outputs.shape:
        raise ValueError(f"{form} of shape {outputs.shape}, but that has shape {gradient.shape}")
    return float(answer[0]), gradient


def widths(name: str, values: object) -> tuple[int, ...]:
    """The widths of some layers."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a sequence of widths, such as (64, 128), not {values!r}")
    return tuple(whole_number(f"each width in {name}", value, 1) for value in values)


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
