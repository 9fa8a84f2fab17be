from optest.backends._arguments import (
    Plan,
    checks,
    floating,
    has_rank,
    in_range,
    index_dtype,
    normal_axis,
    numeric,
    one_of,
    require,
    with_extent,
)
from optest.backends._types import Array


@checks("index_select")
def index_select(x: Array, index: Array, *, axis: int) -> Plan:
    index_dtype(index=index)
    has_rank(1, index=index)
    axis = normal_axis(axis, x.ndim)
    in_range("index", index, 0, x.shape[axis])
    return {"axis": axis, "shape": with_extent(x.shape, axis, index.size)}


@checks("gather")
def gather(x: Array, index: Array, *, axis: int) -> Plan:
    index_dtype(index=index)
    has_rank(x.ndim, index=index)
    axis = normal_axis(axis, x.ndim)
    _fits(index, "x", with_extent(x.shape, axis, index.shape[axis]))
    in_range("index", index, 0, x.shape[axis])
    return {"axis": axis}


@checks("scatter_add")
def scatter_add(x: Array, index: Array, src: Array, *, axis: int) -> Plan:
    """`used` selects the part of src that index covers."""
    numeric(x=x, src=src)
    plan = gather(x, index, axis=axis)
    has_rank(x.ndim, src=src)
    _fits(index, "src", src.shape)
    return plan | {"used": tuple(map(slice, index.shape))}


@checks("scatter_reduce")
def scatter_reduce(x: Array, index: Array, src: Array, *, axis: int, reduce: str, include_self: bool) -> Plan:
    if reduce == "mean":
        floating(x=x, src=src)
    one_of("reduce", reduce, "sum", "prod", "mean", "amax", "amin")
    return scatter_add(x, index, src, axis=axis)


def _fits(index: Array, name: str, shape: tuple[int, ...]) -> None:
    fits = all(own <= other for own, other in zip(index.shape, shape, strict=True))
    require(fits, f"index, of shape {index.shape}, is larger than {name}")
