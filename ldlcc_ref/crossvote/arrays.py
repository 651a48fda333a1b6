"""A model's stored arrays: their shapes, their checks, and the migration of version 1."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.crossvote.constants import Constants
from ldlcc_ref.crossvote.crowd import unseen_dependence

Arrays = Mapping[str, NDArray[Any]]

# An axis is a number or a letter: Q classes, R workers, S = R + 1, and L landmarks of M features.
_IN_EVERY_VERSION = {
    "classes": "Q",
    "workers": "R",
    "speaker": "R",
    "skill": "S",
    "lift": "SQ",
    "lean": "SQ",
    "confusion": "QQ",
    "affinity": "QQ",
    "frequency": "Q",
    "prior": "Q",
    "outside_weights": "44",
    "offsets": "Q",
}
_IN_VERSION_1 = {"weights": "3", "gold_weights": "4"}
_SINCE_VERSION_2 = {"weights": "5", "gold_weights": "5", "worker_weights": "S", "lone": "Q"}
_WITH_FEATURES = {
    "low": "M",
    "span": "M",
    "mean": "M",
    "deviation": "M",
    "landmarks": "LM",
    "coefficients": "LQ",
}
_KINDS = {"classes": "U", "workers": "U", "feature_names": "U", "speaker": "i", "lone": "b"}
_POSITIVE = ("skill", "frequency", "prior", "span", "deviation")
_HUGE = 1e100  # a sum or a product of smaller numbers cannot overflow

# Version 1 kept no votes to hide, so its next vote is predicted by the shares alone.
_NEXT_BY_SHARES = np.array([1.0, 0.0, 0.0, 0.0])
_VERSION_1_DAMPING = 427.0  # its trust was 1 / (1 + 427 d)
_COMPRESSION = 0.72  # its asinh(gap) over today's 2 asinh(gap / 2), at a usual gap of 4


def checked_arrays(arrays: Arrays) -> Arrays:
    """The arrays of today's version. Raises ValueError if they do not fit together."""
    is_version_1 = "worker_weights" not in arrays and "lone" not in arrays
    shapes = _IN_EVERY_VERSION | (_IN_VERSION_1 if is_version_1 else _SINCE_VERSION_2)
    if any(name in arrays for name in _WITH_FEATURES):
        shapes |= _WITH_FEATURES
    if "feature_names" in arrays:
        shapes["feature_names"] = "M"
    found = _with_shapes(arrays, shapes)
    return _from_version_1(found) if is_version_1 else found


def _from_version_1(old: Arrays) -> Arrays:
    """The crowd's tables are kept. The old weights, which favoured rare classes, are replaced."""
    old_trust = np.clip(old["weights"][2], 1e-9, 1)
    dependence = (1 / old_trust - 1) / _VERSION_1_DAMPING + unseen_dependence(old["skill"])
    power, share, affinity, compressed = old["gold_weights"]
    return {
        **old,
        "weights": Constants().weights(_NEXT_BY_SHARES, dependence),
        "gold_weights": np.array([power, share, affinity, _COMPRESSION * compressed, 0.0]),
        "worker_weights": np.zeros(len(old["skill"])),
        "lone": np.zeros(len(old["classes"]), bool),
    }


def _with_shapes(arrays: Arrays, shapes: Mapping[str, str]) -> Arrays:
    """The first array that has a lettered axis sets its size for the others."""
    sizes = {str(size): size for size in range(10)}
    found = {}
    for name, axes in shapes.items():
        if name not in arrays:
            raise ValueError(f"the cross-vote model lacks the array {name!r}")
        array = np.asarray(arrays[name])
        for axis, size in zip(axes, array.shape, strict=False):
            sizes.setdefault(axis, size)
        if "R" in sizes:
            sizes["S"] = sizes["R"] + 1
        has_shape = array.size > 0 and array.shape == tuple(map(sizes.get, axes))
        if not has_shape or array.dtype.kind != _KINDS.get(name, "f"):
            raise ValueError(f"the cross-vote model's {name!r} has the wrong shape or type")
        if not _is_possible(name, array):
            raise ValueError(f"the cross-vote model's {name!r} has impossible values")
        found[name] = array
    return found


def _is_possible(name: str, array: NDArray[Any]) -> bool:
    if name in ("lone", "feature_names"):
        return True
    if name in ("classes", "workers"):
        return len(np.unique(array)) == len(array)
    if name == "speaker":
        return bool(np.all((array >= 0) & (array < len(array))))
    if name in _POSITIVE and not np.all(array > 0):
        return False
    if name == "span":  # infinite for a constant column
        return True
    limit = np.inf if name == "low" else _HUGE
    return bool(np.all(abs(array.astype(np.float64)) < limit))
