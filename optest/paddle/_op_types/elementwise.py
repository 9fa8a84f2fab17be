"""Op types that work on each element."""

import math
from functools import reduce
from typing import Any

import numpy as np

from optest.paddle._steps import Steps
from optest.paddle._table import Dtype, Number, lacking_if, op_type, op_types
from optest.paddle._tensor import Tensor, given

_BINARY = {"add": "add", "sub": "subtract", "mul": "multiply", "div": "divide", "pow": "pow"}
_BINARY |= {"max": "maximum", "min": "minimum", "mod": "remainder", "floordiv": "floor_divide"}
_COMPARISONS = {"less_than": "less", "greater_than": "greater"}
_COMPARISONS |= {name: name for name in ("equal", "not_equal", "less_equal", "greater_equal")}
_RENAMED = {"logsigmoid": "log_sigmoid", "rint": "round"}
_RENAMED |= {f"{name}_v2": name for name in ("isnan", "isinf", "isfinite")}


@op_types({f"elementwise_{name}": op for name, op in _BINARY.items()} | _COMPARISONS | {"grad_add": "add"})
def binary(op: str, on: Steps, x: Tensor, y: Tensor, *, axis: int = -1) -> Any:
    """The operand of lower rank lines up with the other's axes from `axis` on."""
    rank = max(x.ndim, y.ndim)

    def aligned(one: Tensor) -> Tensor:
        if axis == -1 or one.ndim == rank:
            return one
        start = axis if axis >= 0 else abs(x.ndim - y.ndim) + axis + 1
        return one.reshape(*one.shape[: rank - start], *[1] * (rank - start - one.ndim))

    lacking_if(x.dtype != y.dtype, f"{op} of {x.dtype} and {y.dtype}")
    return on(op, aligned(x), aligned(y))


@op_types(_RENAMED)
def renamed(op: str, on: Steps, x: Tensor) -> Any:
    return on(op, x)


@op_type("atan2")
def atan2(on: Steps, x1: Tensor, x2: Tensor) -> Any:
    return on("atan2", x1, x2)


@op_types({"bitwise_left_shift": "shift_left", "bitwise_right_shift": "shift_right"})
def shift(op: str, on: Steps, x: Tensor, y: Tensor, *, is_arithmetic: bool = True) -> Any:
    lacking_if(
        op == "shift_right" and not is_arithmetic and x.dtype.kind == "i", "logical shift to the right"
    )
    return on(op, x, y)


@op_type("sum", applies=lambda inputs, _: any(isinstance(one, list) for one in inputs.values()))
def add_all(on: Steps, x: list[Tensor]) -> Any:
    """An empty tensor counts for nothing, whatever its shape."""
    terms = [one for one in x if one.values.size] or x[:1]
    terms += [given(np.zeros_like(terms[0].values))] * (len(terms) == 1)
    return reduce(lambda total, term: on("add", total, term), terms)


@op_type("scale")
def scale(
    on: Steps, x: Tensor, *, scale: Number = 1.0, bias: Number = 0.0, bias_after_scale: bool = True
) -> Any:
    factor, shift = on.attr(scale, x), on.attr(bias, x)
    if not bias:
        return on("multiply", x, factor)
    if bias_after_scale:
        return on("add", on("multiply", x, factor), shift)
    return on("multiply", on("add", x, shift), factor)


@op_type("increment")
def increment(on: Steps, x: Tensor, *, step: float = 1.0) -> Any:
    return on("add", x, on.attr(step, x))


@op_type("pow")
def power(on: Steps, x: Tensor, *, factor: Number = 1.0) -> Any:
    lacking_if(x.dtype.kind in "iu" and factor % 1, "fractional power of an integer")
    return on("pow", x, on.attr(factor, x))


@op_type("clip")
def clip(on: Steps, x: Tensor, *, min: float | None = None, max: float | None = None) -> Any:
    low, high = (int(one) if one is not None and x.dtype.kind in "iu" else one for one in (min, max))
    return on("clip", x, min=low, max=high)


@op_type("cast")
def cast(on: Steps, x: Tensor, *, out_dtype: Dtype, in_dtype: Dtype = None) -> Any:
    return on("cast", x, dtype=out_dtype)


@op_type("round")
def round_(on: Steps, x: Tensor, *, decimals: int = 0) -> Any:
    lacking_if(decimals, "round with decimals")
    return on("round", x)


@op_type("gelu")
def gelu(on: Steps, x: Tensor, *, approximate: bool = False) -> Any:
    return on("gelu", x, approximate="tanh" if approximate else "none")


@op_type("leaky_relu")
def leaky_relu(on: Steps, x: Tensor, *, alpha: float) -> Any:
    return on("leaky_relu", x, negative_slope=alpha)


@op_types({"elu": "elu", "celu": "celu"})
def elu(op: str, on: Steps, x: Tensor, *, alpha: float = 1.0, scale: float = 1.0) -> Any:
    lacking_if(scale != 1, f"{op} with a scale")
    return on(op, x, alpha=alpha)


@op_type("selu")
def selu(on: Steps, x: Tensor, *, scale: float, alpha: float) -> Any:
    is_usual = math.isclose(scale, 1.050701, rel_tol=1e-7) and math.isclose(alpha, 1.6732632, rel_tol=1e-7)
    if is_usual and x.dtype != np.float64:  # In which the attrs' rounding would show.
        return on("selu", x)
    return on("multiply", on("elu", x, alpha=alpha), on.attr(scale, x))


@op_type("relu6")
def relu6(on: Steps, x: Tensor, *, threshold: float = 6.0) -> Any:
    return on("hardtanh", x, min_val=0.0, max_val=threshold)


@op_type("brelu")
def brelu(on: Steps, x: Tensor, *, t_min: float = 0.0, t_max: float = 24.0) -> Any:
    return on("hardtanh", x, min_val=t_min, max_val=t_max)


@op_type("hard_sigmoid")
def hard_sigmoid(on: Steps, x: Tensor, *, slope: float = float(np.float32(0.2)), offset: float = 0.5) -> Any:
    if (slope, offset) == (np.float32(1 / 6), 0.5) and x.dtype != np.float64:
        return on("hardsigmoid", x)
    line = on("add", on("multiply", x, on.attr(slope, x)), on.attr(offset, x))
    return on("hardtanh", line, min_val=0.0, max_val=1.0)


@op_type("hard_swish")
def hard_swish(
    on: Steps, x: Tensor, *, threshold: float = 6.0, scale: float = 6.0, offset: float = 3.0
) -> Any:
    lacking_if((threshold, scale, offset) != (6, 6, 3), "hardswish with another threshold, scale or offset")
    return on("hardswish", x)


@op_type("swish")
def swish(on: Steps, x: Tensor, *, beta: float = 1.0) -> Any:
    lacking_if(beta != 1, "swish with a beta")
    return on("silu", x)


@op_type("mish")
def mish(on: Steps, x: Tensor, *, threshold: float = 20.0) -> Any:
    lacking_if(threshold < 20 and (np.abs(x.values) > threshold).any(), "mish with a threshold")
    return on("mish", x)


@op_type("softplus")
def softplus(on: Steps, x: Tensor, *, beta: float = 1.0, threshold: float = 20.0) -> Any:
    scaled = x if beta == 1 else on("multiply", x, on.attr(beta, x))
    curve = on("softplus", scaled)
    curve = curve if beta == 1 else on("divide", curve, on.attr(beta, x))
    is_past = scaled.values > threshold
    return on("where", is_past, x, curve) if threshold < 20 and is_past.any() else curve


@op_type("softshrink")
def softshrink(on: Steps, x: Tensor, *, lambda_: float = 0.5, threshold: float | None = None) -> Any:
    return on("softshrink", x, lambd=lambda_ if threshold is None else threshold)


@op_type("prelu")
def prelu(on: Steps, x: Tensor, alpha: Tensor, *, mode: str = "all", data_format: str = "NCHW") -> Any:
    slopes = alpha.reshape(-1)
    if mode == "element":
        return on("prelu", x.reshape(x.shape[0], -1), slopes).reshape(*x.shape)
    if mode == "channel" and data_format.endswith("C") and x.ndim > 2:
        return on("prelu", x.moveaxis(-1, 1), slopes).moveaxis(1, -1)
    return on("prelu", x, slopes)


@op_type("swiglu")
def swiglu(on: Steps, x: Tensor, y: Tensor | None = None) -> Any:
    half = x.shape[-1] // 2
    return on("swiglu", x, y) if y else on("swiglu", x[..., :half], x[..., half:])


@op_type("masked_fill")
def masked_fill(on: Steps, x: Tensor, mask: Tensor, *, value: Number) -> Any:
    return on("masked_fill", x.broadcast_to(np.broadcast_shapes(x.shape, mask.shape)), mask, value=value)


@op_type("dropout", gives="Out Mask")
def dropout(
    on: Steps,
    x: Tensor,
    *,
    dropout_prob: float,
    is_test: bool = False,
    dropout_implementation: str = "downgrade_in_infer",
    seed: int = 0,
) -> Any:
    """Devices pack the mask in ways of their own."""
    keeps_the_mean = dropout_implementation == "upscale_in_train"
    out, _ = on("dropout", x, p=0.0 if is_test else dropout_prob, seed=seed)
    if keeps_the_mean or not dropout_prob:
        return out
    return on("multiply", out, on.attr(1 - dropout_prob, x))
