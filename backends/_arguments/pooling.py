import numpy as np

from optest.backends._arguments import Plan, checks, floating, has_rank, require
from optest.backends._arguments.windows import Pair, Sweep, pair, sweep
from optest.backends._precision import working_dtype
from optest.backends._types import Array


@checks("max_pool2d")
def max_pool2d(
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


@checks("avg_pool2d")
def avg_pool2d(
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
    plan = max_pool2d(
        x, kernel_size=kernel_size, stride=stride, padding=padding, dilation=1, ceil_mode=ceil_mode
    )
    require(divisor_override != 0, "divisor_override must not be 0")
    divisors = np.outer(*(_covered(axis, count_include_pad) for axis in plan["window"]))
    if divisor_override is not None:
        divisors[...] = divisor_override
    return plan | {"divisors": divisors.astype(working_dtype(x.dtype))}


def _covered(axis: Sweep, with_padding: bool) -> np.ndarray:
    margin = axis.padding if with_padding else 0
    starts = np.arange(axis.stops) * axis.stride - axis.padding
    return np.minimum(starts + axis.taps, axis.size + margin) - np.maximum(starts, -margin)
