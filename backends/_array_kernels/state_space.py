"""Mamba's layers, on [batch, channels, length]. The scan's states are [batch, channels, states, length]."""

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import sigmoid, silu, silu_slope, softplus
from optest.backends._families import Family
from optest.backends._rules import floating, has_rank, has_shape, one_of, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("causal_conv1d")
def causal_conv1d_rule(x: Array, weight: Array, bias: Array, *, activation: str | None) -> None:
    floating(x=x, weight=weight, bias=bias)
    has_rank(3, x=x)
    has_rank(2, weight=weight)
    has_shape((x.shape[1], weight.shape[1]), weight=weight)
    require(weight.shape[1] > 0, "weight must have a tap")
    has_shape(x.shape[1:2], bias=bias)
    one_of("activation", activation, None, "silu")


def _convolved(x: Array, weight: Array, bias: Array) -> Array:
    out = x * weight[:, -1:]
    for lag in range(1, min(weight.shape[1], x.shape[2])):
        out[..., lag:] += x[..., :-lag] * weight[:, -1 - lag, None]
    return out if bias is None else out + bias[:, None]


@kernels.op("causal_conv1d")
def causal_conv1d(xp: Namespace, x: Array, weight: Array, bias: Array, *, activation: str | None) -> Array:
    out = _convolved(x, weight, bias)
    return silu(xp, out) if activation else out


@kernels.grad("causal_conv1d")
def causal_conv1d_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, bias: Array, *, activation: str | None
) -> Gradients:
    g = dout * silu_slope(xp, _convolved(x, weight, bias)) if activation else dout
    dx, dweight, length = xp.zeros(x.shape, x.dtype), xp.zeros(weight.shape, x.dtype), x.shape[2]
    for lag in range(min(weight.shape[1], length)):
        dx[..., : length - lag] += g[..., lag:] * weight[:, -1 - lag, None]
        dweight[:, -1 - lag] = (g[..., lag:] * x[..., : length - lag]).sum((0, 2))
    return {"x": dx, "weight": dweight, "bias": g.sum((0, 2))}


@rule("selective_scan")
def selective_scan_rule(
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
) -> None:
    floating(u=u, delta=delta, A=A, B=B, C=C, D=D, z=z, delta_bias=delta_bias)
    has_rank(3, u=u)
    has_rank(2, A=A)
    (batch, channels, length), states = u.shape, A.shape[1]
    has_shape(u.shape, delta=delta, z=z)
    has_shape((channels, states), A=A)
    has_shape((batch, states, length), B=B, C=C)
    has_shape((channels,), D=D, delta_bias=delta_bias)


def _recurrence(decays: Array, inflows: Array) -> Array:
    """h[t] = decays[t] * h[t - 1] + inflows[t] along the last axis, over spans that double each time."""
    decays, states, span = decays.copy(), inflows.copy(), 1
    while span < states.shape[-1]:
        states[..., span:] += decays[..., span:] * states[..., :-span]
        decays[..., span:] = decays[..., span:] * decays[..., :-span]
        span *= 2
    return states


def _steps(xp: Namespace, delta: Array, delta_bias: Array, delta_softplus: bool) -> tuple[Array, Array]:
    """With their slopes by delta."""
    biased = delta if delta_bias is None else delta + delta_bias[:, None]
    return (softplus(xp, biased), sigmoid(xp, biased)) if delta_softplus else (biased, 1)


def _decays_and_states(xp: Namespace, u: Array, steps: Array, A: Array, B: Array) -> tuple[Array, Array]:
    decays = xp.exp(steps[:, :, None] * A[..., None])
    return decays, _recurrence(decays, (steps * u)[:, :, None] * B[:, None])


def _read_out(states: Array, u: Array, C: Array, D: Array) -> Array:
    y = (states * C[:, None]).sum(2)
    return y if D is None else y + D[:, None] * u


@kernels.op("selective_scan")
def selective_scan(
    xp: Namespace,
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
    steps, _ = _steps(xp, delta, delta_bias, delta_softplus)
    y = _read_out(_decays_and_states(xp, u, steps, A, B)[1], u, C, D)
    return y if z is None else y * silu(xp, z)


@kernels.grad("selective_scan")
def selective_scan_grad(
    xp: Namespace,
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
    steps, slopes = _steps(xp, delta, delta_bias, delta_softplus)
    decays, states = _decays_and_states(xp, u, steps, A, B)
    dy = dout if z is None else dout * silu(xp, z)

    # The states' cotangents obey the same recurrence from the other end, each with the next step's decay.
    next_decays, dexponents = xp.zeros(decays.shape, u.dtype), xp.zeros(decays.shape, u.dtype)
    next_decays[..., :-1] = decays[..., 1:]
    dstates = _recurrence(next_decays[..., ::-1], (dy[:, :, None] * C[:, None])[..., ::-1])[..., ::-1]
    dexponents[..., 1:] = dstates[..., 1:] * decays[..., 1:] * states[..., :-1]
    dinflows = (dstates * B[:, None]).sum(2)
    ddelta = ((dexponents * A[..., None]).sum(2) + dinflows * u) * slopes
    return {
        "u": dinflows * steps if D is None else dinflows * steps + dy * D[:, None],
        "delta": ddelta,
        "A": (dexponents * steps[:, :, None]).sum((0, 3)),
        "B": (dstates * (steps * u)[:, :, None]).sum(1),
        "C": (states * dy[:, :, None]).sum(1),
        "D": (dy * u).sum((0, 2)),
        "z": None if z is None else dout * silu_slope(xp, z) * _read_out(states, u, C, D),
        "delta_bias": ddelta.sum((0, 2)),
    }
