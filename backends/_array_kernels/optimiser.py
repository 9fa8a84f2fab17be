import math
from typing import NamedTuple

import numpy as np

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
    decay: float  # AdamW's factor on the parameter.
    penalty: float  # Adam's share of the parameter in the gradient.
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
    corrections = lr / (1 - beta1**step), math.sqrt(1 - beta2**step)
    return {"adam": AdamStep(*map(float, (beta1, beta2, eps, 1 - lr * weight_decay, 0, *corrections)))}


@rule("adam_")
def adam_rule(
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
    plan = adamw_rule(
        param, grad, m, v, lr=lr, beta1=beta1, beta2=beta2, eps=eps, weight_decay=weight_decay, step=step
    )
    return {"adam": plan["adam"]._replace(decay=1.0, penalty=float(weight_decay))}


@kernels.op("adamw_", "adam_", raw=True)
def adamw(
    xp: Namespace, param: Array, grad: Array, m: Array, v: Array, *, adam: AdamStep
) -> tuple[Array, ...]:
    for tensors in zip(*map(parts, (param, grad, m, v)), strict=True):
        _step(xp, adam, *tensors)
    return param, m, v


def _step(xp: Namespace, adam: AdamStep, param: Array, grad: Array, m: Array, v: Array) -> None:
    g = widen(grad) + adam.penalty * widen(param) if adam.penalty else widen(grad)
    new_m = adam.beta1 * widen(m) + (1 - adam.beta1) * g
    new_v = adam.beta2 * widen(v) + (1 - adam.beta2) * g * g
    step = adam.rate * new_m / (xp.sqrt(new_v) / adam.root_correction + adam.eps)
    for tensor, values in ((param, adam.decay * widen(param) - step), (m, new_m), (v, new_v)):
        tensor[...] = values.astype(tensor.dtype, copy=False)


class Descent(NamedTuple):
    """One step as buffer = kept·buffer + gained·g, and param -= of_gradient·g + of_buffer·buffer."""

    penalty: float
    kept: float
    gained: float
    of_gradient: float
    of_buffer: float
    has_buffer: bool


@rule("sgd_")
def sgd_rule(
    param: Array,
    grad: Array,
    momentum_buffer: Array,
    *,
    lr: float,
    momentum: float,
    dampening: float,
    weight_decay: float,
    nesterov: bool,
    first_step: bool,
) -> Plan:
    inexact(param=param, grad=grad, momentum_buffer=momentum_buffer)
    has_shape(param.shape, grad=grad, momentum_buffer=momentum_buffer)
    require(min(lr, momentum, weight_decay) >= 0, "lr, momentum and weight_decay must not be negative")
    require(not nesterov or (momentum and not dampening), "nesterov needs momentum, and no dampening")
    blend = (0, 1) if first_step else (momentum, 1 - dampening)
    rates = (lr, lr * momentum) if nesterov or not momentum else (0, lr)
    return {"descent": Descent._make([*map(float, (weight_decay, *blend, *rates)), momentum != 0])}


@kernels.op("sgd_", raw=True)
def sgd(
    xp: Namespace, param: Array, grad: Array, momentum_buffer: Array, *, descent: Descent
) -> tuple[Array, Array]:
    # A term with a coefficient of 0 is left out, since it may be infinite.
    moved = widen(param)
    g = widen(grad) + descent.penalty * moved if descent.penalty else widen(grad)
    if descent.of_gradient:
        moved = moved - descent.of_gradient * g
    if descent.has_buffer:
        velocity = descent.gained * g + (descent.kept * widen(momentum_buffer) if descent.kept else 0)
        moved = moved - descent.of_buffer * velocity
        momentum_buffer[...] = velocity.astype(param.dtype, copy=False)
    param[...] = moved.astype(param.dtype, copy=False)
    return param, momentum_buffer


@rule("clip_grad_norm_")
def clip_grad_norm_rule(grads: list[Array], *, max_norm: float, norm_type: float) -> Plan:
    """`real` is the norm's dtype."""
    require(len(grads) > 0, "grads must hold an array")
    inexact(**{f"grads[{place}]": grad for place, grad in enumerate(grads)})
    require(max_norm >= 0, f"max_norm must not be negative, but is {max_norm}")
    require(norm_type > 0, f"norm_type must be positive, not {norm_type}")
    return {"real": parts(grads[0])[0].dtype}


@kernels.op("clip_grad_norm_", raw=True)
def clip_grad_norm(
    xp: Namespace, grads: list[Array], *, max_norm: float, norm_type: float, real: np.dtype
) -> Array:
    total = xp.zeros((), xp.float64)
    for sizes in (xp.abs(widen(grad)).astype(xp.float64) for grad in grads if grad.size):
        total = xp.maximum(total, sizes.max()) if norm_type == math.inf else total + (sizes**norm_type).sum()
    total = total if norm_type == math.inf else total ** (1 / norm_type)
    if not (factor := max_norm / (float(total) + 1e-6)) >= 1:  # A NaN spreads.
        for grad in grads:
            grad[...] = (widen(grad) * factor).astype(grad.dtype, copy=False)
    return total.astype(real)
