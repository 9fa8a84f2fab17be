import math

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.patches import image_of, patches_of
from optest.backends._families import Family
from optest.backends._precision import working_dtype
from optest.backends._rules import Plan, floating, has_rank, require, rule
from optest.backends._types import Array, Gradients
from optest.backends._windows import Pair, Sweep, Window, pair, sweep

kernels = Family()

_TAPS = (2, 3)
_FEW_TAPS = 64  # Up to here a pass for each tap beats one reduction, whose inner loop would be short.


def _pooled(xp: Namespace, ufunc: Array, patches: Array) -> Array:
    down, across = patches.shape[2:4]
    if down * across > _FEW_TAPS:
        return patches.sum(_TAPS) if ufunc is xp.add else patches.max(_TAPS)
    out = patches[:, :, 0, 0].copy()
    for tap in range(1, down * across):
        ufunc(out, patches[:, :, tap // across, tap % across], out=out)
    return out


@rule("max_pool2d")
def max_pool2d_rule(
    x: Array, *, kernel_size: Pair, stride: Pair | None, padding: Pair, dilation: Pair, ceil_mode: bool
) -> Plan:
    floating(x=x)
    has_rank(4, x=x)
    require(min(x.shape[2:]) > 0, f"x {x.shape} has no pixels to pool")
    taps = pair("kernel_size", kernel_size, 1)
    strides = taps if stride is None else pair("stride", stride, 1)
    axes = zip(
        x.shape[2:], taps, strides, pair("dilation", dilation, 1), pair("padding", padding, 0), strict=True
    )
    window = tuple(sweep(*axis, ceil_mode) for axis in axes)
    require(all(2 * axis.padding <= axis.taps for axis in window), "padding exceeds half of kernel_size")
    return {"window": window, "shape": (*x.shape[:2], *(axis.stops for axis in window))}


@kernels.op("max_pool2d")
def max_pool2d(xp: Namespace, x: Array, *, window: Window) -> Array:
    return _pooled(xp, xp.maximum, patches_of(xp, x, window, -math.inf))


@kernels.grad("max_pool2d")
def max_pool2d_grad(xp: Namespace, dout: Array, x: Array, *, window: Window, outputs: Array) -> Gradients:
    patches = patches_of(xp, x, window, math.nan)  # Padding never equals the maximum.
    hits = (patches == outputs.astype(x.dtype)[:, :, None, None]).astype(x.dtype)
    hits *= (dout / xp.maximum(_pooled(xp, xp.add, hits), 1))[:, :, None, None]
    return {"x": image_of(xp, hits, window)}


@rule("avg_pool2d")
def avg_pool2d_rule(
    x: Array,
    *,
    kernel_size: Pair,
    stride: Pair | None,
    padding: Pair,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
) -> Plan:
    """`divisors` is a host array with an entry for each output pixel."""
    plan = max_pool2d_rule(
        x, kernel_size=kernel_size, stride=stride, padding=padding, dilation=1, ceil_mode=ceil_mode
    )
    require(divisor_override != 0, "divisor_override must not be 0")
    divisors = np.outer(*(_covered(axis, count_include_pad) for axis in plan["window"]))
    if divisor_override is not None:
        divisors[...] = divisor_override
    return plan | {"divisors": divisors.astype(working_dtype(x.dtype))}


@kernels.op("avg_pool2d")
def avg_pool2d(xp: Namespace, x: Array, *, window: Window, divisors: np.ndarray) -> Array:
    return _pooled(xp, xp.add, patches_of(xp, x, window)) / xp.asarray(divisors)


@kernels.grad("avg_pool2d")
def avg_pool2d_grad(
    xp: Namespace, dout: Array, x: Array, *, window: Window, divisors: np.ndarray
) -> Gradients:
    shares = (dout / xp.asarray(divisors))[:, :, None, None]
    shape = (*x.shape[:2], window[0].taps, window[1].taps, *divisors.shape)
    return {"x": image_of(xp, xp.broadcast_to(shares, shape), window)}


def _covered(axis: Sweep, with_padding: bool) -> np.ndarray:
    margin = axis.padding if with_padding else 0
    starts = np.arange(axis.stops) * axis.stride - axis.padding
    return np.minimum(starts + axis.taps, axis.size + margin) - np.maximum(starts, -margin)
