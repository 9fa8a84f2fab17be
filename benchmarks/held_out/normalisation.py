"""Softmax and normalisations. The twins work in float64, and a fault narrows only the step it gets wrong."""

import numpy as np
from corpus._entries import Kernel
from corpus._parts import (
    as_if_contiguous,
    is_channels_last,
    matrix,
    one_pass_moments,
    stored,
    total,
    wide,
)

from ._entries import fault


def mean_of(x, axis=-1):
    sums = x.sum(axis, keepdims=True)
    return sums / (x.size // max(sums.size, 1))


def moments_of(rows):
    mean = mean_of(rows)
    return mean, mean_of((rows - mean) ** 2)


def scaled_and_shifted(y, weight, bias, trailing=0):
    index = (..., *[None] * trailing)
    y = y if weight is None else y * weight.astype(float)[index]
    return y if bias is None else y + bias.astype(float)[index]


class PlainSoftmax(Kernel):
    op = "softmax"

    def exponentials(self, x, axis):
        return np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))

    def cotangent(self, dout):
        return dout

    def probabilities(self, x, axis):
        terms = self.exponentials(x.astype(float), axis)
        return terms / terms.sum(axis, keepdims=True)

    def forward(self, x, *, axis):
        return stored(self.probabilities(x, axis), x)

    def gradient(self, dout, x, *, axis):
        p, dout = self.probabilities(x, axis), self.cotangent(dout).astype(float)
        return {"x": stored(p * (dout - (p * dout).sum(axis, keepdims=True)), x)}


@fault("tail", "float16")
class SoftmaxIdleLanesLoadZero(PlainSoftmax):
    """Lanes past the end of a row offer 0 to the maximum, so a very negative row underflows."""

    def exponentials(self, x, axis):
        peak = x.max(axis, keepdims=True, initial=0 if x.shape[axis] % 32 else -np.inf)
        return np.exp((x - peak).astype(np.float32)).astype(float)


@fault("strides", "bfloat16", "grad")
class SoftmaxGradientTakesDenseForContiguous(PlainSoftmax):
    """A cotangent with no gaps is read in memory order, though its axes be permuted."""

    def cotangent(self, dout):
        is_dense = dout.transpose(np.argsort(dout.strides)[::-1]).flags.c_contiguous
        return as_if_contiguous(dout) if is_dense else dout


class PlainLogSoftmax(Kernel):
    op = "log_softmax"

    def summed(self, terms, axis, dtype):
        return terms.sum(axis, keepdims=True)

    def logs(self, x, axis):
        values = x.astype(float)
        peak = values.max(axis, keepdims=True, initial=-np.inf)
        return values - peak - np.log(self.summed(np.exp(values - peak), axis, x.dtype))

    def forward(self, x, *, axis):
        return stored(self.logs(x, axis), x)

    def gradient(self, dout, x, *, axis):
        dout = dout.astype(float)
        return {"x": stored(dout - np.exp(self.logs(x, axis)) * dout.sum(axis, keepdims=True), x)}


@fault("narrow", "bfloat16")
class LogSoftmaxOuterAxisSumsInDtype(PlainLogSoftmax):
    """The kernel for any axis but the last keeps its running sum in the tensor's type."""

    def summed(self, terms, axis, dtype):
        if axis % terms.ndim == terms.ndim - 1:
            return super().summed(terms, axis, dtype)
        return total(terms.astype(dtype), axis).astype(float)


@fault("aliasing", check="grad")
class LogSoftmaxGradientReusesLongCotangent(PlainLogSoftmax):
    """Rows too long for shared memory are worked on in the cotangent's own buffer."""

    def gradient(self, dout, x, *, axis):
        gradients = super().gradient(dout, x, axis=axis)
        if x.shape[axis] > 2048 and dout.flags.c_contiguous and dout.flags.writeable:
            dout[...] = gradients["x"]
        return gradients


class PlainLayerNorm(Kernel):
    op = "layer_norm"

    def affine(self, y, weight, bias):
        return scaled_and_shifted(y, weight, bias)

    def column_sums(self, rows):
        return rows.sum(0)

    def standardised(self, x, eps):
        mean, variance = moments_of(x.astype(float))
        return (x.astype(float) - mean) / np.sqrt(variance + eps), np.sqrt(variance + eps)

    def forward(self, x, weight, bias, *, eps):
        return stored(self.affine(self.standardised(x, eps)[0], weight, bias), x)

    def gradient(self, dout, x, weight, bias, *, eps):
        (y, spread), dout = self.standardised(x, eps), dout.astype(float)
        dy = scaled_and_shifted(dout, weight, None)
        gradients = {"x": (dy - mean_of(dy) - y * mean_of(dy * y)) / spread}
        if weight is not None:
            gradients["weight"] = self.column_sums(matrix(dout * y))
        if bias is not None:
            gradients["bias"] = self.column_sums(matrix(dout))
        return {name: stored(values, x) for name, values in gradients.items()}


@fault("threshold", check="grad")
class LayerNormPartialSumsDropLastRows(PlainLayerNorm):
    """From 512 rows up, the parameters' gradients come from 16 equal parts, and the remainder is lost."""

    def column_sums(self, rows):
        return rows[: len(rows) // 16 * 16 if len(rows) >= 512 else None].sum(0)


@fault("options", "float16")
class LayerNormBiasNeedsWeight(PlainLayerNorm):
    """One flag, set by the weight, selects the whole affine step."""

    def affine(self, y, weight, bias):
        return y if weight is None else super().affine(y, weight, bias)


class PlainRmsNorm(Kernel):
    op = "rms_norm"

    def squares(self, x):
        return x.astype(float) ** 2

    def forward(self, x, weight, *, eps):
        y = x.astype(float) / np.sqrt(mean_of(self.squares(x)) + eps)
        return stored(scaled_and_shifted(y, weight, None), x)


@fault("overflow", "float16")
class RmsNormPackedPathSquaresInHalf(PlainRmsNorm):
    """Rows of whole vectors are squared before they are widened, which overflows from 256 up."""

    def squares(self, x):
        return super().squares(x) if x.shape[-1] % 8 else (x * x).astype(float)


class PlainGroupNorm(Kernel):
    op = "group_norm"

    def moments(self, rows, x):
        return moments_of(rows)

    def forward(self, x, weight, bias, *, groups, eps):
        if not x.size:
            return stored(x, x)
        rows = x.astype(float).reshape(len(x) * groups, -1)
        mean, variance = self.moments(rows, x)
        y = ((rows - mean) / np.sqrt(variance + eps)).reshape(x.shape)
        return stored(scaled_and_shifted(y, weight, bias, x.ndim - 2), x)


@fault("channels_last")
class GroupNormChannelsLastUsesRawMoments(PlainGroupNorm):
    """The channels-last kernel alone takes the variance from sums of x and x², which cancel."""

    def moments(self, rows, x):
        if not is_channels_last(x):
            return super().moments(rows, x)
        mean, squares = one_pass_moments(rows.astype(wide(x).dtype))
        return mean, squares / rows.shape[1]


class PlainBatchNormTraining(Kernel):
    op = "batch_norm_training"

    def update(self, running, value, momentum):
        running[...] = stored((1 - momentum) * running.astype(float) + momentum * value, running)

    def forward(self, x, running_mean, running_var, weight, bias, *, momentum, eps, unbiased):
        values, count = x.astype(float), x.size // x.shape[1]
        axes = (0, *range(2, x.ndim))
        mean = mean_of(values, axes)
        variance = mean_of((values - mean) ** 2, axes)
        self.update(running_mean, mean.ravel(), momentum)
        self.update(running_var, variance.ravel() * count / (count - unbiased), momentum)
        y = (values - mean) / np.sqrt(variance + eps)
        return stored(scaled_and_shifted(y, weight, bias, x.ndim - 2), x)


@fault("strides")
class BatchNormUpdatesPackedCopyOfStatistics(PlainBatchNormTraining):
    """Strided running statistics are made contiguous, and the copy is never written back."""

    def update(self, running, value, momentum):
        super().update(np.ascontiguousarray(running), value, momentum)
