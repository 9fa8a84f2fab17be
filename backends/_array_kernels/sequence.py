from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from optest import Ragged
from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._rules import Plan, floating, has_rank, has_shape, ragged, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("match_matrix_tensor")
def match_matrix_tensor_rule(x: Ragged, y: Ragged, w: Array, *, dim_t: int) -> Plan:
    ragged(x=x, y=y)
    floating(x=x.data, y=y.data, w=w)
    has_rank(2, x=x.data, y=y.data)
    require(len(x.lengths) == len(y.lengths), f"x has {len(x.lengths)} sequences but y has {len(y.lengths)}")
    has_shape((x.data.shape[1], dim_t, y.data.shape[1]), w=w)
    return {"lengths": [dim_t * m * n for m, n in zip(x.lengths, y.lengths, strict=True)]}


@kernels.op("match_matrix_tensor")
def match_matrix_tensor(
    xp: Namespace, x: Ragged, y: Ragged, w: Array, *, lengths: list[int]
) -> tuple[Ragged, Array]:
    projected = xp.tensordot(x.data, w, 1)
    out = xp.empty(sum(lengths), w.dtype)
    for left, right, block in _pairs(x.lengths, y.lengths, lengths):
        out[block] = (projected[left].swapaxes(0, 1) @ y.data[right].T).ravel()
    return Ragged(out[:, None], lengths), projected.reshape(projected.size, 1)


@kernels.grad("match_matrix_tensor")
def match_matrix_tensor_grad(
    xp: Namespace, dout: Ragged, x: Ragged, y: Ragged, w: Array, *, dim_t: int, lengths: list[int]
) -> Gradients:
    projected = xp.tensordot(x.data, w, 1)
    dprojected, dy = xp.zeros(projected.shape, w.dtype), xp.zeros(y.data.shape, w.dtype)
    for left, right, block in _pairs(x.lengths, y.lengths, lengths):
        dscores = dout.data[block].reshape(dim_t, left.stop - left.start, -1).swapaxes(0, 1)
        dprojected[left] = xp.tensordot(dscores, y.data[right], 1)
        dy[right] = xp.tensordot(dscores, projected[left], ((0, 1), (0, 1)))
    dx = xp.tensordot(dprojected, w, ((1, 2), (1, 2)))
    return {
        "x": Ragged(dx, x.lengths),
        "y": Ragged(dy, y.lengths),
        "w": xp.tensordot(x.data.T, dprojected, 1),
    }


def _pairs(*lengths: Sequence[int]) -> Iterator[tuple[slice, ...]]:
    """The rows of x, of y and of the output, for each pair that has any scores."""
    for bounds in zip(*(pairwise(accumulate(each, initial=0)) for each in lengths), strict=True):
        if all(start < stop for start, stop in bounds):
            yield tuple(slice(start, stop) for start, stop in bounds)
