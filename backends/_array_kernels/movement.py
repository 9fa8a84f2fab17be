"""Every result is a new array, never a view of its input."""

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import unbroadcast
from optest.backends._array_kernels._support.segments import summed_along
from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Part, Shape

kernels = Family()


def _placed(xp: Namespace, shape: Shape, part: Part, values: Array, fill: float = 0) -> Array:
    out = xp.full(shape, fill, values.dtype)
    out[part] = values
    return out


@kernels.op("reshape", raw=True)
def reshape(xp: Namespace, x: Array, *, shape: Shape) -> Array:
    return x.flatten().reshape(shape)


@kernels.grad("reshape", raw=True)
def reshape_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    return {"x": reshape(xp, dout, shape=x.shape)}


@kernels.op("transpose", raw=True)
def transpose(xp: Namespace, x: Array, *, perm: Shape) -> Array:
    return x.transpose(perm).copy()


@kernels.grad("transpose", raw=True)
def transpose_grad(xp: Namespace, dout: Array, x: Array, *, inverse: Shape) -> Gradients:
    return {"x": transpose(xp, dout, perm=inverse)}


@kernels.op("broadcast_to", raw=True)
def broadcast_to(xp: Namespace, x: Array, *, shape: Shape) -> Array:
    return xp.broadcast_to(x, shape).copy()


@kernels.grad("broadcast_to")
def broadcast_to_grad(xp: Namespace, dout: Array, x: Array) -> Gradients:
    return {"x": unbroadcast(dout, x.shape)}


@kernels.op("flip", "slice", raw=True)
def sliced(xp: Namespace, x: Array, *, part: Part) -> Array:
    return x[part].copy()


@kernels.grad("flip", "slice", raw=True)
def sliced_grad(xp: Namespace, dout: Array, x: Array, *, part: Part) -> Gradients:
    return {"x": _placed(xp, x.shape, part, dout)}


@kernels.op("pad", raw=True)
def pad(
    xp: Namespace,
    x: Array,
    *,
    shape: Shape,
    kept: Part,
    inside: Part,
    sources: dict[int, np.ndarray],
    value: float,
) -> Array:
    if not sources:
        return _placed(xp, shape, inside, x[kept], value)
    for axis, places in sources.items():
        x = x.take(xp.asarray(places), axis)
    return x


@kernels.grad("pad", unordered=True)
def pad_grad(
    xp: Namespace, dout: Array, x: Array, *, kept: Part, inside: Part, sources: dict[int, np.ndarray]
) -> Gradients:
    if not sources:
        return {"x": _placed(xp, x.shape, kept, dout[inside])}
    for axis, places in sources.items():
        dout = summed_along(xp, x.shape[axis], xp.asarray(places), dout, axis)
    return {"x": dout}


@kernels.op("tril", raw=True)
def tril(xp: Namespace, x: Array, *, diagonal: int) -> Array:
    rows, columns = x.shape[-2:]
    return xp.where(xp.arange(columns) <= xp.arange(rows)[:, None] + diagonal, x, xp.zeros((), x.dtype))


@kernels.grad("tril", raw=True)
def tril_grad(xp: Namespace, dout: Array, x: Array, *, diagonal: int) -> Gradients:
    return {"x": tril(xp, dout, diagonal=diagonal)}


@kernels.op("concat", raw=True)
def concat(xp: Namespace, xs: list[Array], *, axis: int) -> Array:
    return xp.concatenate(xs, axis)


@kernels.grad("concat", raw=True)
def concat_grad(xp: Namespace, dout: Array, xs: list[Array], *, parts: list[Part]) -> Gradients:
    return {"xs": split(xp, dout, parts=parts)}


@kernels.op("split", raw=True)
def split(xp: Namespace, x: Array, *, parts: list[Part]) -> list[Array]:
    return [x[part].copy() for part in parts]


@kernels.grad("split", raw=True)
def split_grad(xp: Namespace, dout: list[Array], x: Array, *, axis: int) -> Gradients:
    return {"x": concat(xp, dout, axis=axis)}
