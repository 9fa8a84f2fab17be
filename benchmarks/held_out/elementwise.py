"""Unary and binary ops, activations and casts."""

import math

import numpy as np
from corpus._entries import Kernel
from corpus._parts import in_tail, is_channels_last, stored, unbroadcast, wide

from ._entries import fault


def memory_order(x):
    """The axes, from the longest stride to the shortest."""
    return np.argsort([-stride for stride in x.strides], kind="stable")


def sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


class PlainAdd(Kernel):
    op = "add"

    def second(self, x, y):
        return y

    def forward(self, x, y):
        return stored(wide(x) + wide(self.second(x, y)), x)


@fault("strides")
class AddWalksDenseOperandsTogether(PlainAdd):
    """Two gapless operands of one shape take the flat loop, even if their axes lie in different orders."""

    def second(self, x, y):
        in_memory = [one.transpose(memory_order(one)) for one in (x, y)]
        if x.shape != y.shape or not all(one.flags.c_contiguous for one in in_memory):
            return y
        return in_memory[1].reshape(in_memory[0].shape).transpose(np.argsort(memory_order(x)))


class PlainMultiply(Kernel):
    op = "multiply"

    def summed(self, terms, like):
        return unbroadcast(terms, like, np.float64)

    def forward(self, x, y):
        return stored(wide(x) * wide(y), x)

    def gradient(self, dout, x, y):
        return {"x": self.summed(wide(dout) * wide(y), x), "y": self.summed(wide(dout) * wide(x), y)}


@fault("narrow", "bfloat16", "grad")
class MultiplyGradientAddsAtomicallyInHalf(PlainMultiply):
    """A broadcast operand's gradient is built by atomic adds in its own dtype."""

    def summed(self, terms, like):
        return unbroadcast(stored(terms, like), like)


class PlainMaximum(Kernel):
    op = "maximum"

    def greater(self, x, y):
        return np.maximum(x, y)

    def forward(self, x, y):
        return stored(self.greater(wide(x), wide(y)), x)


@fault("tail", "bfloat16")
class MaximumTailIsStdMax(PlainMaximum):
    """The scalar tail is `x < y ? y : x`, which loses a NaN in y."""

    def greater(self, x, y):
        body = np.asarray(np.maximum(x, y))
        return np.where(in_tail(body), np.where(x < y, y, x), body)


class PlainLogaddexp(Kernel):
    op = "logaddexp"

    def gap(self, x, y):
        return np.where(x == y, 0, np.abs(x - y))

    def forward(self, x, y):
        a, b = x.astype(float), y.astype(float)
        return stored(np.maximum(a, b) + np.log1p(np.exp(-self.gap(a, b))), x)


@fault("infinity", "float16")
class LogaddexpGuardsOnlyNegativeInfinity(PlainLogaddexp):
    """Two -inf are handled, but two +inf are subtracted."""

    def gap(self, x, y):
        return np.where(np.maximum(x, y) == -np.inf, 0, np.abs(x - y))


class PlainPow(Kernel):
    op = "pow"

    def base_slope(self, x, y):
        return np.where(y == 0, 0, y * x ** (y - 1))

    def forward(self, x, y):
        return stored(x.astype(float) ** y.astype(float), x)

    def gradient(self, dout, x, y):
        a, b = x.astype(float), y.astype(float)
        exponent_slope = np.where((a == 0) & (b >= 0), 0, a**b * np.log(a))
        return {
            "x": unbroadcast(dout * self.base_slope(a, b), x),
            "y": unbroadcast(dout * exponent_slope, y),
        }


@fault("special_point", check="grad")
class PowGradientMasksZeroBase(PlainPow):
    """The slope is y * out / x, with 0 at x = 0 to avoid NaN. At y = 1 it should be 1."""

    def base_slope(self, x, y):
        return np.where(x == 0, 0, super().base_slope(x, y))


class PlainFloorDivide(Kernel):
    op = "floor_divide"

    def forward(self, x, y):
        return stored(wide(x) // wide(y), x)


@fault("integers", "int64")
class FloorDivideGoesThroughDouble(PlainFloorDivide):
    """There is no vector integer division, so it divides doubles, which are inexact past 2^53."""

    def forward(self, x, y):
        return stored(np.floor(x.astype(float) / y.astype(float)), x)


class PlainRemainder(Kernel):
    op = "remainder"

    def signs_differ(self, rest, y):
        return (rest != 0) & ((rest < 0) != (y < 0))

    def forward(self, x, y):
        rest = np.fmod(wide(x), wide(y))
        return stored(np.where(self.signs_differ(rest, wide(y)), rest + wide(y), rest), x)


@fault("integers", "int32")
class RemainderComparesSignsByProduct(PlainRemainder):
    """The test is `rest * y < 0`, and the product wraps."""

    def signs_differ(self, rest, y):
        return rest * y < 0


class PlainRound(Kernel):
    op = "round"

    def nearest(self, x):
        return np.rint(x)

    def forward(self, x):
        return stored(self.nearest(x.astype(float)), x)


@fault("tail")
class RoundTailCallsRoundf(PlainRound):
    """The vector body takes ties to even, and the scalar tail takes them away from zero."""

    def nearest(self, x):
        return np.where(in_tail(x), np.trunc(x + np.copysign(0.5, x)), np.rint(x))


class PlainCast(Kernel):
    op = "cast"
    further_dtypes = ("float16", "bfloat16", "float64", "int8", "uint8", "int32", "int64", "bool")

    def forward(self, x, *, dtype):
        return np.array(x, order="C").astype(dtype)


@fault("rounding")
class CastToBfloat16AddsHalfAnUlp(PlainCast):
    """It adds 0x8000 and drops the low half, so ties go away from zero."""

    def forward(self, x, *, dtype):
        if x.dtype == np.float32 and dtype.name == "bfloat16":
            bits = (x.ravel().view(np.uint32) + np.uint32(0x8000)) & np.uint32(0xFFFF0000)
            x = np.where(np.isnan(x), x, bits.view(np.float32).reshape(x.shape))
        return super().forward(x, dtype=dtype)


class PlainElu(Kernel):
    op = "elu"

    def expm1(self, x):
        return np.expm1(x)

    def forward(self, x, *, alpha):
        return stored(np.where(wide(x) > 0, wide(x), alpha * self.expm1(wide(x))), x)


@fault("cancellation")
class EluSubtractsOneFromExp(PlainElu):
    """exp(x) - 1 loses every digit just below 0."""

    def expm1(self, x):
        return np.exp(x) - 1


class PlainGelu(Kernel):
    op = "gelu"

    def tanh(self, u):
        return np.tanh(u)

    def forward(self, x, *, approximate):
        a = x.astype(float)
        if approximate == "tanh":
            return stored(a / 2 * (1 + self.tanh(math.sqrt(2 / math.pi) * (a + 0.044715 * a**3))), x)
        return stored(a / 2 * np.vectorize(math.erfc, otypes=[float])(-a / math.sqrt(2)), x)


@fault("overflow", "float16")
class GeluUsesFastMathTanh(PlainGelu):
    """tanh is (e - 1) / (e + 1) with e = exp(2u) in float32, which is NaN from x = 10.1 or so."""

    def tanh(self, u):
        e = np.exp(np.asarray(2 * u, np.float32))
        return (e - 1) / (e + 1)


class PlainSilu(Kernel):
    op = "silu"

    def cotangent(self, dout):
        return dout

    def forward(self, x):
        return stored(x.astype(float) * sigmoid(x.astype(float)), x)

    def gradient(self, dout, x):
        a = x.astype(float)
        return {"x": stored(wide(self.cotangent(dout)) * sigmoid(a) * (1 + a * sigmoid(-a)), x)}


@fault("strides", "bfloat16", "grad")
class SiluGradientTakesExpandedCotangentForScalar(PlainSilu):
    """One zero stride selects the path meant for the cotangent of a full sum, where all are zero."""

    def cotangent(self, dout):
        is_expanded = any(s == 0 and n > 1 for s, n in zip(dout.strides, dout.shape, strict=True))
        return dout.flat[0] if dout.size and is_expanded else dout


class PlainSoftplus(Kernel):
    op = "softplus"

    def slope(self, x):
        return sigmoid(x)

    def forward(self, x):
        return stored(np.logaddexp(x.astype(float), 0), x)

    def gradient(self, dout, x):
        return {"x": stored(wide(dout) * self.slope(x.astype(float)), x)}


@fault("special_point", "float16", "grad")
class SoftplusGradientFollowsStableForm(PlainSoftplus):
    """relu(x) + log1p(exp(-|x|)) is differentiated term by term, which gives 0 at 0 in place of a half."""

    def slope(self, x):
        return (x > 0) - np.sign(x) * sigmoid(-np.abs(x))


class PlainMish(Kernel):
    op = "mish"

    def softplus_slope(self, x):
        return sigmoid(x.astype(float))

    def forward(self, x):
        return stored(x.astype(float) * np.tanh(np.logaddexp(x.astype(float), 0)), x)

    def gradient(self, dout, x):
        a = x.astype(float)
        soft = np.logaddexp(a, 0)
        slope = np.tanh(soft) + a * self.softplus_slope(x) / np.cosh(soft) ** 2
        return {"x": stored(wide(dout) * slope, x)}


@fault("overflow", check="grad")
class MishGradientReusesExp(PlainMish):
    """The sigmoid is e / (1 + e) with the forward's e = exp(x), which is NaN past 88.7."""

    def softplus_slope(self, x):
        e = np.exp(wide(x))
        return e / (1 + e)


class PlainPrelu(Kernel):
    op = "prelu"

    def slopes(self, x, weight):
        return weight.reshape(() if weight.size == 1 else (weight.size,) + (1,) * (x.ndim - 2))

    def by_channel(self, terms, x):
        return terms

    def forward(self, x, weight):
        return stored(np.where(wide(x) > 0, wide(x), wide(x) * wide(self.slopes(x, weight))), x)

    def gradient(self, dout, x, weight):
        a, d, slopes = x.astype(float), dout.astype(float), self.slopes(x, weight)
        terms = self.by_channel(np.where(a > 0, 0, a * d), x)
        return {
            "x": stored(np.where(a > 0, d, d * wide(slopes)), x),
            "weight": unbroadcast(terms, slopes).reshape(weight.shape),
        }


@fault("channels_last", check="grad")
class PreluWeightGradientReducesAsPlanes(PlainPrelu):
    """The buffer of terms takes x's layout, but the reduction after it always reads NCHW."""

    def by_channel(self, terms, x):
        return terms.transpose(0, 2, 3, 1).reshape(x.shape) if is_channels_last(x) else terms
