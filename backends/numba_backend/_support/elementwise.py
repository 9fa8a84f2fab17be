"""From a formula on single numbers to a compiled loop over arrays."""

import zlib
from collections.abc import Callable
from types import CodeType
from typing import Any

import numpy as np

from optest.backends._precision import is_complex
from optest.backends._types import Array
from optest.backends.numba_backend._support.compiler import compiled, helper, renamed
from optest.backends.numba_backend._support.layout import dense, numbers
from optest.backends.numba_backend._support.threads import Loop, threaded

Formula = Callable[..., Any]

# Each op's copy of a loop has its own value for this global. A closure would never hit Numba's cache.
_formula: Any = None
_loops: dict[tuple[str, CodeType], Loop] = {}  # By code, since a lambda in a kernel is new with each call.


def _one(out: Array, a: Array, attrs: tuple[float, ...]) -> None:
    for i in range(out.size):
        out[i] = _formula(a[i], *attrs)


def _two(out: Array, a: Array, b: Array, attrs: tuple[float, ...]) -> None:
    for i in range(out.size):
        out[i] = _formula(a[i], b[i], *attrs)


def _three(out: Array, a: Array, b: Array, c: Array, attrs: tuple[float, ...]) -> None:
    for i in range(out.size):
        out[i] = _formula(a[i], b[i], c[i], *attrs)


def mapped(formula: Formula, *arrays: Array, attrs: tuple[float, ...] = (), dtype: Any = None) -> Array:
    """formula(*elements, *attrs) over broadcast arrays. The result has the first one's dtype by default."""
    shape = np.broadcast(*arrays).shape
    operands = [_operand(a if a.shape == shape else np.broadcast_to(a, shape)).ravel() for a in arrays]
    out = np.empty(shape, dtype or operands[0].dtype)
    if (key := (formula.__module__, formula.__code__)) not in _loops:
        _loops[key] = _loop(formula, len(arrays))
    _loops[key](out.ravel(), *operands, attrs)
    return out.astype(dtype or arrays[0].dtype, copy=False)


def _operand(array: Array) -> Array:
    """Complex formulas work in complex128, so each compiles once."""
    return dense(array, np.complex128) if is_complex(array) else numbers(array)


def _loop(formula: Formula, arity: int) -> Loop:
    code = formula.__code__
    # Lambdas share a name, and sometimes a line, so what they compute has to tell them apart.
    body = repr((code.co_code, code.co_names, code.co_consts)).encode()
    name = f"formula_{code.co_firstlineno}_{zlib.crc32(body):08x}"
    scalar = helper(renamed(formula, name, formula.__globals__))
    loop = renamed(
        (_one, _two, _three)[arity - 1], f"{name}_loop", {"__name__": __name__, "_formula": scalar}
    )
    return threaded("out", *"abc"[:arity])(compiled(loop, draws_on=(code.co_filename,)))
