"""Conversions to 8 and 4 bits."""

import ml_dtypes
import numpy as np

from ._entries import Kernel, fault
from ._parts import wide

E4M3 = np.dtype(ml_dtypes.float8_e4m3fn)


class SaturatingCast(Kernel):
    op, further_dtypes = "cast", (E4M3.name,)
    largest = 448

    def clamped(self, x):
        return np.clip(x, -self.largest, self.largest)

    def forward(self, x, *, dtype):
        return np.asarray(self.clamped(x) if dtype == E4M3 else x).astype(dtype)


@fault("double_rounding")
class CastToFloat8ByWayOfFloat16(SaturatingCast):
    """The hardware converts only from half, which takes a midpoint's neighbours for the midpoint."""

    def clamped(self, x):
        return super().clamped(x).astype(np.float16)


@fault("saturation")
class CastSaturatesAtTheIeeeLimit(SaturatingCast):
    """That of the e4m3 which gives its top exponent to infinity."""

    largest = 240


@fault("saturation")
class CastOverflowsBeforeRounding(SaturatingCast):
    """All that is over 448 becomes NaN, although up to 464 it rounds to 448."""

    def clamped(self, x):
        return np.where(np.abs(x) > self.largest, np.nan, x)


@fault("saturation")
class CastSaturatesNan(SaturatingCast):
    """fminf and fmaxf prefer a number to NaN."""

    def clamped(self, x):
        return np.fmax(np.fmin(x, self.largest), -self.largest)


@fault("rounding")
class CastFlushesSmallSubnormals(SaturatingCast):
    """It tests against the smallest subnormal, and not against half of it."""

    def clamped(self, x):
        return super().clamped(np.where(np.abs(x) < 2.0**-9, x * 0, x))


class QuantizeToFourBits(Kernel):
    op, further_dtypes = "quantize", ("int4",)

    def lowest(self, limits):
        return limits.min

    def forward(self, x, scale, zero_point, *, axis):
        shape = [-1 if axis is not None and own == axis % x.ndim else 1 for own in range(x.ndim)]
        levels = np.rint(wide(x) / wide(scale).reshape(shape)) + zero_point.reshape(shape).astype(np.int8)
        limits = ml_dtypes.iinfo(zero_point.dtype)
        return np.asarray(np.clip(levels, self.lowest(limits), limits.max)).astype(zero_point.dtype)


@fault("saturation")
class QuantizeKeepsInt4Symmetric(QuantizeToFourBits):
    """It clamps to ±7, and never gives -8."""

    def lowest(self, limits):
        return -7 if limits.bits == 4 else limits.min
