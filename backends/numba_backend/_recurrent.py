"""BLAS has the products, and a loop the rest of each step. Steps are held in the order they are taken."""

import math

import numpy as np

from optest import Saved
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.helpers import sigmoid, sigmoid_and_slope
from optest.backends.numba_backend._support.layout import dense, folded, or_full

kernels = Family()


def _in_order(x: Array, batch_first: bool, reverse: bool) -> Array:
    x = x.swapaxes(0, 1) if batch_first else x
    return dense(x[::-1] if reverse else x)


def _as_given(steps: Array, batch_first: bool, reverse: bool) -> Array:
    steps = steps[::-1] if reverse else steps
    return (steps.swapaxes(0, 1) if batch_first else steps).copy()


def _history(first: Array, steps: int) -> Array:
    """Room for a state before each step, and after the last."""
    return np.repeat(first[None], steps + 1, 0)


def _projected(x: Array, weight: Array, bias: Array) -> Array:
    return np.tensordot(x, weight, (-1, 1)) + or_full(bias, len(weight), 0, weight)


def _for_projection(name: str, dgates: Array, x: Array) -> Gradients:
    rows = folded(dgates, 2)
    return {f"weight_{name}": rows.T @ folded(x, 2), f"bias_{name}": rows.sum(0, np.float64).astype(x.dtype)}


@kernels.op("lstm")
def lstm(x: Array, h0: Array, c0: Array, *layer: Array, batch_first: bool, reverse: bool) -> Saved:
    weight_ih, weight_hh, bias_ih, bias_hh = layer
    gates = _projected(_in_order(x, batch_first, reverse), weight_ih, bias_ih)
    h, c = _history(h0, len(gates)), _history(c0, len(gates))
    for t in range(len(gates)):
        gates[t] += _projected(h[t], weight_hh, bias_hh)
        _lstm_step(gates[t], c[t], h[t + 1], c[t + 1])
    return Saved((_as_given(h[1:], batch_first, reverse), h[-1].copy(), c[-1].copy()), (gates, h, c))


@compiled
def _lstm_step(gates: Array, before: Array, h: Array, c: Array) -> None:
    n = h.shape[1]
    for row in range(h.shape[0]):
        for j in range(n):
            fresh = sigmoid(gates[row, j]) * math.tanh(gates[row, 2 * n + j])
            c[row, j] = fresh + sigmoid(gates[row, n + j]) * before[row, j]
            h[row, j] = math.tanh(c[row, j]) * sigmoid(gates[row, 3 * n + j])


@kernels.grad("lstm")
def lstm_grad(
    dout: Array, x: Array, h0: Array, c0: Array, *layer: Array, batch_first: bool, reverse: bool, saved: Array
) -> Gradients:
    (gates, h, c), dstates = saved, _in_order(dout[0], batch_first, reverse)
    dgates, dh, dc = np.empty_like(gates), dout[1].copy(), dout[2].copy()
    for t in reversed(range(len(gates))):
        _lstm_step_back(gates[t], c[t], c[t + 1], dh + dstates[t], dc, dgates[t])
        dh = dgates[t] @ layer[1]
    return {
        "x": _as_given(dgates @ layer[0], batch_first, reverse),
        "h0": dh,
        "c0": dc,
        **_for_projection("ih", dgates, _in_order(x, batch_first, reverse)),
        **_for_projection("hh", dgates, h[:-1]),
    }


@compiled
def _lstm_step_back(gates: Array, before: Array, c: Array, dh: Array, dc: Array, dgates: Array) -> None:
    """dc becomes that of the step before."""
    n = c.shape[1]
    for row in range(c.shape[0]):
        for j in range(n):
            i, i_slope = sigmoid_and_slope(gates[row, j])
            f, f_slope = sigmoid_and_slope(gates[row, n + j])
            o, o_slope = sigmoid_and_slope(gates[row, 3 * n + j])
            total = dc[row, j] + dh[row, j] * o / math.cosh(c[row, j]) ** 2
            dgates[row, j] = total * i_slope * math.tanh(gates[row, 2 * n + j])
            dgates[row, n + j] = total * f_slope * before[row, j]
            dgates[row, 2 * n + j] = total * i / math.cosh(gates[row, 2 * n + j]) ** 2
            dgates[row, 3 * n + j] = dh[row, j] * o_slope * math.tanh(c[row, j])
            dc[row, j] = total * f


@kernels.op("gru")
def gru(x: Array, h0: Array, *layer: Array, batch_first: bool, reverse: bool) -> Saved:
    weight_ih, weight_hh, bias_ih, bias_hh = layer
    from_x = _projected(_in_order(x, batch_first, reverse), weight_ih, bias_ih)
    from_h, h = np.empty_like(from_x), _history(h0, len(from_x))
    for t in range(len(from_x)):
        from_h[t] = _projected(h[t], weight_hh, bias_hh)
        _gru_step(from_x[t], from_h[t], h[t], h[t + 1])
    return Saved((_as_given(h[1:], batch_first, reverse), h[-1].copy()), (from_x, from_h, h))


@compiled
def _gru_step(from_x: Array, from_h: Array, before: Array, h: Array) -> None:
    n = h.shape[1]
    for row in range(h.shape[0]):
        a, b = from_x[row], from_h[row]
        for j in range(n):
            candidate = math.tanh(a[2 * n + j] + sigmoid(a[j] + b[j]) * b[2 * n + j])
            h[row, j] = candidate + sigmoid(a[n + j] + b[n + j]) * (before[row, j] - candidate)


@kernels.grad("gru")
def gru_grad(
    dout: Array, x: Array, h0: Array, *layer: Array, batch_first: bool, reverse: bool, saved: Array
) -> Gradients:
    (from_x, from_h, h), dstates = saved, _in_order(dout[0], batch_first, reverse)
    dfrom_x, dfrom_h, dh = np.empty_like(from_x), np.empty_like(from_h), dout[1].copy()
    for t in reversed(range(len(from_x))):
        dh += dstates[t]
        _gru_step_back(from_x[t], from_h[t], h[t], dh, dfrom_x[t], dfrom_h[t])
        dh += dfrom_h[t] @ layer[1]
    return {
        "x": _as_given(dfrom_x @ layer[0], batch_first, reverse),
        "h0": dh,
        **_for_projection("ih", dfrom_x, _in_order(x, batch_first, reverse)),
        **_for_projection("hh", dfrom_h, h[:-1]),
    }


@compiled
def _gru_step_back(from_x: Array, from_h: Array, before: Array, dh: Array, da: Array, db: Array) -> None:
    """dh becomes the share that goes straight to the step before."""
    n = dh.shape[1]
    for row in range(dh.shape[0]):
        a, b = from_x[row], from_h[row]
        for j in range(n):
            r, r_slope = sigmoid_and_slope(a[j] + b[j])
            z, z_slope = sigmoid_and_slope(a[n + j] + b[n + j])
            drive = a[2 * n + j] + r * b[2 * n + j]
            ddrive = dh[row, j] * (1 - z) / math.cosh(drive) ** 2
            da[row, j] = db[row, j] = ddrive * b[2 * n + j] * r_slope
            da[row, n + j] = db[row, n + j] = dh[row, j] * (before[row, j] - math.tanh(drive)) * z_slope
            da[row, 2 * n + j], db[row, 2 * n + j] = ddrive, ddrive * r
            dh[row, j] *= z
