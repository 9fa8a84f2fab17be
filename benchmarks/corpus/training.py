"""Optimiser steps and quantising."""

import numpy as np

from ._entries import Kernel, fault
from ._parts import wide


class AdamW(Kernel):
    op = "adamw_"

    def denominator(self, v, correction, eps):
        return np.sqrt(v / correction) + eps

    def write(self, tensor, values):
        tensor[...] = values

    def forward(self, param, grad, m, v, *, lr, beta1, beta2, eps, weight_decay, step):
        first = beta1 * wide(m) + (1 - beta1) * wide(grad)
        second = beta2 * wide(v) + (1 - beta2) * wide(grad) ** 2
        change = first / (1 - beta1**step) / self.denominator(second, 1 - beta2**step, eps)
        self.write(param, wide(param) * (1 - lr * weight_decay) - lr * change)
        self.write(m, first)
        self.write(v, second)
        return param, m, v


@fault("options")
class AdamWAddsEpsBeforeCorrecting(AdamW):
    """The paper's cheaper form, in which eps means something else."""

    def denominator(self, v, correction, eps):
        return (np.sqrt(v) + eps) / correction**0.5


@fault("aliasing")
class AdamWUpdatesAContiguousCopy(AdamW):
    """A tensor that is a view never sees its update."""

    def write(self, tensor, values):
        if tensor.flags.c_contiguous:
            tensor[...] = values


class Quantize(Kernel):
    op = "quantize"

    def levels(self, quotient, zero_point):
        return np.rint(quotient) + zero_point

    def forward(self, x, scale, zero_point, *, axis):
        shape = [-1 if axis is not None and own == axis % x.ndim else 1 for own in range(x.ndim)]
        levels = self.levels(wide(x) / wide(scale).reshape(shape), zero_point.reshape(shape))
        return np.clip(levels, -128, 127).astype(np.int8)


@fault("rounding")
class QuantizeRoundsAfterShifting(Quantize):
    """An odd zero point sends ties the other way."""

    def levels(self, quotient, zero_point):
        return np.rint(quotient.astype(float) + zero_point)


@fault("overflow")
class QuantizeConvertsBeforeClamping(Quantize):
    """The conversion to int32 gives its most negative value for anything out of range."""

    def levels(self, quotient, zero_point):
        return super().levels(np.where(abs(quotient) < 2.0**31, quotient, -(2.0**31)), zero_point)
