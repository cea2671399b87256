"""How every numba function in the project is compiled, and how the result is cached on disk."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, njit
from numba.core import caching

_Function = TypeVar("_Function", bound=Callable[..., Any])
_HERE = Path(__file__).parent
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@cache
def _digest(package: Path) -> str:
    """Of all that a kernel may call: its own package, and this one."""
    sources = sorted({*package.rglob("*.py"), *_HERE.glob("*.py")})
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


class _KeyedOnSources:
    """numba stamps a kernel with its own file alone, and so would miss a changed helper or constant."""

    _py_file: str

    def get_source_stamp(self) -> str:
        folders = Path(self._py_file).parents
        return _digest(next((folder for folder in folders if folder.parent == _HERE.parent), folders[0]))


class InGivenFolder(_KeyedOnSources, caching.UserProvidedCacheLocator): ...  # type: ignore[misc]


class BesideTheSource(_KeyedOnSources, caching.InTreeCacheLocator): ...  # type: ignore[misc]


class InHomeFolder(_KeyedOnSources, caching.UserWideCacheLocator): ...  # type: ignore[misc]


config.CACHE_LOCATOR_CLASSES = ",".join(f"{__name__}.{c.__name__}" for c in _KeyedOnSources.__subclasses__())


def kernel(function: _Function, **options: bool) -> _Function:
    """Called from Python, and cached on disk with all that it calls."""
    compiled = njit(nogil=True, error_model="numpy", **options)(function)
    # numba raises this when no cache folder is writable. Each process then compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(_Function, compiled)


def helper(function: _Function, **options: bool) -> _Function:
    """Called from kernels only. Leaving out the wrapper for Python halves the time to compile it."""
    return cast(_Function, njit(error_model="numpy", **_NO_WRAPPERS, **options)(function))


def bare_kernel(function: _Function) -> _Function:
    """A kernel that allocates nothing, and so can do without numba's reference counting."""
    return kernel(function, _nrt=False)


def bare_helper(function: _Function) -> _Function:
    return helper(function, _nrt=False)


def inlined(function: _Function) -> _Function:
    """A bare helper that is copied into each caller, however long it is."""
    return helper(function, _nrt=False, forceinline=True)
