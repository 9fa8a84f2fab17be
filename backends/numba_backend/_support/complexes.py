"""Functions of one complex128. Numba's own overflow on the way, or cancel, and its division raises at 0."""

import math

from optest.backends.numba_backend._support.compiler import helper


@helper
def _size(z: complex) -> float:
    return max(abs(z.real), abs(z.imag))


@helper
def _over(z: complex, divisor: float) -> complex:
    return complex(z.real / divisor, z.imag / divisor)


@helper
def divide(z: complex, w: complex) -> complex:
    """Both are brought near 1 by powers of two, which go back in last."""
    up, down = math.frexp(_size(z))[1], math.frexp(_size(w))[1]
    z, w = _shifted(z, -up), _shifted(w, -down)
    return _shifted(_over(z * w.conjugate(), w.real * w.real + w.imag * w.imag), up - down)


@helper
def _shifted(z: complex, exponent: int) -> complex:
    return complex(math.ldexp(z.real, exponent), math.ldexp(z.imag, exponent))


@helper
def sign(z: complex) -> complex:
    z = _over(z, _size(z)) if z != 0 else z
    return _over(z, abs(z)) if z != 0 else z


@helper
def sqrt(z: complex) -> complex:
    half = math.frexp(_size(z))[1] // 2
    w = _shifted(z, -2 * half)
    larger = math.ldexp(math.sqrt((abs(w) + abs(w.real)) / 2), half)
    smaller = abs(z.imag) / (2 * larger) if z != 0 else 0.0
    real, imag = (smaller, larger) if z.real < 0 else (larger, smaller)
    return complex(real, math.copysign(imag, z.imag))


@helper
def exp(z: complex) -> complex:
    root = math.exp(z.real / 2)  # The modulus may overflow where neither part does.
    return complex(root * math.cos(z.imag) * root, root * math.sin(z.imag) * root if z.imag else z.imag)


@helper
def expm1(z: complex) -> complex:
    if abs(z.real) > 1:
        return exp(z) - 1
    versine = 2 * math.sin(z.imag / 2) ** 2
    return complex(math.expm1(z.real) * math.cos(z.imag) - versine, math.exp(z.real) * math.sin(z.imag))


@helper
def log(z: complex) -> complex:
    larger, smaller = _size(z), min(abs(z.real), abs(z.imag))
    rest = math.log1p((smaller / larger) ** 2) / 2 if smaller else 0.0
    return complex(math.log(larger) + rest, math.atan2(z.imag, z.real))


@helper
def log1p(z: complex) -> complex:
    if _size(z) > 0.25:
        return log(complex(1 + z.real, z.imag))
    return complex(math.log1p(z.real * (2 + z.real) + z.imag * z.imag) / 2, math.atan2(z.imag, 1 + z.real))


@helper
def _hyperbolic(y: float, of_cosh: float, of_sinh: float) -> tuple[float, float]:
    """Multiples of cosh(y) and sinh(y), which may be finite where those are not."""
    cosh, sinh = math.cosh(y / 2), math.sinh(y / 2)
    return of_cosh * cosh * cosh + of_cosh * sinh * sinh, 2 * of_sinh * sinh * cosh


@helper
def sin(z: complex) -> complex:
    real, imag = _hyperbolic(z.imag, math.sin(z.real), math.cos(z.real))
    return complex(real, imag)


@helper
def cos(z: complex) -> complex:
    real, imag = _hyperbolic(z.imag, math.cos(z.real), -math.sin(z.real))
    return complex(real, imag)


@helper
def tanh(z: complex) -> complex:
    t, s = math.tanh(z.real), math.tan(z.imag)
    return divide(complex(t, s), complex(1, t * s))


@helper
def sigmoid_and_slope(z: complex) -> tuple[complex, complex]:
    decay = exp(z if z.real < 0 else -z)
    larger = divide(1 + 0j, 1 + decay)
    smaller = decay * larger
    return (smaller if z.real < 0 else larger), smaller * larger


@helper
def power(z: complex, w: complex) -> complex:
    return 1 + 0j if w == 0 else 0j if z == 0 and w.real > 0 else exp(w * log(z))
