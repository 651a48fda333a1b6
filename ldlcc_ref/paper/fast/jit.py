"""How every Numba kernel of the package is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache on disk, except that a full disk or an unreadable file fails no run."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(*arguments)

    def save_overload(self, *arguments: Any) -> None:
        try:
            super().save_overload(*arguments)
        except OSError:
            with suppress(OSError):
                self.flush()  # the index is written first, and could now point at older code


def kernel(function: Function) -> Function:
    """Compile on first call: serial, without the GIL, with strict IEEE arithmetic.

    `parallel=True` is unsafe under threads and fork, and `fastmath` would void the error bounds.
    A kernel may call only kernels of its own file, since Numba's cache watches no other.
    """
    options = {"nogil": True, "error_model": "numpy", "forceinline": True}
    compiled = njit(function, no_cfunc_wrapper=True, **options)  # a wrapper that we never call
    with suppress(RuntimeError):  # no cache folder is writable
        compiled._cache = _OptionalCache(function)  # what `cache=True` does, with Numba's class
    return compiled
