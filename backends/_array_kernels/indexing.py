import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support import segments
from optest.backends._families import Family
from optest.backends._rules import (
    Plan,
    has_rank,
    in_range,
    index_dtype,
    normal_axis,
    require,
    rule,
    with_extent,
)
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("index_select")
def index_select_rule(x: Array, index: Array, *, axis: int) -> Plan:
    index_dtype(index=index)
    has_rank(1, index=index)
    axis = normal_axis(axis, x.ndim)
    in_range("index", index, 0, x.shape[axis])
    return {"axis": axis, "shape": with_extent(x.shape, axis, index.size)}


@kernels.op("index_select", raw=True, moves=True)
def index_select(xp: Namespace, x: Array, index: Array, *, axis: int) -> Array:
    return x.take(index, axis)


@kernels.grad("index_select", unordered=True)
def index_select_grad(xp: Namespace, dout: Array, x: Array, index: Array, *, axis: int) -> Gradients:
    return {"x": segments.summed_along(xp, x.shape[axis], index, dout, axis)}


@rule("gather")
def gather_rule(x: Array, index: Array, *, axis: int) -> Plan:
    index_dtype(index=index)
    has_rank(x.ndim, index=index)
    axis = normal_axis(axis, x.ndim)
    require_index_fits(index, "x", with_extent(x.shape, axis, index.shape[axis]))
    in_range("index", index, 0, x.shape[axis])
    return {"axis": axis}


@kernels.op("gather", raw=True, moves=True)
def gather(xp: Namespace, x: Array, index: Array, *, axis: int) -> Array:
    return x.ravel()[flat_places(xp, x, index, axis)].reshape(index.shape)


@kernels.grad("gather", unordered=True)
def gather_grad(xp: Namespace, dout: Array, x: Array, index: Array, *, axis: int) -> Gradients:
    return {"x": segments.summed_at(xp, x.size, flat_places(xp, x, index, axis), dout).reshape(x.shape)}


def flat_places(xp: Namespace, x: Array, index: Array, axis: int) -> Array:
    """The flat place in x that each element of index names."""
    places = index.astype(xp.int64) * math.prod(x.shape[axis + 1 :])
    for other, extent in enumerate(index.shape):
        if other != axis:
            steps = xp.arange(extent) * math.prod(x.shape[other + 1 :])
            places += steps.reshape(extent, *[1] * (x.ndim - other - 1))
    return places.ravel()


def require_index_fits(index: Array, name: str, shape: tuple[int, ...]) -> None:
    fits = all(own <= other for own, other in zip(index.shape, shape, strict=True))
    require(fits, f"index, of shape {index.shape}, is larger than {name}")
