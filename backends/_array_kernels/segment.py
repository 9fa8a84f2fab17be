"""An empty segment gives its reduction's identity, and a mean of NaN."""

import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.segments import summed_at
from optest.backends._array_kernels.rearrangement import owners
from optest.backends._array_kernels.scatter import scatter_reduce, scatter_reduce_grad
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, has_rank, has_shape, index_dtype, one_of, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()

_IF_EMPTY = {"sum": 0, "mean": math.nan, "max": -math.inf, "min": math.inf, "prod": 1}
_AS_SCATTER = {"max": "amax", "min": "amin"}


@rule("bincount")
def bincount_rule(x: Array, weights: Array, *, minlength: int) -> Plan:
    if x.dtype.kind not in "iu":
        raise TypeError(f"x must hold integers, not {x.dtype}")
    floating(weights=weights)
    has_rank(1, x=x)
    has_shape(x.shape, weights=weights)
    require(minlength >= 0, f"minlength must not be negative, but is {minlength}")
    least, most = (int(x.min()), int(x.max())) if x.size else (0, -1)
    require(least >= 0, f"x holds {least}, which is negative")
    return {"bins": max(most + 1, minlength)}


@kernels.op("bincount", unordered=True)
def bincount(xp: Namespace, x: Array, weights: Array, *, bins: int) -> Array:
    if weights is not None:
        return summed_at(xp, bins, x, weights)
    counts = xp.zeros(bins, xp.int64)
    if x.size:
        xp.add.at(counts, x, 1)
    return counts


@rule("segment_reduce")
def segment_reduce_rule(x: Array, lengths: Array, *, reduce: str) -> Plan:
    """It is scatter_reduce, with the plan `scatter`, into an array of `shape` that is full of `if_empty`."""
    floating(x=x)
    index_dtype(lengths=lengths)
    has_rank(1, lengths=lengths)
    one_of("reduce", reduce, *_IF_EMPTY)
    require(not (lengths < 0).any(), "lengths must not be negative")
    total = int(lengths.sum())
    require(
        x.shape[:1] == (total,), f"lengths add up to {total}, which is not the rows of x, of shape {x.shape}"
    )
    scatter = {"axis": 0, "used": (...,), "reduce": _AS_SCATTER.get(reduce, reduce), "include_self": False}
    return {"shape": (lengths.size, *x.shape[1:]), "if_empty": _IF_EMPTY[reduce], "scatter": scatter}


def _index(xp: Namespace, x: Array, lengths: Array) -> Array:
    return xp.broadcast_to(owners(xp, lengths, lengths.size).reshape(-1, *[1] * (x.ndim - 1)), x.shape)


@kernels.op("segment_reduce", unordered=True)
def segment_reduce(
    xp: Namespace, x: Array, lengths: Array, *, shape: tuple[int, ...], if_empty: float, scatter: Plan
) -> Array:
    return scatter_reduce(xp, xp.full(shape, if_empty, x.dtype), _index(xp, x, lengths), x, **scatter)


@kernels.grad("segment_reduce", unordered=True)
def segment_reduce_grad(xp: Namespace, dout: Array, x: Array, lengths: Array, *, scatter: Plan) -> Gradients:
    start = xp.zeros(dout.shape, x.dtype)
    return {"x": scatter_reduce_grad(xp, dout, start, _index(xp, x, lengths), x, **scatter)["src"]}
