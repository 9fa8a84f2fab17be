import math

from optest import Saved
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.helpers import dot, exponentiate, sum_about
from optest.backends.numba_backend._support.layout import along
from optest.backends.numba_backend._support.simd import peak
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@kernels.op("softmax")
def softmax(x: Array, *, axis: int) -> Saved:
    out = along(axis, _softmax, x)
    return Saved(out, out)  # The state is not rounded to a half type.


@threaded("x", "out")
@compiled
def _softmax(x: Array, out: Array) -> None:
    for row in range(x.shape[0]):
        factor = x.dtype.type(1 / exponentiate(x[row], peak(x[row]), out[row]))
        for i in range(x.shape[1]):
            out[row, i] *= factor


@kernels.grad("softmax")
def softmax_grad(dout: Array, x: Array, *, axis: int, saved: Array) -> Gradients:
    return {"x": along(axis, through_softmax, dout, saved)}


@threaded("dout", "out", "dx")
@compiled
def through_softmax(dout: Array, out: Array, dx: Array) -> None:
    for row in range(out.shape[0]):
        average = dot(dout[row], out[row])
        for i in range(out.shape[1]):
            dx[row, i] = out[row, i] * (dout[row, i] - average)


@kernels.op("log_softmax")
def log_softmax(x: Array, *, axis: int) -> Array:
    return along(axis, _log_softmax, x)


@threaded("x", "out")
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


@threaded("dout", "x", "dx")
@compiled
def _log_softmax_grad(dout: Array, x: Array, dx: Array) -> None:
    for row in range(x.shape[0]):
        factor = sum_about(dout[row], 0.0) / exponentiate(x[row], peak(x[row]), dx[row])
        for i in range(x.shape[1]):
            dx[row, i] = dout[row, i] - dx[row, i] * factor
