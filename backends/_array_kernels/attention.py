import math
from typing import NamedTuple

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import peak, softmax, softmax_adjoint
from optest.backends._families import Family
from optest.backends._rules import (
    Plan,
    broadcasts_to,
    floating,
    has_rank,
    has_shape,
    in_range,
    index_dtype,
    one_of,
    require,
    rule,
)
from optest.backends._types import Array, Gradients

kernels = Family()

Window = tuple[int, ...] | None

_OPEN = 1 << 40  # A side of a window that is longer than any sequence.


class Scoring(NamedTuple):
    """A query sees the keys from `left` before its place to `right` after it. A `cap` of 0 is none."""

    scale: float
    cap: float = 0.0
    left: int = _OPEN
    right: int = _OPEN
    from_end: bool = False  # The last query stands at the last key, and not the first at the first.


def scoring_of(
    width: int,
    scale: float | None,
    causal: bool = False,
    align: str = "top_left",
    window: Window = None,
    softcap: float | None = None,
) -> Scoring:
    one_of("align", align, "top_left", "bottom_right")
    sides = (-1, -1) if window is None else window
    require(len(sides) == 2 and min(sides) >= -1, f"window must be two numbers from -1 up, not {window}")
    require(softcap is None or softcap > 0, f"softcap must be above 0, not {softcap}")
    left, right = (_OPEN if side == -1 else min(side, _OPEN) for side in sides)
    scale = max(width, 1) ** -0.5 if scale is None else scale
    return Scoring(float(scale), float(softcap or 0), left, 0 if causal else right, align == "bottom_right")


def require_groups(heads: int, key_heads: int) -> None:
    divides = heads % key_heads == 0 if key_heads else heads == 0
    require(divides, f"{key_heads} key heads do not divide {heads} query heads")


@rule("attention")
def attention_rule(
    q: Array,
    k: Array,
    v: Array,
    mask: Array,
    *,
    causal: bool,
    scale: float | None,
    align: str,
    window: Window,
    softcap: float | None,
) -> Plan:
    floating(q=q, k=k, v=v, mask=None if mask is None or mask.dtype == bool else mask)
    has_rank(4, q=q, k=k, v=v)
    (batch, heads, queries, width), (_, key_heads, keys, _) = q.shape, k.shape
    has_shape((batch, key_heads, keys, width), k=k)
    has_shape((batch, key_heads, keys, v.shape[3]), v=v)
    require_groups(heads, key_heads)
    if mask is not None:
        broadcasts_to((batch, heads, queries, keys), mask=mask)
    return {"scoring": scoring_of(width, scale, causal, align, window, softcap)}


@kernels.op("attention")
def attention(xp: Namespace, q: Array, k: Array, v: Array, mask: Array, *, scoring: Scoring) -> Array:
    weights = _weights(xp, _scores(xp, q, k, scoring), mask, scoring)
    return (_stacked(weights, k) @ v).reshape(*q.shape[:3], v.shape[3])


@kernels.grad("attention")
def attention_grad(
    xp: Namespace, dout: Array, q: Array, k: Array, v: Array, mask: Array, *, scoring: Scoring
) -> Gradients:
    scores = _scores(xp, q, k, scoring)
    weights, g = _stacked(_weights(xp, scores, mask, scoring), k), _stacked(dout, k)
    dscores = softmax_adjoint(g @ v.mT, weights, -1)
    if scoring.cap:
        dscores *= 1 - _stacked(scores / scoring.cap, k) ** 2
    return {
        "q": (dscores @ k).reshape(q.shape) * scoring.scale,
        "k": dscores.mT @ _stacked(q, k) * scoring.scale,
        "v": weights.mT @ g,
    }


def _stacked(array: Array, k: Array) -> Array:
    """With the rows of all the query heads that share a key head in one matrix."""
    batch, heads, queries, width = array.shape
    return array.reshape(batch, k.shape[1], heads // max(k.shape[1], 1) * queries, width)


def _scores(xp: Namespace, q: Array, k: Array, scoring: Scoring) -> Array:
    scores = (_stacked(q, k) @ k.mT * scoring.scale).reshape(*q.shape[:3], k.shape[2])
    return xp.tanh(scores / scoring.cap) * scoring.cap if scoring.cap else scores


def _weights(xp: Namespace, scores: Array, mask: Array, scoring: Scoring) -> Array:
    """Each query's weights on the keys. They are zero for a query with no key, so that it spoils no other."""
    if mask is not None:
        scores = xp.where(mask, scores, -math.inf) if mask.dtype == bool else scores + mask
    if min(scoring.left, scoring.right) < _OPEN:
        queries, keys = map(xp.arange, scores.shape[2:])
        places = queries[:, None] + (len(keys) - len(queries) if scoring.from_end else 0)
        scores = xp.where(
            (places - scoring.left <= keys) & (keys <= places + scoring.right), scores, -math.inf
        )
    return xp.where(peak(scores, (3,)) == -math.inf, 0, softmax(xp, scores, (3,)))


@rule("rope")
def rope_rule(x: Array, cos: Array, sin: Array, positions: Array = None, *, interleaved: bool) -> Plan:
    """`pairs` selects the first and the second members of the pairs along the last axis."""
    floating(x=x, cos=cos, sin=sin)
    has_rank(4, x=x)
    length, width = x.shape[2:]
    require(width % 2 == 0, f"the width of x must be even, not {width}")
    has_rank(2, cos=cos)
    has_shape((length if positions is None else len(cos), width // 2), cos=cos, sin=sin)
    if positions is not None:
        index_dtype(positions=positions)
        has_shape((len(x), length), positions=positions)
        in_range("positions", positions, 0, len(cos))
    if interleaved:
        return {"pairs": (slice(0, width, 2), slice(1, width, 2))}
    return {"pairs": (slice(0, width // 2, 1), slice(width // 2, width, 1))}


@kernels.op("rope")
def rope(
    xp: Namespace, x: Array, cos: Array, sin: Array, positions: Array = None, *, pairs: tuple[slice, slice]
) -> Array:
    if positions is not None:
        cos, sin = cos[positions][:, None], sin[positions][:, None]
    a, b = (x[..., members] for members in pairs)
    out = xp.empty(x.shape, x.dtype)
    out[..., pairs[0]] = a * cos - b * sin
    out[..., pairs[1]] = a * sin + b * cos
    return out


@kernels.grad("rope")
def rope_grad(
    xp: Namespace,
    dout: Array,
    x: Array,
    cos: Array,
    sin: Array,
    positions: Array = None,
    *,
    pairs: tuple[slice, slice],
) -> Gradients:
    return {"x": rope(xp, dout, cos, -sin, positions, pairs=pairs)}
