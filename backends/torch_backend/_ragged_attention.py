"""PyTorch's kernels for these are for CUDA alone, so each sequence is one call of its attention."""

import torch
from torch import Tensor

from optest import Ragged
from optest.backends._adapter import Table
from optest.backends.torch_backend._attention import attention


def _as_batch(tokens: Tensor) -> Tensor:
    return tokens.transpose(0, 1)[None]


def _varlen_attention(
    q: Ragged,
    k: Ragged,
    v: Ragged,
    *,
    causal: bool,
    scale: float | None,
    align: str,
    window: tuple[int, ...] | None,
    softcap: float | None,
) -> Ragged:
    # With no sequence, one that is empty keeps the result in the graph.
    sequences = zip(*(map(_as_batch, x.data.split(x.lengths or [0])) for x in (q, k, v)), strict=True)
    parts = [
        attention(
            queries,
            keys,
            values,
            None,
            causal=causal,
            scale=scale,
            align=align,
            window=window,
            softcap=softcap,
        )
        for queries, keys, values in sequences
    ]
    return Ragged(torch.cat(parts, 2)[0].transpose(0, 1), q.lengths)


def _paged_attention(
    q: Tensor, k_cache: Tensor, v_cache: Tensor, block_table: Tensor, lengths: Tensor, *, scale: float | None
) -> Tensor:
    out, page_size = q.new_empty((*q.shape[:2], v_cache.shape[3])), k_cache.shape[1]
    for row, (query, pages, length) in enumerate(zip(q, block_table, lengths.tolist(), strict=True)):
        used = pages.narrow(0, 0, -(-length // page_size))
        k, v = (
            _as_batch(x.index_select(0, used).flatten(0, 1).narrow(0, 0, length)) for x in (k_cache, v_cache)
        )
        out[row] = attention(query[None, :, None], k, v, None, causal=False, scale=scale)[0, :, 0]
    return out


KERNELS: Table = {
    "varlen_attention": _varlen_attention,
    "paged_attention": _paged_attention,
}

# The checks of shapes and indices that a refusal would come from are the loop's, and not PyTorch's.
OPTIONS = {"varlen_attention": {"rejects": None}, "paged_attention": {"rejects": None}}

UNORDERED = ["varlen_attention"]
