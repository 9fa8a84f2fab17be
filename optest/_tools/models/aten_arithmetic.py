"""PyTorch's elementwise ops, reductions and products."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from optest._tools.models.uses import Rule, Use, plain, same_names

_UNARY = """
    abs acos acosh asin asinh atan atanh bitwise_not ceil cos cosh erf erfc erfinv exp exp2 expm1 floor
    hardsigmoid hardswish isfinite isinf isnan lgamma log log10 log1p log2 log_sigmoid logical_not mish
    reciprocal relu rsqrt selu sigmoid sign silu sin sinh sqrt square tan tanh trunc angle
"""
_BINARY = """
    add atan2 bitwise_and bitwise_or bitwise_xor copysign floor_divide fmod hypot logaddexp logical_and
    logical_or logical_xor maximum minimum remainder
"""
_RENAMED_BINARY = {
    "subtract": ["sub"],
    "multiply": ["mul"],
    "divide": ["div", "true_divide"],
    "equal": ["eq"],
    "not_equal": ["ne"],
    "less": ["lt"],
    "less_equal": ["le"],
    "greater": ["gt"],
    "greater_equal": ["ge"],
    "bitwise_and": ["__and__", "__iand__"],
    "bitwise_or": ["__or__", "__ior__"],
    "bitwise_xor": ["__xor__", "__ixor__"],
    "shift_left": ["bitwise_left_shift", "__lshift__"],
    "shift_right": ["bitwise_right_shift", "__rshift__"],
}


def _binary(op: str, call: Any) -> Use:
    if getattr(call, "alpha", 1) != 1 or getattr(call, "rounding_mode", None):
        return None
    return op, {"x": call.self, "y": call.other}


def _over_axes(call: Any) -> dict[str, Any]:
    axis, keepdims = getattr(call, "dim", None), getattr(call, "keepdim", False)
    return {"x": call.self, "axis": None if axis == [] else axis, "keepdims": keepdims}


def _reduction(op: str, call: Any) -> Use:
    return _binary(f"{op}imum", call) if hasattr(call, "other") else (op, _over_axes(call))


def _spread(op: str, call: Any) -> Use:
    correction = getattr(call, "correction", getattr(call, "unbiased", None))
    return op, _over_axes(call) | {"correction": 1 if correction is None else correction + 0}


def _reversed_subtraction(call: Any) -> Use:
    return _binary("subtract", SimpleNamespace(self=call.other, other=call.self, alpha=call.alpha))


RULES: dict[str, Rule] = {
    **same_names(plain, _UNARY),
    **same_names(_binary, _BINARY),
    **{name: partial(_binary, op) for op, names in _RENAMED_BINARY.items() for name in names},
    **same_names(plain, "softmax log_softmax glu cumsum cumprod cummax logcumsumexp", axis="dim"),
    **same_names(_reduction, "sum mean prod max min logsumexp argmax argmin any all count_nonzero"),
    **same_names(_spread, "var std"),
    **dict.fromkeys(["mm", "bmm"], partial(plain, "matmul", y="mat2")),
    "amax": partial(_reduction, "max"),
    "amin": partial(_reduction, "min"),
    "neg": partial(plain, "negative"),
    "matmul": partial(plain, "matmul", y="other"),
    "addmm": partial(plain, "addmm", mat1="mat1", mat2="mat2", beta="beta", alpha="alpha"),
    "pow": partial(plain, "pow", y="exponent"),
    "lerp": partial(plain, "lerp", end="end", weight="weight"),
    "gelu": partial(plain, "gelu", approximate="approximate"),
    "leaky_relu": partial(plain, "leaky_relu", negative_slope="negative_slope"),
    "celu": partial(plain, "celu", alpha="alpha"),
    "prelu": partial(plain, "prelu", weight="weight"),
    "softshrink": partial(plain, "softshrink", lambd="lambd"),
    "hardtanh": partial(plain, "hardtanh", min_val="min_val", max_val="max_val"),
    "nan_to_num": lambda call: (
        "nan_to_num",
        {"x": call.self, "nan": call.nan or 0.0, "posinf": call.posinf, "neginf": call.neginf},
    ),
    "sort": partial(plain, "sort", axis="dim", descending="descending"),
    "topk": partial(plain, "topk", k="k", axis="dim", largest="largest"),
    "clamp": partial(plain, "clip", min="min", max="max"),
    "clamp_min": partial(plain, "clip", min="min"),
    "clamp_max": partial(plain, "clip", max="max"),
    "relu6": lambda call: ("hardtanh", {"x": call.self, "min_val": 0.0, "max_val": 6.0}),
    "round": lambda call: None if getattr(call, "decimals", 0) else plain("round", call),
    "elu": lambda call: plain("elu", call, alpha="alpha") if call.scale == call.input_scale == 1 else None,
    "softplus": lambda call: plain("softplus", call) if (call.beta, call.threshold) == (1, 20) else None,
    "rsub": _reversed_subtraction,
    "where": lambda call: ("where", {"condition": call.condition, "x": call.self, "y": call.other}),
    "linalg_vector_norm": lambda call: ("vector_norm", _over_axes(call) | {"ord": call.ord}),
    "cdist": lambda call: ("cdist", {"x": call.x1, "y": call.x2, "p": call.p}),
}
