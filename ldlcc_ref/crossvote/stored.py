"""A model's parts as named arrays, and back."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.crossvote.ridge import Ridge
from ldlcc_ref.paper.scaling import Scaling

Arrays = Mapping[str, NDArray[Any]]


def flattened(values: Mapping[str, Any]) -> Arrays:
    """Nested values as arrays under their own names. None is left out."""
    arrays: dict[str, NDArray[Any]] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            arrays |= flattened(value)
        elif value is not None:
            arrays[name] = np.array(value, str if isinstance(value, tuple) else None)
    return arrays


def part_of(arrays: Arrays, kind: Any, **given: Any) -> Any:
    """The dataclass whose fields, but for those `given`, are stored under their names."""
    for name in {field.name for field in fields(kind)} - given.keys():
        array = arrays[name]
        given[name] = tuple(array.tolist()) if array.dtype.kind == "U" else array
    return kind(**given)


def ridge_of(arrays: Arrays) -> Ridge | None:
    if "landmarks" not in arrays:
        return None
    return part_of(arrays, Ridge, scaling=part_of(arrays, Scaling))
