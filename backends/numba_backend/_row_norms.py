"""Norms over the last axis. rms_norm is layer_norm with no centring and no bias."""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._compiling import compiled, helper
from optest.backends.numba_backend._helpers import (
    dot,
    mean_of,
    squares_about,
)
from optest.backends.numba_backend._layout import (
    folded,
    or_full,
)

kernels = Family()


@kernels.op("layer_norm")
def layer_norm(x: Array, weight: Array, bias: Array, *, eps: float) -> Array:
    return _forward(x, weight, bias, eps, centre=True)


@kernels.grad("layer_norm")
def layer_norm_grad(dout: Array, x: Array, weight: Array, bias: Array, *, eps: float) -> Gradients:
    return _backward(dout, x, weight, eps, centre=True)


@kernels.op("rms_norm")
def rms_norm(x: Array, weight: Array, *, eps: float) -> Array:
    return _forward(x, weight, None, eps, centre=False)


@kernels.grad("rms_norm")
def rms_norm_grad(dout: Array, x: Array, weight: Array, *, eps: float) -> Gradients:
    return _backward(dout, x, weight, eps, centre=False)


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


@compiled
def _normalise(x: Array, weight: Array, bias: Array, eps: float, centre: bool, out: Array) -> None:
    for row in range(x.shape[0]):
        mean, factor = _statistics(x[row], eps, centre)
        for i in range(x.shape[1]):
            out[row, i] = (x[row, i] - mean) * factor * weight[i] + bias[i]


@compiled
def _normalise_grad(
    dout: Array, x: Array, weight: Array, eps: float, centre: bool, dx: Array, dweight: Array, dbias: Array
) -> None:
    width = x.shape[1]
    for row in range(x.shape[0]):
        mean, factor = _statistics(x[row], eps, centre)
        for i in range(width):
            unit = (x[row, i] - mean) * factor
            dweight[i] += dout[row, i] * unit
            dbias[i] += dout[row, i]
            dx[row, i] = unit * weight[i]
        shift = dot(dout[row], weight) / width if centre else 0.0
        stretch = dot(dout[row], dx[row]) / width * factor
        for i in range(width):
            dx[row, i] = factor * (
                np.float64(dout[row, i]) * weight[i] - shift - (x[row, i] - mean) * stretch
            )
