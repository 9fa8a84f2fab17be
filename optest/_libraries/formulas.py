"""Steps that both libraries have, in NumPy and as kernels take them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from optest._trace.array import Traced

_EXPONENTIAL = ("exp", "exp2", "expm1", "log", "sqrt", "sinh", "cosh", "tanh", "asinh")
_CIRCULAR = ("sin", "cos", "tan", "asin", "acos", "atan", "atan2")

# By the names that both libraries give them.
ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in (*_EXPONENTIAL, *_CIRCULAR, "abs", "sign", "floor", "ceil")},
    **{"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal},
    **{"gt": np.greater, "ge": np.greater_equal, "neg": np.negative, "mul": np.multiply},
    **{"erf": special.erf, "erfc": special.erfc, "rsqrt": lambda x: 1 / np.sqrt(x)},
    "log1p": lambda x: (special if x.dtype.kind == "c" else np).log1p(x),  # NumPy's complex one adds 1 first.
}


def cast(x: Any) -> Any:
    """A copy, which costs a tape less than a move does."""
    copy = np.positive(x)
    copy.role = x.role
    return copy


def logistic(x: Any) -> Any:
    return 1 / (1 + np.exp(-x)) if x.dtype.kind == "c" else special.expit(x)


def from_parts(real: Any, imaginary: Any) -> Any:
    return real + 1j * imaginary


def gelu(x: Any, approximate: str = "none") -> Any:
    if approximate == "none":
        return 0.5 * x * (1 + special.erf(x * 0.5**0.5))
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * x * (1 + 0.044715 * x * x)))


def _shift(x: Any, axis: Any) -> Any:
    peak = np.max(x, axis, keepdims=True, initial=-np.inf)
    return np.where(np.isfinite(peak), peak, 0.0)


def softmax(x: Any, axis: Any) -> Any:
    terms = np.exp(x - _shift(x, axis))
    return terms / terms.sum(axis, keepdims=True)


def log_softmax(x: Any, axis: Any) -> Any:
    shifted = x - _shift(x, axis)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def logsumexp(x: Any, axis: Any, keepdims: bool) -> Any:
    shift = _shift(x, axis)
    total = shift + np.log(np.exp(x - shift).sum(axis, keepdims=True))
    return total if keepdims else np.squeeze(total, axis)


def convolved(x: Any, weight: Any, strides: Any, pads: Any, dilations: Any, groups: int) -> Any:
    """`x` is batch, channel and space. `pads` has a pair for each axis of space."""
    rank, taps = len(strides), weight.shape[2:]
    spans = [(count - 1) * gap + 1 for count, gap in zip(taps, dilations, strict=True)]
    padded = np.pad(x, [(0, 0), (0, 0), *pads])
    windows: Any = np.lib.stride_tricks.sliding_window_view(padded, spans, tuple(range(2, 2 + rank)))
    windows = windows[..., *(slice(None, None, step) for step in (*strides, *dilations))]
    space, depth = windows.shape[2 : 2 + rank], math.prod(weight.shape[1:])
    columns = np.moveaxis(windows, range(2, 2 + rank), range(-rank, 0))
    product = weight.reshape(groups, -1, depth) @ columns.reshape(len(x), groups, depth, math.prod(space))
    return product.reshape(len(x), len(weight), *space)


def ranked(x: Any, is_stable: bool) -> np.ndarray:
    """Values to choose by. With noise they are rounded or flushed, and equal ones may come in any order."""
    if not isinstance(x, Traced):
        return x
    x.trace.has_tie = True
    if not (noise := x.trace.noise):
        return x.values
    rounding, values = noise.at(x.storage.dtypes), x.values
    is_given = values.astype(np.float32) == values  # No step has put noise into it.
    jitter = np.random.default_rng(abs(noise.word())).uniform(-1, 1, values.shape)
    values = np.where(is_given | (np.abs(values) >= rounding.arithmetic.smallest_normal), values, 0)
    parting = 0 if is_stable else 2.0**-44
    return np.asarray(
        values * (1 + np.where(is_given, parting, rounding.reach) * jitter) + parting**20 * jitter
    )


def chosen(x: Any, indices: np.ndarray) -> np.ndarray:
    if isinstance(x, Traced):
        x.trace.choices.append(indices)
    return indices
