from typing import Any

import numpy as np

from optest.specs.loss.reduction import reduced


def with_logits(logits: np.ndarray, target: np.ndarray, *, reduction: str) -> Any:
    losses = logits * ((logits > 0) - target) + np.log1p(np.exp(-np.abs(logits)))
    return reduced(losses, reduction, logits.size)


def formula(logits: np.ndarray, target: np.ndarray, *, reduction: str) -> Any:
    """Its terms cancel on both sides of 0, and it takes the log of a sum with 1."""
    losses = logits - logits * target + np.maximum(-logits, 0) + np.log(1 + np.exp(-np.abs(logits)))
    return reduced(losses, reduction, logits.size)
