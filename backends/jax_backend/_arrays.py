"""Arithmetic, reductions, indexing and movement."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from optest.backends._adapter import Kernel, Table, binary, unary, unsupported_if

_UNARY = "abs negative sign floor ceil round reciprocal sqrt exp expm1 log log1p sin cos tanh"
_BINARY = "add subtract multiply divide floor_divide remainder fmod pow maximum minimum logaddexp equal less"
_REDUCTIONS = "mean max min argmax argmin"
_SCATTERS = {"sum": "add", "prod": "multiply", "amax": "max", "amin": "min"}
_PADDINGS = {"replicate": "edge", "circular": "wrap"}


def _reduction(function: Kernel) -> Kernel:
    return lambda x, *, axis, keepdims: function(x, axis=axis, keepdims=keepdims)


def _widened(x: Array) -> Any:
    """The dtype to ask for, as JAX keeps an integer type where the catalogue has int64."""
    return None if jnp.issubdtype(x.dtype, jnp.floating) else jnp.int64


def _axis(x: Array, axis: int) -> int:
    """lax counts axes from the front only."""
    return np.lib.array_utils.normalize_axis_index(axis, x.ndim)


def _sort(x: Array, *, axis: int, descending: bool) -> tuple[Array, Array]:
    return jnp.sort(x, axis, descending=descending), jnp.argsort(x, axis, descending=descending)


def _topk(x: Array, *, k: int, axis: int) -> tuple[Array, Array]:
    values, indices = lax.top_k(x, k, axis=axis)
    return values, indices.astype(jnp.int64)


def _places(x: Array, index: Array, axis: int) -> tuple[Any, ...]:
    """What `index` stands for along `axis`, as an index to all axes."""
    places: list[Any] = list(np.indices(index.shape, sparse=True))
    places[_axis(x, axis)] = index
    return tuple(places)


def _scatter(x: Array, index: Array, src: Array, *, axis: int, reduce: str) -> Array:
    unsupported_if(reduce not in _SCATTERS, f"JAX has no scatter for {reduce}")
    used = lax.slice(src, [0] * index.ndim, index.shape)
    return getattr(x.at[_places(x, index, axis)], _SCATTERS[reduce])(used)


def _pad(x: Array, *, widths: tuple[int, ...], mode: str, value: float) -> Array:
    pairs = np.reshape(widths, (-1, 2)).tolist()
    if mode == "constant":
        return lax.pad(x, np.asarray(value).astype(x.dtype), [(*each, 0) for each in pairs])
    unsupported_if(min(widths, default=0) < 0, f"JAX's {mode} padding does not crop")
    return jnp.pad(x, pairs, _PADDINGS.get(mode, mode))


KERNELS: Table = {
    **{op: unary(getattr(jnp, op)) for op in _UNARY.split()},
    **{op: binary(getattr(jnp, op)) for op in _BINARY.split()},
    **{op: _reduction(getattr(jnp, op)) for op in _REDUCTIONS.split()},
    "rsqrt": unary(lax.rsqrt),
    "erf": unary(lax.erf),
    "cast": lambda x, *, dtype: x.astype(dtype),
    "matmul": binary(jnp.matmul),
    "where": lambda condition, x, y: jnp.where(condition, x, y),
    "clip": lambda x, *, min, max: jnp.clip(x, min, max),
    "sum": lambda x, *, axis, keepdims: jnp.sum(x, axis, _widened(x), keepdims=keepdims),
    "prod": lambda x, *, axis, keepdims: jnp.prod(x, axis, _widened(x), keepdims=keepdims),
    "logsumexp": _reduction(jax.nn.logsumexp),
    "var": lambda x, *, axis, keepdims, correction: jnp.var(
        x, axis, keepdims=keepdims, correction=correction
    ),
    "cumsum": lambda x, *, axis: jnp.cumsum(x, axis, _widened(x)),
    "cumprod": lambda x, *, axis: jnp.cumprod(x, axis, _widened(x)),
    "logcumsumexp": lambda x, *, axis: lax.cumlogsumexp(x, _axis(x, axis)),
    "sort": _sort,
    "topk": _topk,
    "gather": lambda x, index, *, axis: x[_places(x, index, axis)],
    "index_select": lambda x, index, *, axis: jnp.take(x, index, axis),
    "scatter_add": lambda x, index, src, *, axis: _scatter(x, index, src, axis=axis, reduce="sum"),
    "scatter_reduce": _scatter,
    "reshape": lambda x, *, shape: jnp.reshape(x, shape),
    "transpose": lambda x, *, perm: jnp.transpose(x, perm),
    "broadcast_to": lambda x, *, shape: jnp.broadcast_to(x, shape),
    "flip": lambda x, *, axis: jnp.flip(x, axis),
    "slice": lambda x, *, axis, start, stop, step: x[
        (*[slice(None)] * _axis(x, axis), slice(start, stop, step))
    ],
    "pad": _pad,
    "tril": lambda x, *, diagonal: jnp.tril(x, diagonal),
    "concat": lambda xs, *, axis: jnp.concat(xs, axis=axis),
    "split": lambda x, *, sections, axis: list(lax.split(x, sections, _axis(x, axis))),
}
