"""Inside, arrays are [length, batch, channels, states]."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from optest import AnyOf
from optest.specs.activation.activation import log_sigmoid, sigmoid

Optional = np.ndarray | None
Scan = Callable[[np.ndarray, np.ndarray], np.ndarray]  # From the decays' exponents and the inflows to states.

_CHUNK = 256  # The most steps over which kernels take running sums of exponents.
_FORGETFUL = -8.0  # An exponent past which so little of the state is left that its error does not grow.


def selective_scan(*inputs: Any, delta_softplus: bool) -> np.ndarray | AnyOf:
    return _mixed(_step_by_step, *inputs, delta_softplus=delta_softplus)


def _mixed(
    scan: Scan,
    u: np.ndarray,
    delta: np.ndarray,
    A: np.ndarray,
    B: np.ndarray,
    C: np.ndarray,
    D: Optional,
    z: Optional,
    delta_bias: Optional,
    *,
    delta_softplus: bool,
) -> np.ndarray | AnyOf:
    steps = delta if delta_bias is None else delta + delta_bias[:, None]
    if delta_softplus:
        steps = _slip(np.ones(steps.shape)) - log_sigmoid(-steps)  # Kernels may take the log of a sum with 1.
    steps, signal, B, C = (np.moveaxis(one, 2, 0) for one in (steps, u, B, C))
    states = scan(steps[..., None] * A, (steps * signal)[..., None] * B[:, :, None])
    y = np.moveaxis((states * C[:, :, None]).sum(3), 0, 2)
    y = y if D is None else y + D[:, None] * u
    y = y if z is None else y * (z * sigmoid(z))
    has_nan = np.isnan(states).any((0, 3))
    return AnyOf(y, np.where(has_nan[..., None], np.nan, y)) if has_nan.any() else y


def _step_by_step(exponents: np.ndarray, inflows: np.ndarray) -> np.ndarray:
    state, states = np.zeros(inflows.shape[1:]), []
    for decay, inflow in zip(np.exp(exponents), inflows, strict=True):
        state = decay * state + inflow
        states.append(state)
    return np.stack(states) if states else inflows


def formula(*inputs: Any, delta_softplus: bool) -> np.ndarray | AnyOf:
    """Step by step, the state would get a half type's rounding each time, which no sound kernel has."""
    return _mixed(_with_wide_state, *inputs, delta_softplus=delta_softplus)


def _with_wide_state(exponents: np.ndarray, inflows: np.ndarray) -> np.ndarray:
    """Each decay is rounded in the accumulator, and its exponent may be a difference of two running sums."""
    typical = np.maximum(exponents.sum(0) / max(len(exponents), 1), _FORGETFUL)
    terms = np.minimum(np.arange(len(exponents)), _CHUNK)[:, None, None, None] * np.ones(exponents.shape)
    return _by_pairs(exponents + _slip(np.ones(exponents.shape)) + typical * _slip(terms), inflows)


def _by_pairs(exponents: np.ndarray, inflows: np.ndarray) -> np.ndarray:
    states = inflows.copy()
    if len(states) > 1:
        of_pairs = np.exp(exponents[1::2]) * inflows[:-1:2] + inflows[1::2]
        states[1::2] = _by_pairs(exponents[:-1:2] + exponents[1::2], of_pairs)
        states[2::2] = np.exp(exponents[2::2]) * states[1:-1:2] + inflows[2::2]
    states[:1] += 0 * exponents[:1]  # The first decay meets a state of zeros, which only a NaN shows.
    return states


def _slip(constants: np.ndarray) -> np.ndarray:
    """Zeros, which under noise are the accumulator's error in numbers of that size."""
    return constants - constants


def forward_steps(rng: Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """A negative step would make the state grow without bound."""
    names = () if attrs["delta_softplus"] else ("delta", "delta_bias")
    return {name: np.abs(inputs[name]) for name in names if inputs[name] is not None}
