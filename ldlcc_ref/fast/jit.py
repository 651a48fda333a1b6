"""How every Numba kernel of the package is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call: serial, without the GIL, with strict IEEE arithmetic.

    `parallel=True` is unsafe under threads and fork, and `fastmath` would void the error bounds.
    A kernel may call only kernels of its own file, since Numba's cache watches no other.
    """
    options = {"nogil": True, "error_model": "numpy", "forceinline": True}
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # no cache folder is writable
        return njit(function, **options)
