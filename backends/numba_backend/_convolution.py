"""Loops gather and spread patches, and BLAS multiplies them. A transposed convolution swaps the two ways."""

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends._windows import Window
from optest.backends.numba_backend._contraction import biased
from optest.backends.numba_backend._reduction import total
from optest.backends.numba_backend._support.layout import folded
from optest.backends.numba_backend._support.patches import columns_of, image_of

kernels = Family()


@kernels.op("conv1d", "conv2d", "conv3d")
def conv(x: Array, weight: Array, bias: Array, *, window: Window, groups: int) -> Array:
    return biased(_correlate(_patches(x, window, groups), weight, window), bias, 1)


@kernels.grad("conv1d", "conv2d", "conv3d")
def conv_grad(dout: Array, x: Array, weight: Array, bias: Array, *, window: Window, groups: int) -> Gradients:
    dx = _spread(dout, weight, window, groups)
    return {"x": dx} | _parameter_gradients(dout, dout, _patches(x, window, groups), weight)


@kernels.op("conv_transpose1d", "conv_transpose2d")
def conv_transpose(x: Array, weight: Array, bias: Array, *, window: Window, groups: int) -> Array:
    return biased(_spread(x, weight, window, groups), bias, 1)


@kernels.grad("conv_transpose1d", "conv_transpose2d")
def conv_transpose_grad(
    dout: Array, x: Array, weight: Array, bias: Array, *, window: Window, groups: int
) -> Gradients:
    patches = _patches(dout, window, groups)
    return {"x": _correlate(patches, weight, window)} | _parameter_gradients(dout, x, patches, weight)


def _filters(weight: Array, groups: int) -> Array:
    return folded(weight.reshape(groups, len(weight) // groups, *weight.shape[1:]), 1, 2)


def _by_group(image: Array, groups: int) -> Array:
    """[batch, groups, channels of a group, pixels]"""
    batch, channels, pixels = folded(image, 1, 2).shape
    return image.reshape(batch, groups, channels // groups, pixels)


def _patches(image: Array, window: Window, groups: int) -> Array:
    return _by_group(columns_of(image, window), groups)


def _correlate(patches: Array, weight: Array, window: Window) -> Array:
    out = _filters(weight, patches.shape[1]) @ patches
    return out.reshape(len(patches), len(weight), *(axis.stops for axis in window))


def _spread(stops: Array, weight: Array, window: Window, groups: int) -> Array:
    patches = _filters(weight, groups).mT @ _by_group(stops, groups)
    return image_of(folded(patches, 1, 3), window)


def _parameter_gradients(dout: Array, stops: Array, patches: Array, weight: Array) -> Gradients:
    dweight = total(_by_group(stops, patches.shape[1]) @ patches.mT, axes=(0,), shape=weight.shape)
    return {"weight": dweight, "bias": total(dout, axes=(0, *range(2, dout.ndim)), shape=dout.shape[1:2])}
