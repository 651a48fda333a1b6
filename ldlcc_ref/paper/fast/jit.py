"""How every Numba kernel of the package is compiled: on first call, serial and without the GIL.

`parallel=True` is unsafe under threads and fork, and `fastmath` would void the error bounds.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A function that Python calls. It is cached on disk, but no fault of the cache fails a run."""
    uncached = njit(function, **_OPTIONS)
    try:
        compiled = njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # no cache folder is writable
        return uncached

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*arguments)
        except MemoryError:  # the one error that a running kernel can raise
            raise
        except Exception:  # a full disk, or a damaged file, whose unpickling can raise anything
            compiled = uncached
        with suppress(OSError, RuntimeError):
            njit(function, cache=True).recompile()  # empties the cache, for the next run to refill
        return uncached(*arguments)

    return cast(Function, call)


def subroutine(function: Function) -> Function:
    """A function that kernels call. Keep it in their file, as Numba's cache watches no other."""
    return njit(function, **_OPTIONS)
