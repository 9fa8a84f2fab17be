import numpy as np

from optest import AnyOf
from optest.specs.activation import gelu
from optest.specs.activation.activation import gated, sigmoid


def glu(x: np.ndarray, *, axis: int) -> np.ndarray:
    value, gate = np.split(x, 2, axis)
    return value / (1 + np.exp(-gate))


def swiglu(x: np.ndarray, y: np.ndarray) -> np.ndarray | AnyOf:
    return gated(x, sigmoid(x), y)


def geglu(x: np.ndarray, y: np.ndarray, *, approximate: str) -> np.ndarray | AnyOf:
    gate = gelu.gelu(x, approximate=approximate)
    return AnyOf(*(one * y for one in gate.answers)) if isinstance(gate, AnyOf) else gate * y


def geglu_formula(x: np.ndarray, y: np.ndarray, *, approximate: str) -> np.ndarray:
    return gelu.formula(x, approximate=approximate) * y
