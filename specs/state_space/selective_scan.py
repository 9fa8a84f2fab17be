"""States are [batch, channels, states, length]."""

from typing import Any

import numpy as np
from numpy.random import Generator

from optest import AnyOf
from optest.specs.activation.activation import log_sigmoid, sigmoid

Optional = np.ndarray | None

_CHUNK = 256  # The most steps over which kernels take running sums of exponents.
_FORGETFUL = -8.0  # An exponent past which so little of the state is left that its error does not grow.


def selective_scan(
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
    exponents = _as_kernels_have_them(steps[:, :, None] * A[..., None])
    states = _states(exponents, (steps * u)[:, :, None] * B[:, None])
    y = (states * C[:, None]).sum(2)
    y = y if D is None else y + D[:, None] * u
    y = y if z is None else y * (z * sigmoid(z))
    has_nan = np.isnan(states).any((2, 3))
    return AnyOf(y, np.where(has_nan[..., None], np.nan, y)) if has_nan.any() else y


def _states(exponents: np.ndarray, inflows: np.ndarray) -> np.ndarray:
    """h[t] = exp(exponents[t]) * h[t - 1] + inflows[t], by pairs of steps.

    A loop would give the state and its decay a half type's rounding at every step, which no sound kernel has.
    """
    states = inflows.copy()
    if states.shape[-1] > 1:
        of_pairs = np.exp(exponents[..., 1::2]) * inflows[..., :-1:2] + inflows[..., 1::2]
        states[..., 1::2] = _states(exponents[..., :-1:2] + exponents[..., 1::2], of_pairs)
        states[..., 2::2] = np.exp(exponents[..., 2::2]) * states[..., 1:-1:2] + inflows[..., 2::2]
    return states


def _as_kernels_have_them(exponents: np.ndarray) -> np.ndarray:
    """Each decay is rounded in the accumulator, and its exponent may be a difference of two running sums."""
    ones = np.ones(exponents.shape[-2:])
    typical = np.fmax(exponents.sum(-1, keepdims=True) / max(exponents.shape[-1], 1), _FORGETFUL)
    return exponents + (_slip(ones) + typical * _slip(np.minimum(ones.cumsum(1), _CHUNK)))


def _slip(constants: np.ndarray) -> np.ndarray:
    """Zeros, which under noise are the accumulator's error in numbers of that size."""
    return constants - constants


def forward_steps(rng: Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """A negative step would make the state grow without bound."""
    names = () if attrs["delta_softplus"] else ("delta", "delta_bias")
    return {name: np.abs(inputs[name]) for name in names if inputs[name] is not None}
