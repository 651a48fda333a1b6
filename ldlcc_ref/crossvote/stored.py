"""The check of a stored model's arrays."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.crossvote.ridge import Ridge
from ldlcc_ref.paper.scaling import Scaling

Arrays = Mapping[str, NDArray[Any]]
Part = TypeVar("Part")


def check_arrays(arrays: Arrays, shapes: Mapping[str, str]) -> None:
    """Raise a ValueError unless the arrays are there, with their `shapes` and without NaN.

    An axis is a digit or a letter: Q classes, R workers, S = R + 1, and any other for a size that
    the first array with it sets.
    """
    n_workers = np.size(arrays.get("workers", ()))
    sizes = {"R": n_workers, "S": n_workers + 1} | {str(size): size for size in range(10)}
    for name, axes in shapes.items():
        if name not in arrays:
            raise ValueError(f"the cross-vote model lacks the array {name!r}")
        array = arrays[name]
        expected = tuple(map(sizes.setdefault, axes, array.shape))
        if array.ndim != len(axes) or array.shape != expected or np.any(array != array):
            raise ValueError(f"the cross-vote model's {name!r} has the wrong shape, or holds NaN")


def part_of(arrays: Arrays, kind: type[Part]) -> Part:
    """The dataclass whose fields are stored under their names."""
    return kind(**{field.name: arrays[field.name] for field in fields(kind)})  # type: ignore[arg-type]


def ridge_of(arrays: Arrays) -> Ridge | None:
    if "landmarks" not in arrays:
        return None
    scaling = {field.name: "M" for field in fields(Scaling)}
    check_arrays(arrays, {"classes": "Q", "landmarks": "LM", "coefficients": "LQ", **scaling})
    return Ridge(part_of(arrays, Scaling), arrays["landmarks"], arrays["coefficients"])
