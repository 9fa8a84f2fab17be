from functools import lru_cache
from typing import Any

import numpy as np

from optest import AnyOf


def _scaled(x: np.ndarray, p: float) -> np.ndarray:
    return x / (1 - p) if p < 1 else x * 0


def dropout(x: np.ndarray, *, p: float) -> tuple[AnyOf, AnyOf]:
    """What each element may be. `follows_mask` settles which it is."""
    return AnyOf(_scaled(x, p), x * 0, 0), AnyOf(np.ones(x.shape, bool), False)


def law(x: np.ndarray, *, p: float) -> dict[str, Any]:
    return {"mask": _coin(1 - p)}


@lru_cache
def _coin(chance: float) -> Any:
    from scipy import stats

    return stats.bernoulli(chance)


def follows_mask(outputs: tuple[np.ndarray, np.ndarray], x: np.ndarray) -> None:
    out, mask = outputs
    is_zero = (out == 0) | (np.isnan(out) & ~np.isfinite(x))
    assert is_zero[~mask].all(), "out must be 0 where mask is False"
    is_kept = np.where(np.isnan(x), np.isnan(out), np.abs(out) >= np.abs(x))
    assert is_kept[mask].all(), "out must be x / (1 - p) where mask is True"


def gradient(
    dout: np.ndarray, x: np.ndarray, *, p: float, outputs: tuple[np.ndarray, np.ndarray]
) -> dict[str, np.ndarray]:
    return {"x": _scaled(dout, p) * outputs[1]}
