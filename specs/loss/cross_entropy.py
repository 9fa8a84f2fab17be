from typing import Any

import numpy as np
from numpy.random import Generator

from optest import AnyOf
from optest.specs.loss.reduction import reduced
from optest.specs.softmax import softmax


def _wanted(
    logits: np.ndarray, target: np.ndarray, weight: np.ndarray | None, ignore_index: int, smoothing: float
) -> tuple[np.ndarray, float]:
    """How much each log-probability counts in its row's loss, and the total weight of the targets."""
    classes = logits.shape[1]
    weight = np.ones(classes) if weight is None else weight
    is_kept = (target != ignore_index)[:, None]
    is_target = is_kept & (target[:, None] == np.arange(classes))
    return weight * (is_target * (1 - smoothing) + is_kept * (smoothing / classes)), (
        weight * is_target
    ).sum()


def cross_entropy(
    logits: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray | None,
    *,
    ignore_index: int,
    label_smoothing: float,
    reduction: str,
) -> Any:
    wanted, count = _wanted(logits, target, weight, ignore_index, label_smoothing)
    losses = -np.where(wanted != 0, wanted * softmax.log_shares(logits, 1), 0).sum(1)
    is_kept = target != ignore_index
    if reduction == "mean" and is_kept.any() and not count:
        return np.ma.array(np.nan, mask=True)
    if np.isfinite(logits).all():
        return reduced(losses, reduction, count)
    overflowed = np.where(is_kept & np.isposinf(logits.max(1)), np.inf, losses)
    leaked = np.where(is_kept | np.isfinite(logits).all(1), losses, np.nan)
    return AnyOf(*(reduced(answer, reduction, count) for answer in (losses, overflowed, leaked)))


def some_ignored(rng: Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """In most cases, one of several classes gives way to ignore_index."""
    target = inputs["target"]
    if len(np.unique(target)) < 2 or rng.random() < 0.25:
        return {}
    return {"target": np.where(target == rng.choice(target), attrs["ignore_index"], target)}
