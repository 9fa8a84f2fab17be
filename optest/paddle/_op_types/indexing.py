"""Op types that read or write at indices."""

from typing import Any

import numpy as np

from optest.paddle._steps import Steps
from optest.paddle._table import Dtype, lacking_if, op_type, op_types
from optest.paddle._tensor import Tensor, moved


def _from_zero(index: Tensor, extents: Any) -> np.ndarray:
    places = index.values if index.dtype.itemsize >= 4 else index.values.astype(np.int64)
    return np.where(places < 0, places + np.asarray(extents, places.dtype), places)


def _takes_slices(inputs: Any, attrs: Any) -> bool:
    """The catalogue's gather needs the attr `axis`, and an index of the rank of x."""
    return "axis" not in attrs or any(one.ndim < 2 for one in inputs.values())


@op_type("gather", applies=_takes_slices)
def gather(on: Steps, x: Tensor, index: Tensor, *, axis: int = 0, overwrite: bool = True) -> Any:
    out = on("index_select", x, _from_zero(index, x.shape[axis]).reshape(-1), axis=axis)
    return out if index.ndim else moved(lambda array: array.squeeze(axis), out)


@op_type("index_select")
def index_select(on: Steps, x: Tensor, index: Tensor, *, dim: int = 0) -> Any:
    return on("index_select", x, _from_zero(index, x.shape[dim]).reshape(-1), axis=dim)


@op_type("gather_nd")
def gather_nd(on: Steps, x: Tensor, index: Tensor) -> Any:
    if index.shape[-1] == 0:  # Each names the whole of x.
        return on("broadcast_to", x, shape=index.shape[:-1] + x.shape)
    return on("gather_nd", x, _from_zero(index, x.shape[: index.shape[-1]]))


@op_type("index_sample")
def index_sample(on: Steps, x: Tensor, index: Tensor) -> Any:
    return on("gather", x, index, axis=1)


def _covered(x: Tensor, index: Tensor, axis: int) -> tuple[slice, ...]:
    """The corner of x that an index with smaller extents reaches."""
    return tuple(slice(None if at == axis % x.ndim else extent) for at, extent in enumerate(index.shape))


@op_type("take_along_axis", gives="Result")
def take_along_axis(on: Steps, input: Tensor, index: Tensor, *, axis: int) -> Any:
    return on("gather", input[_covered(input, index, axis)], _from_zero(index, input.shape[axis]), axis=axis)


@op_type("put_along_axis", gives="Result")
def put_along_axis(
    on: Steps,
    input: Tensor,
    index: Tensor,
    value: Tensor,
    *,
    axis: int,
    reduce: str = "assign",
    include_self: bool = True,
) -> Any:
    lacking_if(input.values[_covered(input, index, axis)].shape != input.shape, "scatter into a corner")
    operands = input, _from_zero(index, input.shape[axis]), value.broadcast_to(index.shape)
    if reduce == "assign":
        return on("scatter", *operands, axis=axis)
    if reduce == "add" and include_self:
        return on("scatter_add", *operands, axis=axis)
    reduce = {"add": "sum", "mul": "prod", "multiply": "prod"}.get(reduce, reduce)
    return on("scatter_reduce", *operands, axis=axis, reduce=reduce, include_self=include_self)


@op_type("scatter")
def scatter(on: Steps, x: Tensor, ids: Tensor, updates: Tensor, *, overwrite: bool = True) -> Any:
    rows = _from_zero(ids, x.shape[0]).reshape(-1)
    updates = updates.reshape(-1, *x.shape[1:])[: len(rows)]
    if overwrite:
        return on("index_put", x, [rows], updates)
    index = np.broadcast_to(rows.reshape(-1, *[1] * (x.ndim - 1)), updates.shape).copy()
    return on("scatter_reduce", x, index, updates, axis=0, reduce="sum", include_self=False)


@op_type("scatter_nd_add")
def scatter_nd_add(on: Steps, x: Tensor, index: Tensor, updates: Tensor) -> Any:
    if index.shape[-1] == 0:  # Each names the whole of x.
        return on("index_put", x[None], [np.zeros(index.shape[:-1], index.dtype)], updates, accumulate=True)[
            0
        ]
    return on("index_put", x, [index[..., axis] for axis in range(index.shape[-1])], updates, accumulate=True)


@op_type("index_add")
def index_add(on: Steps, x: Tensor, index: Tensor, add_value: Tensor, *, axis: int = 0) -> Any:
    return on("index_add", x, _from_zero(index, x.shape[axis]), add_value, axis=axis)


@op_type("index_put")
def index_put(on: Steps, x: Tensor, indices: list[Tensor], value: Tensor, *, accumulate: bool = False) -> Any:
    places = [one.values.nonzero() if one.dtype == bool else [one.values] for one in indices]
    return on("index_put", x, [axis for own in places for axis in own], value, accumulate=accumulate)


@op_type("masked_select", gives="Y")
def masked_select(on: Steps, x: Tensor, mask: Tensor) -> Any:
    return on("masked_select", x, mask)


@op_type("where_index")
def where_index(on: Steps, condition: Tensor) -> Any:
    return moved(lambda *axes: np.stack(axes, -1), *on("nonzero", condition))


@op_type("one_hot_v2")
def one_hot(
    on: Steps, x: Tensor, *, depth: int, dtype: Dtype = None, allow_out_of_range: bool = False
) -> Any:
    lacking_if(((x.values < 0) | (x.values >= depth)).any(), "one_hot of a class that is out of range")
    return on("one_hot", x, num_classes=depth)


@op_types({"lookup_table_v2": False, "lookup_table": True})
def lookup_table(has_column: bool, on: Steps, w: Tensor, ids: Tensor, *, padding_idx: int = -1) -> Any:
    ids = ids[..., 0] if has_column else ids
    return on("embedding", ids, w, padding_idx=None if padding_idx == -1 else padding_idx)
