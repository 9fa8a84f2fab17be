"""Losses of log-probabilities."""

from typing import Any

import numpy as np
from numpy.random import Generator

from optest import AnyOf
from optest.specs.loss import cross_entropy
from optest.specs.loss.reduction import reduced


def nll_loss(
    x: np.ndarray, target: np.ndarray, weight: np.ndarray | None, *, ignore_index: int, reduction: str
) -> Any:
    is_kept = target != ignore_index
    classes = np.where(is_kept, target, 0)
    weights = is_kept * (1.0 if weight is None else weight[classes])
    losses = np.where(is_kept, -np.take_along_axis(x, classes[:, None], 1)[:, 0] * weights, 0)
    if reduction == "mean" and is_kept.any() and not weights.any():
        return np.ma.array(np.nan, mask=True)
    return reduced(losses, reduction, weights.sum())


def some_ignored(rng: Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """As for cross_entropy, with targets of any rank."""
    made = cross_entropy.some_ignored(rng, {"target": inputs["target"].ravel()}, attrs)
    return {name: flat.reshape(inputs[name].shape) for name, flat in made.items()}


def kl_div(x: np.ndarray, target: np.ndarray, *, reduction: str, log_target: bool) -> Any:
    def result(losses: np.ndarray) -> Any:
        return losses.sum() / len(x) if reduction == "batchmean" else reduced(losses, reduction, x.size)

    if log_target:
        return result(np.exp(target) * (target - x))
    losses = target * (np.log(np.where(target == 0, 1, target)) - x)
    if np.isfinite(x).all():
        return result(losses)
    return AnyOf(result(np.where(target == 0, 0, losses)), result(losses))


def zero_targets(rng: Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """Some by chance, and wherever x rules a class out."""
    x, target = inputs["x"], inputs["target"]
    return {"target": np.where((rng.random(x.shape) < 0.4) | np.isneginf(x), 0, target)}
