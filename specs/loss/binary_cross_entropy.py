from typing import Any

import numpy as np

from optest.specs.loss.reduction import reduced


def with_logits(logits: np.ndarray, target: np.ndarray, *, reduction: str) -> Any:
    losses = logits * ((logits > 0) - target) + np.log1p(np.exp(-np.abs(logits)))
    return reduced(losses, reduction, logits.size)


def formula(logits: np.ndarray, target: np.ndarray, *, reduction: str) -> Any:
    """Softplus, which takes the log of a sum with 1, less logits * target."""
    losses = np.maximum(logits, 0) + np.log(1 + np.exp(-np.abs(logits))) - logits * target
    return reduced(losses, reduction, logits.size)
