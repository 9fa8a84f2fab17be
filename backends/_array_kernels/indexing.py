import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support import segments
from optest.backends._families import Family
from optest.backends._rules import (
    Plan,
    has_rank,
    in_range,
    index_dtype,
    normal_axes,
    normal_axis,
    require,
    rule,
    with_extent,
)
from optest.backends._types import Array, Axes, Gradients, Shape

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


@rule("gather_nd")
def gather_nd_rule(x: Array, index: Array, *, batch_dims: int) -> Plan:
    """As a matrix of the shape `table`, x has a row for each place that index can name."""
    index_dtype(index=index)
    require(0 <= batch_dims < index.ndim, f"batch_dims must be in [0, {index.ndim}), not {batch_dims}")
    named = batch_dims + index.shape[-1]
    require(batch_dims < named <= x.ndim, f"{index.shape[-1]} coordinates do not fit x, of shape {x.shape}")
    fits = index.shape[:batch_dims] == x.shape[:batch_dims]
    require(fits, f"x and index must share {batch_dims} extents, but have shapes {x.shape} and {index.shape}")
    for place, extent in enumerate(x.shape[batch_dims:named]):
        in_range(f"index[..., {place}]", index[..., place], 0, extent)
    table = math.prod(x.shape[:named]), math.prod(x.shape[named:])
    return {"table": table, "shape": index.shape[:-1] + x.shape[named:]}


@kernels.op("gather_nd", raw=True, moves=True)
def gather_nd(xp: Namespace, x: Array, index: Array, *, batch_dims: int, table: Shape, shape: Shape) -> Array:
    return x.reshape(table).take(_named_rows(xp, x, index, batch_dims), 0).reshape(shape)


@kernels.grad("gather_nd", unordered=True)
def gather_nd_grad(
    xp: Namespace, dout: Array, x: Array, index: Array, *, batch_dims: int, table: Shape
) -> Gradients:
    rows = _named_rows(xp, x, index, batch_dims)
    return {
        "x": segments.summed_along(xp, table[0], rows, dout.reshape(rows.size, table[1])).reshape(x.shape)
    }


def _named_rows(xp: Namespace, x: Array, index: Array, batch_dims: int) -> Array:
    batch = [
        xp.arange(x.shape[axis]).reshape(-1, *[1] * (index.ndim - 2 - axis)) for axis in range(batch_dims)
    ]
    return flat_rows(xp, x.shape, [*batch, *(index[..., place] for place in range(index.shape[-1]))])


def flat_rows(xp: Namespace, shape: Shape, coordinates: list[Array]) -> Array:
    """The places that coordinates on the leading axes name, once those axes are made one."""
    rows = xp.zeros((), xp.int64)
    for extent, coordinate in zip(shape, coordinates, strict=False):
        rows = rows * extent + xp.where(coordinate < 0, coordinate.astype(xp.int64) + extent, coordinate)
    return rows.ravel()


@rule("diagonal")
def diagonal_rule(x: Array, *, offset: int, axis1: int, axis2: int) -> Plan:
    """`perm` puts the two axes last. The diagonal then starts at `corner`, and has `length` elements."""
    pair = normal_axes((axis1, axis2), x.ndim)
    corner = max(-offset, 0), max(offset, 0)
    length = max(min(x.shape[axis] - start for axis, start in zip(pair, corner, strict=True)), 0)
    perm = (*(axis for axis in range(x.ndim) if axis not in pair), *pair)
    return {"perm": perm, "corner": corner if length else (0, 0), "length": length}


@kernels.op("diagonal", raw=True, moves=True)
def diagonal(xp: Namespace, x: Array, *, perm: Axes, corner: Shape, length: int) -> Array:
    return x.transpose(perm)[(..., *(xp.arange(start, start + length) for start in corner))]


@kernels.grad("diagonal", raw=True)
def diagonal_grad(
    xp: Namespace, dout: Array, x: Array, *, perm: Axes, corner: Shape, length: int
) -> Gradients:
    dx = xp.zeros(x.shape, x.dtype)
    dx.transpose(perm)[(..., *(xp.arange(start, start + length) for start in corner))] = dout
    return {"x": dx}


@rule("one_hot")
def one_hot_rule(x: Array, *, num_classes: int) -> Plan:
    index_dtype(x=x)
    if num_classes == -1:
        require(x.size > 0, "an empty x does not tell the number of classes")
        num_classes = max(int(x.max()), 0) + 1
    require(num_classes > 0, f"num_classes must be positive or -1, not {num_classes}")
    in_range("x", x, 0, num_classes)
    return {"num_classes": num_classes}


@kernels.op("one_hot")
def one_hot(xp: Namespace, x: Array, *, num_classes: int) -> Array:
    out = xp.zeros(x.size * num_classes, xp.int64)
    out[xp.arange(x.size) * num_classes + x.ravel()] = 1
    return out.reshape(*x.shape, num_classes)
