"""The two steps of a mixture of experts. Of experts that tie, the first comes first."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from optest import Ragged
from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import softmax, softmax_adjoint
from optest.backends._families import Family
from optest.backends._rules import floating, has_rank, has_shape, ragged, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("moe_route")
def moe_route_rule(logits: Array, *, k: int, renormalize: bool) -> None:
    floating(logits=logits)
    has_rank(2, logits=logits)
    require(1 <= k <= logits.shape[1], f"k = {k} is outside [1, {logits.shape[1]}]")


@kernels.op("moe_route")
def moe_route(xp: Namespace, logits: Array, *, k: int, renormalize: bool) -> tuple[Array, Array]:
    if not logits.size:
        return xp.zeros((0, k), logits.dtype), xp.zeros((0, k), xp.int64)
    experts = xp.argsort(-logits, 1, "stable")[:, :k].astype(xp.int64)
    if renormalize:
        return softmax(xp, xp.take_along_axis(logits, experts, 1), (1,)), experts
    return xp.take_along_axis(softmax(xp, logits, (1,)), experts, 1), experts


@kernels.grad("moe_route")
def moe_route_grad(
    xp: Namespace, dout: Array, logits: Array, *, renormalize: bool, outputs: tuple[Array, Array]
) -> Gradients:
    chosen, spread = (xp.arange(len(logits))[:, None], outputs[1]), xp.zeros(logits.shape, logits.dtype)
    if renormalize:
        spread[chosen] = softmax_adjoint(dout, softmax(xp, logits[chosen], (1,)), 1)
        return {"logits": spread}
    spread[chosen] = dout
    return {"logits": softmax_adjoint(spread, softmax(xp, logits, (1,)), 1)}


@rule("grouped_matmul")
def grouped_matmul_rule(x: Ragged, weight: Array) -> None:
    ragged(x=x)
    floating(x=x.data, weight=weight)
    has_rank(2, x=x.data)
    has_rank(3, weight=weight)
    has_shape((len(x.lengths), x.data.shape[1], weight.shape[2]), weight=weight)


def _groups(x: Ragged) -> Iterator[tuple[int, slice]]:
    """Each group that has rows, and those rows."""
    bounds = enumerate(pairwise(accumulate(x.lengths, initial=0)))
    return ((group, slice(start, stop)) for group, (start, stop) in bounds if start < stop)


@kernels.op("grouped_matmul")
def grouped_matmul(xp: Namespace, x: Ragged, weight: Array) -> Ragged:
    out = xp.empty((len(x.data), weight.shape[2]), weight.dtype)
    for group, rows in _groups(x):
        out[rows] = x.data[rows] @ weight[group]
    return Ragged(out, x.lengths)


@kernels.grad("grouped_matmul")
def grouped_matmul_grad(xp: Namespace, dout: Ragged, x: Ragged, weight: Array) -> Gradients:
    dx, dweight = xp.empty(x.data.shape, weight.dtype), xp.zeros(weight.shape, weight.dtype)
    for group, rows in _groups(x):
        dx[rows] = dout.data[rows] @ weight[group].T
        dweight[group] = x.data[rows].T @ dout.data[rows]
    return {"x": Ragged(dx, x.lengths), "weight": dweight}
