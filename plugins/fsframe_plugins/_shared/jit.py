"""The numba settings that every kernel shares."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from numba import njit

from fsframe_plugins._shared.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    Kernels allocate nothing: their callers pass the arrays in, so that no reference counting
    lands in an inner loop.
    """
    compiled = njit(nogil=True, error_model="numpy", _nrt=False)(function)
    with suppress(RuntimeError):  # Neither the package nor the home folder can be written to.
        compiled._cache = KernelCache(function)
    return compiled


def inlined(function: Function) -> Function:
    """Compile a step of a kernel. It is inlined, and Python cannot call it."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return njit(forceinline=True, error_model="numpy", **options)(function)
