"""Of experts that tie, the first comes first. Each group's product goes to BLAS."""

import numpy as np

from optest import Ragged
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import beats, exponentiate
from optest.backends.numba_backend._support.layout import dense, offsets
from optest.backends.numba_backend._support.simd import peak
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@kernels.op("moe_route")
def moe_route(logits: Array, *, k: int, renormalize: bool) -> tuple[Array, Array]:
    weights, experts = np.empty((len(logits), k), logits.dtype), np.empty((len(logits), k), np.int64)
    _route(logits, bool(renormalize), np.empty(logits.shape[1], logits.dtype), weights, experts)
    return weights, experts


@threaded("logits", "weights", "experts", own=["powers"])
@compiled
def _route(logits: Array, renormalize: bool, powers: Array, weights: Array, experts: Array) -> None:
    k = experts.shape[1]
    for row in range(logits.shape[0]):
        line, best = logits[row], experts[row]
        for expert in range(line.size):  # Each is inserted once, so none is chosen twice.
            place = min(expert, k)
            while place and beats(line[expert], line[best[place - 1]], True):
                if place < k:
                    best[place] = best[place - 1]
                place -= 1
            if place < k:
                best[place] = expert
        total = _divisor(line, best, renormalize, powers)
        for place in range(k):
            weights[row, place] = powers[best[place]] / total


@helper
def _divisor(logits: Array, chosen: Array, renormalize: bool, powers: Array) -> float:
    """Fills `powers`. The weights are those of the chosen, over what this returns."""
    of_all, of_chosen = exponentiate(logits, peak(logits), powers), 0.0
    for expert in chosen:
        of_chosen += powers[expert]
    return of_chosen if renormalize else of_all


@kernels.grad("moe_route")
def moe_route_grad(
    dout: Array, logits: Array, *, renormalize: bool, outputs: tuple[Array, Array]
) -> Gradients:
    dlogits, powers = np.empty_like(logits), np.empty(logits.shape[1], logits.dtype)
    _route_grad(dout, logits, dense(outputs[1]), bool(renormalize), powers, dlogits)
    return {"logits": dlogits}


@threaded("dout", "logits", "experts", "dlogits", own=["powers"])
@compiled
def _route_grad(
    dout: Array, logits: Array, experts: Array, renormalize: bool, powers: Array, dlogits: Array
) -> None:
    for row in range(logits.shape[0]):
        chosen, mean = experts[row], 0.0
        total = _divisor(logits[row], chosen, renormalize, powers)
        for place in range(chosen.size):
            mean += dout[row, place] * (powers[chosen[place]] / total)
        for expert in range(powers.size):
            dlogits[row, expert] = 0.0 if renormalize else -mean * powers[expert] / total
        for place in range(chosen.size):
            dlogits[row, chosen[place]] = (dout[row, place] - mean) * powers[chosen[place]] / total


def _split(rows: Array, like: Ragged) -> list[Array]:
    """A view of each group's rows."""
    return np.split(rows, offsets(like.lengths)[1:])[:-1]


@kernels.op("grouped_matmul")
def grouped_matmul(x: Ragged, weight: Array) -> Ragged:
    out = np.empty((len(x.data), weight.shape[2]), weight.dtype)
    for rows, matrix, product in zip(_split(x.data, x), weight, _split(out, x), strict=True):
        np.matmul(rows, matrix, out=product)
    return Ragged(out, x.lengths)


@kernels.grad("grouped_matmul")
def grouped_matmul_grad(dout: Ragged, x: Ragged, weight: Array) -> Gradients:
    dweight = np.empty_like(weight)
    for rows, g, dmatrix in zip(_split(x.data, x), _split(dout.data, x), dweight, strict=True):
        np.matmul(rows.T, g, out=dmatrix)
    return {"x": grouped_matmul(dout, weight.mT), "weight": dweight}
