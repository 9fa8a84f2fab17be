"""Of several values that scatter stores in one place, the last wins."""

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support import segments
from optest.backends._array_kernels._support.formulas import total_dtype
from optest.backends._array_kernels.indexing import (
    flat_places,
    gather,
    gather_rule,
    index_select_rule,
    require_index_fits,
)
from optest.backends._families import Family
from optest.backends._precision import is_inexact
from optest.backends._rules import (
    Plan,
    has_rank,
    has_shape,
    inexact,
    numeric,
    one_of,
    ordered,
    require,
    rule,
    same_dtype,
)
from optest.backends._types import Array, Gradients, Part

kernels = Family()


@rule("scatter")
def scatter_rule(x: Array, index: Array, src: Array, *, axis: int) -> Plan:
    """`used` selects the part of src that index covers."""
    same_dtype(x=x, src=src)
    plan = gather_rule(x, index, axis=axis)
    has_rank(x.ndim, src=src)
    require_index_fits(index, "src", src.shape)
    return plan | {"used": tuple(map(slice, index.shape))}


@kernels.op("scatter", raw=True, moves=True)
def scatter(xp: Namespace, x: Array, index: Array, src: Array, *, axis: int, used: Part) -> Array:
    return overwritten(xp, x, flat_places(xp, x, index, axis), src[used])


@kernels.grad("scatter", raw=True)
def scatter_grad(
    xp: Namespace, dout: Array, x: Array, index: Array, src: Array, *, axis: int, used: Part
) -> Gradients:
    dx, dsent = overwritten_grad(xp, dout, flat_places(xp, x, index, axis))
    dsrc = xp.zeros(src.shape, src.dtype)
    dsrc[used] = dsent.reshape(index.shape)
    return {"x": dx, "src": dsrc}


def overwritten(xp: Namespace, x: Array, places: Array, values: Array) -> Array:
    """A copy of x with values at its flat places."""
    return xp.concatenate([x.ravel(), values.ravel()])[_origins(xp, x.size, places)].reshape(x.shape)


def overwritten_grad(xp: Namespace, dout: Array, places: Array) -> tuple[Array, Array]:
    """Of x, and of the values made flat."""
    both = xp.zeros(dout.size + places.size, dout.dtype)
    both[_origins(xp, dout.size, places)] = dout.ravel()
    return both[: dout.size].reshape(dout.shape), both[dout.size :]


def _origins(xp: Namespace, size: int, places: Array) -> Array:
    """Where each result comes from, in x followed by the values. On a GPU, plain stores would race."""
    origins = xp.arange(size)
    if places.size:
        xp.maximum.at(origins, places, xp.arange(size, size + places.size))
    return origins


@rule("scatter_add")
def scatter_add_rule(x: Array, index: Array, src: Array, *, axis: int) -> Plan:
    numeric(x=x, src=src)
    return scatter_rule(x, index, src, axis=axis)


@kernels.op("scatter_add", unordered=True)
def scatter_add(xp: Namespace, x: Array, index: Array, src: Array, *, axis: int, used: Part) -> Array:
    return added(xp, x, flat_places(xp, x, index, axis), src[used])


def added(xp: Namespace, x: Array, places: Array, values: Array) -> Array:
    """A copy of x with values added at its flat places."""
    totals = segments.summed_at(xp, x.size, places, values.astype(total_dtype(xp, x)))
    return (x + totals.reshape(x.shape)).astype(x.dtype)


@kernels.grad("scatter_add", raw=True)
def scatter_add_grad(
    xp: Namespace, dout: Array, x: Array, index: Array, src: Array, *, axis: int, used: Part
) -> Gradients:
    dsrc = xp.zeros(src.shape, src.dtype)
    dsrc[used] = gather(xp, dout, index, axis=axis)
    return {"x": dout.copy(), "src": dsrc}


@rule("index_add")
def index_add_rule(x: Array, index: Array, source: Array, *, axis: int, alpha: float) -> Plan:
    numeric(x=x, source=source)
    require(is_inexact(x) or alpha % 1 == 0, f"in {x.dtype}, alpha must be whole, not {alpha}")
    plan = index_select_rule(x, index, axis=axis)
    has_shape(plan["shape"], source=source)
    return plan | {"alpha": float(alpha) if is_inexact(x) else int(alpha)}


@kernels.op("index_add", unordered=True)
def index_add(xp: Namespace, x: Array, index: Array, source: Array, *, axis: int, alpha: float) -> Array:
    terms = source if alpha == 1 else source.astype(total_dtype(xp, x)) * alpha
    return added(xp, x, segments.places_along(xp, x.shape, index, axis), terms)


@kernels.grad("index_add")
def index_add_grad(
    xp: Namespace, dout: Array, x: Array, index: Array, source: Array, *, axis: int, alpha: float
) -> Gradients:
    return {"x": dout.copy(), "source": dout.take(index, axis) * alpha}


@rule("scatter_reduce")
def scatter_reduce_rule(
    x: Array, index: Array, src: Array, *, axis: int, reduce: str, include_self: bool
) -> Plan:
    if reduce == "mean":
        inexact(x=x, src=src)
    elif reduce in ("amax", "amin"):
        ordered(x=x, src=src)
    one_of("reduce", reduce, "sum", "prod", "mean", "amax", "amin")
    return scatter_add_rule(x, index, src, axis=axis)


@kernels.op("scatter_reduce", unordered=True)
def scatter_reduce(
    xp: Namespace,
    x: Array,
    index: Array,
    src: Array,
    *,
    axis: int,
    used: Part,
    reduce: str,
    include_self: bool,
) -> Array:
    places, terms = _terms(xp, x, index, src[used], axis, include_self)
    wide = terms.astype(total_dtype(xp, x), copy=False)  # CuPy has no atomics on bytes.
    return _reduced(xp, x.size, places, wide, reduce).astype(x.dtype, copy=False).reshape(x.shape)


@kernels.grad("scatter_reduce", unordered=True)
def scatter_reduce_grad(
    xp: Namespace,
    dout: Array,
    x: Array,
    index: Array,
    src: Array,
    *,
    axis: int,
    used: Part,
    reduce: str,
    include_self: bool,
) -> Gradients:
    places, terms = _terms(xp, x, index, src[used], axis, include_self)
    dterms = dout.ravel()[places] * _slopes(xp, x.size, places, terms, reduce)
    dx, dsrc = xp.zeros(x.size, x.dtype), xp.zeros(src.shape, src.dtype)
    dsrc[used] = dterms[: index.size].reshape(index.shape)
    dx[places[index.size :]] = dterms[index.size :]
    return {"x": dx.reshape(x.shape), "src": dsrc}


def _terms(
    xp: Namespace, x: Array, index: Array, src: Array, axis: int, include_self: bool
) -> tuple[Array, Array]:
    """Places and values: those of src, then those of x that take part. Every place gets at least one."""
    places = flat_places(xp, x, index, axis)
    own = xp.arange(x.size) if include_self else xp.flatnonzero(segments.counted_at(xp, x.size, places) == 0)
    return xp.concatenate([places, own]), xp.concatenate([src.ravel(), x.ravel()[own]])


def _reduced(xp: Namespace, size: int, places: Array, terms: Array, reduce: str) -> Array:
    if reduce in ("amax", "amin"):
        return segments.extreme_at(xp, xp.maximum if reduce == "amax" else xp.minimum, size, places, terms)
    if reduce == "prod":
        order = places.argsort()
        lasts = xp.cumsum(segments.counted_at(xp, size, places)) - 1
        return segments.running_products(xp, places[order], terms[order])[lasts]
    totals = segments.summed_at(xp, size, places, terms)
    if reduce == "sum":
        return totals
    return totals / segments.counted_at(xp, size, places).astype(terms.dtype)


def _slopes(xp: Namespace, size: int, places: Array, terms: Array, reduce: str) -> Array:
    """The derivative, in each term, of the result at its place."""
    if reduce in ("amax", "amin"):
        return segments.extreme_shares(xp, _reduced(xp, size, places, terms, reduce), places, terms)
    if reduce == "mean":
        return 1 / segments.counted_at(xp, size, places).astype(terms.dtype)[places]
    slopes = xp.ones(terms.size, terms.dtype)
    if reduce == "prod":
        ascending = places.argsort()
        for order in (ascending, ascending[::-1]):
            runs = places[order]
            products = segments.running_products(xp, runs, terms[order])
            slopes[order[1:]] *= xp.where(runs[1:] == runs[:-1], products[:-1], 1)
    return slopes
