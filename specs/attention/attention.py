from typing import Any

import numpy as np
from numpy.random import Generator

from optest.specs.softmax import softmax

Mask = np.ndarray | None
Window = tuple[int, ...] | None


def for_each_query_head(array: np.ndarray, q: np.ndarray) -> np.ndarray:
    return array.repeat(q.shape[-3] // array.shape[-3], axis=-3)


def scores_of(q: np.ndarray, k: np.ndarray, scale: float | None, softcap: float | None) -> np.ndarray:
    """From [..., heads, length, width]."""
    scores = q @ for_each_query_head(k, q).mT * (q.shape[-1] ** -0.5 if scale is None else scale)
    return scores if softcap is None else softcap * np.tanh(scores / softcap)


def seen_keys(queries: int, keys: int, causal: bool, align: str, window: Window) -> np.ndarray:
    """Whether each query sees each key."""
    ahead = np.subtract.outer(range(keys), range(queries)).T - (keys - queries) * (align == "bottom_right")
    left, right = (np.inf if side == -1 else side for side in window or (-1, -1))
    return (-left <= ahead) & (ahead <= (0 if causal else right))


def _masked(scores: np.ndarray, mask: Mask, is_seen: np.ndarray) -> np.ndarray:
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    return scores if is_seen.all() else np.where(is_seen, scores, -np.inf)


def attention(
    q: np.ndarray,
    k: np.ndarray,
    v: np.ndarray,
    mask: Mask,
    *,
    causal: bool,
    scale: float | None,
    align: str = "top_left",
    window: Window = None,
    softcap: float | None = None,
) -> np.ndarray:
    is_seen = seen_keys(q.shape[2], k.shape[2], causal, align, window)
    scores = _masked(scores_of(q, k, scale, softcap), mask, is_seen)
    out = softmax.shares(scores, 3) @ for_each_query_head(v, q)
    is_open = np.isneginf(softmax.peak(scores, 3))
    if (has_nan := np.isnan(k).any(3) | np.isnan(v).any(3)).any():
        is_hidden = np.isneginf(_masked(np.zeros(scores.shape), mask, is_seen))
        is_open = is_open | (is_hidden & for_each_query_head(has_nan[:, :, None], q)).any(3, keepdims=True)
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
