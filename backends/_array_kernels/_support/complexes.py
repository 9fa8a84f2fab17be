"""Functions of real or complex arrays, where a library's own complex one overflows, cancels or is missing."""

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._precision import is_complex
from optest.backends._types import Array


def joined(xp: Namespace, real: Array, imag: Array) -> Array:
    """Unlike real + 1j * imag, it keeps infinities and the signs of zeros."""
    z = xp.empty(real.shape, np.result_type(real.dtype, np.complex64))
    z.real[...], z.imag[...] = real, imag
    return z


def rightwards(xp: Namespace, x: Array) -> Array:
    """Whichever of x and -x has no negative real part."""
    return xp.where(x.real < 0, -x, x) if is_complex(x) else xp.abs(x)


def divide(xp: Namespace, x: Array, y: Array) -> Array:
    if not is_complex(y):
        return x / y
    (x, up), (y, down) = _split(xp, x), _split(xp, y)
    return _shifted(xp, x / y, up - down)


def reciprocal(xp: Namespace, x: Array) -> Array:
    return divide(xp, xp.ones((), x.dtype), x)


def sign(xp: Namespace, x: Array) -> Array:
    if not is_complex(x):
        return xp.sign(x)
    near_one = _split(xp, x)[0]
    return xp.where(x == 0, 0, near_one / xp.abs(near_one))


def _split(xp: Namespace, z: Array) -> tuple[Array, Array]:
    """As frexp: a number whose larger part is near 1, and the power of two that makes it z."""
    exponent = xp.frexp(xp.maximum(xp.abs(z.real), xp.abs(z.imag)))[1]
    return _shifted(xp, z, -exponent), exponent


def _shifted(xp: Namespace, z: Array, exponent: Array) -> Array:
    return joined(xp, xp.ldexp(z.real, exponent), xp.ldexp(z.imag, exponent))


def expm1(xp: Namespace, x: Array) -> Array:
    if not is_complex(x):
        return xp.expm1(x)
    power = xp.exp(x)
    careful = xp.expm1(x.real) * xp.cos(x.imag) - 2 * xp.square(xp.sin(x.imag / 2))
    return joined(xp, xp.where(x.real < 1, careful, power.real - 1), power.imag)


def log1p(xp: Namespace, x: Array) -> Array:
    if not is_complex(x):
        return xp.log1p(x)
    plain = xp.log(joined(xp, 1 + x.real, x.imag))
    careful = xp.log1p(x.real * (2 + x.real) + x.imag * x.imag) / 2
    return joined(xp, xp.where(xp.abs(x) < 0.5, careful, plain.real), plain.imag)


def power(xp: Namespace, x: Array, y: Array) -> Array:
    if not is_complex(x):
        return xp.power(x, y)
    return xp.where(y == 0, 1, xp.where((x == 0) & (y.real > 0), 0, xp.exp(y * xp.log(x))))


def logaddexp(xp: Namespace, x: Array, y: Array) -> Array:
    if not is_complex(x):
        return xp.logaddexp(x, y)
    return xp.where(x.real < y.real, y, x) + log1p(xp, xp.exp(xp.where(x.real < y.real, x - y, y - x)))
