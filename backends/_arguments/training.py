import math
from typing import NamedTuple

from optest.backends._arguments import Plan, checks, floating, has_shape, require
from optest.backends._types import Array


@checks("dropout")
def dropout(x: Array, *, p: float) -> Plan:
    floating(x=x)
    require(0 <= p <= 1, f"p = {p} is outside [0, 1]")
    return {"p": float(p), "gain": 1 / (1 - p) if p < 1 else 0.0}


class AdamStep(NamedTuple):
    """One step's coefficients, with the bias corrections folded in."""

    beta1: float
    beta2: float
    eps: float
    decay: float
    rate: float
    root_correction: float


@checks("adamw_")
def adamw(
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
    floating(param=param, grad=grad, m=m, v=v)
    has_shape(param.shape, grad=grad, m=m, v=v)
    require(step >= 1, f"step counts from 1, but is {step}")
    require(0 <= beta1 < 1 and 0 <= beta2 < 1, f"betas {beta1} and {beta2} must lie in [0, 1)")
    require(min(lr, eps, weight_decay) >= 0, "lr, eps and weight_decay must not be negative")
    values = beta1, beta2, eps, 1 - lr * weight_decay, lr / (1 - beta1**step), math.sqrt(1 - beta2**step)
    return {"adam": AdamStep(*map(float, values))}
