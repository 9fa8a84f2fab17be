"""Calls of ufuncs. Each operand is rounded anew at each use, since a kernel may round it on one path only."""

from typing import Any

import numpy as np

from optest._base.dtypes import as_wide
from optest._trace.array import UFUNC_RULES, WIDE, Role, Storage, Trace, Traced, bare, dtypes_of
from optest._trace.functions import unfollowed
from optest._trace.noise import WIDE_ROUNDINGS, Exact
from optest._trace.products import PRODUCTS
from optest._trace.slopes import slope_of
from optest._trace.tape import Pull, scaled, summed_to

_SUMS = {np.add, np.subtract}
_POWERS = {np.power, np.float_power}
_EXTREMES = {np.maximum, np.minimum, np.fmax, np.fmin}
_ORDERINGS = {np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal}
_SIGNED = {np.absolute, np.fabs, np.sign}
_STEPS = {np.floor, np.ceil, np.trunc, np.rint, np.remainder, np.fmod}
_UNROUNDED = {np.negative, np.positive, np.conjugate, np.copysign, *_EXTREMES, *_SIGNED, *_STEPS}
_PRODUCT_ROUNDINGS = 2**0.5  # Of a slope, and of its product with the cotangent.


def _call(
    trace: Trace,
    ufunc: np.ufunc,
    *inputs: Any,
    out: Any = None,
    where: Any = True,
    dtype: Any = None,
    **rest: Any,
) -> Any:
    if ufunc.nout > 1:
        return unfollowed(ufunc, trace, *inputs, **rest)
    operands = [trace.lift(one) for one in inputs]
    if dtype is not None and (asked := trace.widened(dtype))[0].kind in "fc":
        operands = [operand.astype(dtype) for operand in operands]
    elif dtype is not None:
        return trace.result(ufunc(*bare(inputs), dtype=asked[0], **rest), operands)
    if ufunc.__name__ in PRODUCTS:
        result = PRODUCTS[ufunc.__name__](trace, *operands, **rest)
    elif ufunc.signature:
        result = unfollowed(ufunc, trace, *inputs, **rest)
    elif ufunc is np.sign and operands[0].is_complex:
        result = operands[0] / np.where(operands[0] == 0, 1, np.abs(operands[0]))
    else:
        numbers = [one if isinstance(one, int | float) else None for one in inputs]
        result = _elementwise(trace, ufunc, operands, numbers)
    return result if out is None else written_into(trace, result, out[0], where)


def written_into(trace: Trace, result: Any, out: Any, where: Any = True) -> Any:
    if not isinstance(out, Traced):  # The caller may go on with what is returned, as after `plain += traced`.
        if out.dtype not in WIDE:
            np.copyto(out, result, "unsafe", bare(where))
            return out
        out = Traced(trace, out, Storage(frozenset()))
    out[...] = result if where is True else np.where(where, result, out)
    out.role = result.role if isinstance(result, Traced) else ""
    return out


def _elementwise(trace: Trace, ufunc: np.ufunc, operands: list[Traced], numbers: list[Any]) -> Any:
    """`numbers` holds the operands that are plain Python numbers."""
    exact = [one.values if number is None else number for one, number in zip(operands, numbers, strict=True)]
    if not any(operand.is_floating for operand in operands) or ufunc.types[-1].endswith("?"):
        return _unrounded(trace, ufunc, operands, exact)
    if ufunc in _UNROUNDED or ufunc in _ORDERINGS:
        return _unrounded(trace, ufunc, operands, exact)
    rounding, given = trace.at(dtypes_of(operands)), exact
    if trace.noise:
        given = [_used(trace, ufunc, rounding, *pair) for pair in zip(operands, numbers, strict=True)]
        if ufunc in (np.divide, np.reciprocal) and operands[-1].role == "logistic":
            given[-1] = rounding.as_reciprocal(given[-1])
        if ufunc in _POWERS and numbers[1] is None and not np.iscomplexobj(given[0]):
            # At 0 the slope jumps as the exponent passes 1, which no rounding moves.
            given[1] = np.where(given[0] == 0, exact[1], given[1])
    if ufunc is np.subtract and operands[1].role == "peak":
        trace.peak = operands[1].values
        if trace.tape:
            trace.tape.has_shift = True
    result = ufunc(*given)
    if result.dtype not in WIDE:
        return trace.result(ufunc(*exact), operands)
    if trace.noise:
        if result.dtype == float:
            result = _as_kernels_have_it(ufunc, rounding, result, operands, given, numbers)
        if ufunc is np.subtract and operands[1].role == "sum":
            # Welford's method measures each element from a running mean, whose errors are not the last one's.
            count = result.size / max(operands[1].size, 1)
            result = trace.at(frozenset()).shifted(result, np.abs(given[1]) * count**0.5 / WIDE_ROUNDINGS)
    pull = _pull(ufunc, rounding, result, operands, given, numbers) if trace.is_taped(operands) else None
    return trace.result(result, operands, pull, _role(ufunc, operands, numbers))


def _unrounded(trace: Trace, ufunc: np.ufunc, operands: list[Traced], exact: list[Any]) -> Any:
    result, pull = ufunc(*exact), None
    if trace.is_taped(operands):
        if ufunc in _EXTREMES or ufunc in _ORDERINGS or ufunc in _SIGNED:
            trace.has_tie |= bool(np.any(exact[0] == (exact[1] if ufunc.nin > 1 else 0)))
        trace.has_tie |= ufunc in _STEPS
        if result.dtype in WIDE:
            pull = _pull(ufunc, trace.at(dtypes_of(operands)), result, operands, exact, [None] * ufunc.nin)
    # A running maximum is one still.
    is_peak = ufunc in _EXTREMES and any(operand.role == "peak" for operand in operands)
    return trace.result(result, operands, pull, "peak" if is_peak else "")


def _used(trace: Trace, ufunc: np.ufunc, rounding: Exact, operand: Traced, number: Any) -> Any:
    if number is not None:
        return number if ufunc in _SUMS or ufunc in _POWERS else rounding.constant(number)
    if not operand.is_floating:
        return operand.values
    if ufunc is np.log and operand.role == "exp sum":
        return rounding.by_logarithm(rounding.rounded(operand.values), trace.peak)
    if ufunc is np.log1p and operand.role == "exp sum":  # As SciPy has it, with the peak's own 1 left out.
        return rounding.by_logarithm(rounding.rounded(1 + operand.values), trace.peak) - 1
    # A wide term keeps its digits in a sum with a narrow one.
    return (trace.at(operand.storage.dtypes) if ufunc in _SUMS else rounding).rounded(operand.values)


def _as_kernels_have_it(
    ufunc: np.ufunc,
    rounding: Exact,
    result: Any,
    operands: list[Traced],
    given: list[Any],
    numbers: list[Any],
) -> Any:
    """Where noise on the operands alone would say too much or too little."""
    if ufunc is np.subtract and operands[1].role == "peak":  # Rounding keeps their order.
        return np.abs(result) * np.sign(operands[0].values - operands[1].values)
    if ufunc in _POWERS and numbers[1] is None:  # Noise makes a fraction of a whole exponent.
        sign = ufunc(np.copysign(1, given[0]), operands[1].values)
        return sign * np.float_power(np.abs(given[0]), given[1])
    if ufunc.__name__ == "expit":
        return 1 / rounding.as_reciprocal(1 / result)
    if ufunc is np.logaddexp and numbers == [None, None]:  # It ends in the logarithm of a sum with 1.
        return rounding.shifted(result, 1.0)
    return result


def _role(ufunc: np.ufunc, operands: list[Traced], numbers: list[Any]) -> Role:
    if ufunc is np.exp or ufunc is np.exp2:
        return "exp"
    if ufunc in (np.divide, np.multiply) and operands[0].role in ("sum", "exp sum"):
        return operands[0].role
    has_number = any(number is not None for number in numbers)
    return "logistic" if ufunc in _SUMS and has_number and any(o.role == "exp" for o in operands) else ""


def _pull(
    ufunc: np.ufunc,
    rounding: Exact,
    result: Any,
    operands: list[Traced],
    given: list[Any],
    numbers: list[Any],
) -> Pull:
    slopes: list[Any] = []
    saved = result if ufunc in _SUMS or ufunc is np.multiply else rounding.underflowed(result)
    for position, operand in enumerate(operands):
        rule = slope_of(ufunc, position) if operand.is_live else None
        slope = np.array(as_wide(rule(rounding, saved, *given))) if callable(rule) else rule
        # From 1 + exp(x) on, a kernel works with what it kept of that sum, as in y·(1 - y).
        is_beside_number = ufunc is np.log1p or _role(ufunc, operands, numbers) == "logistic"
        if rounding.is_noisy and slope is not None and operand.role == "exp" and is_beside_number:
            whole = 1 + given[0] if ufunc is np.log1p else result
            slope = np.array(slope * rounding.recovered(given[position], whole))
        slopes.append(slope)
    shapes, is_choice = [operand.values.shape for operand in operands], ufunc in _UNROUNDED

    def pull(position: int, cotangent: np.ndarray, back: Exact) -> np.ndarray:
        slope, shape = slopes[position], shapes[position]
        terms = scaled(cotangent.conj() if ufunc is np.conjugate else cotangent, slope)
        if shape == cotangent.shape and (is_choice or isinstance(slope, float)):
            return terms
        return summed_to(shape, np.asarray(back.rounded(terms, _PRODUCT_ROUNDINGS)), back)

    return pull


def _outer(trace: Trace, ufunc: np.ufunc, first: Any, second: Any) -> Any:
    return ufunc(np.reshape(trace.lift(first), np.shape(first) + (1,) * np.ndim(second)), second)


UFUNC_RULES.update({"__call__": _call, "outer": _outer})
