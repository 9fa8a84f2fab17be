from typing import Any

import numpy as np

from optest.specs.loss.reduction import reduced


def with_logits(logits: np.ndarray, target: np.ndarray, *, reduction: str) -> Any:
    losses = logits * ((logits > 0) - target) + np.log1p(np.exp(-np.abs(logits)))
    return reduced(losses, reduction, logits.size)


def floor(logits: np.ndarray, target: np.ndarray, *, reduction: str) -> Any:
    """The loss is softplus(logits) less logits * target, and softplus takes the log of a sum with 1."""
    return reduced(1 + np.abs(logits), reduction, logits.size)
