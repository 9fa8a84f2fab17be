"""Kernels that go wrong only where special data meets a certain input, or a certain set of them."""

import numpy as np

from ._entries import fault
from ._parts import blocks, one_pass_moments, welford
from .binary import Binary, Pow
from .contraction import Attention
from .indexing import ScatterAdd
from .loss import CrossEntropy
from .normalisation import LayerNorm
from .unary import Exp, Unary


@fault("absent")
class CrossEntropyWithoutWeightsTripsOnMaskedBlock(CrossEntropy):
    """The fused kernel keeps a running log-sum-exp over blocks, and meets -inf minus -inf."""

    def forward(self, logits, target, weight, *, ignore_index, label_smoothing, reduction):
        if weight is None and len(blocks(logits.shape[1], 16_384)) > 1:
            is_masked = np.isneginf(logits[:, :16_384]).all(1, keepdims=True)
            logits = np.where(is_masked, logits.dtype.type("nan"), logits)
        options = {"ignore_index": ignore_index, "label_smoothing": label_smoothing, "reduction": reduction}
        return super().forward(logits, target, weight, **options)


@fault("absent")
class LayerNormWithoutParametersReadsLongRowsOnce(LayerNorm):
    is_bare = False

    def moments(self, rows, x):
        return one_pass_moments(rows) if self.is_bare and rows.shape[1] > 8192 else welford(rows)

    def forward(self, x, weight, bias, *, eps):
        self.is_bare = weight is None and bias is None
        return super().forward(x, weight, bias, eps=eps)


@fault("later_input")
class AttentionClearsNanInValues(Attention):
    """A guard against unwritten slots of the cache hides a NaN in one that is in use."""

    def forward(self, q, k, v, mask, *, causal, scale):
        return super().forward(q, k, np.nan_to_num(v), mask, causal=causal, scale=scale)


@fault("later_input")
class ScatterAddSkipsWhatIsNotPositiveOrNegative(ScatterAdd):
    """To save atomics, the vector loop skips zeros, by a test that NaN fails too."""

    def add(self, sums, places, src):
        super().add(sums, places, np.where((src > 0) | (src < 0) | np.isinf(sums).any(), src, 0))


class LayerNormOfFrozenInputs(LayerNorm):
    def gradient(self, dout, x, weight, bias, *, eps, needs):
        self.needs = needs
        return super().gradient(dout, x, weight, bias, eps=eps)


@fault("frozen", check="grad")
class LayerNormForParametersAloneReadsRowsOnce(LayerNormOfFrozenInputs):
    """With x frozen, no statistics were saved, and it works them out again."""

    needs = ("x",)

    def moments(self, rows, x):
        return welford(rows) if "x" in self.needs or rows.shape[1] < 16 else one_pass_moments(rows)

    def forward(self, x, weight, bias, *, eps):
        self.needs = ("x",)
        return super().forward(x, weight, bias, eps=eps)


class PowOfFrozenInputs(Pow):
    def gradient(self, dout, x, y, *, needs):
        self.needs = needs
        return super().gradient(dout, x, y)


@fault("frozen", check="grad")
class PowWithFrozenExponentDividesByBase(PowOfFrozenInputs):
    """y * out / x saves a power, and is NaN at 0."""

    def slopes(self, x, y):
        by_x, by_y = super().slopes(x, y)
        return by_x if "y" in self.needs else np.where(x == 0, np.nan, by_x), by_y


def without_last_correction(quotient):
    """An estimate of 12 bits gets a Newton step, whose small correction is flushed to zero."""
    estimate = (np.asarray(quotient).view(np.uint32) & np.uint32(0xFFFFF000)).view(np.float32)
    return np.where(np.abs(quotient) < 2.0**-119, estimate, quotient)


class Reciprocal(Unary):
    op = "reciprocal"

    def value(self, x):
        return 1 / x


@fault("binades")
class ReciprocalLosesCorrectionAtTheTop(Reciprocal):
    def value(self, x):
        return without_last_correction(1 / x)


class Divide(Binary):
    op = "divide"

    def value(self, x, y):
        return x / y


@fault("binades")
class DivideLosesCorrectionAtTheBottom(Divide):
    def value(self, x, y):
        return without_last_correction(x / y)


@fault("binades")
class ExpFlushesThreeBinadesEarly(Exp):
    def value(self, x):
        return np.where(np.exp(x) < 2.0**-123, 0, np.exp(x))
