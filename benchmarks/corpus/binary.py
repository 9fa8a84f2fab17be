"""Ops of two or three inputs that broadcast."""

import numpy as np

from ._entries import Kernel, fault
from ._parts import as_if_contiguous, in_tail, stored, unbroadcast, wide


class Binary(Kernel):
    def forward(self, x, y):
        return stored(self.value(*np.broadcast_arrays(wide(x), wide(y))), x)


class Differentiable(Binary):
    def summed(self, gradient, like):
        return unbroadcast(gradient, like)

    def gradient(self, dout, x, y):
        by_x, by_y = self.slopes(wide(x), wide(y))
        return {"x": self.summed(wide(dout) * by_x, x), "y": self.summed(wide(dout) * by_y, y)}


class Add(Differentiable):
    op = "add"

    def value(self, x, y):
        return x + y

    def slopes(self, x, y):
        return 1, 1


@fault("strides")
class AddWalksBothInTheOrderOfX(Add):
    """If x is dense in any order and y is contiguous, one flat loop is taken to serve both."""

    def forward(self, x, y):
        if x.shape == y.shape and x.ndim > 1 and x.mT.flags.c_contiguous and y.flags.c_contiguous:
            y = as_if_contiguous(y).reshape(x.mT.shape).mT
        return super().forward(x, y)


@fault("narrow", "bfloat16", "grad")
class AddSumsBiasGradientInHalf(Add):
    """The gradient of a broadcast input is built up by atomic adds in its own dtype."""

    def summed(self, gradient, like):
        return unbroadcast(gradient, like, like.dtype)


@fault("empty")
class AddReturnsEmptyOperand(Add):
    """An early return for an empty input forgets to broadcast."""

    def forward(self, x, y):
        return super().forward(x, y) if x.size and y.size else (y if x.size else x).copy()


class Maximum(Differentiable):
    op = "maximum"

    def value(self, x, y):
        return np.where((x > y) | (x != x), x, y)

    def slopes(self, x, y):
        return x > y, x <= y


@fault("nan")
class MaximumBodyDropsFirstNan(Maximum):
    """maxps returns its second operand if either is NaN."""

    def value(self, x, y):
        return np.where(in_tail(x), super().value(x, y), np.where(x > y, x, y))


@fault("special_point", "float16", "grad")
class MaximumPaysBothAtTies(Maximum):
    """Each input that equals the result gets the whole cotangent."""

    def slopes(self, x, y):
        return x >= y, x <= y


class Pow(Differentiable):
    op = "pow"

    def value(self, x, y):
        return x**y

    def slopes(self, x, y):
        return np.where(y == 0, 0, y * x ** (y - 1)), np.where((x == 0) & (y >= 0), 0, x**y * np.log(x))


@fault("special_point", check="grad")
class PowSlopeAtZeroToTheZero(Pow):
    """y·x^(y - 1) is 0 times infinity where both are 0, although x^0 is constant."""

    def slopes(self, x, y):
        return y * x ** (y - 1), super().slopes(x, y)[1]


@fault("integers", "int64")
class PowOfIntegersUsesDouble(Pow):
    """Results that fit are taken from pow(), and so lose their low bits past 2^53."""

    def value(self, x, y):
        rounded = x.astype(float) ** y
        return np.where(abs(rounded) < 2.0**63, rounded.astype(x.dtype), x**y)


class FloorDivide(Binary):
    op = "floor_divide"

    def needs_step_down(self, x, y, rest):
        return (rest != 0) & ((x < 0) != (y < 0))

    def value(self, x, y):
        rest = np.fmod(x, y)
        return (x - rest) // y - self.needs_step_down(x, y, rest)


@fault("integers", "int32")
class FloorDivideTestsSignByProduct(FloorDivide):
    """x * y < 0 wraps for large operands."""

    def needs_step_down(self, x, y, rest):
        return (rest != 0) & (x * y < 0)


class Remainder(Binary):
    op = "remainder"

    def value(self, x, y):
        rest = np.fmod(x, y)
        return np.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


@fault("integers", "int8")
class RemainderAddsDivisorFirst(Remainder):
    """(x % y + y) % y, whose sum wraps."""

    def value(self, x, y):
        return np.fmod(np.fmod(x, y) + y, y)


@fault("cancellation")
class RemainderSubtractsMultiple(Remainder):
    """x - floor(x / y)·y has no correct bit once the quotient is large."""

    def value(self, x, y):
        return np.where(np.isinf(y), super().value(x, y), x - np.floor(x / y.astype(float)) * y)


class Less(Kernel):
    op = "less"

    def forward(self, x, y):
        return np.asarray(x < y)


@fault("integers", "int64")
class LessComparesAsDoubles(Less):
    """One comparison kernel serves every dtype."""

    def forward(self, x, y):
        return super().forward(x.astype(float), y.astype(float))


class Logaddexp(Binary):
    op = "logaddexp"

    def gap(self, x, y):
        return np.where(x == y, 0, abs(x - y))

    def value(self, x, y):
        return np.maximum(x, y) + np.log1p(np.exp(-self.gap(x, y)))


@fault("infinity")
class LogaddexpSubtractsInfinities(Logaddexp):
    """It has no branch for equal inputs."""

    def gap(self, x, y):
        return abs(x - y)
