import math

import numpy as np

from optest.backends._arguments.training import AdamStep
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.copies import store
from optest.backends.numba_backend._support.elementwise import mapped
from optest.backends.numba_backend._support.helpers import stream_keys, uniform_draw
from optest.backends.numba_backend._support.layout import dense

kernels = Family()


@kernels.op("dropout")
def dropout(x: Array, *, p: float, gain: float, seed: int) -> tuple[Array, Array]:
    mask = np.empty(x.shape, bool)
    _draw_mask(*stream_keys(seed, 1), p, mask.ravel())
    return mapped(_kept, x, mask, attrs=(gain,)), mask


@kernels.grad("dropout")
def dropout_grad(dout: Array, x: Array, *, gain: float, outputs: tuple[Array, Array]) -> Gradients:
    return {"x": mapped(_kept, dout, outputs[1], attrs=(gain,))}


def _kept(value: float, keep: int, gain: float) -> float:
    return value * gain if keep else 0.0


@compiled
def _draw_mask(key: np.uint64, p: float, mask: Array) -> None:
    for i in range(mask.size):
        mask[i] = uniform_draw(key, i) >= p


@kernels.op("adamw_", raw=True)
def adamw(param: Array, grad: Array, m: Array, v: Array, *, adam: AdamStep) -> tuple[Array, ...]:
    state = param, m, v
    working = [dense(tensor) for tensor in state]
    _step(dense(grad).ravel(), adam, *(tensor.ravel() for tensor in working))
    return tuple(old if new is old else store(old, new) for old, new in zip(state, working, strict=True))


@compiled
def _step(grad: Array, adam: AdamStep, param: Array, m: Array, v: Array) -> None:
    for i in range(grad.size):
        first = adam.beta1 * m[i] + (1 - adam.beta1) * grad[i]
        second = adam.beta2 * v[i] + (1 - adam.beta2) * grad[i] * grad[i]
        step = adam.rate * first / (math.sqrt(second) / adam.root_correction + adam.eps)
        param[i], m[i], v[i] = adam.decay * param[i] - step, first, second
