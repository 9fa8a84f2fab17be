"""Gains and fans, for authors of initialiser kernels."""

import math
from collections.abc import Sequence
from numbers import Real

from optest._base import errors as _errors

__all__ = ["calculate_gain", "fans"]

_CONVOLUTIONS = [
    form.format(n) for form in ("conv{}d", "conv{}d_transpose", "conv_transpose{}d") for n in "123"
]
_GAINS = dict.fromkeys(["linear", "sigmoid", *_CONVOLUTIONS], 1.0) | {
    "tanh": 5 / 3,
    "relu": math.sqrt(2),
    "selu": 3 / 4,
}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The gain that suits a nonlinearity. `param` is the slope of `leaky_relu`, 0.01 if None."""
    if param is not None and not isinstance(param, Real):
        raise ValueError(f"param must be a number or None, not {param!r}")
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise ValueError(_errors.unknown("nonlinearity", nonlinearity, [*_GAINS, "leaky_relu"]))
    return _GAINS[nonlinearity]


def fans(shape: Sequence[int]) -> tuple[int, int]:
    """(fan_in, fan_out) of a weight: a matrix is [in, out], a convolution's is [out, in, kernel...]."""
    if len(shape) <= 2:
        return (shape[0], shape[-1]) if len(shape) else (1, 1)
    window = math.prod(shape[2:])
    return shape[1] * window, shape[0] * window
