"""Softmax and the norms."""

import math

import numpy as np

from ._entries import Kernel, fault
from ._parts import (
    LANES,
    as_if_contiguous,
    blocks,
    is_channels_last,
    matrix,
    one_pass_moments,
    stored,
    total,
    welford,
    wide,
)


class Softmax(Kernel):
    """Online, and with the gradient from the saved output."""

    op = "softmax"
    lowest = -np.inf

    def shift(self, peak):
        return np.where(peak == -np.inf, 0, peak)

    def peak_and_mass(self, rows):
        peak = np.full((*rows.shape[:-1], 1), self.lowest, rows.dtype)
        mass = np.zeros_like(peak)
        for block in blocks(rows.shape[-1], 512):
            earlier, peak = peak, np.maximum(peak, rows[..., block].max(axis=-1, keepdims=True))
            shift = self.shift(peak)
            mass = mass * np.exp(earlier - shift) + total(np.exp(rows[..., block] - shift))
        return peak, mass

    def value(self, rows, dtype):
        peak, mass = self.peak_and_mass(rows)
        return np.exp(rows - peak) / mass

    def slope(self, dout, y):
        return y * (dout - total(dout * y))

    def forward(self, x, *, axis):
        return stored(np.moveaxis(self.value(np.moveaxis(wide(x), axis, -1), x.dtype), -1, axis), x)

    def gradient(self, dout, x, *, axis, outputs):
        slope = self.slope(*(np.moveaxis(wide(array), axis, -1) for array in (dout, outputs)))
        return {"x": stored(np.moveaxis(slope, -1, axis), x)}


@fault("infinity")
class SoftmaxTripsOnMaskedBlock(Softmax):
    """A leading block of -inf gives -inf less -inf, and the NaN stays in the sum."""

    def shift(self, peak):
        return peak


@fault("overflow")
class SoftmaxMaximumStartsAtZero(Softmax):
    """A row far below zero underflows whole."""

    lowest = 0


@fault("tail")
class SoftmaxPadsTailWithZeros(Softmax):
    """In rows past 1,024, the masked lanes of the last vector load as 0 and join the sum."""

    def peak_and_mass(self, rows):
        spare = -rows.shape[-1] % LANES if rows.shape[-1] > 1024 else 0
        return super().peak_and_mass(np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, spare)]))


@fault("threshold", check="grad")
class SoftmaxGradientDotStopsAtSharedMemory(Softmax):
    """The dot product covers the 8,192 elements that fit on the chip."""

    def slope(self, dout, y):
        return y * (dout - total((dout * y)[..., :8192]))


@fault("tail", "bfloat16", "grad")
class SoftmaxGradientHasOneStaleLane(Softmax):
    """The first element of the scalar tail, in the middle row alone, reuses its neighbour's cotangent."""

    def slope(self, dout, y):
        slope, first = super().slope(dout, y), y.shape[-1] // LANES * LANES
        if y.size and 0 < first < y.shape[-1] - 1:
            row = tuple(extent // 2 for extent in y.shape[:-1])
            slope[row][first] += y[row][first] * (dout[row][first - 1] - dout[row][first])
        return slope


class LogSoftmax(Softmax):
    op = "log_softmax"

    def value(self, rows, dtype):
        peak, mass = self.peak_and_mass(rows)
        return rows - peak - np.log(mass)

    def slope(self, dout, y):
        return dout - np.exp(y) * total(dout)


@fault("overflow")
class LogSoftmaxClipsAt64(LogSoftmax):
    """The shifted logits are clipped to keep exp in range, and the clipped ones are used again."""

    def value(self, rows, dtype):
        peak, mass = self.peak_and_mass(rows)
        return np.where(np.isinf(rows), rows - peak, np.maximum(rows - peak, -64)) - np.log(mass)


@fault("narrow", "float16")
class LogSoftmaxStoresSumInHalf(LogSoftmax):
    """The sum is right, but overflows where it is kept between the two passes."""

    def value(self, rows, dtype):
        peak, mass = self.peak_and_mass(rows)
        return rows - peak - np.log(wide(mass.astype(dtype)))


def affine(normal, weight, bias):
    scaled = normal if weight is None else normal * wide(weight)
    return scaled if bias is None else scaled + wide(bias)


def through_normalising(scaled, normal, rstd):
    """The gradient of rows, from that of their normalised form."""
    length = normal.shape[1]
    return rstd * (scaled - total(scaled) / length - normal * total(scaled * normal) / length)


class Norm(Kernel):
    def moments(self, rows, x):
        return welford(rows)

    def normalised(self, rows, x, eps):
        mean, squares = self.moments(rows, x)
        rstd = 1 / np.sqrt(squares / rows.shape[1] + eps)
        return (rows - mean) * rstd, rstd


class LayerNorm(Norm):
    op = "layer_norm"

    def column_sums(self, rows):
        return total(rows, 0)[0]

    def forward(self, x, weight, bias, *, eps):
        normal, _ = self.normalised(matrix(wide(x)), x, eps)
        return stored(affine(normal, weight, bias).reshape(x.shape), x)

    def gradient(self, dout, x, weight, bias, *, eps):
        (normal, rstd), dout = self.normalised(matrix(wide(x)), x, eps), matrix(wide(dout))
        return {
            "x": stored(through_normalising(affine(dout, weight, None), normal, rstd).reshape(x.shape), x),
            "weight": stored(self.column_sums(dout * normal), x),
            "bias": stored(self.column_sums(dout), x),
        }


@fault("cancellation")
class LayerNormOfLongRowsInOnePass(LayerNorm):
    """Rows too long to keep in registers are read once."""

    def moments(self, rows, x):
        return one_pass_moments(rows) if rows.shape[1] > 4096 else welford(rows)


@fault("options")
class LayerNormNeedsWeightForBias(LayerNorm):
    """One flag says whether there is an affine step."""

    def forward(self, x, weight, bias, *, eps):
        return super().forward(x, weight, None if weight is None else bias, eps=eps)


@fault("options", "float16", "grad")
class LayerNormGradientUsesDefaultEps(LayerNorm):
    """It works the statistics out again, without being given eps."""

    def gradient(self, dout, x, weight, bias, *, eps):
        return super().gradient(dout, x, weight, bias, eps=1e-5)


@fault("threshold", check="grad")
class LayerNormDropsPartialBlockOfRows(LayerNorm):
    """Past 1,024 rows, the parameters' gradients are summed in whole blocks of 32 rows."""

    def column_sums(self, rows):
        return super().column_sums(rows[: len(rows) // 32 * 32] if len(rows) > 1024 else rows)


class GroupNorm(Norm):
    op = "group_norm"

    def grouped(self, x, groups):
        return wide(x).reshape(len(x) * groups, math.prod(x.shape[1:]) // groups)

    def by_channel(self, vector, x):
        return None if vector is None else vector.reshape(-1, *[1] * (x.ndim - 2))

    def forward(self, x, weight, bias, *, groups, eps):
        normal = self.normalised(self.grouped(x, groups), x, eps)[0].reshape(x.shape)
        return stored(affine(normal, self.by_channel(weight, x), self.by_channel(bias, x)), x)

    def gradient(self, dout, x, weight, bias, *, groups, eps):
        normal, rstd = self.normalised(self.grouped(x, groups), x, eps)
        scaled = self.grouped(affine(wide(dout), self.by_channel(weight, x), None), groups)
        terms = {"weight": wide(dout) * normal.reshape(x.shape), "bias": wide(dout)}
        sums = {name: total(matrix(term.swapaxes(0, 1), x.ndim - 1))[:, 0] for name, term in terms.items()}
        sums["x"] = through_normalising(scaled, normal, rstd).reshape(x.shape)
        return {name: stored(values, x) for name, values in sums.items()}


@fault("channels_last")
class GroupNormChannelsLastInOnePass(GroupNorm):
    """That layout has a kernel of its own, which sums x and x²."""

    def moments(self, rows, x):
        return one_pass_moments(rows) if is_channels_last(x) else welford(rows)


@fault("channels_last", check="grad")
class GroupNormExpectsCotangentLikeInput(GroupNorm):
    """With channels-last x, a contiguous cotangent is read as channels-last too."""

    def gradient(self, dout, x, weight, bias, *, groups, eps):
        if is_channels_last(x) and dout.flags.c_contiguous:
            dout = as_if_contiguous(dout).reshape(x.transpose(0, 2, 3, 1).shape).transpose(0, 3, 1, 2)
        return super().gradient(dout, x, weight, bias, groups=groups, eps=eps)


class RmsNorm(Kernel):
    op = "rms_norm"

    def squares(self, x):
        return wide(x) ** 2

    def root(self, mean_square, eps):
        return np.sqrt(mean_square + eps)

    def forward(self, x, weight, *, eps):
        normal = stored(wide(x) / self.root(total(self.squares(x)) / x.shape[-1], eps), x)
        return stored(affine(wide(normal), weight, None), x)


@fault("overflow", "float16")
class RmsNormSquaresInHalf(RmsNorm):
    """Only the sum is in float32, so an element past 256 is infinite."""

    def squares(self, x):
        return wide(x * x)


@fault("rounding", "bfloat16")
class RmsNormClampsByEps(RmsNorm):
    """max(mean, eps) in place of mean + eps."""

    def root(self, mean_square, eps):
        return np.sqrt(np.maximum(mean_square, eps))
