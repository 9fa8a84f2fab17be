"""Compiling loops, with a disk cache that stays true."""

import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

# Numba notices edits only to a loop's own file, so the files that loops draw on go into its cache name.
_SHARED = zlib.crc32(
    b"".join(Path(__file__).with_name(name).read_bytes() for name in ("_scalars.py", "_compiling.py"))
)

# Lets sums vectorise. Unlike the rest of fastmath, it keeps NaN and infinity.
ANY_ORDER = {"reassoc", "contract"}


def compiled(loop: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a loop that Python calls. Arithmetic follows IEEE, and never raises."""
    if loop is None:
        return partial(compiled, **options)
    loop.__qualname__ += f"_{_SHARED:08x}"
    return numba.njit(loop, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)


def helper(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Decorate a function that only loops call."""
    if function is None:
        return partial(helper, **options)
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
