from typing import Any

import numpy as np
from numpy.random import Generator

from optest import Ragged
from optest.specs.attention import attention
from optest.specs.softmax import softmax


def _spans(x: Ragged) -> list[slice]:
    return [slice(end - length, end) for length, end in zip(x.lengths, np.cumsum(x.lengths), strict=True)]


def attended(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, is_seen: Any, scale: float | None, softcap: float | None
) -> np.ndarray:
    """Within one sequence, on [length, heads, width]. Each query must see some key."""
    q, k, v = (x.swapaxes(0, 1) for x in (q, k, v))
    scores = np.where(is_seen, attention.scores_of(q, k, scale, softcap), -np.inf)
    return (softmax.shares(scores, 2) @ attention.for_each_query_head(v, q)).swapaxes(0, 1)


def varlen_attention(
    q: Ragged,
    k: Ragged,
    v: Ragged,
    *,
    causal: bool,
    scale: float | None,
    align: str,
    window: attention.Window,
    softcap: float | None,
) -> Ragged:
    out = np.zeros((*q.data.shape[:2], v.data.shape[2]))
    is_open = np.zeros(out.shape, bool)
    has_nan = (np.isnan(k.data).any(2) | np.isnan(v.data).any(2)).repeat(out.shape[1] // k.data.shape[1], 1)
    for queries, keys in zip(_spans(q), _spans(k), strict=True):
        is_seen = attention.seen_keys(
            queries.stop - queries.start, keys.stop - keys.start, causal, align, window
        )
        if (rows := is_seen.sum(1) > 0).any():
            own = q.data[queries][rows], k.data[keys], v.data[keys]
            out[queries][rows] = attended(*own, is_seen[rows], scale, softcap)
        is_lone_nan = ~rows[:, None] & np.isnan(q.data[queries]).any(2)
        is_open[queries] = (~is_seen @ has_nan[keys] | is_lone_nan)[..., None]
    return Ragged(np.ma.array(out, mask=is_open) if is_open.any() else out, q.lengths)


def paired(rng: Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """Each input's lengths are drawn by themselves, and so may have to be made to agree."""
    k, v = inputs["k"], inputs["v"]
    return {} if k.lengths == v.lengths else {"v": Ragged(v.data, k.lengths)}


def all_alike(rng: Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    return {name: Ragged(x.data, inputs["k"].lengths) for name, x in inputs.items()}


def terms(q: Ragged, k: Ragged, v: Ragged) -> int:
    return max(k.lengths, default=0) + k.data.shape[2]


def gradient_terms(q: Ragged, k: Ragged, v: Ragged) -> int:
    sharing = max(q.lengths, default=0) * q.data.shape[1] // k.data.shape[1]
    return max([sharing, *k.lengths]) + k.data.shape[2] + v.data.shape[2]
