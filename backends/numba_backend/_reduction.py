"""Loops over rows, with the reduced axes as columns. Floats accumulate in float64."""

import math
from collections.abc import Callable

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import is_complex, parts
from optest.backends._types import Array, Axes, Gradients, Shape
from optest.backends.numba_backend._support import complexes as cx
from optest.backends.numba_backend._support.compiler import ANY_ORDER, compiled, helper
from optest.backends.numba_backend._support.copies import store
from optest.backends.numba_backend._support.elementwise import mapped
from optest.backends.numba_backend._support.helpers import beats, exponentiate, mean_of, squares_about
from optest.backends.numba_backend._support.layout import accumulator, as_rows, from_rows
from optest.backends.numba_backend._support.simd import peak
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


def _reduced(loop: Callable[..., None], x: Array, axes: Axes, shape: Shape, *attrs: object) -> Array:
    rows = as_rows(x, *axes)
    out = np.empty(shape, rows.dtype)
    loop(rows, *attrs, out.ravel())
    return out


def _gradient(loop: Callable[..., None], dout: Array, x: Array, axes: Axes, *attrs: object) -> Gradients:
    rows = as_rows(x, *axes)
    drows = np.empty_like(rows)
    loop(dout.ravel(), rows, *attrs, drows)
    return {"x": from_rows(drows, x.shape, *axes)}


def unbroadcast(gradient: Array, shape: Shape) -> Array:
    """The adjoint of broadcasting from `shape`, as a new array."""
    padded = (1,) * (gradient.ndim - len(shape)) + shape
    axes = tuple(axis for axis, extent in enumerate(gradient.shape) if extent != padded[axis])
    return total(gradient, axes=axes, shape=shape)


@kernels.op("sum")
def total(x: Array, *, axes: Axes, shape: Shape) -> Array:
    return _reduced(_sum, x, axes, shape, accumulator(0, x))


@threaded("rows", "out")
@compiled(fastmath=ANY_ORDER)
def _sum(rows: Array, zero: float, out: Array) -> None:
    for row in range(out.size):
        total = zero
        for i in range(rows.shape[1]):
            total += rows[row, i]
        out[row] = total


@kernels.grad("sum")
def total_grad(dout: Array, x: Array, *, axes: Axes, kept: Shape) -> Gradients:
    if sorted(axes) == list(range(x.ndim - len(axes), x.ndim)):
        return _gradient(_spread, dout, x, axes)
    return {"x": store(np.empty_like(x), dout.reshape(kept))}


@threaded("dout", "rows", "dx")
@compiled
def _spread(dout: Array, rows: Array, dx: Array) -> None:
    for row in range(dout.size):
        g = dout[row]
        for i in range(rows.shape[1]):
            dx[row, i] = g


@kernels.op("mean")
def mean(x: Array, *, axes: Axes, shape: Shape, count: int) -> Array:
    return _divided(total(x, axes=axes, shape=shape), count)


@kernels.grad("mean")
def mean_grad(dout: Array, x: Array, *, axes: Axes, kept: Shape, count: int) -> Gradients:
    return total_grad(_divided(dout, count), x, axes=axes, kept=kept)


def _divided(x: Array, count: int) -> Array:
    if is_complex(x):
        return mapped(lambda z, count: cx.divide(z, complex(count)), x, attrs=(count,))
    return mapped(lambda x, count: x / count, x, attrs=(count,))


@kernels.op("prod")
def prod(x: Array, *, axes: Axes, shape: Shape) -> Array:
    return _reduced(_prod, x, axes, shape, accumulator(1, x))


@threaded("rows", "out")
@compiled
def _prod(rows: Array, one: float, out: Array) -> None:
    for row in range(out.size):
        product = one
        for i in range(rows.shape[1]):
            product *= rows[row, i]
        out[row] = product


@kernels.grad("prod")
def prod_grad(dout: Array, x: Array, *, axes: Axes) -> Gradients:
    return _gradient(_prod_grad, dout, x, axes)


@threaded("dout", "rows", "dx")
@compiled
def _prod_grad(dout: Array, rows: Array, dx: Array) -> None:
    for row in range(dout.size):
        before = after = 1.0
        for i in range(rows.shape[1]):
            dx[row, i] = before
            before *= rows[row, i]
        for i in range(rows.shape[1] - 1, -1, -1):
            dx[row, i] *= after * dout[row]
            after *= rows[row, i]


def _define_extreme(name: str, position_name: str, largest: bool) -> None:
    def find(x: Array, axes: Axes, shape: Shape) -> tuple[Array, Array]:
        places = np.empty(shape, np.int64)
        return _reduced(_extreme, x, axes, shape, largest, places.ravel()).astype(x.dtype, copy=False), places

    kernels.op(name)(lambda x, *, axes, shape: find(x, axes, shape)[0])
    kernels.op(position_name)(lambda x, *, axes, shape: find(x, axes, shape)[1])
    kernels.grad(name)(lambda dout, x, *, axes: _gradient(_extreme_grad, dout, x, axes, largest))


_define_extreme("max", "argmax", largest=True)
_define_extreme("min", "argmin", largest=False)


@helper
def _first_extreme(row: Array, largest: bool) -> int:
    best = 0
    for i in range(1, row.size):
        if beats(row[i], row[best], largest):
            best = i
    return best


@threaded("rows", "places", "out")
@compiled
def _extreme(rows: Array, largest: bool, places: Array, out: Array) -> None:
    for row in range(out.size):
        places[row] = _first_extreme(rows[row], largest)
        out[row] = rows[row, places[row]]


@threaded("dout", "rows", "dx")
@compiled
def _extreme_grad(dout: Array, rows: Array, largest: bool, dx: Array) -> None:
    for row in range(dout.size):
        best = _first_extreme(rows[row], largest)
        for i in range(rows.shape[1]):
            dx[row, i] = dout[row] if i == best else 0


@kernels.op("logsumexp")
def logsumexp(x: Array, *, axes: Axes, shape: Shape, count: int) -> Array:
    if is_complex(x):
        return _reduced(_complex_logsumexp, x, axes, shape)
    return _reduced(_logsumexp, x, axes, shape, np.empty(count, x.dtype))


@threaded("rows", "out", own=["scratch"])
@compiled
def _logsumexp(rows: Array, scratch: Array, out: Array) -> None:
    for row in range(out.size):
        top = peak(rows[row])
        shift = top if math.isfinite(top) else rows.dtype.type(0)
        out[row] = shift + math.log(exponentiate(rows[row], shift, scratch))


@kernels.grad("logsumexp")
def logsumexp_grad(dout: Array, x: Array, *, axes: Axes) -> Gradients:
    return _gradient(_complex_logsumexp_grad if is_complex(x) else _logsumexp_grad, dout, x, axes)


@threaded("dout", "rows", "dx")
@compiled
def _logsumexp_grad(dout: Array, rows: Array, dx: Array) -> None:
    for row in range(dout.size):
        factor = dout[row] / exponentiate(rows[row], peak(rows[row]), dx[row])
        for i in range(rows.shape[1]):
            dx[row, i] *= factor


@helper
def _peak_and_sum(row: Array) -> tuple[float, complex]:
    """The largest real part, and the sum of exp(z - that)."""
    top, total = -math.inf, 0j
    for z in row:
        top = max(top, z.real)
    for z in row:
        total += cx.exp(z - top)
    return top, total


@compiled
def _complex_logsumexp(rows: Array, out: Array) -> None:
    for row in range(out.size):
        top, total = _peak_and_sum(rows[row])
        out[row] = top + cx.log(total)


@compiled
def _complex_logsumexp_grad(dout: Array, rows: Array, dx: Array) -> None:
    for row in range(dout.size):
        top, total = _peak_and_sum(rows[row])
        factor = cx.divide(np.complex128(dout[row]), total)
        for i in range(rows.shape[1]):
            dx[row, i] = factor * cx.exp(rows[row, i] - top)


@kernels.op("var")
def var(x: Array, *, axes: Axes, shape: Shape, freedom: float) -> Array:
    spreads = [_reduced(_var, part, axes, shape, freedom) for part in parts(x)]
    return np.add(*spreads) if is_complex(x) else spreads[0]


@threaded("rows", "out")
@compiled
def _var(rows: Array, freedom: float, out: Array) -> None:
    for row in range(out.size):
        out[row] = squares_about(rows[row], mean_of(rows[row])) / freedom


@kernels.grad("var")
def var_grad(dout: Array, x: Array, *, axes: Axes, freedom: float) -> Gradients:
    slopes = [_gradient(_var_grad, dout, part, axes, freedom)["x"] for part in parts(x)]
    return {"x": slopes[0] - 1j * slopes[1] if is_complex(x) else slopes[0]}


@threaded("dout", "rows", "dx")
@compiled
def _var_grad(dout: Array, rows: Array, freedom: float, dx: Array) -> None:
    for row in range(dout.size):
        mean, factor = mean_of(rows[row]), 2 * dout[row] / freedom
        for i in range(rows.shape[1]):
            dx[row, i] = factor * (rows[row, i] - mean)


@kernels.op("std")
def std(x: Array, *, axes: Axes, shape: Shape, freedom: float) -> Array:
    return mapped(lambda v: math.sqrt(v), var(x, axes=axes, shape=shape, freedom=freedom))


@kernels.grad("std")
def std_grad(dout: Array, x: Array, *, axes: Axes, shape: Shape, freedom: float) -> Gradients:
    variance = var(x, axes=axes, shape=shape, freedom=freedom)
    dvar = mapped(lambda g, v: g / (2 * math.sqrt(v)) if v != 0 else 0.0, dout, variance)
    return var_grad(dvar, x, axes=axes, freedom=freedom)
