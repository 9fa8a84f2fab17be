"""Mamba's layers, one channel of one sequence at a time, with sums and states in float64."""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import clear, sigmoid, sigmoid_and_slope, softplus
from optest.backends.numba_backend._support.layout import or_full
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@kernels.op("causal_conv1d")
def causal_conv1d(x: Array, weight: Array, bias: Array, *, activation: str | None) -> Array:
    out = np.empty_like(x)
    _convolve(x, weight, or_full(bias, len(weight), 0, x), bool(activation), out)
    return out


@helper
def _tapped(line: Array, taps: Array, bias: float, t: int) -> float:
    total = np.float64(bias)
    for lag in range(min(taps.size, t + 1)):
        total += np.float64(taps[taps.size - 1 - lag]) * line[t - lag]
    return total


@threaded("x", "out")
@compiled
def _convolve(x: Array, weight: Array, bias: Array, is_gated: bool, out: Array) -> None:
    for b in range(x.shape[0]):
        for c in range(x.shape[1]):
            for t in range(x.shape[2]):
                total = _tapped(x[b, c], weight[c], bias[c], t)
                out[b, c, t] = total * sigmoid(total) if is_gated else total


@kernels.grad("causal_conv1d")
def causal_conv1d_grad(
    dout: Array, x: Array, weight: Array, bias: Array, *, activation: str | None
) -> Gradients:
    dx, dweight, dbias = np.zeros_like(x), np.zeros(weight.shape), np.zeros(len(weight))
    _convolve_grad(dout, x, weight, or_full(bias, len(weight), 0, x), bool(activation), dx, dweight, dbias)
    return {"x": dx, "weight": dweight.astype(x.dtype), "bias": dbias.astype(x.dtype)}


@threaded("dout", "x", "dx", summed=("dweight", "dbias"))
@compiled
def _convolve_grad(
    dout: Array, x: Array, weight: Array, bias: Array, is_gated: bool, dx: Array, dweight: Array, dbias: Array
) -> None:
    last = weight.shape[1] - 1
    for b in range(x.shape[0]):
        for c in range(x.shape[1]):
            for t in range(x.shape[2]):
                g = np.float64(dout[b, c, t])
                if is_gated:
                    total = _tapped(x[b, c], weight[c], bias[c], t)
                    gate, slope = sigmoid_and_slope(total)
                    g *= gate + total * slope
                dbias[c] += g
                for lag in range(min(last, t) + 1):
                    dx[b, c, t - lag] += g * weight[c, last - lag]
                    dweight[c, last - lag] += g * x[b, c, t - lag]


@kernels.op("selective_scan")
def selective_scan(
    u: Array,
    delta: Array,
    A: Array,
    B: Array,
    C: Array,
    D: Array,
    z: Array,
    delta_bias: Array,
    *,
    delta_softplus: bool,
) -> Array:
    out, state = np.empty_like(u), np.empty(A.shape[1])
    _scan(u, delta, A, B, C, *_optional(u, D, z, delta_bias), bool(delta_softplus), state, out)
    return out


def _optional(u: Array, D: Array, z: Array, delta_bias: Array) -> tuple[Array, Array, Array, bool]:
    """D, z and delta_bias as the loops take them, and whether z is to be read."""
    channels = u.shape[1]
    return (
        or_full(D, channels, 0, u),
        u if z is None else z,
        or_full(delta_bias, channels, 0, u),
        z is not None,
    )


@helper
def _step(delta: float, bias: float, is_soft: bool) -> float:
    biased = np.float64(delta) + bias
    return softplus(biased) if is_soft else biased


@threaded("u", "delta", "B", "C", "z", "out", own=["state"])
@compiled
def _scan(
    u: Array,
    delta: Array,
    A: Array,
    B: Array,
    C: Array,
    D: Array,
    z: Array,
    bias: Array,
    is_gated: bool,
    is_soft: bool,
    state: Array,
    out: Array,
) -> None:
    for b in range(u.shape[0]):
        for c in range(u.shape[1]):
            clear(state)
            for t in range(u.shape[2]):
                step, y = _step(delta[b, c, t], bias[c], is_soft), 0.0
                for n in range(state.size):
                    state[n] = math.exp(step * A[c, n]) * state[n] + step * u[b, c, t] * B[b, n, t]
                    y += state[n] * C[b, n, t]
                y += D[c] * u[b, c, t]
                out[b, c, t] = y * z[b, c, t] * sigmoid(z[b, c, t]) if is_gated else y


@kernels.grad("selective_scan")
def selective_scan_grad(
    dout: Array,
    u: Array,
    delta: Array,
    A: Array,
    B: Array,
    C: Array,
    D: Array,
    z: Array,
    delta_bias: Array,
    *,
    delta_softplus: bool,
) -> Gradients:
    shapes = dict.fromkeys(["u", "delta", "z"], u.shape) | {"A": A.shape, "B": B.shape, "C": C.shape}
    sums = {
        name: np.zeros(shape) for name, shape in (shapes | dict.fromkeys(["D", "delta_bias"], len(A))).items()
    }
    inputs, states = (
        (u, delta, A, B, C, *_optional(u, D, z, delta_bias)),
        np.zeros((u.shape[2] + 1, A.shape[1])),
    )
    _scan_grad(dout, *inputs, bool(delta_softplus), states, np.empty(A.shape[1]), tuple(sums.values()))
    return {name: total.astype(u.dtype) for name, total in sums.items()}


@compiled
def _scan_grad(
    dout: Array,
    u: Array,
    delta: Array,
    A: Array,
    B: Array,
    C: Array,
    D: Array,
    z: Array,
    bias: Array,
    is_gated: bool,
    is_soft: bool,
    states: Array,
    dstate: Array,
    sums: tuple[Array, ...],
) -> None:
    """A channel's states are found again, the first row of them zeros, and then gone through backwards."""
    du, ddelta, dz, dA, dB, dC, dD, dbias = sums
    for b in range(u.shape[0]):
        for c in range(u.shape[1]):
            for t in range(u.shape[2]):
                step = _step(delta[b, c, t], bias[c], is_soft)
                for n in range(dstate.size):
                    states[t + 1, n] = (
                        math.exp(step * A[c, n]) * states[t, n] + step * u[b, c, t] * B[b, n, t]
                    )
            clear(dstate)
            for t in range(u.shape[2] - 1, -1, -1):
                step, signal = _step(delta[b, c, t], bias[c], is_soft), np.float64(u[b, c, t])
                gate, slope = sigmoid_and_slope(np.float64(z[b, c, t]))
                dy = dout[b, c, t] * (z[b, c, t] * gate if is_gated else 1.0)
                y, dinflow, dstep = D[c] * signal, 0.0, 0.0
                for n in range(dstate.size):
                    y += states[t + 1, n] * C[b, n, t]
                    dC[b, n, t] += dy * states[t + 1, n]
                    dstate[n] += dy * C[b, n, t]
                    dB[b, n, t] += dstate[n] * step * signal
                    dinflow += dstate[n] * B[b, n, t]
                    dstate[n] *= math.exp(step * A[c, n])
                    dA[c, n] += dstate[n] * states[t, n] * step
                    dstep += dstate[n] * states[t, n] * A[c, n]
                dstep += dinflow * signal
                dstep *= -math.expm1(-step) if is_soft else 1.0  # The slope of softplus, from its value.
                du[b, c, t], ddelta[b, c, t] = dinflow * step + dy * D[c], dstep
                dz[b, c, t] = dout[b, c, t] * y * (gate + z[b, c, t] * slope)
                dD[c] += dy * signal
                dbias[c] += dstep
