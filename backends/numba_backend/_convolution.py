"""Loops gather and spread patches, and BLAS multiplies them. A transposed convolution swaps the two ways."""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends._windows import Sweep, Window
from optest.backends.numba_backend._contraction import biased
from optest.backends.numba_backend._reduction import total
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.layout import folded

kernels = Family()


@kernels.op("conv2d")
def conv2d(x: Array, weight: Array, bias: Array, *, window: Window, groups: int) -> Array:
    return biased(_correlate(_patches(x, window, groups), weight, window), bias, 1)


@kernels.grad("conv2d")
def conv2d_grad(
    dout: Array, x: Array, weight: Array, bias: Array, *, window: Window, groups: int
) -> Gradients:
    dx = _spread(dout, weight, window, groups)
    return {"x": dx} | _parameter_gradients(dout, dout, _patches(x, window, groups), weight)


@kernels.op("conv_transpose2d")
def conv_transpose2d(x: Array, weight: Array, bias: Array, *, window: Window, groups: int) -> Array:
    return biased(_spread(x, weight, window, groups), bias, 1)


@kernels.grad("conv_transpose2d")
def conv_transpose2d_grad(
    dout: Array, x: Array, weight: Array, bias: Array, *, window: Window, groups: int
) -> Gradients:
    patches = _patches(dout, window, groups)
    return {"x": _correlate(patches, weight, window)} | _parameter_gradients(dout, x, patches, weight)


def _filters(weight: Array, groups: int) -> Array:
    return folded(weight.reshape(groups, len(weight) // groups, *weight.shape[1:]), 1, 2)


def _by_group(image: Array, groups: int) -> Array:
    batch, channels, height, width = image.shape
    return image.reshape(batch, groups, channels // groups, height * width)


def _patches(image: Array, window: Window, groups: int) -> Array:
    """[batch, groups, channels of a group times taps, stops]"""
    down, across = window
    depth = image.shape[1] // groups * down.taps * across.taps
    patches = np.zeros((len(image), groups, depth, down.stops * across.stops), image.dtype)
    _exchange(folded(image, 2, 3), down, across, False, patches.ravel())
    return patches


def _correlate(patches: Array, weight: Array, window: Window) -> Array:
    out = _filters(weight, patches.shape[1]) @ patches
    return out.reshape(len(patches), len(weight), *(axis.stops for axis in window))


def _spread(stops: Array, weight: Array, window: Window, groups: int) -> Array:
    patches = _filters(weight, groups).mT @ _by_group(stops, groups)
    image = np.zeros((len(stops), groups * weight.shape[1], *(axis.size for axis in window)), stops.dtype)
    _exchange(folded(image, 2, 3), *window, True, patches.ravel())
    return image


def _parameter_gradients(dout: Array, stops: Array, patches: Array, weight: Array) -> Gradients:
    dweight = total(_by_group(stops, patches.shape[1]) @ patches.mT, axes=(0,), shape=weight.shape)
    return {"weight": dweight, "bias": total(dout, axes=(0, 2, 3), shape=dout.shape[1:2])}


@compiled
def _exchange(planes: Array, down: Sweep, across: Sweep, spreading: bool, patches: Array) -> None:
    """Copy pixels into flat patches, or add the patches onto the pixels."""
    for plane in range(planes.shape[0]):
        for tap in range(down.taps * across.taps):
            top = tap // across.taps * down.dilation - down.padding
            left = tap % across.taps * across.dilation - across.padding
            for i in range(down.stops):
                row = top + i * down.stride
                start = ((plane * down.taps * across.taps + tap) * down.stops + i) * across.stops
                for j in range(across.stops if 0 <= row < down.size else 0):
                    column = left + j * across.stride
                    if not 0 <= column < across.size:
                        continue
                    if spreading:
                        planes[plane, row, column] += patches[start + j]
                    else:
                        patches[start + j] = planes[plane, row, column]
