"""Of several values that index_put stores in one place, the last wins."""

import math

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import unbroadcast
from optest.backends._array_kernels._support.segments import places_along
from optest.backends._array_kernels.indexing import flat_rows
from optest.backends._array_kernels.movement import slice_rule
from optest.backends._array_kernels.scatter import added, overwritten, overwritten_grad
from optest.backends._array_kernels.unary import cast
from optest.backends._families import Family
from optest.backends._precision import as_bytes
from optest.backends._rules import (
    Plan,
    broadcasts_to,
    has_shape,
    in_range,
    index_dtype,
    numeric,
    require,
    rule,
    same_dtype,
)
from optest.backends._types import Array, Gradients, Part, Shape

kernels = Family()


@rule("copy_")
def copy_rule(x: Array, src: Array) -> None:
    broadcasts_to(x.shape, src=src)


@kernels.op("copy_", raw=True)
def copy(xp: Namespace, x: Array, src: Array) -> Array:
    as_bytes(x)[...] = as_bytes(src if src.dtype == x.dtype else cast(xp, src, dtype=x.dtype))
    return x


@rule("slice_scatter")
def slice_scatter_rule(
    x: Array, src: Array, *, axis: int, start: int | None, stop: int | None, step: int
) -> Plan:
    same_dtype(x=x, src=src)
    require(step > 0, f"step must be positive, not {step}")
    plan = slice_rule(x, axis=axis, start=start, stop=stop, step=step)
    has_shape(x[plan["part"]].shape, src=src)
    return plan


@kernels.op("slice_scatter", raw=True, moves=True)
def slice_scatter(xp: Namespace, x: Array, src: Array, *, part: Part) -> Array:
    out = x.copy()
    out[part] = src
    return out


@kernels.grad("slice_scatter", raw=True)
def slice_scatter_grad(xp: Namespace, dout: Array, x: Array, src: Array, *, part: Part) -> Gradients:
    return {"x": slice_scatter(xp, dout, xp.zeros((), x.dtype), part=part), "src": dout[part].copy()}


@rule("index_put")
def index_put_rule(x: Array, indices: list[Array], values: Array, *, accumulate: bool) -> Plan:
    """`named` is the shape of x[indices]. As a matrix of the shape `table`, x has a row for each place."""
    (numeric if accumulate else same_dtype)(x=x, values=values)
    count = len(indices)
    require(1 <= count <= x.ndim, f"indices must hold 1 to {x.ndim} tensors, not {count}")
    for axis, index in enumerate(indices):
        index_dtype(**{f"indices[{axis}]": index})
        in_range(f"indices[{axis}]", index, -x.shape[axis], x.shape[axis])
    named = (*np.broadcast_shapes(*(index.shape for index in indices)), *x.shape[count:])
    broadcasts_to(named, values=values)
    return {"named": named, "table": (math.prod(x.shape[:count]), math.prod(x.shape[count:]))}


@kernels.op("index_put", moves=True, unordered=True)
def index_put(
    xp: Namespace,
    x: Array,
    indices: list[Array],
    values: Array,
    *,
    accumulate: bool,
    named: Shape,
    table: Shape,
) -> Array:
    places = places_along(xp, table, flat_rows(xp, x.shape, indices), 0)
    return (added if accumulate else overwritten)(xp, x, places, xp.broadcast_to(values, named))


@kernels.grad("index_put")
def index_put_grad(
    xp: Namespace,
    dout: Array,
    x: Array,
    indices: list[Array],
    values: Array,
    *,
    accumulate: bool,
    named: Shape,
    table: Shape,
) -> Gradients:
    places = places_along(xp, table, flat_rows(xp, x.shape, indices), 0)
    dx, dsent = (dout.copy(), dout.ravel()[places]) if accumulate else overwritten_grad(xp, dout, places)
    return {"x": dx, "values": unbroadcast(dsent.reshape(named), values.shape)}
