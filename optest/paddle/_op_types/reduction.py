"""Op types that reduce, scan, sort or search."""

import math
from typing import Any

import numpy as np

from optest.paddle._steps import Steps
from optest.paddle._table import Dtype, Ints, Number, lacking_if, op_type, op_types
from optest.paddle._tensor import Tensor, given, moved

_REDUCTIONS = {f"reduce_{op}": op for op in ("sum", "mean", "prod", "max", "min", "all", "any")}
_REDUCTIONS |= {"reduce_amax": "max", "reduce_amin": "min", "frobenius_norm": "vector_norm"}


def _axes(x: Tensor, axes: tuple[int, ...], is_all: bool = False) -> tuple[int, ...] | None:
    return None if is_all or not axes or x.ndim == 0 else axes


def _with_an_axis(x: Tensor, is_flat: bool = False) -> Tensor:
    return x.reshape(-1) if is_flat or x.ndim == 0 else x


@op_types(_REDUCTIONS)
def reduction(
    op: str,
    on: Steps,
    x: Tensor,
    *,
    dim: Ints = (0,),
    axis: Ints | None = None,
    keep_dim: bool = False,
    reduce_all: bool = False,
    in_dtype: Dtype = None,
    out_dtype: Dtype = None,
) -> Any:
    """`axis` is `dim` as a tensor. Only a sum heeds `out_dtype`."""
    if op == "sum" and out_dtype is not None and out_dtype != x.dtype:
        x = on("cast", x, dtype=out_dtype)
    return on(op, x, axis=_axes(x, dim if axis is None else axis, reduce_all), keepdims=keep_dim)


@op_type("mean")
def mean(on: Steps, x: Tensor) -> Any:
    return on("mean", x)


@op_type("logsumexp")
def logsumexp(
    on: Steps, x: Tensor, *, axis: Ints = (), keepdim: bool = False, reduce_all: bool = False
) -> Any:
    return on("logsumexp", x, axis=_axes(x, axis, reduce_all), keepdims=keepdim)


@op_types({"var": "var", "std": "std"})
def spread(
    op: str,
    on: Steps,
    x: Tensor,
    *,
    axis: Ints = (),
    keepdim: bool = False,
    unbiased: bool,
    correction: Number = 1,
) -> Any:
    return on(op, x, axis=_axes(x, axis), keepdims=keepdim, correction=correction if unbiased else 0)


@op_types({"arg_max": "argmax", "arg_min": "argmin"})
def place_of_extreme(
    op: str,
    on: Steps,
    x: Tensor,
    *,
    axis: int,
    keepdims: bool = False,
    flatten: bool = False,
    dtype: Dtype = None,
) -> Any:
    return on(op, x, axis=None if flatten or x.ndim == 0 else axis, keepdims=keepdims)


@op_type("p_norm")
def p_norm(
    on: Steps,
    x: Tensor,
    *,
    porder: float = 2.0,
    axis: int = -1,
    epsilon: float = 0.0,
    keepdim: bool = False,
    asvector: bool = False,
) -> Any:
    """`epsilon` only guards the gradient at 0."""
    return on("vector_norm", x, axis=_axes(x, (axis,), asvector), keepdims=keepdim, ord=porder)


@op_type("l1_norm")
def l1_norm(on: Steps, x: Tensor) -> Any:
    return on("vector_norm", x, ord=1)


@op_type("squared_l2_norm")
def squared_l2_norm(on: Steps, x: Tensor) -> Any:
    return on("sum", on("square", x))


@op_type("dist")
def dist(on: Steps, x: Tensor, y: Tensor, *, p: float = 2.0) -> Any:
    return on("vector_norm", on("subtract", x, y), ord=p)


@op_types({"cumsum": ("cumsum", 0), "cumprod": ("cumprod", 1), "logcumsumexp": ("logcumsumexp", -math.inf)})
def scan(
    op_and_start: tuple[str, float],
    on: Steps,
    x: Tensor,
    *,
    axis: int = -1,
    dim: int | None = None,
    flatten: bool = False,
    exclusive: bool = False,
    reverse: bool = False,
) -> Any:
    (op, start), axis = op_and_start, axis if dim is None else dim
    line = _with_an_axis(x, flatten)

    def turned(one: Tensor) -> Tensor:
        return moved(lambda array: np.flip(array, axis), one) if reverse else one

    out = on(op, turned(line), axis=axis)
    if exclusive:
        shifted = (slice(None),) * (axis % line.ndim) + (slice(line.shape[axis]),)
        first = given(np.full_like(np.take(out.values, [0], axis), start))
        out = moved(lambda *parts: np.concatenate(parts, axis)[shifted], first, out)
    return turned(out) if flatten else turned(out).reshape(*x.shape)


@op_types({"softmax": "softmax", "log_softmax": "log_softmax"})
def softmax(op: str, on: Steps, x: Tensor, *, axis: int = -1) -> Any:
    return on(op, x, axis=axis) if x.ndim else on(op, x[None]).reshape()


@op_type("cummax", gives="out indices")
def cummax(on: Steps, x: Tensor, *, axis: int = -1, dtype: Dtype = None) -> Any:
    return on("cummax", x, axis=axis)


@op_type("argsort", gives="Out Indices")
def argsort(on: Steps, x: Tensor, *, axis: int = -1, descending: bool = False, stable: bool = False) -> Any:
    lacking_if(stable and len(np.unique(x.values)) < x.values.size, "stable sort")
    return tuple(
        one.reshape(*x.shape) for one in on("sort", _with_an_axis(x), axis=axis, descending=descending)
    )


@op_type("top_k", "top_k_v2", gives="Out Indices")
def top_k(
    on: Steps, x: Tensor, *, k: int = 1, axis: int = -1, largest: bool = True, sorted: bool = True
) -> Any:
    lacking_if(not sorted, "topk in any order")
    found = on("topk", _with_an_axis(x), axis=axis, k=k, largest=largest)
    return found if x.ndim else tuple(one.reshape() for one in found)


@op_type("searchsorted")
def searchsorted(
    on: Steps, sorted_sequence: Tensor, values: Tensor, *, out_int32: bool = False, right: bool = False
) -> Any:
    return on("searchsorted", sorted_sequence, values, side="right" if right else "left")


@op_type("unique", gives="Out Index Counts Indices")
def unique(
    on: Steps,
    x: Tensor,
    *,
    is_sorted: bool = False,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Ints = (),
    dtype: Dtype = None,
) -> Any:
    lacking_if(axis or not is_sorted, "unique along an axis, or in the order of first appearance")
    values, inverse, counts = on("unique", x)
    return values, inverse.reshape(-1), counts, lambda: given(np.unique(x.values, return_index=True)[1])


@op_type("segment_pool", gives="Out SummedIds")
def segment_pool(on: Steps, x: Tensor, segment_ids: Tensor, *, pooltype: str = "SUM") -> Any:
    return on("segment_reduce", x, np.bincount(segment_ids.values), reduce=pooltype.lower())
