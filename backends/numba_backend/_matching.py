import numpy as np

from optest import Ragged
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._compiling import ANY_ORDER, compiled
from optest.backends.numba_backend._layout import folded, offsets

kernels = Family()


def _projected(x: Ragged, w: Array) -> Array:
    return (x.data @ folded(w, 1)).reshape(len(x.data), *w.shape[1:])


@kernels.op("match_matrix_tensor")
def match_matrix_tensor(x: Ragged, y: Ragged, w: Array, *, lengths: list[int]) -> tuple[Ragged, Array]:
    projected, out = _projected(x, w), np.empty((sum(lengths), 1), w.dtype)
    _scores(projected, offsets(x.lengths), y.data, offsets(y.lengths), offsets(lengths), out.ravel())
    return Ragged(out, lengths), projected.reshape(projected.size, 1)


@compiled(fastmath=ANY_ORDER)
def _scores(projected: Array, x_at: Array, y: Array, y_at: Array, out_at: Array, out: Array) -> None:
    for pair in range(out_at.size - 1):
        place = out_at[pair]
        for t in range(projected.shape[1]):
            for i in range(x_at[pair], x_at[pair + 1]):
                for j in range(y_at[pair], y_at[pair + 1]):
                    score = out.dtype.type(0)
                    for k in range(y.shape[1]):
                        score += projected[i, t, k] * y[j, k]
                    out[place] = score
                    place += 1


@kernels.grad("match_matrix_tensor")
def match_matrix_tensor_grad(
    dout: Ragged, x: Ragged, y: Ragged, w: Array, *, lengths: list[int]
) -> Gradients:
    projected = _projected(x, w)
    dprojected, dy = np.zeros_like(projected), np.zeros_like(y.data)
    x_at, y_at = offsets(x.lengths), offsets(y.lengths)
    _scores_grad(projected, x_at, y.data, y_at, offsets(lengths), dout.data.ravel(), dprojected, dy)
    dx, dw = folded(dprojected, 1) @ folded(w, 1).T, x.data.T @ folded(dprojected, 1)
    return {"x": Ragged(dx, x.lengths), "y": Ragged(dy, y.lengths), "w": dw.reshape(w.shape)}


@compiled
def _scores_grad(
    projected: Array,
    x_at: Array,
    y: Array,
    y_at: Array,
    out_at: Array,
    dout: Array,
    dprojected: Array,
    dy: Array,
) -> None:
    for pair in range(out_at.size - 1):
        place = out_at[pair]
        for t in range(projected.shape[1]):
            for i in range(x_at[pair], x_at[pair + 1]):
                for j in range(y_at[pair], y_at[pair + 1]):
                    dscore = dout[place]
                    place += 1
                    for k in range(y.shape[1]):
                        dprojected[i, t, k] += dscore * y[j, k]
                        dy[j, k] += dscore * projected[i, t, k]
