"""Compiling loops on first use, with a disk cache that stays true."""

import zlib
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import overload, register_jitable

# Lets sums vectorise. Unlike the rest of fastmath, it keeps NaN and infinity.
ANY_ORDER = {"reassoc", "contract"}

_OPTIONS = {
    "error_model": "numpy",  # IEEE arithmetic, which never raises.
    "no_cfunc_wrapper": True,
    "_nrt": False,  # A loop that allocates nothing needs no reference counts for its views.
}
_SHARED_FILES = (
    __file__,
    *(str(Path(__file__).with_name(f)) for f in ("complexes.py", "helpers.py", "simd.py")),
)


def compiled(loop: Any = None, *, draws_on: tuple[str, ...] = (), **options: Any) -> Any:
    """Decorate a loop that Python calls. `draws_on` names other files with code that it calls."""
    if loop is None:
        return partial(compiled, draws_on=draws_on, **options)

    dispatchers: dict[str, Any] = {}

    def dispatcher(dtypes: str) -> Any:
        # Numba notices edits only to a loop's own file, and two processes that cache different dtypes under
        # one name can swap their code. So both the other files and the dtypes go into the name.
        name = f"{loop.__qualname__}_{dtypes}_{_digest(*_SHARED_FILES, *draws_on):08x}"
        return numba.njit(renamed(loop, name, loop.__globals__), cache=True, nogil=True, **_OPTIONS | options)

    @wraps(loop)
    def run(*arguments: Any) -> Any:
        dtypes = "".join([f"{a.dtype.kind}{a.itemsize}" for a in arguments if isinstance(a, np.ndarray)])
        if dtypes not in dispatchers:
            dispatchers.setdefault(dtypes, dispatcher(dtypes))  # Threads that race must share the first.
        return dispatchers[dtypes](*arguments)

    return run


def helper(function: Any = None, **options: Any) -> Any:
    """Decorate a function that only loops call."""
    if function is None:
        return partial(helper, **options)
    return register_jitable(**_OPTIONS, **options)(function)


def for_each_float(**options: Any) -> Callable[[Callable[[Any, Any], Any]], Any]:
    """Decorate a maker of helpers. It gets the float type of their one argument, and an int as wide."""

    def decorate(make: Callable[[Any, Any], Any]) -> Any:
        def choose(argument: Any) -> Any:
            is_single = getattr(argument, "dtype", argument) == numba.float32
            return make(np.float32, np.int32) if is_single else make(np.float64, np.int64)

        overload(make, jit_options=_OPTIONS | options, strict=False)(choose)
        return make

    return decorate


def renamed(function: Callable[..., Any], name: str, names: dict[str, Any]) -> Any:
    """A copy of a function that has `names` for its globals. Numba caches code under the function's name."""
    copy = FunctionType(function.__code__, names, name)
    copy.__qualname__ = name
    return copy


@cache
def _digest(*paths: str) -> int:
    return zlib.crc32(b"".join(Path(path).read_bytes() for path in paths))
