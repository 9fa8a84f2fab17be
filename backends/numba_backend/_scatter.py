import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Part
from optest.backends.numba_backend._indexing import flat_places
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.copies import store
from optest.backends.numba_backend._support.elementwise import mapped
from optest.backends.numba_backend._support.helpers import beats
from optest.backends.numba_backend._support.layout import dense, numbers

kernels = Family()

_SUM, _MEAN, _PROD, _AMAX, _AMIN = range(5)
_REDUCTIONS = {"sum": _SUM, "mean": _MEAN, "prod": _PROD, "amax": _AMAX, "amin": _AMIN}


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
