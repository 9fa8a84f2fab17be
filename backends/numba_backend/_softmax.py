import math

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._compiling import compiled
from optest.backends.numba_backend._helpers import (
    dot,
    exponentiate,
    peak,
    sum_about,
)
from optest.backends.numba_backend._layout import (
    along,
)

kernels = Family()


@kernels.op("softmax")
def softmax(x: Array, *, axis: int) -> Array:
    return along(axis, _softmax, x)


@compiled
def _softmax(x: Array, out: Array) -> None:
    for row in range(x.shape[0]):
        factor = x.dtype.type(1 / exponentiate(x[row], peak(x[row]), out[row]))
        for i in range(x.shape[1]):
            out[row, i] *= factor


@kernels.grad("softmax")
def softmax_grad(dout: Array, x: Array, *, axis: int) -> Gradients:
    return {"x": along(axis, _softmax_grad, dout, x)}


@compiled
def _softmax_grad(dout: Array, x: Array, dx: Array) -> None:
    for row in range(x.shape[0]):
        factor = 1 / exponentiate(x[row], peak(x[row]), dx[row])
        average = dot(dout[row], dx[row]) * factor
        for i in range(x.shape[1]):
            dx[row, i] *= factor * (dout[row, i] - average)


@kernels.op("log_softmax")
def log_softmax(x: Array, *, axis: int) -> Array:
    return along(axis, _log_softmax, x)


@compiled
def _log_softmax(x: Array, out: Array) -> None:
    for row in range(x.shape[0]):
        top = peak(x[row])
        log_total = math.log(exponentiate(x[row], top, out[row]))
        for i in range(x.shape[1]):
            out[row, i] = x[row, i] - top - log_total


@kernels.grad("log_softmax")
def log_softmax_grad(dout: Array, x: Array, *, axis: int) -> Gradients:
    return {"x": along(axis, _log_softmax_grad, dout, x)}


@compiled
def _log_softmax_grad(dout: Array, x: Array, dx: Array) -> None:
    for row in range(x.shape[0]):
        factor = sum_about(dout[row], 0.0) / exponentiate(x[row], peak(x[row]), dx[row])
        for i in range(x.shape[1]):
            dx[row, i] = dout[row, i] - dx[row, i] * factor
