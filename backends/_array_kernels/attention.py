import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import peak, softmax, softmax_adjoint
from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape

kernels = Family()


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
