import math

from optest.backends._array_kernels.optimiser import AdamStep
from optest.backends._families import Family
from optest.backends._precision import parts
from optest.backends._types import Array
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.copies import store
from optest.backends.numba_backend._support.layout import dense

kernels = Family()


@kernels.op("adamw_", raw=True)
def adamw(param: Array, grad: Array, m: Array, v: Array, *, adam: AdamStep) -> tuple[Array, ...]:
    for tensors in zip(*map(parts, (grad, param, m, v)), strict=True):
        _update(adam, *tensors)
    return param, m, v


def _update(adam: AdamStep, grad: Array, *state: Array) -> None:
    working = [dense(tensor) for tensor in state]
    _step(dense(grad).ravel(), adam, *(tensor.ravel() for tensor in working))
    for old, new in zip(state, working, strict=True):
        if new is not old:
            store(old, new)


@compiled
def _step(grad: Array, adam: AdamStep, param: Array, m: Array, v: Array) -> None:
    for i in range(grad.size):
        first = adam.beta1 * m[i] + (1 - adam.beta1) * grad[i]
        second = adam.beta2 * v[i] + (1 - adam.beta2) * grad[i] * grad[i]
        step = adam.rate * first / (math.sqrt(second) / adam.root_correction + adam.eps)
        param[i], m[i], v[i] = adam.decay * param[i] - step, first, second
