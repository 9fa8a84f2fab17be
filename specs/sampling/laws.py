"""Discrete laws in SciPy's manner. Its own take a millisecond to make, and have no weights for each row."""

from typing import Any

import numpy as np


class Uniform:
    """On the whole numbers in [low, high)."""

    def __init__(self, low: int, high: int) -> None:
        self.low, self.count = float(low), float(high - low)

    def support(self) -> tuple[float, float]:
        return self.low, self.low + self.count - 1

    def pmf(self, values: Any) -> np.ndarray:
        return ((values >= self.low) & (values <= self.support()[1])) / self.count

    def cdf(self, values: Any) -> np.ndarray:
        return np.clip((values - self.low + 1) / self.count, 0, 1)


class Coins:
    def __init__(self, chances: np.ndarray) -> None:
        self.chances = chances

    def support(self) -> tuple[int, int]:
        return 0, 1

    def pmf(self, values: Any) -> np.ndarray:
        return (values == 1) * self.chances + (values == 0) * (1 - self.chances)

    def cdf(self, values: Any) -> np.ndarray:
        return np.where(values >= 1, 1, (values >= 0) * (1 - self.chances))


class Weighted:
    """An index into the last axis of the weights. The values have repeated draws along theirs."""

    def __init__(self, weights: np.ndarray) -> None:
        self.chances = weights / weights.sum(-1, keepdims=True)

    def support(self) -> tuple[int, int]:
        return 0, self.chances.shape[-1] - 1

    def pmf(self, values: Any) -> np.ndarray:
        return self._at(self.chances, values) * ((values >= 0) & (values <= self.support()[1]))

    def cdf(self, values: Any) -> np.ndarray:
        return np.minimum(self._at(self.chances.cumsum(-1), values), 1)

    def _at(self, table: np.ndarray, values: Any) -> np.ndarray:
        rows = np.indices(table.shape, sparse=True)[:-1]
        return table[(*rows, np.clip(values, *self.support()).astype(int))]
