import math

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import unbroadcast
from optest.backends._families import Family
from optest.backends._precision import as_bytes
from optest.backends._rules import Plan, broadcasts_to, computable, require, rule, same_dtype
from optest.backends._types import Array, Gradients, Shape

kernels = Family()


def _require_bool(mask: Array) -> None:
    if mask.dtype != bool:
        raise TypeError(f"mask must be bool, not {mask.dtype}")


def _chosen(xp: Namespace, mask: Array, shape: Shape) -> Array:
    """The flat places at which the mask, broadcast to `shape`, is true."""
    return xp.flatnonzero(xp.broadcast_to(mask, shape))


@rule("masked_fill")
def masked_fill_rule(x: Array, mask: Array, *, value: float) -> Plan:
    _require_bool(mask)
    broadcasts_to(x.shape, mask=mask)
    return {"value": as_bytes(np.array(value).astype(x.dtype)).item()}


@kernels.op("masked_fill", moves=True)
def masked_fill(xp: Namespace, x: Array, mask: Array, *, value: float) -> Array:
    return xp.where(mask, xp.full((), value, x.dtype), x)


@kernels.grad("masked_fill")
def masked_fill_grad(xp: Namespace, dout: Array, x: Array, mask: Array) -> Gradients:
    return {"x": masked_fill(xp, dout, mask, value=0)}


@rule("masked_select")
def masked_select_rule(x: Array, mask: Array) -> Plan:
    _require_bool(mask)
    return {"shape": np.broadcast_shapes(x.shape, mask.shape)}


@kernels.op("masked_select", raw=True, moves=True)
def masked_select(xp: Namespace, x: Array, mask: Array, *, shape: Shape) -> Array:
    return xp.broadcast_to(x, shape).ravel()[_chosen(xp, mask, shape)]


@kernels.grad("masked_select")
def masked_select_grad(xp: Namespace, dout: Array, x: Array, mask: Array, *, shape: Shape) -> Gradients:
    return {"x": unbroadcast(masked_scatter(xp, xp.zeros(shape, x.dtype), mask, dout), x.shape)}


@rule("masked_scatter")
def masked_scatter_rule(x: Array, mask: Array, source: Array) -> None:
    _require_bool(mask)
    same_dtype(x=x, source=source)
    broadcasts_to(x.shape, mask=mask)
    count = int(mask.sum()) * x.size // max(mask.size, 1)
    require(count <= source.size, f"mask names {count} places, but source has {source.size} elements")


@kernels.op("masked_scatter", raw=True, moves=True)
def masked_scatter(xp: Namespace, x: Array, mask: Array, source: Array) -> Array:
    out, places = x.flatten(), _chosen(xp, mask, x.shape)
    out[places] = source.ravel()[: places.size]
    return out.reshape(x.shape)


@kernels.grad("masked_scatter")
def masked_scatter_grad(xp: Namespace, dout: Array, x: Array, mask: Array, source: Array) -> Gradients:
    used, dsource = masked_select(xp, dout, mask, shape=x.shape), xp.zeros(source.size, source.dtype)
    dsource[: used.size] = used
    return {"x": masked_fill(xp, dout, mask, value=0), "source": dsource.reshape(source.shape)}


@rule("nonzero")
def nonzero_rule(x: Array) -> None:
    computable(x=x)
    require(x.ndim > 0, "x must have rank 1 or more")


@kernels.op("nonzero")
def nonzero(xp: Namespace, x: Array) -> list[Array]:
    places = xp.flatnonzero(x if x.dtype == bool else x != 0)
    return [places // math.prod(x.shape[axis + 1 :]) % extent for axis, extent in enumerate(x.shape)]
