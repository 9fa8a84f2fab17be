"""Of several values that scatter stores in one place, the last wins."""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Part
from optest.backends.numba_backend._indexing import added_at, flat_places, index_select
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.copies import copied, store
from optest.backends.numba_backend._support.elementwise import mapped
from optest.backends.numba_backend._support.helpers import beats
from optest.backends.numba_backend._support.layout import bits, dense, numbers

kernels = Family()

_SUM, _MEAN, _PROD, _AMAX, _AMIN = range(5)
_REDUCTIONS = {"sum": _SUM, "mean": _MEAN, "prod": _PROD, "amax": _AMAX, "amin": _AMIN}


@kernels.op("scatter", raw=True, moves=True)
def scatter(x: Array, index: Array, src: Array, *, axis: int, used: Part) -> Array:
    return overwritten(x.reshape(-1, 1), flat_places(x, index, axis), src[used].reshape(-1, 1)).reshape(
        x.shape
    )


@kernels.grad("scatter", raw=True)
def scatter_grad(dout: Array, x: Array, index: Array, src: Array, *, axis: int, used: Part) -> Gradients:
    dx, dsent = overwritten_grad(dout.reshape(-1, 1), flat_places(x, index, axis))
    dsrc = np.zeros(src.shape, src.dtype)
    store(dsrc[used], dsent.reshape(index.shape))
    return {"x": dx.reshape(x.shape), "src": dsrc}


def overwritten(table: Array, rows: Array, values: Array) -> Array:
    """A copy of a matrix, with the rows of values in place of those that are named."""
    out = copied(table)
    _put(dense(bits(values)), rows, bits(out))
    return out


@compiled
def _put(values: Array, rows: Array, out: Array) -> None:
    for i in range(rows.size):
        for column in range(out.shape[1]):
            out[rows[i], column] = values[i, column]


def overwritten_grad(dout: Array, rows: Array) -> tuple[Array, Array]:
    """Of the matrix, and of the values."""
    dtable, dvalues = copied(dout), np.empty((rows.size, dout.shape[1]), dout.dtype)
    _take_back(rows, bits(dtable), bits(dvalues))
    return dtable, dvalues


@compiled
def _take_back(rows: Array, dtable: Array, dvalues: Array) -> None:
    """The last store to a row takes its cotangent, and leaves none for those before it."""
    for i in range(rows.size - 1, -1, -1):
        for column in range(dtable.shape[1]):
            dvalues[i, column] = dtable[rows[i], column]
            dtable[rows[i], column] = 0


@kernels.op("index_add")
def index_add(x: Array, index: Array, source: Array, *, axis: int, alpha: float) -> Array:
    totals = added_at(x.shape[axis], index, numbers(source), axis)
    if alpha != 1:
        totals = _times(totals, alpha)
    return mapped(lambda own, total: own + total, x, totals)


def _times(array: Array, factor: float) -> Array:
    return mapped(lambda element, factor: factor * element, array, attrs=(factor,))


@kernels.grad("index_add")
def index_add_grad(
    dout: Array, x: Array, index: Array, source: Array, *, axis: int, alpha: float
) -> Gradients:
    return {"x": copied(dout), "source": _times(index_select(dout, index, axis=axis), alpha)}


@kernels.op("scatter_add")
def scatter_add(x: Array, index: Array, src: Array, *, axis: int, used: Part) -> Array:
    return scatter_reduce(x, index, src, axis=axis, used=used, reduce="sum", include_self=True)


@kernels.grad("scatter_add")
def scatter_add_grad(dout: Array, x: Array, index: Array, src: Array, *, axis: int, used: Part) -> Gradients:
    return scatter_reduce_grad(dout, x, index, src, axis=axis, used=used, reduce="sum", include_self=True)


@kernels.op("scatter_reduce")
def scatter_reduce(
    x: Array, index: Array, src: Array, *, axis: int, used: Part, reduce: str, include_self: bool
) -> Array:
    out, counts, _ = _scattered(
        x, flat_places(x, index, axis), numbers(src[used]).ravel(), reduce, include_self
    )
    if reduce == "mean":
        out = mapped(lambda total, count: total / max(count, 1), out, counts)
    return out.astype(x.dtype, copy=False).reshape(x.shape)


def _scattered(
    x: Array, places: Array, terms: Array, reduce: str, include_self: bool
) -> tuple[Array, Array, Array]:
    """At each place: the result, how many values made it, and the term that won there, or -1 for x's own."""
    out, counts, winners = numbers(x).flatten(), np.full(x.size, int(include_self)), np.full(x.size, -1)
    if reduce in ("amax", "amin"):
        _scatter_extremes(places, terms, reduce == "amax", out, counts, winners)
    else:
        _scatter(places, terms, reduce == "prod", out, counts, winners)
    return out, counts, winners


@compiled
def _scatter(
    places: Array, terms: Array, multiplies: bool, out: Array, counts: Array, winners: Array
) -> None:
    for i in range(places.size):
        place = places[i]
        if counts[place] == 0:
            out[place], winners[place] = terms[i], i
        elif multiplies:
            out[place] *= terms[i]
        else:
            out[place] += terms[i]
        counts[place] += 1


@compiled
def _scatter_extremes(
    places: Array, terms: Array, largest: bool, out: Array, counts: Array, winners: Array
) -> None:
    for i in range(places.size):
        place = places[i]
        if counts[place] == 0 or beats(terms[i], out[place], largest):
            out[place], winners[place] = terms[i], i
        counts[place] += 1


@kernels.grad("scatter_reduce")
def scatter_reduce_grad(
    dout: Array, x: Array, index: Array, src: Array, *, axis: int, used: Part, reduce: str, include_self: bool
) -> Gradients:
    places, terms = flat_places(x, index, axis), dense(src[used]).ravel()
    _, counts, winners = _scattered(x, places, terms, reduce, include_self)
    dx, dterms, dsrc = dout.flatten(), np.empty_like(terms), np.zeros_like(src)
    if reduce == "prod":
        _product_grad(places, terms, x.flatten() if include_self else np.ones_like(dx), dx, dterms)
    else:
        _share_out(places, _REDUCTIONS[reduce], counts, winners, dx, dterms)
    dx[winners >= 0] = 0  # There a term replaced x's own value.
    store(dsrc[used], dterms.reshape(index.shape))
    return {"x": dx.reshape(x.shape), "src": dsrc}


@compiled
def _share_out(
    places: Array, reduction: int, counts: Array, winners: Array, dx: Array, dterms: Array
) -> None:
    """dx holds the cotangent on entry."""
    if reduction == _MEAN:
        for place in range(dx.size):
            dx[place] /= max(counts[place], 1)
    for i in range(places.size):
        dterms[i] = dx[places[i]] if reduction <= _MEAN or winners[places[i]] == i else 0


@compiled
def _product_grad(places: Array, terms: Array, before: Array, dx: Array, dterms: Array) -> None:
    """dx holds the cotangent on entry. Each term gets the product of those before it and those after it."""
    for i in range(places.size):
        dterms[i] = before[places[i]]
        before[places[i]] *= terms[i]
    for i in range(places.size - 1, -1, -1):
        dterms[i] *= dx[places[i]]
        dx[places[i]] *= terms[i]
