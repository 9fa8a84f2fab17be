"""JAX's primitives in NumPy, for plain and traced arrays. A rule takes operands, then parameters."""

import string
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from optest._libraries import formulas
from optest._trace.array import Traced, bare, holds_traced

_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **formulas.ELEMENTWISE,
    **{"add": np.add, "add_any": np.add, "sub": np.subtract, "rem": np.fmod, "pow": np.power},
    **{"max": np.maximum, "min": np.minimum, "is_finite": np.isfinite, "logistic": formulas.logistic},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor, "not": np.invert},
    **dict.fromkeys(["stop_gradient", "copy", "copy_p", "reduce_precision", "name"], lambda x: x),
    "div": lambda a, b: a / b if np.result_type(bare(a), bare(b)).kind in "fc" else (a - np.fmod(a, b)) // b,
    **{"square": np.square, "real": np.real, "imag": np.imag, "conj": np.conj},
    "complex": lambda a, b: formulas.from_parts(a, b) if holds_traced([a, b]) else NotImplemented,
    "clamp": lambda low, x, high: np.minimum(np.maximum(x, low), high),
}
ONLY_REAL = {"max", "min", "reduce_max", "reduce_min", "cummax", "cummin", "cumlogsumexp", "sort", "atan2"}
_REDUCTIONS = {"sum": np.sum, "prod": np.prod, "max": np.max, "min": np.min, "and": np.all, "or": np.any}
_SCANS = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum, "logsumexp": np.logaddexp}

RULES: dict[str, Callable[..., Any]] = {
    **{name: partial(lambda rule, *given, **_: rule(*given), rule) for name, rule in _ELEMENTWISE.items()},
    **{
        f"reduce_{name}": partial(lambda rule, x, axes, **_: rule(x, tuple(axes)), rule)
        for name, rule in _REDUCTIONS.items()
    },
    "integer_pow": lambda x, y: np.square(x) if y == 2 else x**y,
    "reshape": lambda x, new_sizes, dimensions, **_: np.reshape(
        x if dimensions is None else np.transpose(x, dimensions), new_sizes
    ),
    "transpose": lambda x, permutation: np.transpose(x, permutation),
    "squeeze": lambda x, dimensions: np.squeeze(x, tuple(dimensions)),
    "rev": lambda x, dimensions: np.flip(x, tuple(dimensions)),
    "concatenate": lambda *parts, dimension: np.concatenate(parts, dimension),
    "stack": lambda *parts, axis: np.stack(parts, axis),
    "split": lambda x, sizes, axis: np.split(x, np.cumsum(sizes)[:-1], axis),
    "slice": lambda x, start_indices, limit_indices, strides: x[
        tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim))
    ],
    "select_n": lambda which, *cases: reduce(
        lambda chosen, at: np.where(which == at, cases[at], chosen), range(1, len(cases)), cases[0]
    ),
    "argmax": lambda x, axes, index_dtype: formulas.chosen(x, np.argmax(formulas.ranked(x, True), axes[0])),
    "argmin": lambda x, axes, index_dtype: formulas.chosen(x, np.argmin(formulas.ranked(x, True), axes[0])),
}


def _rule(name: str) -> Callable[[Any], Any]:
    return lambda rule: RULES.setdefault(name, rule)


def _scan(ufunc: np.ufunc, x: Any, axis: int, reverse: bool) -> Any:
    return np.flip(ufunc.accumulate(np.flip(x, axis), axis), axis) if reverse else ufunc.accumulate(x, axis)


RULES.update({f"cum{name}": partial(_scan, ufunc) for name, ufunc in _SCANS.items()})


@_rule("convert_element_type")
def _convert(x: Any, **_: Any) -> Any:
    """The result is cast afterwards, as every one is."""
    return formulas.cast(x) if isinstance(x, Traced) else x


@_rule("round")
def _round(x: Any, rounding_method: Any) -> Any:
    return np.rint(x) if rounding_method else np.trunc(x + np.copysign(0.5, bare(x)))


@_rule("broadcast_in_dim")
def _broadcast(x: Any, shape: Any, broadcast_dimensions: Any, **_: Any) -> Any:
    extents = dict(zip(broadcast_dimensions, np.shape(x), strict=True))
    return np.broadcast_to(np.reshape(x, [extents.get(axis, 1) for axis in range(len(shape))]), shape)


@_rule("iota")
def _iota(shape: Any, dimension: int, **_: Any) -> Any:
    return _broadcast(np.arange(shape[dimension]), shape, [dimension])


@_rule("dot_general")
def _dot(a: Any, b: Any, dimension_numbers: Any, **_: Any) -> Any:
    (summed, summed_too), (batch, batch_too) = dimension_numbers
    left, right = list(string.ascii_lowercase[: a.ndim]), list(string.ascii_uppercase[: b.ndim])
    for own, other in zip((*summed, *batch), (*summed_too, *batch_too), strict=True):
        right[other] = left[own]
    free = [letter for letter in left + right if (letter in left) != (letter in right)]
    output = "".join([*(left[axis] for axis in batch), *free])
    return np.einsum(f"{''.join(left)},{''.join(right)}->{output}", a, b, optimize=True)


@_rule("conv_general_dilated")
def _convolution(x: Any, weight: Any, dimension_numbers: Any, padding: Any, **given: Any) -> Any:
    if max(given["lhs_dilation"]) > 1 or given["batch_group_count"] > 1 or np.min(padding) < 0:
        return NotImplemented
    of_x, of_weight, of_out = dimension_numbers
    windows = given["window_strides"], padding, given["rhs_dilation"], given["feature_group_count"]
    out = formulas.convolved(np.transpose(x, of_x), np.transpose(weight, of_weight), *windows)
    return np.transpose(out, np.argsort(of_out))


@_rule("top_k")
def _top(x: Any, k: int, axis: int = -1) -> Any:
    keys = formulas.ranked(x, False)
    indices = np.argsort(-np.nan_to_num(keys, nan=np.inf), axis, kind="stable").take(range(k), axis)
    return np.take_along_axis(x, indices, axis), formulas.chosen(x, indices)


@_rule("sort")
def _sort(*operands: Any, dimension: int, num_keys: int, **_: Any) -> Any:
    keys = formulas.ranked(operands[0], True)
    order = formulas.chosen(operands[0], np.argsort(keys, dimension, kind="stable"))
    return (
        [np.take_along_axis(one, order, dimension) for one in operands] if num_keys == 1 else NotImplemented
    )
