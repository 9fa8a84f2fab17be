import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import peak, softmax, softmax_adjoint
from optest.backends._families import Family
from optest.backends._rules import Plan, broadcasts_to, floating, has_rank, has_shape, require, rule
from optest.backends._types import Array, Gradients, Shape

kernels = Family()


@rule("attention")
def attention_rule(q: Array, k: Array, v: Array, mask: Array, *, causal: bool, scale: float | None) -> Plan:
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


@kernels.op("attention")
def attention(
    xp: Namespace, q: Array, k: Array, v: Array, mask: Array, *, causal: bool, scale: float, stacked: Shape
) -> Array:
    return _with_rows(_weights(xp, q, k, mask, causal, scale, stacked) @ v, q.shape[:3])


@kernels.grad("attention")
def attention_grad(
    xp: Namespace,
    dout: Array,
    q: Array,
    k: Array,
    v: Array,
    mask: Array,
    *,
    causal: bool,
    scale: float,
    stacked: Shape,
) -> Gradients:
    weights, g = _weights(xp, q, k, mask, causal, scale, stacked), _with_rows(dout, stacked)
    dscores = softmax_adjoint(g @ v.mT, weights, -1)
    return {
        "q": (dscores @ k).reshape(q.shape) * scale,
        "k": dscores.mT @ _with_rows(q, stacked) * scale,
        "v": weights.mT @ g,
    }


def _with_rows(array: Array, leading: Shape) -> Array:
    return array.reshape(*leading, array.shape[-1])


def _weights(
    xp: Namespace, q: Array, k: Array, mask: Array, causal: bool, scale: float, stacked: Shape
) -> Array:
    """Each query's weights on the keys. They are zero for a query with no key, so that it spoils no other."""
    scores = _with_rows(_with_rows(q, stacked) @ k.mT * scale, q.shape[:3])
    if mask is not None:
        scores = xp.where(mask, scores, -math.inf) if mask.dtype == bool else scores + mask
    if causal:
        scores = xp.where(xp.arange(q.shape[2])[:, None] >= xp.arange(k.shape[2]), scores, -math.inf)
    return _with_rows(xp.where(peak(scores, (3,)) == -math.inf, 0, softmax(xp, scores, (3,))), stacked)


@rule("rope")
def rope_rule(x: Array, cos: Array, sin: Array, *, interleaved: bool) -> Plan:
    """`pairs` selects the first and the second members of the pairs along the last axis."""
    floating(x=x, cos=cos, sin=sin)
    has_rank(4, x=x)
    length, width = x.shape[2:]
    require(width % 2 == 0, f"the width of x must be even, not {width}")
    has_shape((length, width // 2), cos=cos, sin=sin)
    if interleaved:
        return {"pairs": (slice(0, width, 2), slice(1, width, 2))}
    return {"pairs": (slice(0, width // 2, 1), slice(width // 2, width, 1))}


@kernels.op("rope")
def rope(xp: Namespace, x: Array, cos: Array, sin: Array, *, pairs: tuple[slice, slice]) -> Array:
    a, b = (x[..., members] for members in pairs)
    out = xp.empty(x.shape, x.dtype)
    out[..., pairs[0]] = a * cos - b * sin
    out[..., pairs[1]] = a * sin + b * cos
    return out


@kernels.grad("rope")
def rope_grad(
    xp: Namespace, dout: Array, x: Array, cos: Array, sin: Array, *, pairs: tuple[slice, slice]
) -> Gradients:
    return {"x": rope(xp, dout, cos, -sin, pairs=pairs)}
