"""PyTorch's ops in NumPy, for traced arrays. Each rule takes its op's arguments, and returns new arrays.

An op that is not here is broken down by PyTorch into some that are.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from optest._libraries import formulas
from optest._libraries.torch_tensors import tensor_of
from optest._trace.array import bare

# These only rearrange, pick or repeat elements, as views do, so PyTorch itself can do the same to cells.
MOVES = {
    *("clone", "_unsafe_view", "lift_fresh", "flip", "roll", "repeat", "tril", "triu", "diag_embed"),
    *("index", "index_select", "gather", "take", "masked_select", "embedding", "unsafe_split"),
    *("index_copy", "masked_scatter", "slice_scatter", "select_scatter", "im2col", "pixel_shuffle"),
    *("slice_backward", "select_backward"),
}
# These take only a shape from their first operand.
MAKERS = {
    *("zeros_like", "ones_like", "empty_like", "full_like"),
    *("new_zeros", "new_ones", "new_empty", "new_full"),
}

_SAME_NAME = ("log2", "log10", "reciprocal", "logaddexp", "hypot")
_UNROUNDED = ("trunc", "maximum", "minimum", "fmax", "fmin", "copysign", "remainder", "fmod")

RULES: dict[str, Callable[..., Any]] = {
    **formulas.ELEMENTWISE,
    **{name: getattr(np, name) for name in (*_SAME_NAME, *_UNROUNDED)},
    **{"sgn": np.sign, "sigmoid": formulas.logistic, "gelu": formulas.gelu},
    **dict.fromkeys(["mm", "bmm", "mv", "dot"], np.matmul),
    "round": np.round,
    "add": lambda a, b, alpha=1: a + _times(alpha, b),
    "sub": lambda a, b, alpha=1: a - _times(alpha, b),
    "rsub": lambda a, b, alpha=1: b - _times(alpha, a),
    "silu": lambda x: x * formulas.logistic(x),
    "relu": lambda x: np.maximum(x, 0),
    "clamp": lambda x, low=None, high=None: np.clip(x, low, high),
    "clamp_min": np.maximum,
    "clamp_max": np.minimum,
    "where": np.where,
    "masked_fill": lambda x, mask, value: np.where(mask, value, x),
    "_to_copy": lambda x, **_: formulas.cast(x),
    "pow": lambda x, exponent: (
        np.square(x) if type(exponent) is int and exponent == 2 else np.power(x, exponent)
    ),
    "copy": lambda x, source, non_blocking=False: np.broadcast_to(source, x.shape).copy(),
    "fill": lambda x, value: np.broadcast_to(value, x.shape).copy(),
    "zero": lambda x: np.zeros(x.shape),
    "cat": lambda parts, dim=0: np.concatenate([one for one in parts if one.shape != (0,)] or parts, dim),
    "stack": np.stack,
    "addmm": lambda c, a, b, beta=1, alpha=1: _times(alpha, a @ b) + (_times(beta, c) if beta else 0),
    "cumsum": lambda x, dim, dtype=None: np.cumsum(x, dim).reshape(x.shape),
    "cumprod": lambda x, dim, dtype=None: np.cumprod(x, dim).reshape(x.shape),
    "logcumsumexp": lambda x, dim: np.logaddexp.accumulate(x, dim),
    "logsumexp": lambda x, dim, keepdim=False: formulas.logsumexp(x, _axes(x, dim), keepdim),
    "_softmax": lambda x, dim, _: formulas.softmax(x, _axes(x, dim)),
    "_log_softmax": lambda x, dim, _: formulas.log_softmax(x, _axes(x, dim)),
}
RULES["baddbmm"] = RULES["addmv"] = RULES["addmm"]

_ONLY_COMPLEX: dict[str, Callable[..., Any]] = {
    **{"_conj": np.conj, "conj_physical": np.conj, "_conj_physical": np.conj, "_neg_view": np.negative},
    **{"angle": np.angle, "complex": formulas.from_parts, "vdot": np.vdot},
    "polar": lambda modulus, angle: modulus * np.exp(1j * angle),
    "view_as_real": lambda x: np.stack([x.real, x.imag], -1),
    "view_as_complex": lambda x: formulas.from_parts(x[..., 0], x[..., 1]),
}
RULES.update(_ONLY_COMPLEX)
# The rules that hold for complex numbers. Other ops on those are run by PyTorch, and not followed.
FOR_COMPLEX = {
    *_ONLY_COMPLEX,
    *formulas.ELEMENTWISE,
    *("sgn", "sigmoid", "silu", "reciprocal", "add", "sub", "rsub", "div", "pow", "where", "masked_fill"),
    *("_to_copy", "copy", "fill", "zero", "cat", "stack", "constant_pad_nd", "index_put", "index_add"),
    *("mm", "bmm", "mv", "dot", "addmm", "baddbmm", "addmv", "scatter_add", "cumsum", "cumprod"),
    *("sum", "mean", "prod", "var", "std", "linalg_vector_norm"),
}


def _rule(*names: str) -> Callable[[Any], Any]:
    return lambda rule: RULES.update(dict.fromkeys(names, rule)) or rule


def _times(factor: Any, x: Any) -> Any:
    return x if factor == 1 else factor * x


def _axes(x: Any, dim: Any) -> Any:
    return None if dim is None or dim == [] or not x.ndim else tuple(np.atleast_1d(dim).tolist())


def _reduction(function: Any, x: Any, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
    return function(x, _axes(x, dim), keepdims=keepdim)


RULES.update(
    {name: partial(_reduction, getattr(np, name)) for name in ("sum", "mean", "prod", "amax", "amin")}
)


def _position(name: str, x: Any, dim: Any = None, keepdim: bool = False) -> Any:
    return getattr(torch, f"arg{name}")(tensor_of(formulas.ranked(x, True)), dim, keepdim).numpy()


def _choice(name: str, x: Any, *arguments: Any, **keywords: Any) -> Any:
    return formulas.chosen(x, _position(name, x, *arguments, **keywords))


def _extreme(name: str, x: Any, dim: Any = None, keepdim: bool = False) -> Any:
    found = _reduction(getattr(np, name), x, dim, keepdim)
    return found if dim is None else (found, _position(name, x, dim, keepdim))


RULES.update({name: partial(_extreme, name) for name in ("max", "min")})
RULES.update({f"arg{name}": partial(_choice, name) for name in ("max", "min")})


@_rule("div")
def _divide(a: Any, b: Any, rounding_mode: str | None = None) -> Any:
    return getattr(np, rounding_mode)(a / b) if rounding_mode else a / b


@_rule("var")
def _variance(x: Any, dim: Any = None, correction: Any = None, keepdim: bool = False) -> Any:
    return np.var(x, _axes(x, dim), ddof=1 if correction is None else correction, keepdims=keepdim)


@_rule("std")
def _deviation(*arguments: Any, **keywords: Any) -> Any:
    return np.sqrt(_variance(*arguments, **keywords))


@_rule("var_mean")
def _variance_and_mean(x: Any, dim: Any = None, correction: Any = None, keepdim: bool = False) -> Any:
    return _variance(x, dim, correction, keepdim), _reduction(np.mean, x, dim, keepdim)


@_rule("linalg_vector_norm")
def _norm(x: Any, order: float = 2, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
    return np.linalg.vector_norm(x, axis=_axes(x, dim), keepdims=keepdim, ord=order)


@_rule("native_layer_norm")
def _layer_norm(x: Any, shape: Any, weight: Any, bias: Any, eps: float) -> Any:
    axes = tuple(range(-len(shape), 0))
    mean = x.mean(axes, keepdims=True)
    centred = x - mean
    scale = 1 / np.sqrt(np.square(centred).mean(axes, keepdims=True) + eps)
    out = centred * scale if weight is None else centred * scale * weight
    return out if bias is None else out + bias, mean, scale


@_rule("_safe_softmax")
def _softmax_or_zeros(x: Any, dim: int, dtype: Any = None) -> Any:
    is_hidden = np.isneginf(bare(x)).all(dim, keepdims=True)
    if not is_hidden.any():
        return formulas.softmax(x, dim)
    return np.where(is_hidden, 0.0, formulas.softmax(np.where(is_hidden, 0.0, x), dim))


@_rule("_scaled_dot_product_flash_attention_for_cpu")
def _attention(q: Any, k: Any, v: Any, dropout_p: float = 0, is_causal: bool = False, **options: Any) -> Any:
    k, v = (np.repeat(one, q.shape[1] // one.shape[1], 1) for one in (k, v))
    scale, mask = options.get("scale"), options.get("attn_mask")
    scores = q @ k.mT * (q.shape[-1] ** -0.5 if scale is None else scale)
    scores = scores if mask is None else scores + mask
    if is_causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=np.bool), scores, -np.inf)
    return _softmax_or_zeros(scores, -1) @ v, formulas.logsumexp(bare(scores), -1, False)


@_rule("nll_loss_forward")
def _picked_loss(x: Any, target: Any, weight: Any, reduction: int, ignore_index: int) -> Any:
    is_kept = target != ignore_index
    classes = np.where(is_kept, target, 0)
    picked = np.take_along_axis(x, classes[..., None], -1)[..., 0]
    losses = np.where(is_kept, -picked if weight is None else -picked * weight[classes], 0.0)
    count = is_kept.sum(dtype=float) if weight is None else np.where(is_kept, weight[classes], 0.0).sum()
    return (losses, losses.sum() / count, losses.sum())[reduction], count


@_rule("convolution")
def _convolution(
    x: Any, weight: Any, bias: Any, stride: Any, padding: Any, dilation: Any, transposed: bool, *rest: Any
) -> Any:
    if transposed:
        return NotImplemented
    stride, padding, dilation = (
        np.broadcast_to(one, x.ndim - 2).tolist() for one in (stride, padding, dilation)
    )
    out = formulas.convolved(x, weight, stride, [(one, one) for one in padding], dilation, rest[-1])
    return out if bias is None else out + bias.reshape(-1, *[1] * (x.ndim - 2))


@_rule("constant_pad_nd")
def _pad(x: Any, pads: Any, value: float = 0) -> Any:
    pairs = [(0, 0)] * (x.ndim - len(pads) // 2) + list(zip(pads[::2], pads[1::2], strict=True))[::-1]
    kept = x[tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in pairs)]
    return np.pad(kept, np.maximum(pairs, 0), constant_values=value)


@_rule("topk")
def _top(x: Any, k: int, dim: int = -1, largest: bool = True, is_sorted: bool = True) -> Any:
    indices = tensor_of(formulas.ranked(x, False)).topk(k, dim, largest, is_sorted)[1].numpy()
    return np.take_along_axis(x, indices, dim), formulas.chosen(x, indices)


@_rule("sort")
def _sort(x: Any, dim: int = -1, descending: bool = False, stable: bool | None = None) -> Any:
    keys = tensor_of(formulas.ranked(x, bool(stable)))
    indices = keys.sort(dim=dim, descending=descending, stable=stable)[1].numpy()
    return np.take_along_axis(x, indices, dim), formulas.chosen(x, indices)


def _put(x: Any, key: Any, source: Any, accumulate: bool) -> Any:
    out = x.copy()
    if accumulate:
        np.add.at(out, key, source)
    else:
        out[key] = source
    return out


@_rule("index_put")
def _index_put(x: Any, indices: Any, source: Any, accumulate: bool = False) -> Any:
    return _put(x, tuple(slice(None) if one is None else one for one in indices), source, accumulate)


@_rule("index_add")
def _index_add(x: Any, dim: int, index: Any, source: Any, alpha: Any = 1) -> Any:
    return _put(x, (*[slice(None)] * (dim % x.ndim), index), _times(alpha, source), True)


@_rule("scatter")
def _scatter(x: Any, dim: int, index: Any, source: Any, reduce: str | None = None) -> Any:
    key = list(np.indices(index.shape, sparse=True))
    key[dim] = index
    used = source[tuple(map(slice, index.shape))] if np.ndim(source) else source
    return NotImplemented if reduce == "multiply" else _put(x, tuple(key), used, reduce == "add")


RULES["scatter_add"] = partial(_scatter, reduce="add")


@_rule("softplus")
def _softplus(x: Any, beta: float = 1, threshold: float = 20) -> Any:
    """Kernels take the logarithm of a rounded 1 + exp(x) as often as log1p."""
    is_linear = bare(x) * beta > threshold
    return np.where(is_linear, x, np.log(1 + np.exp(_times(beta, np.where(is_linear, -math.inf, x)))) / beta)
