"""NumPy's functions that are a few simpler steps, written as kernels take those steps."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from optest._trace.array import FUNCTION_RULES, Trace
from optest._trace.functions import unfollowed


def _stands_for(*functions: Any) -> Callable[[Any], Any]:
    """The steps get a traced array first. They return NotImplemented for a use that they do not cover."""

    def register(steps: Any) -> Any:
        def rule(function: Any, trace: Trace, first: Any, *arguments: Any, **keywords: Any) -> Any:
            result = steps(trace.lift(first), *arguments, **keywords)
            return (
                unfollowed(function, trace, first, *arguments, **keywords)
                if result is NotImplemented
                else result
            )

        FUNCTION_RULES.update({function: partial(rule, function) for function in functions})
        return steps

    return register


def _reduce(ufunc: np.ufunc, x: Any, axis: Any = None, dtype: Any = None, **keywords: Any) -> Any:
    return ufunc.reduce(x, axis, dtype, **keywords)


def _accumulate(ufunc: np.ufunc, x: Any, axis: Any = None, dtype: Any = None) -> Any:
    return ufunc.accumulate(x.reshape(-1) if axis is None or not x.ndim else x, axis or 0, dtype)


_stands_for(np.sum)(partial(_reduce, np.add))
_stands_for(np.prod)(partial(_reduce, np.multiply))
_stands_for(np.max, np.amax)(partial(_reduce, np.maximum))
_stands_for(np.min, np.amin)(partial(_reduce, np.minimum))
_stands_for(np.cumsum)(partial(_accumulate, np.add))
_stands_for(np.cumprod)(partial(_accumulate, np.multiply))
_stands_for(np.nansum)(lambda x, *given, **keywords: np.sum(np.where(np.isnan(x), 0, x), *given, **keywords))
_stands_for(np.outer)(lambda a, b: a.reshape(-1, 1) * np.ravel(b))
_stands_for(np.vdot)(lambda a, b: np.conj(a).reshape(-1) @ np.ravel(b))
_stands_for(np.angle)(lambda x, deg=False: np.arctan2(x.imag, x.real) * (180 / np.pi if deg else 1))
_stands_for(np.inner)(lambda a, b: np.tensordot(a, b, (-1, -1)) if a.ndim and np.ndim(b) else a * b)
_stands_for(np.dot)(
    lambda a, b: np.tensordot(a, b, (-1, max(np.ndim(b) - 2, 0))) if a.ndim and np.ndim(b) else a * b
)
_stands_for(np.trace)(lambda x, *given, **keywords: np.diagonal(x, *given, **keywords).sum(-1))
_stands_for(np.round, np.around)(
    lambda x, decimals=0: np.rint(x * 10**decimals) / 10**decimals if decimals else np.rint(x)
)
_stands_for(np.sort)(lambda x, axis=-1, **_: np.take_along_axis(x, np.argsort(x, axis), axis))
_stands_for(np.std)(lambda x, *given, **keywords: np.sqrt(np.var(x, *given, **keywords)))


def _squared(x: Any) -> Any:
    return np.square(x.real) + np.square(x.imag) if x.is_complex else np.square(x)


def _count(x: Any, axis: Any) -> int:
    return x.size if axis is None else math.prod(x.shape[one] for one in normalize_axis_tuple(axis, x.ndim))


@_stands_for(np.mean)
def _mean(x: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False, **others: Any) -> Any:
    return NotImplemented if others else np.sum(x, axis, dtype, keepdims=keepdims) / _count(x, axis)


@_stands_for(np.var)
def _var(
    x: Any, axis: Any = None, dtype: Any = None, ddof: float = 0, keepdims: bool = False, **others: Any
) -> Any:
    ddof = others.pop("correction", ddof)
    if others:
        return NotImplemented
    squares = _squared(x - np.mean(x, axis, dtype, keepdims=True))
    return np.sum(squares, axis, keepdims=keepdims) / max(_count(x, axis) - ddof, 0)


@_stands_for(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    is_of_matrices = np.size(axis) > 1 or (axis is None and x.ndim > 1)
    if is_of_matrices and ord not in (None, "fro"):
        return NotImplemented
    return _vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if ord in (None, "fro") else ord)


@_stands_for(np.linalg.vector_norm)
def _vector_norm(x: Any, axis: Any = None, keepdims: bool = False, ord: float = 2) -> Any:
    if ord == 0:
        return np.sum(x != 0, axis, float, keepdims=keepdims)
    if math.isinf(ord):
        return (
            np.max(abs(x), axis, keepdims=keepdims, initial=0)
            if ord > 0
            else np.min(abs(x), axis, keepdims=keepdims)
        )
    total = np.sum(_squared(x) if ord == 2 else abs(x) ** ord, axis, keepdims=keepdims)
    return total if ord == 1 else total ** (1 / ord)


@_stands_for(np.clip)
def _clip(x: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Any:
    low, high = (a_min if min is None else min), (a_max if max is None else max)
    x = x.copy() if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


@_stands_for(np.nan_to_num)
def _nan_to_num(x: Any, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    return np.where(np.isfinite(x), x, np.nan_to_num(x.values, nan=nan, posinf=posinf, neginf=neginf))


@_stands_for(np.diff)
def _diff(x: Any, n: int = 1, axis: int = -1, **others: Any) -> Any:
    if others or not x.is_floating:
        return NotImplemented
    for _ in range(n):
        x = np.delete(x, 0, axis) - np.delete(x, -1, axis)
    return x


@_stands_for(np.tensordot)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    own, other = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    own, other = normalize_axis_tuple(own, a.ndim), normalize_axis_tuple(other, np.ndim(b))
    a, b = np.moveaxis(a, own, range(-len(own), 0)), np.moveaxis(b, other, range(len(other)))
    rows, columns, count = a.shape[: a.ndim - len(own)], b.shape[len(own) :], math.prod(b.shape[: len(own)])
    return (a.reshape(math.prod(rows), count) @ b.reshape(count, math.prod(columns))).reshape(rows + columns)
