"""Of several values that index_put stores in one place, the last wins."""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Part, Shape
from optest.backends.numba_backend._indexing import flat_rows, index_select
from optest.backends.numba_backend._reduction import unbroadcast
from optest.backends.numba_backend._scatter import index_add, overwritten, overwritten_grad
from optest.backends.numba_backend._support.copies import copied, store
from optest.backends.numba_backend._unary import cast

kernels = Family()

kernels.op("copy_", raw=True)(
    lambda x, src: store(x, src if src.dtype == x.dtype else cast(src, dtype=x.dtype))
)


@kernels.op("slice_scatter", raw=True, moves=True)
def slice_scatter(x: Array, src: Array, *, part: Part) -> Array:
    out = copied(x)
    store(out[part], src)
    return out


@kernels.grad("slice_scatter", raw=True)
def slice_scatter_grad(dout: Array, x: Array, src: Array, *, part: Part) -> Gradients:
    return {"x": slice_scatter(dout, 0, part=part), "src": copied(dout[part])}


@kernels.op("index_put", moves=True)
def index_put(
    x: Array, indices: list[Array], values: Array, *, accumulate: bool, named: Shape, table: Shape
) -> Array:
    rows = flat_rows(x.shape, indices)
    sent = np.broadcast_to(values, named).reshape(rows.size, table[1])
    if accumulate:
        return index_add(x.reshape(table), rows, sent, axis=0, alpha=1).reshape(x.shape)
    return overwritten(x.reshape(table), rows, sent).reshape(x.shape)


@kernels.grad("index_put")
def index_put_grad(
    dout: Array,
    x: Array,
    indices: list[Array],
    values: Array,
    *,
    accumulate: bool,
    named: Shape,
    table: Shape,
) -> Gradients:
    rows, g = flat_rows(x.shape, indices), dout.reshape(table)
    dx, dsent = (copied(g), index_select(g, rows, axis=0)) if accumulate else overwritten_grad(g, rows)
    return {"x": dx.reshape(x.shape), "values": unbroadcast(dsent.reshape(named), values.shape)}
