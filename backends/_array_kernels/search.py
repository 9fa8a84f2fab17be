"""NaN counts as the largest value, and in unique no NaN equals another."""

import math

from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._rules import Plan, has_shape, in_range, index_dtype, one_of, ordered, require, rule
from optest.backends._types import Array, Shape

kernels = Family()


@rule("unique")
def unique_rule(x: Array) -> None:
    ordered(x=x)


@kernels.op("unique")
def unique(xp: Namespace, x: Array) -> tuple[Array, Array, Array]:
    flat = x.ravel()
    order = xp.argsort(flat) if x.size else xp.arange(0)
    ascending = flat[order]
    is_edge = xp.ones(x.size + 1, bool)  # Of a run of equal elements.
    is_edge[1:-1] = ascending[1:] != ascending[:-1]
    edges, inverse = xp.flatnonzero(is_edge), xp.empty(x.size, xp.int64)
    inverse[order] = xp.cumsum(is_edge)[:-1] - 1
    return ascending[edges[:-1]], inverse.reshape(x.shape), edges[1:] - edges[:-1]


@rule("searchsorted")
def searchsorted_rule(x: Array, values: Array, sorter: Array, *, side: str) -> Plan:
    """As matrices with a row for each search, x has the shape `table` and values has `queries`."""
    ordered(x=x, values=values)
    one_of("side", side, "left", "right")
    require(x.ndim > 0, "x must have rank 1 or more")
    fits = x.ndim == 1 or values.shape[:-1] == x.shape[:-1]
    require(fits, f"values, of shape {values.shape}, must have the leading extents of x, of shape {x.shape}")
    if sorter is not None:
        index_dtype(sorter=sorter)
        has_shape(x.shape, sorter=sorter)
        in_range("sorter", sorter, 0, x.shape[-1])
    rows = math.prod(x.shape[:-1])
    return {"table": (rows, x.shape[-1]), "queries": (rows, math.prod(values.shape[x.ndim - 1 :]))}


@kernels.op("searchsorted")
def searchsorted(
    xp: Namespace, x: Array, values: Array, sorter: Array, *, side: str, table: Shape, queries: Shape
) -> Array:
    """All searches at once: each settles one bit of its answer at a time, from the highest."""
    (rows, length), flat, wanted = table, x.ravel(), values.reshape(queries)
    starts, passed = xp.arange(rows)[:, None] * length, xp.zeros(queries, xp.int64)
    if sorter is not None:
        flat = flat[(starts + sorter.reshape(table)).ravel()]
    for bit in reversed(range(length.bit_length())):
        further = xp.minimum(passed + 2**bit, length)
        last = flat[starts + further - 1]
        is_past = _precedes(last, wanted) if side == "left" else ~_precedes(wanted, last)
        passed = xp.where(is_past, further, passed)
    return passed.reshape(values.shape)


def _precedes(a: Array, b: Array) -> Array:
    return (a == a) & ~(b <= a)
