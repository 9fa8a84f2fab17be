import math
from typing import NamedTuple

from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._precision import parts, widen
from optest.backends._rules import Plan, has_shape, inexact, require, rule
from optest.backends._types import Array

kernels = Family()


class AdamStep(NamedTuple):
    """One step's coefficients, with the bias corrections folded in."""

    beta1: float
    beta2: float
    eps: float
    decay: float
    rate: float
    root_correction: float


@rule("adamw_")
def adamw_rule(
    param: Array,
    grad: Array,
    m: Array,
    v: Array,
    *,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
    step: int,
) -> Plan:
    inexact(param=param, grad=grad, m=m, v=v)
    has_shape(param.shape, grad=grad, m=m, v=v)
    require(step >= 1, f"step counts from 1, but is {step}")
    require(0 <= beta1 < 1 and 0 <= beta2 < 1, f"betas {beta1} and {beta2} must lie in [0, 1)")
    require(min(lr, eps, weight_decay) >= 0, "lr, eps and weight_decay must not be negative")
    values = beta1, beta2, eps, 1 - lr * weight_decay, lr / (1 - beta1**step), math.sqrt(1 - beta2**step)
    return {"adam": AdamStep(*map(float, values))}


@kernels.op("adamw_", raw=True)
def adamw(
    xp: Namespace, param: Array, grad: Array, m: Array, v: Array, *, adam: AdamStep
) -> tuple[Array, ...]:
    for tensors in zip(*map(parts, (param, grad, m, v)), strict=True):
        _step(xp, adam, *tensors)
    return param, m, v


def _step(xp: Namespace, adam: AdamStep, param: Array, grad: Array, m: Array, v: Array) -> None:
    g = widen(grad)
    new_m = adam.beta1 * widen(m) + (1 - adam.beta1) * g
    new_v = adam.beta2 * widen(v) + (1 - adam.beta2) * g * g
    step = adam.rate * new_m / (xp.sqrt(new_v) / adam.root_correction + adam.eps)
    for tensor, values in ((param, adam.decay * widen(param) - step), (m, new_m), (v, new_v)):
        tensor[...] = values.astype(tensor.dtype, copy=False)
