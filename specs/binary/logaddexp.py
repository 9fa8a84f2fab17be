from typing import Any

import numpy as np

from optest.specs.reduction.reduction import logsumexp


def logaddexp(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if x.dtype.kind != "c":
        return np.logaddexp(x, y)
    return unless_turned(of_complex(x, y), is_turned(x) | is_turned(y))


def of_complex(*terms: np.ndarray) -> np.ndarray:
    shape = np.broadcast_shapes(*(one.shape for one in terms))
    return logsumexp(np.stack([np.broadcast_to(one, shape) for one in terms]), axis=0, keepdims=False)


def is_turned(x: np.ndarray) -> np.ndarray:
    """Whether exp(x) leaves the right half-plane. Libraries then differ by multiples of 2πi."""
    return np.abs(x.imag) >= np.pi / 2


def unless_turned(out: np.ndarray, is_open: np.ndarray) -> np.ndarray:
    return np.ma.masked_array(out, is_open) if is_open.any() else out


def unturned(rng: np.random.Generator, inputs: dict[str, Any], attrs: Any) -> dict[str, Any]:
    arrays = {name: one for name, one in inputs.items() if one.dtype.kind == "c"}
    for one in arrays.values():
        one.imag = np.where(np.abs(one.imag) > 1.5, 1.5 * np.sin(one.imag), one.imag)
    return arrays
