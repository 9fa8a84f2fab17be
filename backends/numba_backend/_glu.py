import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.helpers import sigmoid, sigmoid_and_slope
from optest.backends.numba_backend._support.layout import folded
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@kernels.op("glu")
def glu(x: Array, *, axis: int, shape: tuple[int, ...]) -> Array:
    out = np.empty(shape, x.dtype)
    _glu(folded(x, axis), folded(out, axis))
    return out


@threaded("x", "out")
@compiled
def _glu(x: Array, out: Array) -> None:
    rows, half = out.shape
    for row in range(rows):
        values, gates = x[row, :half], x[row, half:]
        for i in range(half):
            out[row, i] = values[i] * sigmoid(gates[i])


@kernels.grad("glu")
def glu_grad(dout: Array, x: Array, *, axis: int) -> Gradients:
    dx = np.empty_like(x)
    _glu_grad(folded(dout, axis), folded(x, axis), folded(dx, axis))
    return {"x": dx}


@threaded("dout", "x", "dx")
@compiled
def _glu_grad(dout: Array, x: Array, dx: Array) -> None:
    rows, half = dout.shape
    for row in range(rows):
        values, gates, dvalues, dgates = x[row, :half], x[row, half:], dx[row, :half], dx[row, half:]
        for i in range(half):
            g, (gate, slope) = dout[row, i], sigmoid_and_slope(gates[i])
            dvalues[i], dgates[i] = g * gate, values[i] * slope * g


@kernels.op("swiglu")
def swiglu(x: Array, y: Array) -> Array:
    out = np.empty_like(x)
    _swiglu(x.ravel(), y.ravel(), out.ravel())
    return out


@threaded("x", "y", "out")
@compiled
def _swiglu(x: Array, y: Array, out: Array) -> None:
    for i in range(x.size):
        out[i] = x[i] * sigmoid(x[i]) * y[i]


@kernels.grad("swiglu")
def swiglu_grad(dout: Array, x: Array, y: Array) -> Gradients:
    dx, dy = np.empty_like(x), np.empty_like(y)
    _swiglu_grad(dout.ravel(), x.ravel(), y.ravel(), dx.ravel(), dy.ravel())
    return {"x": dx, "y": dy}


@threaded("dout", "x", "y", "dx", "dy")
@compiled
def _swiglu_grad(dout: Array, x: Array, y: Array, dx: Array, dy: Array) -> None:
    for i in range(x.size):
        gate, slope = sigmoid_and_slope(x[i])
        dx[i], dy[i] = (gate + x[i] * slope) * y[i] * dout[i], x[i] * gate * dout[i]
