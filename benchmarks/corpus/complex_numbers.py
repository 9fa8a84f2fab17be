"""Kernels in complex64."""

import numpy as np

from ._entries import Kernel, fault
from ._parts import stored, unbroadcast
from .reduction import Rows


def joined(real, imaginary):
    """Unlike real + 1j * imaginary, it keeps signed zeros, infinities and NaNs where they are."""
    return np.stack(np.broadcast_arrays(real, imaginary), -1).astype(np.float32).view(np.complex64)[..., 0]


class ComplexMatmul(Kernel):
    op = "matmul"

    def forward(self, x, y):
        return np.asarray(x @ y)

    def adjoint(self, matrices):
        return matrices.conj().mT

    def gradient(self, dout, x, y):
        left, right = x[None] if x.ndim == 1 else x, y[:, None] if y.ndim == 1 else y
        dout = dout[..., None] if y.ndim == 1 else dout
        dout = dout[..., None, :] if x.ndim == 1 else dout
        return {
            "x": unbroadcast(dout @ self.adjoint(right), left).reshape(x.shape),
            "y": unbroadcast(self.adjoint(left) @ dout, right).reshape(y.shape),
        }


@fault("conjugate", "complex64", "grad")
class MatmulGradientOnlyTransposes(ComplexMatmul):
    """It asks BLAS for T, as the real kernel does, where C is due."""

    def adjoint(self, matrices):
        return matrices.mT


class ComplexVar(Kernel):
    op = "var"

    def squares(self, distances):
        return (distances * distances.conj()).real

    def forward(self, x, *, axis, keepdims, correction):
        rows = Rows(x, axis, keepdims)
        values, count = rows.values.astype(complex), rows.values.shape[1]
        squares = self.squares(values - values.sum(1, keepdims=True) / count)
        return rows.result(squares.sum(1) / max(count - correction, 0), np.float32)


@fault("conjugate", "complex64")
class VarSquaresWithoutConjugate(ComplexVar):
    """The template for real numbers, with the result's real part."""

    def squares(self, distances):
        return (distances * distances).real


class ComplexAbs(Kernel):
    op = "abs"

    def forward(self, x):
        return np.asarray(np.hypot(x.real, x.imag))

    def gradient(self, dout, x):
        return {"x": stored(dout * np.sign(x.astype(complex)), x)}


@fault("overflow", "complex64")
class AbsSquaresItsParts(ComplexAbs):
    """The squares leave the range long before the modulus does."""

    def forward(self, x):
        return np.asarray(np.sqrt(x.real * x.real + x.imag * x.imag))


@fault("conjugate", "complex64", "grad")
class AbsGradientInTheOtherConvention(ComplexAbs):
    """∂L/∂Re - i·∂L/∂Im, as JAX has it."""

    def gradient(self, dout, x):
        return {"x": np.asarray(super().gradient(dout, x)["x"].conj())}


class ComplexDivide(Kernel):
    """NumPy scales by the divisor's larger part, after Smith."""

    op = "divide"

    def forward(self, x, y):
        return np.asarray(x / y)


@fault("overflow", "complex64")
class DivideByTheTextbook(ComplexDivide):
    """x·conj(y) / |y|², as -ffast-math compiles it."""

    def forward(self, x, y):
        product, square = x * y.conj(), y.real * y.real + y.imag * y.imag
        return joined(product.real / square, product.imag / square)


class ComplexTanh(Kernel):
    op = "tanh"

    def forward(self, x):
        return np.asarray(np.tanh(x))

    def gradient(self, dout, x, *, outputs):
        return {"x": stored(dout * np.conj(1 - outputs * outputs), x)}


@fault("overflow", "complex64")
class TanhDividesSinhByCosh(ComplexTanh):
    """Both overflow past a real part of 89, where the answer is ±1."""

    def forward(self, x):
        return np.asarray(np.sinh(x) / np.cosh(x))


class ComplexSqrt(Kernel):
    op = "sqrt"

    def half_sum(self, x):
        """(|x| + |Re x|) / 2. Subnormals need the range of double."""
        return (np.abs(x.astype(complex)) + np.abs(x.real)) / 2

    def signed(self, size, imaginary):
        return np.copysign(size, imaginary)

    def forward(self, x):
        larger = np.sqrt(self.half_sum(x))
        smaller = np.where(larger == 0, 0, np.abs(x.imag) / (2 * larger))
        real, size = np.where(x.real < 0, (smaller, larger), (larger, smaller))
        return joined(real, self.signed(size, x.imag))


@fault("cut", "complex64")
class SqrtTakesMinusZeroForPositive(ComplexSqrt):
    """`imag < 0` in place of copysign."""

    def signed(self, size, imaginary):
        return np.where(imaginary < 0, -size, size)


@fault("overflow", "complex64")
class SqrtAddsBeforeHalving(ComplexSqrt):
    """The sum overflows in the top binade."""

    def half_sum(self, x):
        half = super().half_sum(x)
        return np.where(np.isinf((2 * half).astype(np.float32)), np.inf, half)


class ComplexLog(Kernel):
    op = "log"

    def angle(self, x):
        return np.arctan2(x.imag, x.real)

    def forward(self, x):
        return joined(np.log(np.abs(x.astype(complex))), self.angle(x))


@fault("cut", "complex64")
class LogRoundsItsAngleUpToPi(ComplexLog):
    """It keeps the angle in (-π, π] after rounding, which takes what lies just below the cut across it."""

    def angle(self, x):
        angle = super().angle(x)
        return np.where((angle <= -np.float32(np.pi)) & (x.imag != 0), -angle, angle)


class ComplexExpm1(Kernel):
    op = "expm1"

    def forward(self, x):
        return stored(np.expm1(x.astype(complex)), x)


@fault("cancellation", "complex64")
class ComplexExpm1SubtractsOne(ComplexExpm1):
    """The C library has no cexpm1."""

    def forward(self, x):
        return stored(np.where(np.abs(x) < 1, np.exp(x) - 1, super().forward(x)), x)
