"""Each norm is (x - mean) * rstd * weight + bias. They differ in which elements share their statistics."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Optional = np.ndarray | None


@dataclass
class Norm:
    """Every array broadcasts against x, which is a reshaping of the op's input."""

    shape: tuple[int, ...]  # Of the op's input.
    x: np.ndarray
    shared: tuple[int, ...]  # The axes that statistics are taken over.
    channels: tuple[int, ...]  # The shape that weight and bias take.
    weight: Optional
    bias: Optional
    eps: float
    mean: Any = None
    var: Any = None

    def __post_init__(self) -> None:
        if self.mean is None:
            self.mean = self._average(self.x)
        self.centred = self.x - self.mean
        if self.var is None:
            self.var = self._average(self.centred**2)
        self.rstd = 1 / np.sqrt(self.var + self.eps)
        self.gain = np.ones(self.channels) if self.weight is None else self.weight.reshape(self.channels)

    def _average(self, values: np.ndarray) -> np.ndarray:
        count = math.prod(values.shape[axis] for axis in self.shared)
        return values.sum(self.shared, keepdims=True) / max(count, 1)

    def output(self) -> np.ndarray:
        y = self.centred * self.rstd * self.gain
        return (y if self.bias is None else y + self.bias.reshape(self.channels)).reshape(self.shape)

    def _cancelling(self) -> np.ndarray:
        """x and its mean, in spreads. A mean that is summed rounds at the size of its terms."""
        return (np.abs(self.x) + np.maximum(np.abs(self.mean), self._average(np.abs(self.x)))) * self.rstd

    def floor(self) -> np.ndarray:
        return (self._cancelling() * np.abs(self.gain)).reshape(self.shape)

    def grad_floor(self) -> dict[str, np.ndarray]:
        """The cotangent's mean, and its part along x, are taken out of it."""
        gain = np.broadcast_to(np.abs(self.gain), self.x.shape)
        of_x = (gain + self._average(gain)) * self.rstd * (1 + np.abs(self.mean) * self.rstd)
        summed = tuple(axis for axis, extent in enumerate(self.channels) if extent == 1)
        of_weight = np.sqrt((self._cancelling() ** 2).sum(summed))
        return {"x": of_x.reshape(self.shape), "weight": of_weight.reshape(-1)}


class Op:
    """The functions that a spec names, for one way to arrange a norm."""

    def __init__(self, arrange: Callable[..., Norm]) -> None:
        self.reference = lambda *inputs, **attrs: arrange(*inputs, **attrs).output()
        self.floor = lambda *inputs, **attrs: arrange(*inputs, **attrs).floor()
        self.grad_floor = lambda *inputs, **attrs: arrange(*inputs, **attrs).grad_floor()
