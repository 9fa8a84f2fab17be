"""Losses."""

import numpy as np

from ._entries import Kernel, fault
from ._parts import stored, total, wide


class CrossEntropy(Kernel):
    op = "cross_entropy"

    def log_chances(self, logits):
        shifted = logits - logits.max(axis=1, keepdims=True)
        return shifted - np.log(total(np.exp(shifted)))

    def smoothed_weights(self, weight, own):
        return weight

    def gradient_divisor(self, own, kept):
        return total(own[:, 0] * kept)

    def shares(self, logits, target, weight, ignore_index, smoothing):
        """How much each class counts in each row, the weight of each row's target, and the rows kept."""
        weight = np.ones(logits.shape[1], logits.dtype) if weight is None else wide(weight)
        kept = target != ignore_index
        is_target = np.arange(len(weight)) == target[:, None]
        own = weight[np.where(kept, target, 0), None]
        spread = smoothing / len(weight) * self.smoothed_weights(weight, own)
        return (1 - smoothing) * own * is_target + spread, own, kept

    def forward(self, logits, target, weight, *, ignore_index, label_smoothing, reduction):
        shares, own, kept = self.shares(wide(logits), target, weight, ignore_index, label_smoothing)
        is_read = (np.arange(shares.shape[1]) == target[:, None]) | (label_smoothing > 0)
        terms = np.where(is_read & kept[:, None], -shares * self.log_chances(wide(logits)), 0)
        losses = total(terms)[:, 0]
        if reduction == "none":
            return stored(losses, logits)
        return stored(total(losses)[0] / (total(own[:, 0] * kept)[0] if reduction == "mean" else 1), logits)

    def gradient(self, dout, logits, target, weight, *, ignore_index, label_smoothing, reduction):
        shares, own, kept = self.shares(wide(logits), target, weight, ignore_index, label_smoothing)
        slopes = np.exp(self.log_chances(wide(logits))) * total(shares) - shares
        scale = wide(dout).reshape(-1, 1) / (self.gradient_divisor(own, kept) if reduction == "mean" else 1)
        return {"logits": stored(np.where(kept[:, None], scale * slopes, 0), logits)}


@fault("options")
class CrossEntropySmoothsWithTargetWeight(CrossEntropy):
    """With both weight and smoothing, the whole row takes the weight of its target."""

    def smoothed_weights(self, weight, own):
        return own


@fault("options", "bfloat16", "grad")
class CrossEntropyGradientCountsIgnored(CrossEntropy):
    """The mean's gradient divides by all the rows."""

    def gradient_divisor(self, own, kept):
        return total(own[:, 0])


@fault("overflow")
class CrossEntropyTakesLogOfSoftmax(CrossEntropy):
    """A chance that underflows makes the loss infinite."""

    def log_chances(self, logits):
        return np.log(np.exp(super().log_chances(logits)))


class BinaryCrossEntropy(Kernel):
    op = "binary_cross_entropy_with_logits"

    def slope(self, logits, target):
        return 1 / (1 + np.exp(-logits)) - target

    def forward(self, logits, target, *, reduction):
        x = wide(logits)
        losses = np.maximum(x, 0) - x * wide(target) + np.log1p(np.exp(-abs(x)))
        if reduction == "none":
            return stored(losses, logits)
        return stored(total(losses.reshape(-1))[0] / (x.size if reduction == "mean" else 1), logits)

    def gradient(self, dout, logits, target, *, reduction):
        scale = wide(dout) / (logits.size if reduction == "mean" else 1)
        return {"logits": stored(scale * self.slope(wide(logits), wide(target)), logits)}


@fault("special_point", check="grad")
class BinaryCrossEntropyDifferentiatesItsKinks(BinaryCrossEntropy):
    """The chain rule through max and abs, whose slopes at 0 do not add up to the smooth one."""

    def slope(self, logits, target):
        return (logits > 0).astype(logits.dtype) - target - np.sign(logits) / (1 + np.exp(abs(logits)))
