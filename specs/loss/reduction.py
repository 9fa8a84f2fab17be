from typing import Any

import numpy as np


def reduced(losses: np.ndarray, reduction: str, count: Any) -> Any:
    if reduction == "none":
        return losses
    return losses.sum() / count if reduction == "mean" else losses.sum()
