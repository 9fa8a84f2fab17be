"""Norms over the last axis. rms_norm is layer_norm with no centring and no bias."""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import is_complex
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support import complexes as cx
from optest.backends.numba_backend._support.compiler import ANY_ORDER, compiled, helper
from optest.backends.numba_backend._support.helpers import mean_of, squares_about
from optest.backends.numba_backend._support.layout import folded, or_full
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@kernels.op("layer_norm")
def layer_norm(x: Array, weight: Array, bias: Array, *, eps: float) -> Array:
    return _forward(x, weight, bias, eps, centre=True)


@kernels.grad("layer_norm")
def layer_norm_grad(dout: Array, x: Array, weight: Array, bias: Array, *, eps: float) -> Gradients:
    return _backward(dout, x, weight, eps, centre=True)


@kernels.op("rms_norm")
def rms_norm(x: Array, weight: Array, *, eps: float) -> Array:
    if is_complex(x):
        out = np.empty_like(x)
        _complex_rms(folded(x, -1), or_full(weight, x.shape[-1], 1, x), float(eps), folded(out, -1))
        return out
    return _forward(x, weight, None, eps, centre=False)


@kernels.grad("rms_norm")
def rms_norm_grad(dout: Array, x: Array, weight: Array, *, eps: float) -> Gradients:
    if is_complex(x):
        dx, dweight = np.empty_like(x), np.zeros(x.shape[-1], np.complex128)
        weight = or_full(weight, x.shape[-1], 1, x)
        _complex_rms_grad(folded(dout, -1), folded(x, -1), weight, float(eps), folded(dx, -1), dweight)
        return {"x": dx, "weight": dweight.astype(x.dtype)}
    return _backward(dout, x, weight, eps, centre=False)


@kernels.op("fused_add_rms_norm")
def fused_add_rms_norm(x: Array, residual: Array, weight: Array, *, eps: float) -> tuple[Array, Array]:
    out, stream = np.empty_like(x), np.empty_like(x)
    _add_and_normalise(*(folded(each, -1) for each in (x, residual, out, stream)), weight, float(eps))
    return out, stream


@kernels.grad("fused_add_rms_norm")
def fused_add_rms_norm_grad(
    dout: tuple[Array, Array], x: Array, residual: Array, weight: Array, *, eps: float
) -> Gradients:
    dx, dresidual, dweight = np.empty_like(x), np.empty_like(x), np.zeros(x.shape[-1])
    rows = (folded(each, -1) for each in (*dout, x, residual, dx, dresidual))
    _add_and_normalise_grad(*rows, weight, float(eps), dweight, np.zeros_like(dweight))
    return {"x": dx, "residual": dresidual, "weight": dweight.astype(x.dtype)}


def _forward(x: Array, weight: Array, bias: Array, eps: float, *, centre: bool) -> Array:
    out, width = np.empty_like(x), x.shape[-1]
    weight, bias = or_full(weight, width, 1, x), or_full(bias, width, 0, x)
    _normalise(folded(x, -1), weight, bias, float(eps), centre, folded(out, -1))
    return out


def _backward(dout: Array, x: Array, weight: Array, eps: float, *, centre: bool) -> Gradients:
    dx, (dweight, dbias) = np.empty_like(x), np.zeros((2, x.shape[-1]))
    weight = or_full(weight, x.shape[-1], 1, x)
    _normalise_grad(
        folded(dout, -1), folded(x, -1), weight, float(eps), centre, folded(dx, -1), dweight, dbias
    )
    return {"x": dx, "weight": dweight.astype(x.dtype), "bias": dbias.astype(x.dtype)}


@helper
def _statistics(row: Array, eps: float, centre: bool) -> tuple[float, float]:
    mean = mean_of(row) if centre else 0.0
    return mean, 1 / math.sqrt(squares_about(row, mean) / row.size + eps)


@threaded("x", "out")
@compiled
def _normalise(x: Array, weight: Array, bias: Array, eps: float, centre: bool, out: Array) -> None:
    for row in range(x.shape[0]):
        mean, factor = _statistics(x[row], eps, centre)
        for i in range(x.shape[1]):
            out[row, i] = (x[row, i] - mean) * factor * weight[i] + bias[i]


@threaded("x", "residual", "out", "stream")
@compiled
def _add_and_normalise(
    x: Array, residual: Array, out: Array, stream: Array, weight: Array, eps: float
) -> None:
    for row in range(x.shape[0]):
        for i in range(x.shape[1]):
            stream[row, i] = x[row, i] + residual[row, i]
        factor = 1 / math.sqrt(squares_about(stream[row], 0.0) / x.shape[1] + eps)
        for i in range(x.shape[1]):
            out[row, i] = stream[row, i] * factor * weight[i]


@threaded("dout", "dstream", "x", "residual", "dx", "dresidual", own=["unused"], summed=["dweight"])
@compiled
def _add_and_normalise_grad(
    dout: Array,
    dstream: Array,
    x: Array,
    residual: Array,
    dx: Array,
    dresidual: Array,
    weight: Array,
    eps: float,
    dweight: Array,
    unused: Array,
) -> None:
    """`unused` takes the sums that a bias would have for its gradient."""
    width = x.shape[1]
    for row in range(x.shape[0]):
        stream = dresidual[row]  # Free until the last loop.
        for i in range(width):
            stream[i] = x[row, i] + residual[row, i]
        factor = 1 / math.sqrt(squares_about(stream, 0.0) / width + eps)
        stretch = _add_sums(dout[row], stream, weight, 0.0, factor, dweight, unused)[1] / width * factor
        for i in range(width):
            of_norm = factor * (np.float64(dout[row, i]) * weight[i] - stream[i] * stretch)
            dx[row, i] = stream[i] = of_norm + dstream[row, i]


@threaded("dout", "x", "dx", summed=("dweight", "dbias"))
@compiled
def _normalise_grad(
    dout: Array, x: Array, weight: Array, eps: float, centre: bool, dx: Array, dweight: Array, dbias: Array
) -> None:
    width = x.shape[1]
    for row in range(x.shape[0]):
        mean, factor = _statistics(x[row], eps, centre)
        shift, stretch = _add_sums(dout[row], x[row], weight, mean, factor, dweight, dbias)
        shift, stretch = shift / width if centre else 0.0, stretch / width * factor
        for i in range(width):
            dx[row, i] = factor * (
                np.float64(dout[row, i]) * weight[i] - shift - (x[row, i] - mean) * stretch
            )


@helper(fastmath=ANY_ORDER)
def _add_sums(
    dout: Array, x: Array, weight: Array, mean: float, factor: float, dweight: Array, dbias: Array
) -> tuple[float, float]:
    """Add a row's terms to the sums down the columns. Returns their weighted sums along the row."""
    plain = scaled = 0.0
    for i in range(x.size):
        g, w = np.float64(dout[i]), weight[i]
        product = g * _unit(x[i], mean, factor)
        dweight[i] += product
        dbias[i] += g
        plain += g * w
        scaled += product * w
    return plain, scaled


@helper(fastmath=False)
def _unit(x: float, mean: float, factor: float) -> float:
    """Apart, so that the subtraction is not reordered along with the sums."""
    return (x - mean) * factor


@helper
def _complex_factor(row: Array, eps: float) -> complex:
    squares = 0j
    for z in row:
        squares += np.complex128(z) * z
    return cx.divide(1 + 0j, cx.sqrt(squares * (1 / row.size) + eps))


@compiled
def _complex_rms(x: Array, weight: Array, eps: float, out: Array) -> None:
    for row in range(x.shape[0]):
        factor = _complex_factor(x[row], eps)
        for i in range(x.shape[1]):
            out[row, i] = x[row, i] * factor * weight[i]


@compiled
def _complex_rms_grad(dout: Array, x: Array, weight: Array, eps: float, dx: Array, dweight: Array) -> None:
    width = x.shape[1]
    for row in range(x.shape[0]):
        factor, stretch = _complex_factor(x[row], eps), 0j
        for i in range(width):
            product = x[row, i] * factor * dout[row, i]
            dweight[i] += product
            stretch += product * weight[i] * (1 / width)
        for i in range(width):
            dx[row, i] = factor * (np.complex128(dout[row, i]) * weight[i] - x[row, i] * factor * stretch)
