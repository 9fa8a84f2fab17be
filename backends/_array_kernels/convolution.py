"""Convolutions as matrix products with patches. A transposed one swaps the forward and backward products."""

from functools import partial

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import merged
from optest.backends._array_kernels._support.patches import image_of, patch_shape, patches_of
from optest.backends._families import Family
from optest.backends._rules import Plan, has_rank, has_shape, inexact, require, rule
from optest.backends._types import Array, Gradients
from optest.backends._windows import PerAxis, Sweep, Window, per_axis, window_over

kernels = Family()


def conv_rule(
    rank: int,
    x: Array,
    weight: Array,
    bias: Array,
    *,
    stride: PerAxis,
    padding: PerAxis | str,
    dilation: PerAxis,
    groups: int,
    padding_end: PerAxis | None,
    auto_pad: str | None,
) -> Plan:
    _check_operands(rank, x, weight, bias, groups)
    require(x.shape[1] == weight.shape[1] * groups, f"x {x.shape} has the wrong channels for {weight.shape}")
    has_shape(weight.shape[:1], bias=bias)
    if isinstance(padding, str):
        require(padding == "same", f"padding must be integers or 'same', not {padding!r}")
        require(padding_end is None and auto_pad is None, "padding 'same' takes no padding_end or auto_pad")
        require(max(per_axis("stride", stride, rank, 1)) == 1, "padding 'same' needs stride 1: use auto_pad")
        padding, auto_pad = 0, "same_upper"
    window = window_over(x.shape[2:], weight.shape[2:], stride, dilation, padding, padding_end, auto_pad)
    return {"window": window}


rule("conv1d")(partial(conv_rule, 1))
rule("conv2d")(partial(conv_rule, 2))
rule("conv3d")(partial(conv_rule, 3))


@kernels.op("conv1d", "conv2d", "conv3d")
def conv(xp: Namespace, x: Array, weight: Array, bias: Array, *, window: Window, groups: int) -> Array:
    return _biased(_correlated(_columns(xp, x, window, groups), weight, window), bias)


@kernels.grad("conv1d", "conv2d", "conv3d")
def conv_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, bias: Array, *, window: Window, groups: int
) -> Gradients:
    dweight = _weight_gradient(dout, _columns(xp, x, window, groups)).reshape(weight.shape)
    return {"x": _spread(xp, dout, weight, window, groups), "weight": dweight, "bias": _by_channel(dout)}


def conv_transpose_rule(
    rank: int,
    x: Array,
    weight: Array,
    bias: Array,
    *,
    stride: PerAxis,
    padding: PerAxis,
    output_padding: PerAxis,
    dilation: PerAxis,
    groups: int,
) -> Plan:
    """The window is that of the convolution whose adjoint this is: it sweeps the output, and stops at x."""
    _check_operands(rank, x, weight, bias, groups)
    require(x.shape[1] == weight.shape[0], f"x {x.shape} has the wrong channels for {weight.shape}")
    has_shape([weight.shape[1] * groups], bias=bias)
    steps = per_axis("stride", stride, rank, 1), per_axis("dilation", dilation, rank, 1)
    paddings = per_axis("padding", padding, rank, 0), per_axis("output_padding", output_padding, rank, 0)
    return {"window": tuple(map(_transposed, x.shape[2:], weight.shape[2:], *steps, *paddings))}


rule("conv_transpose1d")(partial(conv_transpose_rule, 1))
rule("conv_transpose2d")(partial(conv_transpose_rule, 2))


@kernels.op("conv_transpose1d", "conv_transpose2d")
def conv_transpose(
    xp: Namespace, x: Array, weight: Array, bias: Array, *, window: Window, groups: int
) -> Array:
    return _biased(_spread(xp, x, weight, window, groups), bias)


@kernels.grad("conv_transpose1d", "conv_transpose2d")
def conv_transpose_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, bias: Array, *, window: Window, groups: int
) -> Gradients:
    columns = _columns(xp, dout, window, groups)
    dweight = _weight_gradient(x, columns).reshape(weight.shape)
    return {"x": _correlated(columns, weight, window), "weight": dweight, "bias": _by_channel(dout)}


def _transposed(stops: int, taps: int, stride: int, dilation: int, padding: int, extra: int) -> Sweep:
    require(extra < max(stride, dilation), "output_padding must be less than stride or dilation")
    size = (stops - 1) * stride + dilation * (taps - 1) + 1 + extra - 2 * padding
    require(size > 0 and stops > 0, f"an input extent of {stops}, with padding {padding}, leaves no output")
    return Sweep(size, stops, taps, stride, dilation, padding, padding)


def _check_operands(rank: int, x: Array, weight: Array, bias: Array, groups: int) -> None:
    inexact(x=x, weight=weight, bias=bias)
    has_rank(rank + 2, x=x, weight=weight)
    require(min(weight.shape[2:]) > 0, f"weight {weight.shape} has an empty window")
    require(groups > 0 and len(weight) % groups == 0, f"{groups} groups do not divide weight {weight.shape}")


def _biased(image: Array, bias: Array) -> Array:
    return image if bias is None else image + bias.reshape(len(bias), *[1] * (image.ndim - 2))


def _by_channel(image: Array) -> Array:
    return image.sum((0, *range(2, image.ndim)))


def _grouped(array: Array, axis: int, groups: int) -> Array:
    """The channels along `axis` as [groups, channels of a group], with all later axes made one."""
    array = merged(array, axis + 1, array.ndim)
    return array.reshape(*array.shape[:axis], groups, array.shape[axis] // groups, array.shape[-1])


def _columns(xp: Namespace, image: Array, window: Window, groups: int) -> Array:
    """[batch, groups, channels of a group times taps, stops]"""
    return _grouped(merged(patches_of(xp, image, window), 1, image.ndim), 1, groups)


def _correlated(columns: Array, weight: Array, window: Window) -> Array:
    out = _grouped(weight, 0, columns.shape[1]) @ columns
    return out.reshape(len(columns), len(weight), *(axis.stops for axis in window))


def _spread(xp: Namespace, stops: Array, weight: Array, window: Window, groups: int) -> Array:
    columns = _grouped(weight, 0, groups).mT @ _grouped(stops, 1, groups)
    shape = (len(stops), groups * weight.shape[1], *patch_shape(window))
    return image_of(xp, columns.reshape(shape), window)


def _weight_gradient(stops: Array, columns: Array) -> Array:
    return (_grouped(stops, 1, columns.shape[1]) @ columns.mT).sum(0)
