from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._types import Array

kernels = Family()


@kernels.op("quantize")
def quantize(xp: Namespace, x: Array, scale: Array, zero_point: Array, *, planes: tuple[int, ...]) -> Array:
    steps = xp.rint(x.reshape(planes) / scale.ravel()[:, None]) + zero_point.ravel()[:, None]
    return xp.clip(steps, -128, 127).astype(xp.int8).reshape(x.shape)


@kernels.op("dequantize")
def dequantize(xp: Namespace, x: Array, scale: Array, zero_point: Array, *, planes: tuple[int, ...]) -> Array:
    steps = x.reshape(planes).astype(scale.dtype) - zero_point.ravel()[:, None]
    return (steps * scale.ravel()[:, None]).reshape(x.shape)
