import numpy as np
from scipy.special import ndtr

from optest import AnyOf
from optest.specs.activation.activation import gated, sigmoid


def gelu(x: np.ndarray, *, approximate: str) -> np.ndarray | AnyOf:
    if approximate == "none":
        return gated(x, ndtr(x))
    # (1 + tanh(z)) / 2 is sigmoid(2z), which does not cancel.
    return gated(x, sigmoid(2 * np.sqrt(2 / np.pi) * x * (1 + 0.044715 * x * x)))
