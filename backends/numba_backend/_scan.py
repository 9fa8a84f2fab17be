import math

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import is_complex
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support import complexes as cx
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import beats, clear
from optest.backends.numba_backend._support.layout import accumulator, along, as_rows, from_rows

kernels = Family()


@kernels.op("cumsum")
def cumsum(x: Array, *, axis: int) -> Array:
    return along(axis, _cumsum, x, attrs=(accumulator(0, x),))


@kernels.grad("cumsum")
def cumsum_grad(dout: Array, x: Array, *, axis: int) -> Gradients:
    return {"x": np.flip(cumsum(np.flip(dout, axis), axis=axis), axis)}


@compiled
def _cumsum(x: Array, zero: float, out: Array) -> None:
    for row in range(x.shape[0]):
        total = zero
        for i in range(x.shape[1]):
            total += x[row, i]
            out[row, i] = total


@kernels.op("cumprod")
def cumprod(x: Array, *, axis: int) -> Array:
    return along(axis, _cumprod, x, attrs=(accumulator(1, x),))


@compiled
def _cumprod(x: Array, one: float, out: Array) -> None:
    for row in range(x.shape[0]):
        product = one
        for i in range(x.shape[1]):
            product *= x[row, i]
            out[row, i] = product


@kernels.grad("cumprod")
def cumprod_grad(dout: Array, x: Array, *, axis: int) -> Gradients:
    return {"x": along(axis, _cumprod_grad, dout, x, attrs=(np.full(x.shape[axis], accumulator(1, x)),))}


@compiled
def _cumprod_grad(dout: Array, x: Array, before: Array, dx: Array) -> None:
    for row in range(x.shape[0]):
        for i in range(x.shape[1]):
            before[i] = before[i - 1] * x[row, i - 1] if i else 1.0
        later = 0.0
        for i in range(x.shape[1] - 1, -1, -1):
            later += dout[row, i]
            dx[row, i] = before[i] * later if before[i] != 0 else 0.0
            later *= x[row, i]


@kernels.op("cummax")
def cummax(x: Array, *, axis: int) -> tuple[Array, Array]:
    rows = as_rows(x, axis)
    values, places = np.empty_like(rows), np.empty(rows.shape, np.int64)
    _cummax(rows, values, places)
    return from_rows(values, x.shape, axis).astype(x.dtype, copy=False), from_rows(places, x.shape, axis)


@compiled
def _cummax(x: Array, values: Array, places: Array) -> None:
    for row in range(x.shape[0]):
        best = 0
        for i in range(x.shape[1]):
            if beats(x[row, i], x[row, best], True):
                best = i
            values[row, i], places[row, i] = x[row, best], best


@kernels.grad("cummax")
def cummax_grad(dout: Array, x: Array, *, axis: int, outputs: tuple[Array, Array]) -> Gradients:
    return {"x": along(axis, _cummax_grad, dout, outputs[1])}


@compiled
def _cummax_grad(dout: Array, places: Array, dx: Array) -> None:
    for row in range(dout.shape[0]):
        clear(dx[row])
        run = 0.0
        for i in range(dout.shape[1]):
            run = dout[row, i] + (0.0 if places[row, i] == i else run)
            dx[row, places[row, i]] = run


@kernels.op("logcumsumexp")
def logcumsumexp(x: Array, *, axis: int) -> Array:
    return along(axis, _complex_logcumsumexp if is_complex(x) else _logcumsumexp, x, attrs=_scratch(x, axis))


def _scratch(x: Array, axis: int) -> tuple[Array, Array]:
    """Room for a row's running maxima and sums."""
    return np.empty(x.shape[axis]), np.full(x.shape[axis], accumulator(0, x))


@compiled
def _logcumsumexp(x: Array, peaks: Array, sums: Array, out: Array) -> None:
    for row in range(x.shape[0]):
        _running_sums(x[row], peaks, sums)
        for i in range(x.shape[1]):
            out[row, i] = peaks[i] + math.log(sums[i])


@kernels.grad("logcumsumexp")
def logcumsumexp_grad(dout: Array, x: Array, *, axis: int) -> Gradients:
    loop = _complex_logcumsumexp_grad if is_complex(x) else _logcumsumexp_grad
    return {"x": along(axis, loop, dout, x, attrs=_scratch(x, axis))}


@compiled
def _logcumsumexp_grad(dout: Array, x: Array, peaks: Array, sums: Array, dx: Array) -> None:
    for row in range(x.shape[0]):
        _running_sums(x[row], peaks, sums)
        later = 0.0
        for i in range(x.shape[1] - 1, -1, -1):
            later += dout[row, i] / sums[i]
            dx[row, i] = later * _ratio(np.float64(x[row, i]), peaks[i])
            later *= _ratio(peaks[max(i - 1, 0)], peaks[i])


@helper
def _running_sums(row: Array, peaks: Array, sums: Array) -> None:
    """Fill in the running maximum, and the running sum of exp(x - that maximum)."""
    top, total = -math.inf, 0.0
    for i in range(row.size):
        value = np.float64(row[i])
        if value > top:
            top, total = value, total * _ratio(top, value)
        total += _ratio(value, top)
        peaks[i], sums[i] = top, total


@helper
def _ratio(low: float, high: float) -> float:
    """exp(low) / exp(high), which is 1 for equal infinities."""
    return 1.0 if low == high else math.exp(low - high)


@compiled
def _complex_logcumsumexp(x: Array, peaks: Array, sums: Array, out: Array) -> None:
    for row in range(x.shape[0]):
        _complex_running_sums(x[row], peaks, sums)
        for i in range(x.shape[1]):
            out[row, i] = peaks[i] + cx.log(sums[i])


@compiled
def _complex_logcumsumexp_grad(dout: Array, x: Array, peaks: Array, sums: Array, dx: Array) -> None:
    for row in range(x.shape[0]):
        _complex_running_sums(x[row], peaks, sums)
        later = 0j
        for i in range(x.shape[1] - 1, -1, -1):
            later += cx.divide(np.complex128(dout[row, i]), sums[i])
            dx[row, i] = later * cx.exp(x[row, i] - peaks[i])
            later *= _ratio(peaks[max(i - 1, 0)], peaks[i])


@helper
def _complex_running_sums(row: Array, peaks: Array, sums: Array) -> None:
    """The maximum is of the real parts."""
    top, total = -math.inf, 0j
    for i in range(row.size):
        value = np.complex128(row[i])
        if value.real > top:
            top, total = value.real, total * _ratio(top, value.real)
        total += cx.exp(value - top)
        peaks[i], sums[i] = top, total
