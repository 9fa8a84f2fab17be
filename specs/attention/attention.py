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
    has_no_key = np.isneginf(softmax.peak(scores, 3))
    return np.ma.array(out, mask=np.broadcast_to(has_no_key, out.shape)) if has_no_key.any() else out


def _share_floor(scores: np.ndarray, case_dtype: np.dtype) -> np.ndarray:
    return np.nan_to_num(softmax.floor(scores, axis=3, case_dtype=case_dtype))


def floor(
    q: np.ndarray,
    k: np.ndarray,
    v: np.ndarray,
    mask: Mask,
    *,
    causal: bool,
    scale: float | None,
    case_dtype: np.dtype,
) -> np.ndarray:
    """The shares round apart from one another, so their errors add as squares."""
    shares = _share_floor(_scores(q, k, mask, causal, scale), case_dtype)
    return np.sqrt(shares**2 @ _for_each_query_head(v, q) ** 2)


def largest_values(q: np.ndarray, k: np.ndarray, v: np.ndarray, mask: Mask) -> np.ndarray:
    return _for_each_query_head(softmax.peak(np.abs(v), 2), q)


def grad_floor(
    q: np.ndarray,
    k: np.ndarray,
    v: np.ndarray,
    mask: Mask,
    *,
    causal: bool,
    scale: float | None,
    case_dtype: np.dtype,
) -> dict[str, np.ndarray]:
    """The gradient of a score is its share times dout . (v - out), and those two cancel."""
    scores = _scores(q, k, mask, causal, scale)
    shares = _share_floor(scores, case_dtype)
    lengths = _for_each_query_head(np.linalg.norm(v, axis=3, keepdims=True), q)
    cancelling = lengths.swapaxes(2, 3) + np.nan_to_num(softmax.shares(scores, 3)) @ lengths
    of_scores = shares * cancelling * abs(_scale(q, scale))

    def over_queries(squares: np.ndarray) -> np.ndarray:
        group = q.shape[1] // k.shape[1]
        return np.sqrt(squares.reshape(*k.shape[:2], group, *squares.shape[2:]).sum(2))

    return {
        "q": of_scores @ _for_each_query_head(np.abs(k), q),
        "k": over_queries(of_scores.swapaxes(2, 3) ** 2 @ q**2),
        "v": over_queries((shares**2).sum(2)[..., None]),
    }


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
