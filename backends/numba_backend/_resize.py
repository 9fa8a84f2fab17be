"""A resizing is one pass down the image and one across it."""

import numpy as np

from optest.backends._array_kernels.resize import Blend
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._reduction import mean, mean_grad
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.helpers import clear
from optest.backends.numba_backend._support.layout import folded
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()

_SMALL_PLANE = 64  # A loop over so few pixels is mostly its tail. BLAS takes several planes at once.


@kernels.op("adaptive_avg_pool2d")
def adaptive_avg_pool2d(x: Array, *, blends: tuple[Blend, Blend]) -> Array:
    if not _is_global(blends):
        return resize(x, blends=blends)
    shape, count = (*x.shape[:2], 1, 1), x.shape[2] * x.shape[3]
    if 0 < count <= _SMALL_PLANE:
        return (folded(x, 2) @ np.full(count, 1 / count, x.dtype)).reshape(shape)
    return mean(x, axes=(2, 3), shape=shape, count=count)


@kernels.grad("adaptive_avg_pool2d")
def adaptive_avg_pool2d_grad(dout: Array, x: Array, *, blends: tuple[Blend, Blend]) -> Gradients:
    if _is_global(blends):
        return mean_grad(dout, x, axes=(2, 3), kept=dout.shape, count=x.shape[2] * x.shape[3])
    return resize_grad(dout, x, blends=blends)


def _is_global(blends: tuple[Blend, Blend]) -> bool:
    return all(blend.new == 1 for blend in blends)


@kernels.op("interpolate")
def resize(x: Array, *, blends: tuple[Blend, Blend]) -> Array:
    down, across = blends
    # Only the pass down is vectorised, so the pass across is made on whichever image has fewer rows.
    return _across(_down(x, down), across) if down.new <= down.old else _down(_across(x, across), down)


@kernels.grad("interpolate")
def resize_grad(dout: Array, x: Array, *, blends: tuple[Blend, Blend]) -> Gradients:
    return {"x": resize(dout, blends=(blends[0].transposed(), blends[1].transposed()))}


def _down(x: Array, blend: Blend) -> Array:
    out = np.empty((*x.shape[:2], blend.new, x.shape[3]), x.dtype)
    _blend_rows(folded(x, 2, 3), *_terms(blend, x.dtype), folded(out, 2, 3))
    return out


def _across(x: Array, blend: Blend) -> Array:
    out = np.empty((*x.shape[:3], blend.new), x.dtype)
    _blend_columns(folded(x, 3), *_terms(blend, x.dtype), folded(out, 3))
    return out


def _terms(blend: Blend, dtype: np.dtype) -> tuple[Array, Array, Array]:
    """Sources and weights in the order of their targets, and where each target's terms begin."""
    order = blend.targets.argsort(kind="stable")
    bounds = blend.targets[order].searchsorted(np.arange(blend.new + 1))
    return blend.sources[order].astype(np.uintp), blend.weights[order].astype(dtype), bounds.astype(np.uintp)


@threaded("x", "out")
@compiled
def _blend_rows(x: Array, sources: Array, weights: Array, bounds: Array, out: Array) -> None:
    for plane in range(x.shape[0]):
        for target in range(out.shape[1]):
            total = out[plane, target]
            clear(total)
            for term in range(bounds[target], bounds[target + 1]):
                source, weight = x[plane, sources[term]], weights[term]
                for column in range(total.size):
                    total[column] += weight * source[column]


@threaded("x", "out")
@compiled
def _blend_columns(x: Array, sources: Array, weights: Array, bounds: Array, out: Array) -> None:
    for row in range(x.shape[0]):
        for target in range(out.shape[1]):
            total = 0.0
            for term in range(bounds[target], bounds[target + 1]):
                total += weights[term] * x[row, sources[term]]
            out[row, target] = total
