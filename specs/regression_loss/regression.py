from typing import Any

import numpy as np

from optest.specs.loss.reduction import reduced


def mse_loss(x: np.ndarray, target: np.ndarray, *, reduction: str) -> Any:
    return reduced((x - target) ** 2, reduction, x.size)


def l1_loss(x: np.ndarray, target: np.ndarray, *, reduction: str) -> Any:
    return reduced(np.abs(x - target), reduction, x.size)


def huber_loss(x: np.ndarray, target: np.ndarray, *, reduction: str, delta: float) -> Any:
    gap = np.abs(x - target)
    return reduced(np.where(gap < delta, gap**2 / 2, delta * (gap - delta / 2)), reduction, x.size)
