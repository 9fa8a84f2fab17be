"""PyTorch's ops as calls of the built-in specs.

A rule gets the op's arguments by their names in its schema, and `result`. It returns the spec's op with its
inputs and attrs, or None for a use that the spec does not cover.
"""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch

from optest._libraries.torch_tensors import name_of_dtype

Use = tuple[str, dict[str, Any]] | None
Rule = Callable[[Any], Use]

_UNARY = (
    *("abs", "ceil", "cos", "erf", "exp", "expm1", "floor", "hardswish", "log", "log1p", "log_sigmoid"),
    *("reciprocal", "relu", "rsqrt", "sigmoid", "sign", "silu", "sin", "sqrt", "tanh"),
)
_BINARY = {
    **{
        name: name for name in ("add", "floor_divide", "fmod", "logaddexp", "maximum", "minimum", "remainder")
    },
    **{
        "sub": "subtract",
        "mul": "multiply",
        "div": "divide",
        "true_divide": "divide",
        "eq": "equal",
        "lt": "less",
    },
}
_RESHAPES = ("view", "reshape", "view_as", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze")
_REDUCTIONS = ("none", "mean", "sum")


def _plain(op: str, call: Any, **renamed: str) -> Use:
    """With `self` for x, and other arguments under the spec's names."""
    return op, {"x": call.self} | {ours: getattr(call, theirs) for ours, theirs in renamed.items()}


def _binary(op: str, call: Any) -> Use:
    if getattr(call, "alpha", 1) != 1 or getattr(call, "rounding_mode", None):
        return None
    return op, {"x": call.self, "y": call.other}


def _reduction(op: str, call: Any) -> Use:
    if hasattr(call, "other"):
        return _binary(f"{op}imum", call)
    axis = getattr(call, "dim", None)
    return op, {
        "x": call.self,
        "axis": None if axis == [] else axis,
        "keepdims": getattr(call, "keepdim", False),
    }


def _variance(call: Any) -> Use:
    correction = getattr(call, "correction", getattr(call, "unbiased", None))
    use = _reduction("var", call)
    return use and ("var", use[1] | {"correction": 1 if correction is None else correction + 0})


def _row_norm(op: str, call: Any) -> Use:
    eps = torch.finfo(call.input.dtype).eps if call.eps is None else call.eps
    bias = {"bias": call.bias} if op == "layer_norm" else {}
    given = {"x": call.input, "weight": call.weight, **bias, "eps": eps}
    if (count := len(call.normalized_shape)) > 1:
        given = {name: one.flatten(-count) if torch.is_tensor(one) else one for name, one in given.items()}
    return op, given


def _batch_norm(call: Any) -> Use:
    statistics = {} if call.training else {"mean": call.running_mean, "var": call.running_var}
    return "batch_norm", {
        "x": call.input,
        **statistics,
        "weight": call.weight,
        "bias": call.bias,
        "eps": call.eps,
    }


def _convolution(op: str, call: Any) -> Use:
    names = ("weight", "bias", "stride", "padding", "dilation", "groups", "output_padding")
    given = {name: _one_or_pair(getattr(call, name)) for name in names if hasattr(call, name)}
    return op, {"x": _with_rank(call.input, 4)} | given


def _pool(op: str, call: Any) -> Use:
    given = {name: _one_or_pair(one) for name, one in vars(call).items() if name not in ("self", "result")}
    return op, {"x": _with_rank(call.self, 4)} | given


def _attention(call: Any) -> Use:
    tensors = {"q": call.query, "k": call.key, "v": call.value, "mask": call.attn_mask}
    if call.dropout_p or call.query.ndim > 4 or call.query.shape[:-3] != call.key.shape[:-3]:
        return None
    given = {name: one if one is None else _with_rank(one, 4) for name, one in tensors.items()}
    return "attention", given | {"causal": call.is_causal, "scale": call.scale}


def _cross_entropy(call: Any) -> Use:
    if call.self.ndim != 2 or call.target.is_floating_point():
        return None
    given = {name: getattr(call, name) for name in ("target", "weight", "ignore_index", "label_smoothing")}
    return "cross_entropy", {"logits": call.self, **given, "reduction": _REDUCTIONS[call.reduction]}


def _embedding(call: Any) -> Use:
    padding = None if call.padding_idx < 0 else call.padding_idx
    flags = {"sparse": call.sparse, "scale_grad_by_freq": call.scale_grad_by_freq}
    return "embedding", {"x": call.indices, "weight": call.weight, "padding_idx": padding, **flags}


def _addmm(call: Any) -> Use:
    is_linear = call.self.shape == call.result.shape[1:] and call.alpha == call.beta == 1
    return ("linear", {"x": call.mat1, "weight": call.mat2.t(), "bias": call.self}) if is_linear else None


def _transpose(call: Any) -> Use:
    order = list(getattr(call, "dims", range(call.self.ndim)))
    first, second = getattr(call, "dim0", 0), getattr(call, "dim1", -1)
    if order and not hasattr(call, "dims"):
        order[first], order[second] = order[second], order[first]
    return "transpose", {"x": call.self, "perm": [axis % len(order) for axis in order]}


def _slice(call: Any) -> Use:
    start, stop, step = slice(call.start, call.end, call.step).indices(call.self.shape[call.dim])
    return "slice", {"x": call.self, "axis": call.dim, "start": start, "stop": stop, "step": step}


def _split(call: Any) -> Use:
    return "split", {
        "x": call.self,
        "axis": call.dim,
        "sections": [one.shape[call.dim] for one in call.result],
    }


def _cast(call: Any) -> Use:
    dtype = name_of_dtype(call.result.dtype)
    return None if call.result.dtype == call.self.dtype else ("cast", {"x": call.self, "dtype": dtype})


def _pad(call: Any) -> Use:
    pairs = [call.pad[at : at + 2] for at in range(0, len(call.pad), 2)][::-1]
    widths = [0] * (2 * call.self.ndim - len(call.pad)) + [width for pair in pairs for width in pair]
    given = {"x": call.self, "widths": widths, "mode": call.mode, "value": call.value or 0}
    return ("pad", given) if min(widths, default=0) >= 0 else None


def _resize(mode: str, call: Any) -> Use:
    x, size = getattr(call, "input", None), call.result.shape[2:]
    if x is None or any(
        scale * old != new
        for scale, old, new in zip(call.scale_factors or (), x.shape[2:], size, strict=False)
    ):
        return None
    return "interpolate", {
        "x": x,
        "size": list(size),
        "mode": mode,
        "align_corners": getattr(call, "align_corners", False),
    }


def _one_or_pair(value: Any) -> Any:
    return value if not isinstance(value, list) else value[0] if len(set(value)) == 1 else value or None


def _with_rank(tensor: torch.Tensor, rank: int) -> torch.Tensor:
    return tensor[(None,) * (rank - tensor.ndim)] if tensor.ndim < rank else tensor


RULES: dict[str, Rule] = {
    **{name: partial(_plain, name) for name in _UNARY},
    **{name: partial(_binary, op) for name, op in _BINARY.items()},
    **{name: partial(_plain, name, axis="dim") for name in ("softmax", "log_softmax", "glu")},
    **{name: partial(_plain, name, axis="dim") for name in ("cumsum", "cumprod", "logcumsumexp")},
    **{name: partial(_plain, name, axis="dim", index="index") for name in ("gather", "index_select")},
    **{name: partial(_reduction, name) for name in ("sum", "mean", "prod", "max", "min", "logsumexp")},
    **{name: partial(_reduction, name) for name in ("argmax", "argmin")},
    **{f"a{name}": partial(_reduction, name) for name in ("max", "min")},
    **{name: partial(_row_norm, name) for name in ("layer_norm", "rms_norm")},
    **{name: partial(_convolution, name) for name in ("conv2d", "conv_transpose2d")},
    **{name: partial(_pool, name) for name in ("max_pool2d", "avg_pool2d", "adaptive_avg_pool2d")},
    **{f"upsample_{mode}2d": partial(_resize, mode) for mode in ("nearest", "bilinear")},
    **dict.fromkeys(["mm", "bmm"], partial(_plain, "matmul", y="mat2")),
    **dict.fromkeys(["transpose", "permute", "t"], _transpose),
    **dict.fromkeys(["split", "split_with_sizes", "chunk"], _split),
    **dict.fromkeys(["to", "_to_copy", "type_as"], _cast),
    **dict.fromkeys(_RESHAPES, lambda call: ("reshape", {"x": call.self, "shape": list(call.result.shape)})),
    **dict.fromkeys(
        ["cat", "concat"],
        lambda call: ("concat", {"xs": [one for one in call.tensors if one.shape != (0,)], "axis": call.dim}),
    ),
    "neg": partial(_plain, "negative"),
    "matmul": partial(_plain, "matmul", y="other"),
    "pow": partial(_plain, "pow", y="exponent"),
    "gelu": partial(_plain, "gelu", approximate="approximate"),
    "leaky_relu": partial(_plain, "leaky_relu", negative_slope="negative_slope"),
    "celu": partial(_plain, "celu", alpha="alpha"),
    "tril": partial(_plain, "tril", diagonal="diagonal"),
    "flip": partial(_plain, "flip", axis="dims"),
    "sort": partial(_plain, "sort", axis="dim", descending="descending"),
    "topk": partial(_plain, "topk", k="k", axis="dim", largest="largest"),
    "scatter_add": partial(_plain, "scatter_add", axis="dim", index="index", src="src"),
    "clamp": partial(_plain, "clip", min="min", max="max"),
    "hardtanh": partial(_plain, "clip", min="min_val", max="max_val"),
    "relu6": lambda call: ("clip", {"x": call.self, "min": 0, "max": 6}),
    "square": lambda call: ("pow", {"x": call.self, "y": 2}),
    "round": lambda call: None if getattr(call, "decimals", 0) else _plain("round", call),
    "elu": lambda call: _plain("elu", call, alpha="alpha") if call.scale == call.input_scale == 1 else None,
    "softplus": lambda call: _plain("softplus", call) if (call.beta, call.threshold) == (1, 20) else None,
    "rsub": lambda call: _binary(
        "subtract", SimpleNamespace(self=call.other, other=call.self, alpha=call.alpha)
    ),
    "gt": lambda call: ("less", {"x": call.other, "y": call.self}),
    "where": lambda call: ("where", {"condition": call.condition, "x": call.self, "y": call.other}),
    "masked_fill": lambda call: ("where", {"condition": call.mask, "x": call.value, "y": call.self}),
    "expand": lambda call: ("broadcast_to", {"x": call.self, "shape": list(call.result.shape)}),
    "linear": lambda call: ("linear", {"x": call.input, "weight": call.weight, "bias": call.bias}),
    "dropout": lambda call: ("dropout", {"x": call.input, "p": call.p}) if call.train and call.p else None,
    "group_norm": lambda call: (
        "group_norm",
        {
            "x": call.input,
            "weight": call.weight,
            "bias": call.bias,
            "groups": call.num_groups,
            "eps": call.eps,
        },
    ),
    "var": _variance,
    "batch_norm": _batch_norm,
    "scaled_dot_product_attention": _attention,
    "cross_entropy_loss": _cross_entropy,
    "embedding": _embedding,
    "addmm": _addmm,
    "slice": _slice,
    "pad": _pad,
}
