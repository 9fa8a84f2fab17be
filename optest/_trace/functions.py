"""NumPy's functions that move elements or make constants, and those that cannot be followed."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from optest._trace.array import FUNCTION_RULES, WIDE, Storage, Trace, Traced, bare, dtypes_of, placed

# Each takes its data first.
_MOVES = (
    *(
        np.reshape,
        np.ravel,
        np.transpose,
        np.matrix_transpose,
        np.swapaxes,
        np.moveaxis,
        np.rollaxis,
        np.squeeze,
    ),
    *(
        np.expand_dims,
        np.atleast_1d,
        np.atleast_2d,
        np.atleast_3d,
        np.broadcast_to,
        np.copy,
        np.flip,
    ),
    *(np.fliplr, np.flipud, np.rot90, np.roll, np.repeat, np.tile, np.resize, np.take, np.take_along_axis),
    *(np.delete, np.split, np.array_split, np.hsplit, np.vsplit, np.unstack, np.tril, np.triu, np.diag),
    *(np.diagonal, np.diagflat, sliding_window_view),
)
_JOINS = (np.concatenate, np.stack, np.hstack, np.vstack, np.dstack, np.column_stack)
_WRITES: dict[Any, int] = {np.put_along_axis: 2, np.put: 2, np.putmask: 2, np.copyto: 1, np.fill_diagonal: 1}
_MASKING = -9984  # -1e4 in bfloat16.
_CHOICES = (np.argmax, np.argmin, np.argsort, np.argpartition, np.searchsorted, np.digitize)


def _move(function: Any, trace: Trace, *arguments: Any, **keywords: Any) -> Any:
    data, *rest = arguments or [keywords.pop(next(iter(inspect.signature(function).parameters)))]
    others, keywords = bare(rest), bare(keywords)
    return trace.lift(data).moved(lambda array: function(array, *others, **keywords))


def combined(trace: Trace, function: Callable[..., Any], data: Any) -> Any:
    """`function` takes several arrays, and makes one of their elements."""
    operands = [trace.lift(one) for one in data]
    cells = function(*(operand.cells for operand in operands)) if trace.is_taped(operands) else None
    return placed(trace, function(*(operand.values for operand in operands)), cells, operands)


def _join(function: Any, trace: Trace, data: Any, *rest: Any, **keywords: Any) -> Any:
    return combined(trace, lambda *arrays: function(arrays, *rest, **keywords), data)


def _where(trace: Trace, condition: Any, *choices: Any) -> Any:
    if not choices:
        return np.where(bare(condition))
    chosen = combined(trace, partial(np.where, bare(condition)), choices)
    for fill, scores in (choices, choices[::-1]) if trace.adds_masks else ():
        if np.all(np.asarray(bare(fill)) <= _MASKING):
            chosen = chosen + np.where(np.asarray(bare(scores)) < np.inf, 0, np.nan)
    return chosen


def _select(trace: Trace, conditions: Any, choices: Any, default: Any = 0) -> Any:
    return combined(trace, lambda last, *own: np.select(bare(conditions), own, last), [default, *choices])


def _pad(trace: Trace, array: Any, pad_width: Any, mode: Any = "constant", **keywords: Any) -> Any:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap") or "reflect_type" in keywords:
        return unfollowed(np.pad, trace, array, pad_width, mode, **keywords)
    operand = trace.lift(array)
    cells = np.pad(operand.cells, bare(pad_width), mode) if trace.is_taped([operand]) else None
    return placed(trace, np.pad(operand.values, bare(pad_width), mode, **bare(keywords)), cells, [operand])


def _write(function: Any, trace: Trace, target: Any, *rest: Any, **keywords: Any) -> None:
    position = _WRITES[function] - 1
    if not isinstance(target, Traced) or position >= len(rest):
        return function(bare(target), *bare(rest, trace.escaped), **bare(keywords, trace.escaped))
    before, after, keywords = bare(rest[:position]), bare(rest[position + 1 :]), bare(keywords)
    target.write(lambda array, source: function(array, *before, source, *after, **keywords), rest[position])


def _astype(trace: Trace, array: Any, dtype: Any, copy: bool = True, **_: Any) -> Any:
    """A cast to a narrow float loses nothing. What follows is rounded as that dtype would be."""
    operand, (wide, cast) = trace.lift(array), trace.widened(dtype)
    if not (operand.is_floating and wide.kind in "fc"):
        result = trace.result(operand.values.astype(wide), [operand])
    elif operand.values.dtype != wide:
        result = _linear(
            trace, operand, np.array(operand.values if wide.kind == "c" else operand.values.real, wide)
        )
    else:
        result = operand.moved(np.copy) if copy or cast else operand
    if cast:
        result.storage.dtypes |= cast
    return result


def _linear(trace: Trace, operand: Traced, values: np.ndarray, slope: complex = 1) -> Any:
    is_taped = trace.is_taped([operand])
    return trace.result(
        values, [operand], (lambda _, cotangent, back: slope * cotangent) if is_taped else None
    )


def _real(trace: Trace, operand: Traced) -> Any:
    return (
        _linear(trace, operand, np.array(operand.values.real))
        if operand.is_complex
        else operand.moved(np.real)
    )


def _imaginary(trace: Trace, operand: Traced) -> Any:
    return _linear(trace, operand, np.array(operand.values.imag), -1j if operand.is_complex else 0)


def made(trace: Trace, values: np.ndarray) -> Any:
    """A new array of constants, which traced values may be written into."""
    return trace.lift(values) if trace.widened(values.dtype)[0].kind in "fc" else values


def _like(function: Any, trace: Trace, *arguments: Any, **keywords: Any) -> Any:
    return made(trace, function(*bare(arguments), **keywords))


def _full_like(trace: Trace, model: Any, fill_value: Any, *rest: Any, **keywords: Any) -> Any:
    result = made(trace, np.zeros_like(bare(model), *rest, **keywords))
    result[...] = fill_value
    return result


def _choice(function: Any, trace: Trace, *arguments: Any, **keywords: Any) -> Any:
    trace.has_tie = True
    return function(*bare(arguments), **bare(keywords))


def _is_inexact(value: Any) -> bool:
    return (
        any(map(_is_inexact, value))
        if isinstance(value, list | tuple)
        else np.asarray(value).dtype.kind in "fc"
    )


def unfollowed(function: Any, trace: Trace, *arguments: Any, **keywords: Any) -> Any:
    """Its operands get the errors of all that it does. LAPACK and the FFT spread theirs over a matrix."""
    operands: list[Traced] = []
    bare([arguments, keywords], operands.append)
    result = function(*bare(arguments), **bare(keywords))
    if not _is_inexact(result):
        return result
    trace.has_escaped = True
    if trace.noise:
        result = function(*bare(arguments, trace.escaped), **bare(keywords, trace.escaped))
    is_normwise = getattr(function, "__module__", "").startswith(("numpy.linalg", "numpy.fft"))

    def resumed(values: Any) -> Any:
        if not (isinstance(values, np.ndarray | np.generic) and _is_inexact(values)):
            return values
        if is_normwise and trace.noise:
            size = np.abs(values).max(tuple(range(values.ndim))[-2:], keepdims=True, initial=0)
            values = values + trace.noise.at(frozenset()).shifted(np.abs(values), size) - np.abs(values)
        return (
            Traced(trace, np.asarray(values), Storage(dtypes_of(operands)))
            if values.dtype in WIDE
            else values
        )

    if isinstance(result, tuple):
        return getattr(type(result), "_make", tuple)(map(resumed, result))
    return resumed(result)


FUNCTION_RULES.update({function: partial(_move, function) for function in _MOVES})
FUNCTION_RULES.update({function: partial(_join, function) for function in _JOINS})
FUNCTION_RULES.update({function: partial(_write, function) for function in _WRITES})
FUNCTION_RULES.update({function: partial(_choice, function) for function in _CHOICES})
FUNCTION_RULES.update({one: partial(_like, one) for one in (np.zeros_like, np.ones_like, np.empty_like)})
FUNCTION_RULES.update({np.where: _where, np.select: _select, np.pad: _pad, np.astype: _astype})
FUNCTION_RULES.update({np.real: _real, np.imag: _imaginary})
FUNCTION_RULES.update({np.full_like: _full_like, None: unfollowed})
