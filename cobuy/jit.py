"""The one way in which kernels are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and run without the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A small step of a kernel's inner loop, compiled into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always")(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the wait, once per process, when a kernel is not in the cache."""

    _has_spoken = False

    def on_start(self, started: Any) -> None:
        is_ours = started.data["dispatcher"].py_func.__module__.startswith("cobuy.")
        if is_ours and not self._has_spoken:
            self._has_spoken = True
            logging.getLogger("cobuy").warning(
                "Compiling kernels for their first use. Each is compiled only once."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
