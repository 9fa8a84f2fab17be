from typing import NamedTuple

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import merged
from optest.backends._array_kernels._support.small import decoded
from optest.backends._families import Family
from optest.backends._precision import FLOAT8_NAMES
from optest.backends._rules import Plan, floating, has_rank, has_shape, require, rule, same_dtype
from optest.backends._types import Array, Gradients

kernels = Family()


def _dtype_among(names: tuple[str, ...], **dtypes: np.dtype) -> None:
    for name, dtype in dtypes.items():
        if dtype.name not in names:
            raise TypeError(f"{name} must be {' or '.join(names)}, not {dtype}")


def _matrices(x: Array, y: Array) -> None:
    has_rank(2, x=x, y=y)
    require(x.shape[1] == y.shape[0], f"shapes {x.shape} and {y.shape} differ in the contracted extent")


@rule("int8_matmul")
def int8_matmul_rule(x: Array, y: Array) -> None:
    _dtype_among(("int8", "uint8"), x=x.dtype)
    _dtype_among(("int8",), y=y.dtype)
    _matrices(x, y)


@kernels.op("int8_matmul")
def int8_matmul(xp: Namespace, x: Array, y: Array) -> Array:
    # BLAS is far faster than an integer product, and float64 holds every such sum.
    return (x.astype(xp.float64) @ y.astype(xp.float64)).astype(xp.int64).astype(xp.int32)


class Spans(NamedTuple):
    """How many of an operand's elements share a scale: across the sum, and along it."""

    across: int
    along: int


@rule("scaled_matmul")
def scaled_matmul_rule(
    x: Array, y: Array, x_scale: Array, y_scale: Array, bias: Array, *, block_size: int, out_dtype: np.dtype
) -> Plan:
    """`depth` is the length of the runs of terms that share both their scales."""
    _dtype_among(FLOAT8_NAMES, x=x.dtype, y=y.dtype)
    _dtype_among(("float32",), x_scale=x_scale.dtype, y_scale=y_scale.dtype)
    _dtype_among(("float32", "bfloat16", "float16"), out_dtype=out_dtype)
    if bias is not None:
        _dtype_among((out_dtype.name,), bias=bias.dtype)
    _matrices(x, y)
    has_shape(y.shape[1:], bias=bias)
    require(block_size > 0, f"block_size must be positive, not {block_size}")
    x_spans = _spans("x_scale", x_scale.shape, x.shape, block_size)
    y_spans = _spans("y_scale", y_scale.shape[::-1], y.shape[::-1], block_size)
    return {"x_spans": x_spans, "y_spans": y_spans, "depth": min(x_spans.along, y_spans.along)}


def _spans(name: str, counts: tuple[int, ...], extents: tuple[int, ...], block_size: int) -> Spans:
    """Both shapes have the contracted axis last."""
    require(len(counts) in (0, 2), f"{name} must be a scalar or a matrix")
    spans = []
    for count, extent, may_be_each in zip(counts or (1, 1), extents, (True, False), strict=True):
        choices = {-(-extent // block_size): block_size, 1: max(extent, 1)}
        choices |= {extent: 1} if may_be_each else {}
        require(count in choices, f"{name} has {count} scales for {extent} elements, not {sorted(choices)}")
        spans.append(choices[count])
    return Spans(*spans)


@kernels.op("scaled_matmul")
def scaled_matmul(
    xp: Namespace,
    x: Array,
    y: Array,
    x_scale: Array,
    y_scale: Array,
    bias: Array,
    *,
    x_spans: Spans,
    y_spans: Spans,
    depth: int,
    out_dtype: np.dtype,
) -> Array:
    (m, k), n = x.shape, y.shape[1]
    left, right = decoded(xp, x), decoded(xp, y)
    of_rows = xp.atleast_2d(x_scale)[xp.arange(m) // x_spans.across]
    of_columns = xp.atleast_2d(y_scale)[:, xp.arange(n) // y_spans.across]
    out = xp.zeros((m, n), xp.float32)
    for start in range(0, k, depth):
        unscaled = left[:, start : start + depth] @ right[start : start + depth]
        out += unscaled * of_rows[:, start // x_spans.along, None] * of_columns[start // y_spans.along]
    return (out if bias is None else out + bias).astype(out_dtype, copy=False)


@rule("int4_matmul")
def int4_matmul_rule(x: Array, weight: Array, scale: Array, zero_point: Array, *, group_size: int) -> Plan:
    """`middle` stands for an absent zero point."""
    floating(x=x, scale=scale)
    _dtype_among(("int4", "uint4"), weight=weight.dtype)
    same_dtype(weight=weight, zero_point=zero_point)
    has_rank(2, weight=weight)
    require(x.shape[-1:] == weight.shape[1:], f"x is {x.shape}, but weight is [out, in] = {weight.shape}")
    require(group_size > 0, f"group_size must be positive, not {group_size}")
    has_shape((weight.shape[0], -(-weight.shape[1] // group_size)), scale=scale, zero_point=zero_point)
    return {"middle": 8 if weight.dtype.name == "uint4" else 0}


def _dequantised(
    xp: Namespace, weight: Array, scale: Array, zero_point: Array, group_size: int, middle: int
) -> Array:
    (n, k), groups = weight.shape, scale.shape[1]
    width = min(group_size, k)
    steps = xp.zeros((n, groups * width), scale.dtype)
    steps[:, :k] = decoded(xp, weight)
    steps = steps.reshape(n, groups, width)
    steps -= middle if zero_point is None else decoded(xp, zero_point)[:, :, None]
    steps *= scale[:, :, None]
    return steps.reshape(n, groups * width)[:, :k]


@kernels.op("int4_matmul")
def int4_matmul(
    xp: Namespace, x: Array, weight: Array, scale: Array, zero_point: Array, *, group_size: int, middle: int
) -> Array:
    out = merged(x, 0, -1) @ _dequantised(xp, weight, scale, zero_point, group_size, middle).T
    return out.reshape(*x.shape[:-1], weight.shape[0])


@kernels.grad("int4_matmul")
def int4_matmul_grad(
    xp: Namespace,
    dout: Array,
    x: Array,
    weight: Array,
    scale: Array,
    zero_point: Array,
    *,
    group_size: int,
    middle: int,
) -> Gradients:
    dx = merged(dout, 0, -1) @ _dequantised(xp, weight, scale, zero_point, group_size, middle)
    return {"x": dx.reshape(x.shape)}
