"""Faults from public reports on quantised kernels, each beside a twin that is right in another style."""

from functools import partial

import ml_dtypes
import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure

F32 = np.float32
DTYPES = ["int8", "bfloat16", "float32", "float8_e4m3fn", "float4_e2m1fn", "int4", "uint4"]


def int8_matmul(fault, x, y):
    """Pairs of products, as x86 takes them."""
    x, y = x.astype(np.int32), y.astype(np.int32)
    if fault == "sums in float32":
        return (x.astype(F32) @ y.astype(F32)).astype(np.int32)
    if fault == "-128 has no negative":
        return np.abs(x) @ np.where(y == -128, -127, y) - 2 * np.maximum(-x, 0) @ y
    x, y = np.pad(x, ((0, 0), (0, x.shape[1] % 2))), np.pad(y, ((0, len(y) % 2), (0, 0)))
    pairs = x[:, ::2, None] * y[::2] + x[:, 1::2, None] * y[1::2]
    return (pairs.clip(-32768, 32767) if fault == "pairs saturate" else pairs).sum(1, np.int32)


def scaled_matmul(fault, x, y, x_scale, y_scale, bias, *, block_size, out_dtype):
    """Block by block, rounded before the bias is added."""

    def spread(scale, extent):
        scale = np.repeat(scale, 1 if len(scale) == extent else block_size, 0)[:extent]
        return scale[:1] if len(scale) < extent else scale

    (m, k), n = x.shape, y.shape[1]
    x, y = x.astype(F32), y.astype(F32)
    if fault == "subnormals are flushed":
        y = np.where(np.abs(y) < 2.0**-6, F32(0), y)
    of_rows, of_columns = spread(np.atleast_2d(x_scale), m), spread(np.atleast_2d(y_scale).T, n).T
    out, depth = np.zeros((m, n), F32), k if len(of_columns) == 1 else block_size
    for block, start in enumerate(range(0, k, depth or 1)):
        sums = x[:, start : start + depth] @ y[start : start + depth]
        if fault == "a short last block takes the scale before it" and start + depth > k:
            block -= 1
        scale = of_rows[:, block, None] * of_columns[block]
        if fault == "sums are rounded before they are scaled":
            sums = sums.astype(out_dtype).astype(F32)
        if fault == "the scales are multiplied in out_dtype":
            scale = scale.astype(out_dtype).astype(F32)
        out = (out / scale + sums) * scale if fault == "it divides by a scale of 0" else out + sums * scale
        if fault == "the running sum is in out_dtype":
            out = out.astype(out_dtype).astype(F32)
    return out.astype(out_dtype) if bias is None else out.astype(out_dtype) + bias


def int4_matmul(fault, x, weight, scale, zero_point, *, group_size):
    """The zero point's share is taken off each group's sum afterwards."""
    middle = 8 if weight.dtype == ml_dtypes.uint4 and fault != "uint4 is taken about 0" else 0
    zero = np.full(scale.shape, middle, F32) if zero_point is None else zero_point.astype(F32)
    if fault == "the difference wraps" and zero_point is not None:
        steps = weight.astype(np.int8) - np.repeat(zero.astype(np.int8), group_size, 1)[:, : x.shape[-1]]
        weight, zero = (steps + 8) % 16 - 8, 0 * zero
    codes = (weight.view(np.uint8) & 15 if fault == "the sign is not extended" else weight).astype(F32)
    factors = np.abs(scale) if fault == "scales lose their sign" else scale
    out = np.zeros((*x.shape[:-1], len(weight)), F32)
    for group in range(scale.shape[1]):
        part = slice(group * group_size, (group + 1) * group_size)
        own = x[..., part].astype(F32)
        if fault == "a short last group is lost" and group and own.shape[-1] < group_size:
            break
        out += (own @ codes[:, part].T - own.sum(-1)[..., None] * zero[:, group]) * factors[:, group]
        if fault == "the running sum is in the dtype of x":
            out = out.astype(x.dtype).astype(F32)
    return out.astype(x.dtype)


def block_quantize(fault, x, *, block_size, axis, dtype):
    """It gives a block of zeros a scale of 1, and saturates an infinity under a huge one."""
    rows, largest = np.moveaxis(x, axis, -1).astype(F32), float(ml_dtypes.finfo(dtype).max)
    outs, scales = [rows[..., :0].astype(dtype)], [rows[..., :0].astype(np.uint8)]
    for start in range(0, rows.shape[-1], block_size):
        block = rows[..., start : start + block_size]
        seen = block[..., : block_size - (fault == "the maximum misses the last element")]
        peak = (np.fmax if fault == "the maximum drops NaN" else np.maximum).reduce(np.abs(seen), -1)[
            ..., None
        ]
        power = np.floor(np.log2(peak if fault == "the logarithm rounds up" else peak.astype(float)))
        least = -126 if fault == "the least scale is 2^-126" else -127
        top = 120 if fault == "an infinity becomes finite" else 128
        power = np.maximum(np.where(power == np.inf, top, power) - int(np.log2(largest)), least)
        power = np.where(peak == 0, np.nan if fault == "zeros get a scale of NaN" else 0, power)
        steps = block * np.exp2(-np.nan_to_num(power).astype(float))
        if fault == "ties round away from zero":
            steps *= 1 + 2.0**-23
        outs.append((steps if fault == "nothing saturates" else steps.clip(-largest, largest)).astype(dtype))
        scales.append(np.nan_to_num(power + 127, nan=255).astype(np.uint8))
    return tuple(np.moveaxis(np.concatenate(parts, -1), -1, axis) for parts in (outs, scales))


def block_dequantize(fault, x, scale, *, block_size, axis, dtype):
    factors = (scale.astype(np.uint32) << 23).view(F32)
    if fault != "code 0 is zero":
        factors = np.where(scale == 0, F32(2.0**-127), factors)
    if fault != "code 255 is infinity":
        factors = np.where(scale == 255, F32(np.nan), factors)
    if fault == "the scale is rounded to dtype":
        factors = factors.astype(dtype).astype(F32)
    return (x.astype(F32) * np.repeat(factors, block_size, axis).take(range(x.shape[axis]), axis)).astype(
        dtype
    )


FAULTS = {
    (int8_matmul, "int8"): ["pairs saturate", "sums in float32", "-128 has no negative"],
    (scaled_matmul, "float8_e4m3fn"): [
        "subnormals are flushed",
        "a short last block takes the scale before it",
        "sums are rounded before they are scaled",
        "the scales are multiplied in out_dtype",
        "it divides by a scale of 0",
        "the running sum is in out_dtype",
    ],
    (int4_matmul, "bfloat16"): [
        "uint4 is taken about 0",
        "the difference wraps",
        "the sign is not extended",
        "scales lose their sign",
        "a short last group is lost",
        "the running sum is in the dtype of x",
    ],
    (block_quantize, "float32"): [
        "the maximum misses the last element",
        "the maximum drops NaN",
        "the logarithm rounds up",
        "the least scale is 2^-126",
        "an infinity becomes finite",
        "zeros get a scale of NaN",
        "ties round away from zero",
        "nothing saturates",
    ],
    (block_dequantize, "float4_e2m1fn"): [
        "code 0 is zero",
        "code 255 is infinity",
        "the scale is rounded to dtype",
    ],
}


def backend_with(kernel, fault):
    return backend_of(kernel.__name__, np.errstate(all="ignore")(partial(kernel, fault)), dtypes=DTYPES)


@pytest.mark.parametrize(("kernel", "dtype"), FAULTS)
def test_the_twin_passes(kernel, dtype):
    assert_passes(backend_with(kernel, None), kernel.__name__, dtype, effort="quick")


@pytest.mark.parametrize(("kernel", "dtype", "fault"), [(*key, one) for key in FAULTS for one in FAULTS[key]])
def test_the_fault_is_caught_at_quick_effort(kernel, dtype, fault):
    found = first_failure(backend_with(kernel, fault), kernel.__name__, dtype, effort="quick")
    assert found.symptom in ("values", "nan", "inf", "property"), found.message
