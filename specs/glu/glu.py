import numpy as np

from optest import AnyOf
from optest.specs.activation.activation import gated, sigmoid


def glu(x: np.ndarray, *, axis: int) -> np.ndarray:
    value, gate = np.split(x, 2, axis)
    return value / (1 + np.exp(-gate))


def value_half(x: np.ndarray, *, axis: int) -> np.ndarray:
    return np.split(x, 2, axis)[0]


def grad_floor(x: np.ndarray, *, axis: int) -> np.ndarray:
    """A saturated gate's 1 - s cancels, and is then multiplied by the value."""
    value, gate = np.split(x, 2, axis)
    return np.concatenate([np.zeros_like(gate), value], axis)


def swiglu(x: np.ndarray, y: np.ndarray) -> np.ndarray | AnyOf:
    return gated(x, sigmoid(x), y)
