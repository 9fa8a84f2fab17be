"""Gradients here are not holomorphic. Each kernel gives the conjugate one, from a conjugate cotangent."""

import math

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import is_complex
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.elementwise import mapped

kernels = Family()


@kernels.op("real")
def real(x: Array) -> Array:
    return mapped(lambda z: z.real, x, dtype=x.real.dtype)


@kernels.grad("real")
def real_grad(dout: Array, x: Array) -> Gradients:
    return {"x": real(dout).astype(x.dtype, copy=False)}


@kernels.op("imag")
def imag(x: Array) -> Array:
    return mapped(lambda z: z.imag, x, dtype=x.real.dtype)


@kernels.grad("imag")
def imag_grad(dout: Array, x: Array) -> Gradients:
    return {"x": mapped(lambda g: complex(0, -g), dout, dtype=x.dtype) if is_complex(x) else np.zeros_like(x)}


@kernels.op("conj")
def conj(x: Array) -> Array:
    return mapped(lambda z: z.conjugate(), x) if is_complex(x) else real(x)


@kernels.grad("conj")
def conj_grad(dout: Array, x: Array) -> Gradients:
    return {"x": conj(dout)}


@kernels.op("angle")
def angle(x: Array) -> Array:
    return mapped(lambda z: math.atan2(z.imag, z.real), x, dtype=x.real.dtype)


@kernels.grad("angle")
def angle_grad(dout: Array, x: Array) -> Gradients:
    """The phase is the imaginary part of the logarithm."""
    if not is_complex(x):
        return {"x": np.zeros_like(x)}
    return {"x": mapped(lambda z, g: -1j * g / z if z != 0 else 0j, x, dout.astype(x.dtype))}
