"""How this package's functions are compiled. None allocates, so numba's reference counting is left out."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])


def entry(function: _Function) -> _Function:
    """Called from Python, and cached on disk with all that it calls."""
    return cast(_Function, njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function))


def inner(function: _Function) -> _Function:
    """Called from compiled code only, so it needs no wrapper for Python."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, njit(error_model="numpy", _nrt=False, **options)(function))
