"""A compiled loop over the pairs, with one BLAS product for all the channels of a pair."""

import numpy as np

from optest import Ragged, Saved
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.layout import folded, offsets

kernels = Family()


@kernels.op("match_matrix_tensor")
def match_matrix_tensor(x: Ragged, y: Ragged, w: Array, *, dim_t: int, lengths: list[int]) -> Saved:
    projected = (x.data @ folded(w, 1)).reshape(len(x.data) * dim_t, w.shape[2])
    out = np.zeros((sum(lengths), 1), w.dtype)
    if projected.size:
        _scores(projected, y.data, dim_t, *_bounds(x, y, lengths), out.ravel())
    return Saved((Ragged(out, lengths), projected.reshape(projected.size, 1)), projected)


def _bounds(x: Ragged, y: Ragged, lengths: list[int]) -> tuple[Array, Array, Array]:
    return offsets(x.lengths), offsets(y.lengths), offsets(lengths)


@compiled(_nrt=True)
def _scores(
    projected: Array, y: Array, channels: int, x_at: Array, y_at: Array, out_at: Array, out: Array
) -> None:
    for pair in range(out_at.size - 1):
        left, right = (
            projected[x_at[pair] * channels : x_at[pair + 1] * channels],
            y[y_at[pair] : y_at[pair + 1]],
        )
        if len(left) and len(right):
            scores = np.empty((len(left), len(right)), out.dtype)
            np.dot(left, right.T, scores)
            _swap_axes(scores.ravel(), len(left) // channels, channels, len(right), out[out_at[pair] :])


@kernels.grad("match_matrix_tensor")
def match_matrix_tensor_grad(
    dout: Ragged, x: Ragged, y: Ragged, w: Array, *, dim_t: int, lengths: list[int], saved: Array
) -> Gradients:
    dprojected, dy = np.zeros_like(saved), np.zeros_like(y.data)
    if saved.size:
        _scores_grad(dout.data.ravel(), saved, y.data, dim_t, *_bounds(x, y, lengths), dprojected, dy)
    dprojected = dprojected.reshape(len(x.data), dim_t * w.shape[2])
    dx, dw = dprojected @ folded(w, 1).T, x.data.T @ dprojected
    return {"x": Ragged(dx, x.lengths), "y": Ragged(dy, y.lengths), "w": dw.reshape(w.shape)}


@compiled(_nrt=True)
def _scores_grad(
    dout: Array,
    projected: Array,
    y: Array,
    channels: int,
    x_at: Array,
    y_at: Array,
    out_at: Array,
    dprojected: Array,
    dy: Array,
) -> None:
    for pair in range(out_at.size - 1):
        rows, columns = (
            slice(x_at[pair] * channels, x_at[pair + 1] * channels),
            slice(y_at[pair], y_at[pair + 1]),
        )
        left, right = projected[rows], y[columns]
        if len(left) and len(right):
            dscores = np.empty((len(left), len(right)), dout.dtype)
            _swap_axes(dout[out_at[pair] :], channels, len(left) // channels, len(right), dscores.ravel())
            np.dot(dscores, right, dprojected[rows])
            np.dot(dscores.T, left, dy[columns])


@helper
def _swap_axes(flat: Array, first: int, second: int, width: int, out: Array) -> None:
    """From [first, second, width] to [second, first, width]."""
    for i in range(first):
        for j in range(second):
            source, target = flat[(i * second + j) * width :], out[(j * first + i) * width :]
            for k in range(width):
                target[k] = source[k]
