import math
from functools import partial, reduce
from typing import Any

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.patches import image_of, patch_shape, patches_of
from optest.backends._array_kernels._support.segments import summed_at
from optest.backends._families import Family
from optest.backends._precision import working_dtype
from optest.backends._rules import Plan, floating, has_rank, require, rule
from optest.backends._types import Array, Gradients
from optest.backends._windows import PerAxis, Sweep, Window, window_over

kernels = Family()

_FEW_TAPS = 64  # Up to here a pass for each tap beats one reduction, whose inner loop would be short.
_PLANES = (slice(None), slice(None))


def _pooled(xp: Namespace, ufunc: Array, patches: Array) -> Array:
    taps = patches.shape[2 : patches.ndim // 2 + 1]
    if math.prod(taps) > _FEW_TAPS:
        axes = tuple(range(2, len(taps) + 2))
        return patches.sum(axes) if ufunc is xp.add else patches.max(axes)
    first, *others = (patches[_PLANES + tap] for tap in np.ndindex(taps))
    out = first.copy()
    for other in others:
        ufunc(out, other, out=out)
    return out


def _for_each_tap(pooled: Array) -> Array:
    return pooled[_PLANES + (None,) * (pooled.ndim - 2)]


def max_pool_rule(
    rank: int,
    x: Array,
    *,
    kernel_size: PerAxis,
    stride: PerAxis | None,
    padding: PerAxis,
    dilation: PerAxis,
    ceil_mode: bool,
    padding_end: PerAxis | None,
    auto_pad: str | None,
) -> Plan:
    return _plan(rank, x, kernel_size, stride, padding, dilation, ceil_mode, padding_end, auto_pad)


def _plan(
    rank: int,
    x: Array,
    kernel_size: PerAxis,
    stride: PerAxis | None,
    padding: PerAxis,
    dilation: PerAxis,
    ceil_mode: bool,
    padding_end: PerAxis | None = None,
    auto_pad: str | None = None,
) -> Plan:
    floating(x=x)
    has_rank(rank + 2, x=x)
    require(min(x.shape[2:]) > 0, f"x {x.shape} has no pixels to pool")
    stride = kernel_size if stride is None else stride
    window = window_over(
        x.shape[2:], kernel_size, stride, dilation, padding, padding_end, auto_pad, ceil_mode
    )
    is_narrow = all(2 * max(axis.padding, axis.padding_end) <= axis.taps for axis in window)
    require(is_narrow or auto_pad, "padding exceeds half of kernel_size")
    return {"window": window, "shape": (*x.shape[:2], *(axis.stops for axis in window))}


rule("max_pool1d")(partial(max_pool_rule, 1))
rule("max_pool2d")(partial(max_pool_rule, 2))
rule("max_pool3d")(partial(max_pool_rule, 3))


@kernels.op("max_pool1d", "max_pool2d", "max_pool3d")
def max_pool(xp: Namespace, x: Array, *, window: Window) -> Array:
    return _pooled(xp, xp.maximum, patches_of(xp, x, window, -math.inf))


@kernels.grad("max_pool1d", "max_pool2d", "max_pool3d")
def max_pool_grad(xp: Namespace, dout: Array, x: Array, *, window: Window, outputs: Array) -> Gradients:
    patches = patches_of(xp, x, window, math.nan)  # Padding never equals the maximum.
    hits = (patches == _for_each_tap(outputs.astype(x.dtype))).astype(x.dtype)
    hits *= _for_each_tap(dout / xp.maximum(_pooled(xp, xp.add, hits), 1))
    return {"x": image_of(xp, hits, window)}


@rule("max_pool2d_with_indices")
def max_pool2d_with_indices_rule(
    x: Array,
    *,
    kernel_size: PerAxis,
    stride: PerAxis | None,
    padding: PerAxis,
    dilation: PerAxis,
    ceil_mode: bool,
) -> Plan:
    plan = _plan(2, x, kernel_size, stride, padding, dilation, ceil_mode)
    for axis in plan["window"]:
        starts = np.arange(-axis.padding, 0, axis.stride)[: axis.stops]
        require(
            (starts % axis.dilation < axis.size).all(), "a window holds only padding, and so has no index"
        )
    return plan


@kernels.op("max_pool2d_with_indices")
def max_pool2d_with_indices(xp: Namespace, x: Array, *, window: Window) -> tuple[Array, Array]:
    patches, area = patches_of(xp, x, window, -math.inf), x.shape[2] * x.shape[3]
    out = _pooled(xp, xp.maximum, patches)
    # The first of the maxima is the furthest from the plane's end. Padding is at no distance.
    to_end = patches_of(xp, xp.arange(area, 0, -1).reshape(1, 1, *x.shape[2:]), window)
    wins = (patches == _for_each_tap(out)) | xp.isnan(patches)
    return out, area - _pooled(xp, xp.maximum, to_end * wins)


@kernels.grad("max_pool2d_with_indices", unordered=True)
def max_pool2d_with_indices_grad(xp: Namespace, dout: Array, x: Array, *, outputs: Any) -> Gradients:
    starts = xp.arange(0, x.size, x.shape[2] * x.shape[3]).reshape(*x.shape[:2], 1, 1)
    return {"x": summed_at(xp, x.size, starts + outputs[1], dout).reshape(x.shape)}


def avg_pool_rule(
    rank: int,
    x: Array,
    *,
    kernel_size: PerAxis,
    stride: PerAxis | None,
    padding: PerAxis,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
    padding_end: PerAxis | None,
    auto_pad: str | None,
) -> Plan:
    plan = _plan(rank, x, kernel_size, stride, padding, 1, ceil_mode, padding_end, auto_pad)
    return _with_divisors(plan, x, count_include_pad, divisor_override)


rule("avg_pool2d")(partial(avg_pool_rule, 2))
rule("avg_pool3d")(partial(avg_pool_rule, 3))


@rule("avg_pool1d")
def avg_pool1d_rule(
    x: Array,
    *,
    kernel_size: PerAxis,
    stride: PerAxis | None,
    padding: PerAxis,
    ceil_mode: bool,
    count_include_pad: bool,
    padding_end: PerAxis | None,
    auto_pad: str | None,
) -> Plan:
    plan = _plan(1, x, kernel_size, stride, padding, 1, ceil_mode, padding_end, auto_pad)
    return _with_divisors(plan, x, count_include_pad, None)


@kernels.op("avg_pool1d", "avg_pool2d", "avg_pool3d")
def avg_pool(xp: Namespace, x: Array, *, window: Window, divisors: np.ndarray) -> Array:
    return _pooled(xp, xp.add, patches_of(xp, x, window)) / xp.asarray(divisors)


@kernels.grad("avg_pool1d", "avg_pool2d", "avg_pool3d")
def avg_pool_grad(xp: Namespace, dout: Array, x: Array, *, window: Window, divisors: np.ndarray) -> Gradients:
    shares = _for_each_tap(dout / xp.asarray(divisors))
    return {"x": image_of(xp, xp.broadcast_to(shares, (*x.shape[:2], *patch_shape(window))), window)}


def _with_divisors(plan: Plan, x: Array, with_padding: bool, override: int | None) -> Plan:
    """`divisors` is a host array with an entry for each output pixel."""
    require(override != 0, "divisor_override must not be 0")
    divisors = reduce(np.multiply.outer, [_covered(axis, with_padding) for axis in plan["window"]])
    if override is not None:
        divisors[...] = override
    return plan | {"divisors": divisors.astype(working_dtype(x.dtype))}


def _covered(axis: Sweep, with_padding: bool) -> np.ndarray:
    low, high = (-axis.padding, axis.size + axis.padding_end) if with_padding else (0, axis.size)
    starts = np.arange(axis.stops) * axis.stride - axis.padding
    return np.minimum(starts + axis.taps, high) - np.maximum(starts, low)
