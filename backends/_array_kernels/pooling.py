import math

import numpy as np

from optest.backends._arguments.windows import Window
from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.patches import image_of, patches_of
from optest.backends._families import Family
from optest.backends._types import Array, Gradients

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


@kernels.op("max_pool2d")
def max_pool2d(xp: Namespace, x: Array, *, window: Window) -> Array:
    return _pooled(xp, xp.maximum, patches_of(xp, x, window, -math.inf))


@kernels.grad("max_pool2d")
def max_pool2d_grad(xp: Namespace, dout: Array, x: Array, *, window: Window, outputs: Array) -> Gradients:
    patches = patches_of(xp, x, window, math.nan)  # Padding never equals the maximum.
    hits = (patches == outputs.astype(x.dtype)[:, :, None, None]).astype(x.dtype)
    hits *= (dout / xp.maximum(_pooled(xp, xp.add, hits), 1))[:, :, None, None]
    return {"x": image_of(xp, hits, window)}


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
