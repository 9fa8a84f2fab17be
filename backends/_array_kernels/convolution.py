"""Convolutions as matrix products with patches. A transposed one swaps the forward and backward products."""

from optest.backends._arguments.windows import Window
from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import merged
from optest.backends._array_kernels._support.patches import image_of, patches_of
from optest.backends._families import Family
from optest.backends._types import Array, Gradients

kernels = Family()


@kernels.op("conv2d")
def conv2d(xp: Namespace, x: Array, weight: Array, bias: Array, *, window: Window, groups: int) -> Array:
    return _biased(_correlated(_columns(xp, x, window, groups), weight, window), bias)


@kernels.grad("conv2d")
def conv2d_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, bias: Array, *, window: Window, groups: int
) -> Gradients:
    dweight = _weight_gradient(dout, _columns(xp, x, window, groups)).reshape(weight.shape)
    return {"x": _spread(xp, dout, weight, window, groups), "weight": dweight, "bias": dout.sum((0, 2, 3))}


@kernels.op("conv_transpose2d")
def conv_transpose2d(
    xp: Namespace, x: Array, weight: Array, bias: Array, *, window: Window, groups: int
) -> Array:
    return _biased(_spread(xp, x, weight, window, groups), bias)


@kernels.grad("conv_transpose2d")
def conv_transpose2d_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, bias: Array, *, window: Window, groups: int
) -> Gradients:
    columns = _columns(xp, dout, window, groups)
    dweight = _weight_gradient(x, columns).reshape(weight.shape)
    return {"x": _correlated(columns, weight, window), "weight": dweight, "bias": dout.sum((0, 2, 3))}


def _biased(image: Array, bias: Array) -> Array:
    return image if bias is None else image + bias[:, None, None]


def _grouped(array: Array, axis: int, groups: int) -> Array:
    """The channels along `axis` as [groups, channels of a group], with all later axes made one."""
    array = merged(array, axis + 1, array.ndim)
    return array.reshape(*array.shape[:axis], groups, array.shape[axis] // groups, array.shape[-1])


def _columns(xp: Namespace, image: Array, window: Window, groups: int) -> Array:
    """[batch, groups, channels of a group times taps, stops]"""
    return _grouped(merged(patches_of(xp, image, window), 1, 4), 1, groups)


def _correlated(columns: Array, weight: Array, window: Window) -> Array:
    out = _grouped(weight, 0, columns.shape[1]) @ columns
    return out.reshape(len(columns), len(weight), window[0].stops, window[1].stops)


def _spread(xp: Namespace, stops: Array, weight: Array, window: Window, groups: int) -> Array:
    columns = _grouped(weight, 0, groups).mT @ _grouped(stops, 1, groups)
    shape = (len(stops), groups * weight.shape[1], *weight.shape[2:], *stops.shape[2:])
    return image_of(xp, columns.reshape(shape), window)


def _weight_gradient(stops: Array, columns: Array) -> Array:
    return (_grouped(stops, 1, columns.shape[1]) @ columns.mT).sum(0)
