"""Steps of optimisers."""

import math
from functools import partial
from typing import Any

import numpy as np

from optest.paddle._steps import Steps
from optest.paddle._table import Number, lacking_if, op_type, op_types
from optest.paddle._tensor import Tensor

_BETA1, _BETA2, _EPSILON, _DECAY = (float(np.float32(one)) for one in (0.9, 0.999, 1e-8, 0.01))


def _require_one_dtype(*tensors: Tensor) -> None:
    lacking_if(len({one.dtype for one in tensors}) > 1, "optimiser whose state is wider than its parameter")


@op_type("sgd", gives="ParamOut")
def sgd(on: Steps, param: Tensor, grad: Tensor, *, learning_rate: Number) -> Any:
    return on("sgd_", param, grad, np.zeros_like(param.values), lr=learning_rate, momentum=0)[0]


@op_type("momentum", gives="ParamOut VelocityOut")
def momentum(
    on: Steps,
    param: Tensor,
    grad: Tensor,
    velocity: Tensor,
    *,
    learning_rate: Number,
    mu: float,
    use_nesterov: bool = False,
    regularization_method: str = "",
    regularization_coeff: float = 0.0,
    rescale_grad: float = 1.0,
) -> Any:
    _require_one_dtype(param, grad, velocity)
    lacking_if(rescale_grad != 1 or not mu, "momentum of 0, or with rescale_grad")
    decay = regularization_coeff if regularization_method == "l2_decay" else 0
    return on(
        "sgd_",
        param,
        grad,
        velocity,
        lr=learning_rate,
        momentum=mu,
        weight_decay=decay,
        nesterov=use_nesterov,
    )


@op_types(
    {"adam": "adam_", "adamw": "adamw_"}, gives="ParamOut Moment1Out Moment2Out Beta1PowOut Beta2PowOut"
)
def adam(
    op: str,
    on: Steps,
    param: Tensor,
    grad: Tensor,
    moment1: Tensor,
    moment2: Tensor,
    beta1_pow: Tensor,
    beta2_pow: Tensor,
    *,
    learning_rate: Number,
    skip_update: bool = False,
    beta1: float = _BETA1,
    beta2: float = _BETA2,
    epsilon: float = _EPSILON,
    lr_ratio: float = 1.0,
    coeff: float = _DECAY,
    with_decay: bool = False,
    use_global_beta_pow: bool = False,
) -> Any:
    lacking_if(skip_update, "step that is skipped")
    _require_one_dtype(param, grad, moment1, moment2)
    # Paddle is given the powers, which need not be those of any step. These factors turn step 1 into them.
    first = (1 - beta1) / (1 - beta1_pow.values.item())
    second = math.sqrt((1 - beta2_pow.values.item()) / (1 - beta2))
    attrs = {"lr": learning_rate * lr_ratio * first * second, "eps": epsilon * second}
    attrs["weight_decay"] = with_decay * coeff / (first * second)
    updated = on(op, param, grad, moment1, moment2, beta1=beta1, beta2=beta2, step=1, **attrs)
    powers = [] if use_global_beta_pow else [(beta1_pow, beta1), (beta2_pow, beta2)]
    return *updated, *(partial(on.host, "multiply", power, on.attr(beta, power)) for power, beta in powers)
