from typing import Any

import numpy as np


def logaddexp(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if x.dtype.kind != "c":
        return np.logaddexp(x, y)
    return unless_turned(of_complex(x, y), is_turned(x) | is_turned(y))


def of_complex(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    top = np.maximum(x.real, y.real)
    return top + np.log(np.exp(x - top) + np.exp(y - top))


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
