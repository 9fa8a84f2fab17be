"""Binary cross-entropy of probabilities."""

from typing import Any

import numpy as np

from optest import AnyOf
from optest.specs.loss.reduction import reduced

Optional = np.ndarray | None
_LEAST_LOG, _LEAST_DIVISOR = -100, 1e-12


def _loss(log_yes: Any, log_no: Any, target: np.ndarray, weight: Optional, reduction: str) -> Any:
    losses = -target * np.maximum(log_yes, _LEAST_LOG) - _complement(target) * np.maximum(log_no, _LEAST_LOG)
    return reduced(losses if weight is None else weight * losses, reduction, target.size)


def _complement(p: np.ndarray) -> np.ndarray:
    """1 - p, which is exact near 1. A remainder gets no noise, which would take a difference below 0."""
    return np.where(p == 0, 1, -p % 1)


def binary_cross_entropy(x: np.ndarray, target: np.ndarray, weight: Optional, *, reduction: str) -> Any:
    return _loss(np.log(x), np.log1p(-x), target, weight, reduction)


def formula(x: np.ndarray, target: np.ndarray, weight: Optional, *, reduction: str) -> Any:
    """It rounds 1 - x before the logarithm."""
    return _loss(np.log(x), np.log(_complement(x)), target, weight, reduction)


def gradient(
    dout: np.ndarray, x: np.ndarray, target: np.ndarray, weight: Optional, *, reduction: str
) -> dict[str, AnyOf]:
    def of_log(share: np.ndarray, p: np.ndarray) -> np.ndarray:
        return np.where(p > np.exp(_LEAST_LOG), share / p, 0)

    factor = dout * (1 if weight is None else weight) / (x.size if reduction == "mean" else 1)
    derivative = of_log(_complement(target), _complement(x)) - of_log(target, x)
    guarded = (x - target) / np.maximum(x * (1 - x), _LEAST_DIVISOR)
    return {"x": AnyOf(factor * derivative, factor * guarded)}
