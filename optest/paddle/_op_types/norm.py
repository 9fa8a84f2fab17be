"""Normalisations. No kernel of the catalogue returns their statistics, so the host works those out."""

import math
from typing import Any

import numpy as np

from optest.paddle._op_types.movement import channels_first
from optest.paddle._steps import Steps
from optest.paddle._table import Ints, Number, lacking_if, op_type
from optest.paddle._tensor import Tensor

_EPSILON = float(np.float32(1e-5))


def _like(on: Steps, x: Tensor, *parameters: Tensor | None) -> list[Any]:
    """Paddle keeps them in float32 beside a half type."""
    flat = [one and one.reshape(-1) for one in parameters]
    return [on.host("cast", one, dtype=x.dtype) if one and one.dtype != x.dtype else one for one in flat]


def _statistics(on: Steps, x: Tensor, axis: Any, eps: float | None = None) -> tuple[Any, Any]:
    """The mean, and the variance or, given `eps`, 1 over the deviation."""

    def spread() -> Tensor:
        variance = on.host("var", x, axis=axis)
        return variance if eps is None else on.host("rsqrt", on.host("add", variance, on.attr(eps, x)))

    return lambda: on.host("mean", x, axis=axis), spread


@op_type("layer_norm", gives="Y Mean Variance")
def layer_norm(
    on: Steps,
    x: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    epsilon: float = _EPSILON,
    begin_norm_axis: int = 1,
) -> Any:
    rows = x.reshape(*x.shape[:begin_norm_axis], math.prod(x.shape[begin_norm_axis:]))
    out = on("layer_norm", rows, *_like(on, x, scale, bias), eps=epsilon)
    return out.reshape(*x.shape), *_statistics(on, rows, -1)


@op_type("rms_norm", "fused_rms_norm_ext", gives="y invvar")
def rms_norm(
    on: Steps, x: Tensor, scale: Tensor | None = None, *, normalized_shape: Ints = (), epsilon: Number = 1e-5
) -> Any:
    rows = x.reshape(-1, math.prod(normalized_shape or x.shape[-1:]))
    return on("rms_norm", rows, *_like(on, x, scale), eps=epsilon).reshape(*x.shape)


@op_type("norm", gives="Out Norm")
def unit_length(on: Steps, x: Tensor, *, axis: int, epsilon: float = 1e-10) -> Any:
    """`epsilon` goes under the root, as in rms_norm and unlike in normalize."""
    count = x.shape[axis]
    weight = on.attr(count**-0.5, x).broadcast_to([count])
    out = on("rms_norm", x.moveaxis(axis, -1), weight, eps=epsilon / count).moveaxis(-1, axis)

    def norm() -> Any:
        squares = on.host("sum", on.host("square", x), axis=axis, keepdims=True)
        return on.host("sqrt", on.host("add", squares, on.attr(epsilon, x)))

    return out, norm


@op_type("group_norm", gives="Y Mean Variance")
def group_norm(
    on: Steps,
    x: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    groups: int,
    epsilon: float = _EPSILON,
    data_layout: str = "NCHW",
) -> Any:
    x, back = channels_first(x, data_layout)
    out = on("group_norm", x, *_like(on, x, scale, bias), eps=epsilon, groups=groups)
    return back(out), *_statistics(on, x.reshape(x.shape[0], groups, -1), -1)


@op_type("instance_norm", gives="Y SavedMean SavedVariance")
def instance_norm(
    on: Steps,
    x: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    epsilon: float = _EPSILON,
) -> Any:
    out = on("instance_norm", x, *_like(on, x, scale, bias), eps=epsilon)
    return out, *_statistics(on, x.reshape(math.prod(x.shape[:2]), -1), -1, epsilon)


@op_type("batch_norm", gives="Y MeanOut VarianceOut SavedMean SavedVariance ReserveSpace")
def batch_norm(
    on: Steps,
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    is_test: bool = False,
    momentum: float = float(np.float32(0.9)),
    epsilon: float = _EPSILON,
    data_layout: str = "NCHW",
    use_global_stats: bool = False,
    trainable_statistics: bool = False,
) -> Any:
    x, back = channels_first(x, data_layout)
    operands = x, *_like(on, x, mean, variance, scale, bias)
    if use_global_stats or (is_test and not trainable_statistics):
        return back(on("batch_norm", *operands, eps=epsilon))
    step = on.step("batch_norm_training", *operands, momentum=1 - momentum, eps=epsilon, unbiased=False)
    saved = _statistics(on, x, (0, *range(2, x.ndim)), epsilon)
    return back(step.results["out"]), step.after["running_mean"], step.after["running_var"], *saved


@op_type("clip_by_norm")
def clip_by_norm(on: Steps, x: Tensor, *, max_norm: float) -> Any:
    factor = on.attr(max_norm, x)
    lacking_if(np.isinf(factor.values), f"max_norm past the range of {x.dtype}")
    unit = on("normalize", x.reshape(-1), axis=0, eps=max_norm)
    return on("multiply", unit, factor).reshape(*x.shape)
