"""Unary ops, activations and casts."""

import math

import ml_dtypes
import numpy as np
from scipy.special import erf

from ._entries import OFFSET_LIMIT, Kernel, fault
from ._parts import LANES, as_if_contiguous, flat_memory, in_tail, stored, wide


class Unary(Kernel):
    def load(self, x):
        return wide(x)

    def forward(self, x):
        return stored(self.value(self.load(x)), x)


class Smooth(Unary):
    """Its slope may use the saved output, which is already rounded to the dtype."""

    def load_cotangent(self, dout):
        return wide(dout)

    def gradient(self, dout, x, *, outputs):
        return {"x": stored(self.load_cotangent(dout) * self.slope(wide(x), wide(outputs)), x)}


class Exp(Unary):
    op = "exp"

    def value(self, x):
        return np.exp(x)


@fault("strides")
class ExpTakesUnitStrideForContiguous(Exp):
    """It looks at the last stride alone, so it reads the gaps between padded rows."""

    def load(self, x):
        return wide(as_if_contiguous(x) if x.strides[-1:] == (x.itemsize,) else x)


@fault("overflow")
class ExpClampsItsArgument(Exp):
    """The range reduction stops at 88, so it never reaches infinity."""

    def value(self, x):
        return np.exp(np.minimum(x, math.floor(math.log(np.finfo(x.dtype).max))))


class Tanh(Smooth):
    op = "tanh"

    def value(self, x):
        return np.tanh(x)

    def slope(self, x, y):
        return 1 - y * y


@fault("tail")
class TanhBodyOverflows(Tanh):
    """The vector body divides one overflowed exponential by another. The tail calls libm."""

    def value(self, x):
        grown = np.expm1(2 * x)
        return np.where(in_tail(x), np.tanh(x), grown / (grown + 2))


@fault("strides", "bfloat16", "grad")
class TanhAssumesDenseCotangent(Tanh):
    """A cotangent with a stride of 0, as the gradient of a sum is, is read as if it were dense."""

    def load_cotangent(self, dout):
        return wide(as_if_contiguous(dout) if 0 in dout.strides else dout)


@fault("aliasing", "float16", "grad")
class TanhScalesCotangentInPlace(Tanh):
    """It saves a buffer by writing the gradient over a dense cotangent."""

    def gradient(self, dout, x, *, outputs):
        gradients = super().gradient(dout, x, outputs=outputs)
        if dout.flags.c_contiguous:
            dout[...] = gradients["x"]
        return gradients


class Silu(Smooth):
    op = "silu"

    def value(self, x):
        return x / (1 + np.exp(-x))

    def slope(self, x, y):
        gate = 1 / (1 + np.exp(-x))
        return gate * (1 + x * (1 - gate))


@fault("overflow", check="grad")
class SiluSlopeOverflows(Silu):
    """The quotient rule, which is infinity over infinity far below zero."""

    def slope(self, x, y):
        decay = np.exp(-x)
        return (1 + x * decay / (1 + decay)) / (1 + decay)


@fault("special_point", check="grad")
class SiluRecoversGateByDividing(Silu):
    """It gets the sigmoid back as y / x, and guards the division with a gate of 0."""

    def slope(self, x, y):
        gate = np.where(x == 0, 0, y / x)
        return gate * (1 + x * (1 - gate))


class Relu(Unary):
    op = "relu"

    def value(self, x):
        return np.where(x < 0, 0, x)


@fault("nan", "float16")
class ReluTailDropsNan(Relu):
    """After a vector body, the tail tests x > 0."""

    def value(self, x):
        return np.where(in_tail(x) & (x.size > LANES) & ~(x > 0), 0, super().value(x))


@fault("aliasing")
class ReluReusesItsResult(Relu):
    """Results come from a pool keyed by shape, with no count of who still holds one."""

    def __init__(self):
        self.pool = {}

    def forward(self, x):
        result = self.pool.setdefault((x.shape, x.dtype), np.empty(x.shape, x.dtype))
        result[...] = super().forward(x)
        return result


class Log1p(Unary):
    op = "log1p"

    def value(self, x):
        return np.log1p(x)


@fault("cancellation", "bfloat16")
class Log1pAddsOneFirst(Log1p):
    """log(1 + x) in float32 is thought good enough for a half type."""

    def value(self, x):
        return np.log(1 + x)


class Gelu(Kernel):
    op = "gelu"
    root_half = math.sqrt(0.5)

    def gate(self, x, approximate):
        """The factor on x, and its slope."""
        if approximate == "none":
            return (1 + erf(x * self.root_half)) / 2, np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
        scale = math.sqrt(2 / math.pi)
        curve = np.tanh(scale * (x + 0.044715 * x * x * x))
        return (1 + curve) / 2, (1 - curve * curve) * scale * (1 + 3 * 0.044715 * x * x) / 2

    def forward(self, x, *, approximate):
        return stored(wide(x) * self.gate(wide(x), approximate)[0], x)

    def gradient(self, dout, x, *, approximate):
        gate, slope = self.gate(wide(x), approximate)
        return {"x": stored(wide(dout) * (gate + wide(x) * slope), x)}


@fault("options", check="grad")
class GeluGradientIsAlwaysExact(Gelu):
    """The gradient kernel is never told of the approximation."""

    def gradient(self, dout, x, *, approximate):
        return super().gradient(dout, x, approximate="none")


@fault("rounding", "float64")
class GeluHasSingleConstant(Gelu):
    """0.70710678f, in a template that double also uses."""

    root_half = float(np.float32(math.sqrt(0.5)))


class Round(Unary):
    op = "round"

    def value(self, x):
        return np.rint(x)


@fault("tail")
class RoundTailBreaksTiesOutwards(Round):
    """The body has the instruction that rounds to even. The tail calls roundf."""

    def value(self, x):
        is_tie = np.abs(x - np.trunc(x)) == 0.5
        return np.where(in_tail(x) & is_tie & (x.size > LANES), x + np.copysign(0.5, x), np.rint(x))


class Cast(Kernel):
    op = "cast"

    def forward(self, x, *, dtype):
        return wide(x).astype(dtype)


@fault("rounding")
class CastToBfloat16RoundsTiesUp(Cast):
    """It adds 0x8000 to the bits and cuts, with no regard for evenness."""

    def forward(self, x, *, dtype):
        if dtype != ml_dtypes.bfloat16:
            return super().forward(x, dtype=dtype)
        bits = (x.astype(np.float32).view(np.uint32) + np.uint32(0x8000)) & np.uint32(0xFFFF0000)
        return np.where(np.isnan(x), x, bits.view(np.float32)).astype(dtype)


@fault("rounding")
class CastToFloat16FlushesSubnormals(Cast):
    """The bit-twiddling conversion has no branch for them."""

    def forward(self, x, *, dtype):
        return super().forward(np.where(abs(x) < 2.0**-14, 0, x) if dtype == np.float16 else x, dtype=dtype)


@fault("integers", "int64")
class CastToBoolNarrowsFirst(Cast):
    """It goes by way of a byte, so multiples of 256 are false."""

    def forward(self, x, *, dtype):
        return super().forward(x.astype(np.uint8) if dtype == np.bool else x, dtype=dtype)


class Negative(Kernel):
    """A flat loop over pointers."""

    op, strided, out = "negative", False, True

    def offsets(self, size):
        return np.arange(size)

    def forward(self, x, *, out):
        offsets = self.offsets(x.size)
        flat_memory(out, len(offsets))[offsets] = -flat_memory(x, len(offsets))[offsets]


@fault("output")
class NegativeStoresWholeVectors(Negative):
    """The last store is not masked."""

    def offsets(self, size):
        return np.arange(-(-size // LANES) * LANES)


@fault("output")
class NegativeCapsItsGrid(Negative):
    """256 blocks of 256 threads at most, and no loop over the rest."""

    def offsets(self, size):
        return np.arange(min(size, 256 * 256))


@fault("offsets", check="huge")
class NegativeOffsetsWrap(Negative):
    """Its index type is too narrow for the largest tensors."""

    def offsets(self, size):
        return np.arange(size) % OFFSET_LIMIT
