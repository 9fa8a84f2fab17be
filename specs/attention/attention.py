from typing import Any

import numpy as np
from numpy.random import Generator

from optest.specs.softmax import softmax

Mask = np.ndarray | None


def _for_each_query_head(array: np.ndarray, q: np.ndarray) -> np.ndarray:
    return array.repeat(q.shape[1] // array.shape[1], axis=1)


def _scale(q: np.ndarray, scale: float | None) -> float:
    return q.shape[-1] ** -0.5 if scale is None else scale


def _scores(q: np.ndarray, k: np.ndarray, mask: Mask, causal: bool, scale: float | None) -> np.ndarray:
    scores = q @ _for_each_query_head(k, q).swapaxes(2, 3) * _scale(q, scale)
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    return np.where(np.tri(*scores.shape[2:], dtype=np.bool), scores, -np.inf) if causal else scores


def attention(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, mask: Mask, *, causal: bool, scale: float | None
) -> np.ndarray:
    scores = _scores(q, k, mask, causal, scale)
    out = softmax.shares(scores, 3) @ _for_each_query_head(v, q)
    is_open = np.isneginf(softmax.peak(scores, 3))
    if (has_nan := np.isnan(k).any(3) | np.isnan(v).any(3)).any():
        is_hidden = np.isneginf(_scores(np.zeros(q.shape), np.zeros(k.shape), mask, causal, scale))
        is_open = is_open | (is_hidden & _for_each_query_head(has_nan, q)[:, :, None]).any(3, keepdims=True)
    return np.ma.array(out, mask=np.broadcast_to(is_open, out.shape)) if is_open.any() else out


def padded_mask(rng: Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """Often the leading keys are padding, which hides whole tiles. Some later key always takes part."""
    mask = inputs["mask"]
    if mask is None:
        return {}
    hidden, shown = (False, True) if mask.dtype == bool else (-np.inf, 0)
    keys = mask.shape[-1]
    padding = 0 if attrs["causal"] or rng.random() < 0.5 else keys * 3 // 4
    mask[..., :padding] = hidden
    mask[..., padding] = shown
    return {"mask": mask}
