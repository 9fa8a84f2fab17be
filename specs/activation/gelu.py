import numpy as np
from scipy.special import erf, ndtr

from optest import AnyOf
from optest.specs.activation.activation import gated, sigmoid


def gelu(x: np.ndarray, *, approximate: str) -> np.ndarray | AnyOf:
    if approximate == "none":
        return gated(x, ndtr(x))
    # (1 + tanh(z)) / 2 is sigmoid(2z), which does not cancel.
    return gated(x, sigmoid(2 * _inner(x)))


def formula(x: np.ndarray, *, approximate: str) -> np.ndarray:
    """Its gate cancels below 0."""
    return 0.5 * x * (1 + (erf(x * 0.5**0.5) if approximate == "none" else np.tanh(_inner(x))))


def _inner(x: np.ndarray) -> np.ndarray:
    return np.sqrt(2 / np.pi) * x * (1 + 0.044715 * x * x)
