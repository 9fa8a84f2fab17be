import numpy as np

from optest.backends._arguments.resizing import Blend
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._compiling import compiled
from optest.backends.numba_backend._layout import folded

kernels = Family()


@kernels.op("adaptive_avg_pool2d", "interpolate")
def resize(x: Array, *, blends: tuple[Blend, Blend]) -> Array:
    down, across = blends
    out = np.zeros((*x.shape[:2], down.new, across.new), x.dtype)
    terms = [(blend.sources, blend.targets, blend.weights) for blend in blends]
    _blend(folded(x, 2, 3), *terms, np.empty((down.new, across.old)), folded(out, 2, 3))
    return out


@kernels.grad("adaptive_avg_pool2d", "interpolate")
def resize_grad(dout: Array, x: Array, *, blends: tuple[Blend, Blend]) -> Gradients:
    return {"x": resize(dout, blends=(blends[0].transposed(), blends[1].transposed()))}


@compiled
def _blend(x: Array, down: tuple[Array, ...], across: tuple[Array, ...], halfway: Array, out: Array) -> None:
    for plane in range(x.shape[0]):
        for row in range(halfway.shape[0]):
            for column in range(halfway.shape[1]):
                halfway[row, column] = 0
        sources, targets, weights = down
        for term in range(weights.size):
            source, target, weight = sources[term], targets[term], weights[term]
            for column in range(halfway.shape[1]):
                halfway[target, column] += weight * x[plane, source, column]
        sources, targets, weights = across
        for row in range(halfway.shape[0]):
            for term in range(weights.size):
                out[plane, row, targets[term]] += weights[term] * halfway[row, sources[term]]
