"""The numba settings that every kernel shares."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    Kernels allocate nothing: their callers pass the arrays in, so that no reference counting
    lands in an inner loop.
    """
    options = {"nogil": True, "error_model": "numpy", "_nrt": False}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the package nor the home folder can be written to.
        return njit(**options)(function)


def inlined(function: Function) -> Function:
    """Compile a step of a kernel. Keep it in the kernel's file: the cache watches that file alone."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return njit(forceinline=True, error_model="numpy", **options)(function)
