from optest.backends._arguments import Plan, broadcasts_to, checks, floating, has_rank, has_shape, require
from optest.backends._types import Array


@checks("attention")
def attention(q: Array, k: Array, v: Array, mask: Array, *, causal: bool, scale: float | None) -> Plan:
    """`stacked` is [batch, key heads, rows]: the queries of all heads that share a key head, stacked."""
    floating(q=q, k=k, v=v, mask=None if mask is None or mask.dtype == bool else mask)
    has_rank(4, q=q, k=k, v=v)
    (batch, heads, queries, width), (_, key_heads, keys, _) = q.shape, k.shape
    has_shape((batch, key_heads, keys, width), k=k)
    has_shape((batch, key_heads, keys, v.shape[3]), v=v)
    sharing = heads // max(key_heads, 1)
    require(sharing * key_heads == heads, f"{key_heads} key heads do not divide {heads} query heads")
    if mask is not None:
        broadcasts_to((batch, heads, queries, keys), mask=mask)
    scale = max(width, 1) ** -0.5 if scale is None else float(scale)
    return {"scale": scale, "stacked": (batch, key_heads, sharing * queries)}


@checks("rope")
def rope(x: Array, cos: Array, sin: Array, *, interleaved: bool) -> Plan:
    """`pairs` selects the first and the second members of the pairs along the last axis."""
    floating(x=x, cos=cos, sin=sin)
    has_rank(4, x=x)
    length, width = x.shape[2:]
    require(width % 2 == 0, f"the width of x must be even, not {width}")
    has_shape((length, width // 2), cos=cos, sin=sin)
    if interleaved:
        return {"pairs": (slice(0, width, 2), slice(1, width, 2))}
    return {"pairs": (slice(0, width // 2, 1), slice(width // 2, width, 1))}
