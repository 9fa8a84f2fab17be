"""unfold and fold, each of which is the other's gradient."""

import math

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import merged
from optest.backends._array_kernels._support.patches import image_of, patch_shape, patches_of
from optest.backends._families import Family
from optest.backends._rules import Plan, has_rank, inexact, require, rule
from optest.backends._types import Array, Gradients
from optest.backends._windows import PerAxis, Window, per_axis, window_over

kernels = Family()


@rule("unfold")
def unfold_rule(
    x: Array, *, kernel_size: PerAxis, dilation: PerAxis, padding: PerAxis, stride: PerAxis
) -> Plan:
    inexact(x=x)
    has_rank(4, x=x)
    return {"window": window_over(x.shape[2:], kernel_size, stride, dilation, padding)}


@kernels.op("unfold")
def unfold(xp: Namespace, x: Array, *, window: Window) -> Array:
    return merged(merged(patches_of(xp, x, window).copy(), 4, 6), 1, 4)


@kernels.grad("unfold")
def unfold_grad(xp: Namespace, dout: Array, x: Array, *, window: Window) -> Gradients:
    return {"x": fold(xp, dout, window=window)}


@rule("fold")
def fold_rule(
    x: Array,
    *,
    output_size: PerAxis,
    kernel_size: PerAxis,
    dilation: PerAxis,
    padding: PerAxis,
    stride: PerAxis,
) -> Plan:
    inexact(x=x)
    has_rank(3, x=x)
    window = window_over(per_axis("output_size", output_size, 2, 1), kernel_size, stride, dilation, padding)
    taps, stops = math.prod(axis.taps for axis in window), math.prod(axis.stops for axis in window)
    require(x.shape[1] % taps == 0, f"x {x.shape} must have {taps} rows for each channel")
    require(x.shape[2] == stops, f"x {x.shape} must have a column for each of {stops} windows")
    return {"window": window}


@kernels.op("fold")
def fold(xp: Namespace, x: Array, *, window: Window) -> Array:
    channels = x.shape[1] // math.prod(axis.taps for axis in window)
    return image_of(xp, x.reshape(len(x), channels, *patch_shape(window)), window)


@kernels.grad("fold")
def fold_grad(xp: Namespace, dout: Array, x: Array, *, window: Window) -> Gradients:
    return {"x": unfold(xp, dout, window=window)}
