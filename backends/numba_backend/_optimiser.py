import math
from collections.abc import Callable

import numpy as np

from optest.backends._array_kernels.optimiser import AdamStep, Descent
from optest.backends._families import Family
from optest.backends._precision import is_complex, parts
from optest.backends._types import Array
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.copies import store
from optest.backends.numba_backend._support.layout import dense

kernels = Family()


@kernels.op("adamw_", "adam_", raw=True)
def adamw(param: Array, grad: Array, m: Array, v: Array, *, adam: AdamStep) -> tuple[Array, ...]:
    for tensors in zip(*map(parts, (grad, param, m, v)), strict=True):
        _update(_step, adam, *tensors)
    return param, m, v


def _update(loop: Callable[..., None], settings: AdamStep | Descent, grad: Array, *state: Array) -> None:
    working = [dense(tensor) for tensor in state]
    loop(dense(grad).ravel(), settings, *(tensor.ravel() for tensor in working))
    for old, new in zip(state, working, strict=True):
        if new is not old:
            store(old, new)


@compiled
def _step(grad: Array, adam: AdamStep, param: Array, m: Array, v: Array) -> None:
    for i in range(grad.size):
        g = grad[i] + adam.penalty * param[i] if adam.penalty else grad[i]
        first = adam.beta1 * m[i] + (1 - adam.beta1) * g
        second = adam.beta2 * v[i] + (1 - adam.beta2) * g * g
        step = adam.rate * first / (math.sqrt(second) / adam.root_correction + adam.eps)
        param[i], m[i], v[i] = adam.decay * param[i] - step, first, second


@kernels.op("sgd_", raw=True)
def sgd(param: Array, grad: Array, momentum_buffer: Array, *, descent: Descent) -> tuple[Array, Array]:
    for tensors in zip(*map(parts, (grad, param, momentum_buffer)), strict=True):
        _update(_descend, descent, *tensors)
    return param, momentum_buffer


@compiled
def _descend(grad: Array, descent: Descent, param: Array, velocity: Array) -> None:
    for i in range(grad.size):
        g = grad[i] + descent.penalty * param[i] if descent.penalty else grad[i]
        step = descent.of_gradient * g if descent.of_gradient else 0.0
        if descent.has_buffer:
            velocity[i] = descent.gained * g + (descent.kept * velocity[i] if descent.kept else 0.0)
            step += descent.of_buffer * velocity[i]
        param[i] -= step


@kernels.op("clip_grad_norm_", raw=True)
def clip_grad_norm(grads: list[Array], *, max_norm: float, norm_type: float, real: np.dtype) -> Array:
    working, total = [dense(grad) for grad in grads], 0.0
    for grad in working:
        total = _gather(np.abs(grad.ravel()) if is_complex(grad) else grad.ravel(), float(norm_type), total)
    total = total if norm_type == math.inf else total ** (1 / norm_type)
    if not (factor := max_norm / (total + 1e-6)) >= 1:  # A NaN spreads.
        for old, new in zip(grads, working, strict=True):
            _shrink(new.ravel().view(new.real.dtype), factor)
            if new is not old:
                store(old, new)
    return np.array(total).astype(real)


@compiled
def _gather(grad: Array, order: float, total: float) -> float:
    """`total` with the sizes to the power of `order` added, or the largest of them all."""
    for i in range(grad.size):
        size = abs(np.float64(grad[i]))
        if order == math.inf:
            total = np.maximum(total, size)
        else:
            total += size * size if order == 2 else size**order
    return total


@compiled
def _shrink(grad: Array, factor: float) -> None:
    for i in range(grad.size):
        grad[i] *= factor
