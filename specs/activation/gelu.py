import numpy as np
from scipy.special import ndtr

from optest import AnyOf
from optest.specs._rounding import roundoff
from optest.specs.activation.activation import gated, sigmoid


def gelu(x: np.ndarray, *, approximate: str) -> np.ndarray | AnyOf:
    if approximate == "none":
        return gated(x, ndtr(x))
    # (1 + tanh(z)) / 2 is sigmoid(2z), which does not cancel.
    return gated(x, sigmoid(2 * _inner(x)))


def grad_floor(x: np.ndarray, *, approximate: str, case_dtype: np.dtype) -> np.ndarray | float:
    """The gate cancels below 0. So does 1 - tanh² until it vanishes, and a cubic scales that."""
    if approximate == "none":
        return 1
    lost = np.minimum(1, np.cosh(_inner(x)) ** -2 / roundoff(case_dtype))
    return 1 + lost * np.abs(_inner(x))


def _inner(x: np.ndarray) -> np.ndarray:
    return np.sqrt(2 / np.pi) * x * (1 + 0.044715 * x * x)
