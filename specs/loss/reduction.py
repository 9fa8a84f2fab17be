from typing import Any

import numpy as np


def reduced(losses: np.ndarray, reduction: str, count: Any) -> Any:
    return losses if reduction == "none" else losses.sum() / divisor(reduction, count)


def divisor(reduction: str, count: Any) -> np.float64:
    return np.float64(count if reduction == "mean" else 1)
