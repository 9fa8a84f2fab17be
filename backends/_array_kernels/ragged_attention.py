from collections.abc import Iterator
from itertools import accumulate, pairwise

from optest import Ragged
from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels.attention import (
    Scoring,
    Window,
    attention,
    attention_grad,
    require_groups,
    scoring_of,
)
from optest.backends._families import Family
from optest.backends._rules import (
    Plan,
    floating,
    has_rank,
    has_shape,
    in_range,
    index_dtype,
    ragged,
    require,
    rule,
)
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("varlen_attention")
def varlen_attention_rule(
    q: Ragged,
    k: Ragged,
    v: Ragged,
    *,
    causal: bool,
    scale: float | None,
    align: str,
    window: Window,
    softcap: float | None,
) -> Plan:
    ragged(q=q, k=k, v=v)
    floating(q=q.data, k=k.data, v=v.data)
    has_rank(3, q=q.data, k=k.data, v=v.data)
    require(len(q.lengths) == len(k.lengths), f"q has {len(q.lengths)} sequences, and k {len(k.lengths)}")
    require(k.lengths == v.lengths, f"k has the lengths {k.lengths}, and v {v.lengths}")
    (_, heads, width), (tokens, key_heads, _) = q.data.shape, k.data.shape
    has_shape((tokens, key_heads, width), k=k.data)
    has_shape((tokens, key_heads, v.data.shape[2]), v=v.data)
    require_groups(heads, key_heads)
    return {"scoring": scoring_of(width, scale, causal, align, window, softcap)}


@kernels.op("varlen_attention")
def varlen_attention(xp: Namespace, q: Ragged, k: Ragged, v: Ragged, *, scoring: Scoring) -> Ragged:
    out = Ragged(xp.empty((*q.data.shape[:2], v.data.shape[2]), q.data.dtype), q.lengths)
    for rows, queries, keys, values in zip(*map(_as_batches, (out, q, k, v)), strict=True):
        rows[...] = attention(xp, queries, keys, values, None, scoring=scoring)
    return out


@kernels.grad("varlen_attention")
def varlen_attention_grad(
    xp: Namespace, dout: Ragged, q: Ragged, k: Ragged, v: Ragged, *, scoring: Scoring
) -> Gradients:
    inputs = {"q": q, "k": k, "v": v}
    gradients = {name: Ragged(xp.empty(x.data.shape, x.data.dtype), x.lengths) for name, x in inputs.items()}
    places = {name: _as_batches(gradient) for name, gradient in gradients.items()}
    for g, queries, keys, values in zip(*map(_as_batches, (dout, q, k, v)), strict=True):
        for name, part in attention_grad(xp, g, queries, keys, values, None, scoring=scoring).items():
            next(places[name])[...] = part
    return gradients


def _as_batches(x: Ragged) -> Iterator[Array]:
    """A view of each sequence, as [1, heads, length, width]."""
    for start, stop in pairwise(accumulate(x.lengths, initial=0)):
        yield x.data[None, start:stop].swapaxes(1, 2)


@rule("paged_attention")
def paged_attention_rule(
    q: Array, k_cache: Array, v_cache: Array, block_table: Array, lengths: Array, *, scale: float | None
) -> Plan:
    floating(q=q, k_cache=k_cache, v_cache=v_cache)
    index_dtype(block_table=block_table, lengths=lengths)
    has_rank(3, q=q)
    has_rank(4, k_cache=k_cache, v_cache=v_cache)
    has_rank(2, block_table=block_table)
    (batch, heads, width), (pages, page_size, key_heads, _) = q.shape, k_cache.shape
    has_shape((pages, page_size, key_heads, width), k_cache=k_cache)
    has_shape((pages, page_size, key_heads, v_cache.shape[3]), v_cache=v_cache)
    has_shape((batch, block_table.shape[1]), block_table=block_table)
    has_shape((batch,), lengths=lengths)
    require_groups(heads, key_heads)
    in_range("lengths", lengths, 0, block_table.shape[1] * page_size + 1)
    columns = (block_table * 0 + 1).cumsum(1) - 1  # A rule has no namespace to take arange from.
    in_range("block_table", block_table[columns * page_size < lengths[:, None]], 0, pages)
    return {"scoring": scoring_of(width, scale)}


@kernels.op("paged_attention")
def paged_attention(
    xp: Namespace,
    q: Array,
    k_cache: Array,
    v_cache: Array,
    block_table: Array,
    lengths: Array,
    *,
    scoring: Scoring,
) -> Array:
    page_size, tokens = k_cache.shape[1], xp.arange(int(lengths.max()) if lengths.size else 0)
    is_token = tokens < lengths[:, None]
    slots = xp.where(is_token, block_table[:, tokens // page_size], 0), tokens % page_size
    # A weight of zero would not keep a NaN out, so the values themselves are replaced.
    k, v = k_cache[slots], xp.where(is_token[:, :, None, None], v_cache[slots], 0)
    operands = q[:, :, None], k.swapaxes(1, 2), v.swapaxes(1, 2), is_token[:, None, None]
    return attention(xp, *operands, scoring=scoring)[:, :, 0]
