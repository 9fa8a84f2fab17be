from typing import Any

import numpy as np

from optest import AnyOf
from optest.specs.sampling.laws import Coins, Weighted


def bernoulli(x: np.ndarray) -> AnyOf:
    return AnyOf(np.ceil(x), np.floor(x))


def bernoulli_law(x: np.ndarray) -> Coins:
    return Coins(x)


def multinomial(x: np.ndarray, *, num_samples: int) -> np.ndarray:
    return np.ma.array(np.zeros((*x.shape[:-1], num_samples), int), mask=True)


def multinomial_law(x: np.ndarray, *, num_samples: int, replacement: bool) -> Weighted | None:
    return Weighted(x) if replacement or num_samples == 1 else None


def follows_the_weights(out: np.ndarray, x: np.ndarray, *, replacement: bool) -> dict[str, Any]:
    """A draw's place among the weights in order of size shows a bias towards the heavy or the light ones."""
    assert ((out >= 0) & (out < x.shape[-1])).all(), "an index is outside its row"
    assert np.take_along_axis(x, out, -1).all(), "an index of weight 0 is drawn"
    order = np.argsort(x, -1, kind="stable")
    places, ascending = np.take_along_axis(np.argsort(order, -1), out, -1), np.take_along_axis(x, order, -1)
    if replacement:
        return {"the draws, by weight": (places, Weighted(ascending))}
    assert np.diff(np.sort(out, -1)).all(), "an index is drawn twice"
    samples = {}
    for name, drawn, weights in ("index", out, x), ("weight", places, ascending):
        left = _left_at_each_draw(weights, drawn)
        samples[f"the first draws, by {name}"] = drawn[..., :1], Weighted(weights)
        samples[f"the later draws, by {name}"] = drawn[..., 1:, None], Weighted(left[..., 1:, :])
    return samples


def _left_at_each_draw(weights: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    is_drawn = drawn[..., None] == np.arange(weights.shape[-1])
    return np.where(is_drawn.cumsum(-2) > is_drawn, 0, weights[..., None, :])
