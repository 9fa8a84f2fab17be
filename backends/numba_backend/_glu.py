import math

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support import normal
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import sigmoid, sigmoid_and_slope
from optest.backends.numba_backend._support.layout import folded
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()

_CUBIC = 0.044715
_STEEPNESS = 2 * math.sqrt(2 / math.pi)  # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel.
_SATURATED = 40.0  # Past this the gate is 0 or 1, and powers of x would only overflow.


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


@kernels.op("geglu")
def geglu(x: Array, y: Array, *, approximate: str) -> Array:
    out = np.empty_like(x)
    _geglu(x.ravel(), y.ravel(), approximate == "tanh", out.ravel())
    return out


@helper(forceinline=True)
def _normal_gate(x: float, by_tanh: bool) -> tuple[float, float]:
    """What gelu multiplies x by, and its slope."""
    if not by_tanh:
        return normal.distribution_and_density(x)
    real = type(x)  # A float64 among float32 would halve the lanes.
    most, linear, cubic = real(_SATURATED), real(_STEEPNESS), real(_STEEPNESS * _CUBIC)
    x = most if x > most else x
    x = -most if x < -most else x
    gate, slope = sigmoid_and_slope(x * (linear + cubic * x * x))
    return gate, slope * (linear + real(3) * cubic * x * x)


@threaded("x", "y", "out")
@compiled(draws_on=(normal.__file__,))
def _geglu(x: Array, y: Array, by_tanh: bool, out: Array) -> None:
    for i in range(x.size):
        out[i] = x[i] * _normal_gate(x[i], by_tanh)[0] * y[i]


@kernels.grad("geglu")
def geglu_grad(dout: Array, x: Array, y: Array, *, approximate: str) -> Gradients:
    dx, dy = np.empty_like(x), np.empty_like(y)
    _geglu_grad(dout.ravel(), x.ravel(), y.ravel(), approximate == "tanh", dx.ravel(), dy.ravel())
    return {"x": dx, "y": dy}


@threaded("dout", "x", "y", "dx", "dy")
@compiled(draws_on=(normal.__file__,))
def _geglu_grad(dout: Array, x: Array, y: Array, by_tanh: bool, dx: Array, dy: Array) -> None:
    for i in range(x.size):
        gate, slope = _normal_gate(x[i], by_tanh)
        dx[i], dy[i] = (gate + x[i] * slope) * y[i] * dout[i], x[i] * gate * dout[i]
