"""An empty segment gives its reduction's identity, and a mean of NaN."""

import numpy as np

from optest.backends._families import Family
from optest.backends._rules import Plan
from optest.backends._types import Array, Gradients, Shape
from optest.backends.numba_backend._indexing import added_at
from optest.backends.numba_backend._rearrangement import owners
from optest.backends.numba_backend._scatter import scatter_reduce, scatter_reduce_grad
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.layout import dense

kernels = Family()


@kernels.op("bincount")
def bincount(x: Array, weights: Array, *, bins: int) -> Array:
    if weights is not None:
        return added_at(bins, x, dense(weights, np.float64), 0).astype(weights.dtype)
    counts = np.zeros(bins, np.int64)
    _tally(dense(x), counts)
    return counts


@compiled
def _tally(x: Array, counts: Array) -> None:
    for i in range(x.size):
        counts[x[i]] += 1


def _index(x: Array, lengths: Array) -> Array:
    return np.broadcast_to(owners(lengths, lengths.size).reshape(-1, *[1] * (x.ndim - 1)), x.shape)


@kernels.op("segment_reduce")
def segment_reduce(x: Array, lengths: Array, *, shape: Shape, if_empty: float, scatter: Plan) -> Array:
    return scatter_reduce(np.full(shape, if_empty, x.dtype), _index(x, lengths), x, **scatter)


@kernels.grad("segment_reduce")
def segment_reduce_grad(dout: Array, x: Array, lengths: Array, *, scatter: Plan) -> Gradients:
    return {"x": scatter_reduce_grad(dout, np.zeros_like(dout), _index(x, lengths), x, **scatter)["src"]}
