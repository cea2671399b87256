"""How this package's functions are compiled. None allocates, so numba's reference counting is left out."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])
_ALWAYS = {"error_model": "numpy", "_nrt": False}
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def entry(function: _Function) -> _Function:
    """Called from Python, and cached on disk with all that it calls."""
    return cast(_Function, njit(cache=True, nogil=True, **_ALWAYS)(function))


def inner(function: _Function) -> _Function:
    """Called from compiled code only, so it needs no wrapper for Python."""
    return cast(_Function, njit(**_ALWAYS, **_NO_WRAPPERS)(function))


def inlined(function: _Function) -> _Function:
    """The same, and copied into each caller however long it is."""
    return cast(_Function, njit(forceinline=True, **_ALWAYS, **_NO_WRAPPERS)(function))
