"""The tangent of each kind of step, in the steps that kernels take.

A rule gets the tangents so far, a function that takes the step, and the step's arguments. It takes the step
and gives the result its tangent. Nothing that it does meanwhile gets a tangent of its own.
"""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any, Protocol

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from optest._base.dtypes import is_float
from optest._trace.array import Trace, Traced, Untraceable, bare, dtypes_of
from optest._trace.folds import EXTREMES
from optest._trace.noise import EXACT, Exact
from optest._trace.products import PRODUCTS
from optest._trace.slopes import slope_of

Step = Callable[..., Any]
_POWERS = np.power, np.float_power


class Known(Protocol):
    trace: Trace
    holds_shifts: bool
    has_shift: bool

    def of(self, operand: Any) -> Any: ...

    def give(self, result: Any, tangent: Any) -> None: ...


class Instead(partial[Any]):
    """What a rule returns to have simpler steps taken, which get their own tangents."""


class _OnValues(Exact):
    """For slopes whose operands are traced, and so have had all other roundings."""

    def __init__(self, rounding: Exact) -> None:
        self.rounding = rounding

    def recovered(self, part: Any, whole: Any) -> Any:
        return np.nan_to_num(self.rounding.recovered(bare(part), bare(whole)), nan=1)


def _total(terms: Iterable[Any]) -> Any:
    present = [term for term in terms if term is not None]
    return reduce(np.add, present) if present else None


def _times(tangent: Any, slope: Any) -> Any:
    """Where the tangent is zero, the slope does not matter, though it be infinite."""
    if isinstance(slope, float) and abs(slope) in (0, 1):
        return tangent if slope > 0 else -tangent if slope else None
    term = tangent * slope
    if not (is_void := np.isnan(bare(term)) & (bare(tangent) == 0)).any():
        return term
    tangent.trace.has_tie = True
    return np.where(is_void, 0.0, term)


def _slope(trace: Trace, ufunc: np.ufunc, position: int, result: Traced, inputs: tuple[Any, ...]) -> Any:
    """It takes the same steps with noise as without, since the tape pairs their cells."""
    rule, operand = slope_of(ufunc, position), trace.lift(inputs[position])
    rounding = _OnValues(trace.at(dtypes_of([result])))
    if isinstance(rule, partial):  # It takes differences, which would blow noise up.
        trace.has_escaped = True
        return rule(EXACT, result.values, *bare(inputs))
    if ufunc in _POWERS and position:
        return np.where(result.values == 0, 0.0, result * np.log(trace.lift(inputs[0]).astype(result.dtype)))
    if ufunc in _POWERS and isinstance(exponent := inputs[1], int | float):
        return exponent * ufunc(operand, exponent - 1) if exponent not in (0, 1) else float(exponent)
    if ufunc is np.logaddexp:
        return np.exp(operand - result)
    if result.is_complex and ufunc in (np.expm1, np.tanh):  # Unlike a real result, it never settles at ±1.
        return result + 1 if ufunc is np.expm1 else (1 + result) * (1 - result)
    if ufunc is np.tanh:  # As (1 + y)·(1 - y), whose own slope cancels near 0.
        slope = 2 / (1 + np.exp(-2 * operand)) * (2 / (1 + np.exp(2 * operand)))
        return slope * np.asarray(rounding.recovered(slope, 2 * result.values**2))
    if operand.role == "exp sum" and ufunc in (np.log, np.log1p):
        total = operand if ufunc is np.log else 1 + operand
        error = rounding.rounding.by_logarithm(total.values, trace.peak) - total.values
        return 1 / (total + np.nan_to_num(error))
    slope = rule(rounding, result, *inputs) if callable(rule) else rule
    # From 1 + exp(x) on, a kernel works with what it kept of that sum, as in y·(1 - y).
    if operand.role == "exp" and (ufunc is np.log1p or result.role == "logistic"):
        whole = 1 + operand.values if ufunc is np.log1p else result.values
        return slope * np.asarray(rounding.recovered(operand.values, whole))
    return slope


def _call(known: Known, step: Step, ufunc: np.ufunc, *inputs: Any, **keywords: Any) -> Any:
    if ufunc is np.sign and np.iscomplexobj(bare(inputs[0])):
        return Instead(step, ufunc, *inputs, **keywords)
    result = step(ufunc, *inputs, **keywords)
    if not (isinstance(result, Traced) and result.is_floating and result.is_live):
        return result
    if ufunc.__name__ in PRODUCTS:
        known.give(result, _of_product(known, partial(step, ufunc, **keywords), inputs))
    elif not (known.holds_shifts and result.role == "peak"):
        tangents = [(at, one) for at, one in enumerate(map(known.of, inputs)) if one is not None]
        if ufunc is np.subtract and getattr(inputs[1], "role", "") in ("peak", "sum"):
            known.has_shift = True
            tangents = [(at, one) for at, one in tangents if not (at and known.holds_shifts)]
        if result.is_complex and ufunc is np.conjugate:
            terms = [np.conjugate(one) for _, one in tangents]
        elif ufunc is np.divide and tangents and tangents[-1][0]:  # The slope alone may underflow.
            terms = [_total(_times(one, -result if at else 1.0) for at, one in tangents) / inputs[1]]
        elif ufunc in EXTREMES and len(tangents) == 2:  # Kernels blend the two, so both sizes count.
            first, second = (one for _, one in tangents)
            terms = [second, (first - second) * _slope(known.trace, ufunc, 0, result, inputs)]
        else:
            terms = [_times(one, _slope(known.trace, ufunc, at, result, inputs)) for at, one in tangents]
        if ufunc is np.subtract and getattr(inputs[1], "role", "") == "sum" and tangents and tangents[-1][0]:
            terms.append(_off_centre(known.trace, result, inputs[1], tangents[-1][1]))
        known.give(result, _total(terms))
    return result


def _off_centre(trace: Trace, centred: Traced, mean: Traced, tangent: Traced) -> Any:
    """Noise for x - mean. Kernels take it to sum to 0, and so leave the mean's tangent in a variance's."""
    shape = (1,) * (centred.ndim - mean.ndim) + mean.shape
    axes = tuple(axis for axis, extent in enumerate(shape) if extent == 1)
    spread = np.abs(centred.values).max(axes, keepdims=True, initial=0)
    size = np.abs(tangent.values * mean.values) / np.where(spread > 0, spread, np.inf)
    return trace.at(dtypes_of([centred])).shifted(centred.values, size) - centred.values


def _of_product(known: Known, multiply: Step, factors: tuple[Any, ...]) -> Any:
    tangents = [(at, one) for at, one in enumerate(map(known.of, factors)) if one is not None]
    return _total(multiply(*factors[:at], one, *factors[at + 1 :]) for at, one in tangents)


def _einsum(known: Known, step: Step, subscripts: Any, *factors: Any, **keywords: Any) -> Any:
    multiply = partial(step, subscripts, **keywords)
    known.give(result := multiply(*factors), _of_product(known, multiply, factors))
    return result


def _linear(known: Known, step: Step, operand: Any, *arguments: Any, **keywords: Any) -> Any:
    """For steps between real and complex values. Others of their kind only move elements."""
    result = step(operand, *arguments, **keywords)
    known.give(result, _of_product(known, lambda own: step(own, *arguments, **keywords), (operand,)))
    return result


def _cast(known: Known, step: Step, operand: Any, dtype: Any, *arguments: Any, **keywords: Any) -> Any:
    is_move = (np.dtype(dtype).kind == "c") == np.iscomplexobj(bare(operand)) or not is_float(np.dtype(dtype))
    return (Instead if is_move else partial(_linear, known))(step, operand, dtype, *arguments, **keywords)


def _real(known: Known, step: Step, operand: Any) -> Any:
    return _linear(known, step, operand) if operand.is_complex else Instead(step, operand)


def _bincount(known: Known, step: Step, places: Any, weights: Any = None, minlength: int = 0) -> Any:
    result = step(places, weights, minlength)
    known.give(result, _of_product(known, lambda terms: step(places, terms, minlength), (weights,)))
    return result


def _folded(known: Known, ufunc: np.ufunc, operand: Any, result: Any, add_up: Step, spread: Step) -> Any:
    """The tangent of a fold. `spread` takes each result back to its terms."""
    if (tangent := known.of(operand)) is None or (known.holds_shifts and ufunc in EXTREMES):
        return None
    if ufunc is np.add:
        return add_up(tangent)
    if ufunc is np.logaddexp:
        return add_up(tangent * np.exp(operand - spread(result)))
    if ufunc is np.multiply and operand.values.all():
        return result * add_up(tangent / operand)
    if ufunc not in EXTREMES:
        raise Untraceable
    wins = operand.values == spread(result.values)
    return add_up(np.where(wins, tangent, 0.0)) / np.maximum(add_up(wins * 1.0), 1)


def _reduce(
    known: Known,
    step: Step,
    ufunc: np.ufunc,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    keepdims: bool = False,
    where: Any = True,
    **rest: Any,
) -> Any:
    if ufunc in (np.logical_and, np.logical_or) or known.of(array) is None:
        return step(ufunc, array, axis, dtype, keepdims, where, **rest)
    axes = normalize_axis_tuple(range(array.ndim) if axis is None or not array.ndim else axis, array.ndim)
    if ufunc is np.multiply and where is True and not (rest or array.values.all()):
        return Instead(_product, array, axes, keepdims)
    result = step(ufunc, array, axis, dtype, keepdims, where, **rest)
    add_up = partial(np.sum, axis=axes, keepdims=keepdims, where=bare(where))
    spread = np.positive if keepdims else partial(np.expand_dims, axis=axes)
    known.give(result, _folded(known, ufunc, array, result, add_up, spread))
    return result


def _product(array: Any, axes: tuple[int, ...], keepdims: bool) -> Any:
    """By halves, which needs no division by a factor that may be zero."""
    for axis in axes:
        array = np.moveaxis(array, axis, 0)
        while half := len(array) // 2:
            array = np.concatenate([array[:half] * array[half : 2 * half], array[2 * half :]])
        array = np.moveaxis(array, 0, axis)
    return array.copy() if keepdims else np.squeeze(array.copy(), axes)


def _reduceat(known: Known, step: Step, ufunc: np.ufunc, array: Any, starts: Any, axis: int = 0) -> Any:
    result, starts = step(ufunc, array, starts, axis), np.asarray(bare(starts))
    if starts.size:
        add_up = partial(_add_runs, starts, axis)
        spread = partial(np.repeat, repeats=np.diff(starts, append=np.shape(array)[axis]), axis=axis)
        known.give(result, _folded(known, ufunc, array, result, add_up, spread))
    return result


def _add_runs(starts: np.ndarray, axis: int, terms: Any) -> Any:
    return np.add.reduceat(terms, starts, axis)


def _at(known: Known, step: Step, ufunc: np.ufunc, target: Any, key: Any, source: Any) -> Any:
    own, given = known.of(target), known.of(source)
    if not isinstance(target, Traced) or (own is None and given is None):
        return step(ufunc, target, key, source)
    if ufunc not in (np.add, np.subtract, *EXTREMES):
        raise Untraceable
    before, key = target.values.copy(), bare(key)
    step(ufunc, target, key, source)
    tangent, added = np.zeros_like(target) if own is None else own.copy(), 0.0 if given is None else given
    if ufunc in EXTREMES:
        stays, wins = before == target.values, bare(source) == target.values[key]
        winners, tangent = stays * 1.0, np.where(stays, tangent, 0.0)
        np.add.at(winners, key, wins)
        step(np.add, tangent, key, np.where(wins, known.trace.lift(added), 0.0))
        tangent = None if known.holds_shifts else tangent / np.maximum(winners, 1)
    else:
        step(ufunc, tangent, key, added)
    known.give(target, tangent)
    return None


def _accumulate(
    known: Known, step: Step, ufunc: np.ufunc, array: Any, axis: int = 0, dtype: Any = None
) -> Any:
    if (tangent := known.of(array)) is None or ufunc in EXTREMES:  # Those only pick elements.
        return Instead(step, ufunc, array, axis, dtype)
    if ufunc is np.multiply and not array.values.all():
        return Instead(_running_product, array, axis)
    result, add_up = step(ufunc, array, axis, dtype), partial(np.cumsum, axis=axis)
    if ufunc is np.logaddexp:
        known.give(
            result, _of_one_sign(tangent, array, result, axis) - _of_one_sign(-tangent, array, result, axis)
        )
    else:
        known.give(result, add_up(tangent) if ufunc is np.add else result * add_up(tangent / array))
    return result


def _of_one_sign(tangent: Any, array: Any, result: Any, axis: int) -> Any:
    """Kernels add these terms up by their logarithms. Both signs get a little more, so that none is zero."""
    part = np.where(tangent.values > 0, tangent, 0.0) + (np.abs(tangent.values) / 16 + 1e-150)
    return np.exp(np.logaddexp.accumulate(array + np.log(part), axis) - result)


def _running_product(array: Any, axis: int) -> Any:
    """Kernels divide by each factor as far as the first zero."""
    is_past_zero = np.logical_or.accumulate(array.values == 0, axis)
    before = np.cumprod(np.where(is_past_zero, 1.0, array), axis)
    return np.where(is_past_zero, _scan(array, axis), before)


def _scan(array: Any, axis: int) -> Any:
    """The running product in parallel, with a reach that doubles."""
    array, reach = np.moveaxis(array, axis, 0).copy(), 1
    while reach < len(array):
        array, reach = np.concatenate([array[:reach], array[reach:] * array[:-reach]]), 2 * reach
    return np.moveaxis(array, 0, axis)


OF_UFUNCS: dict[str, Step] = {
    "__call__": _call,
    "reduce": _reduce,
    "reduceat": _reduceat,
    "at": _at,
    "accumulate": _accumulate,
}
OF_FUNCTIONS: dict[Any, Step] = {
    np.einsum: _einsum,
    np.bincount: _bincount,
    np.astype: _cast,
    np.real: _real,
    np.imag: _linear,
}
