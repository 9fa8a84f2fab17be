"""Losses. The twins work in float64, and a fault narrows only the step it gets wrong."""

import numpy as np
from corpus._entries import Kernel
from corpus._parts import in_tail, stored, total

from ._entries import fault


def reduced(losses, reduction, count):
    if reduction == "none":
        return losses
    return losses.sum() / np.float64(count if reduction == "mean" else 1)


def class_weights(weight, classes):
    return np.ones(classes) if weight is None else weight.astype(float)


class PlainCrossEntropy(Kernel):
    op = "cross_entropy"

    def smoothing(self, logs, weights, is_kept):
        return np.where(is_kept, -(logs * weights).sum(1) / logs.shape[1], 0)

    def divisor(self, shares, dtype):
        return shares.sum()

    def forward(self, logits, target, weight, *, reduction, ignore_index, label_smoothing):
        logs = logits.astype(float)
        logs -= logs.max(1, keepdims=True, initial=-np.inf)
        logs -= np.log(np.exp(logs).sum(1, keepdims=True))
        weights, is_kept = class_weights(weight, logs.shape[1]), target != ignore_index
        places = np.where(is_kept, target, 0)
        shares = np.where(is_kept, weights[places], 0)
        losses = np.where(is_kept, -logs[np.arange(len(logs)), places] * shares, 0)
        if label_smoothing:
            losses = (1 - label_smoothing) * losses + label_smoothing * self.smoothing(logs, weights, is_kept)
        return stored(reduced(losses, reduction, self.divisor(shares, logits.dtype)), logits)


@fault("options")
class CrossEntropySmoothingOmitsClassWeights(PlainCrossEntropy):
    """The class weights reach the target's term, but not the smoothing term."""

    def smoothing(self, logs, weights, is_kept):
        return super().smoothing(logs, 1, is_kept)


@fault("narrow", "bfloat16")
class CrossEntropyThreadsCountTargetsInDtype(PlainCrossEntropy):
    """Each of 8 threads totals its targets' weight in the tensor's type, where a count stalls at 256."""

    def divisor(self, shares, dtype):
        lanes = np.pad(shares, (0, -len(shares) % 8)).reshape(-1, 8)
        return total(lanes.astype(dtype), 0).astype(float).sum()


class PlainNllLoss(Kernel):
    op = "nll_loss"

    def masked(self, losses, is_kept):
        return np.where(is_kept, losses, 0)

    def forward(self, x, target, weight, *, reduction, ignore_index):
        is_kept = target != ignore_index
        places = np.where(is_kept, target, 0)
        shares = class_weights(weight, x.shape[1])[places]
        picked = np.take_along_axis(x, places[:, None], 1)[:, 0].astype(float)
        return stored(reduced(self.masked(-picked * shares, is_kept), reduction, shares[is_kept].sum()), x)


@fault("infinity", "float16")
class NllLossMasksIgnoredRowsByProduct(PlainNllLoss):
    """An ignored row reads class 0 and multiplies it by zero, which is NaN if that class is -inf."""

    def masked(self, losses, is_kept):
        return losses * is_kept


class PlainLogitLoss(Kernel):
    op = "binary_cross_entropy_with_logits"

    def sigmoid(self, z):
        return np.exp(-np.logaddexp(0, -z))

    def forward(self, logits, target, *, reduction):
        z, t = logits.astype(float), target.astype(float)
        losses = t * np.logaddexp(0, -z) + (1 - t) * np.logaddexp(0, z)
        return stored(reduced(losses, reduction, z.size), logits)

    def gradient(self, dout, logits, target, *, reduction):
        slope = self.sigmoid(logits.astype(float)) - target.astype(float)
        count = logits.size if reduction == "mean" else 1
        return {"logits": stored(slope * dout.astype(float) / count, logits)}


@fault("special_point", check="grad")
class LogitLossDifferentiatesReluAndAbs(PlainLogitLoss):
    """The stable formula is differentiated piece by piece, and both pieces give 0 at a logit of 0."""

    def sigmoid(self, z):
        return (z > 0) - np.sign(z) * super().sigmoid(-np.abs(z))


class PlainHuberLoss(Kernel):
    op = "huber_loss"

    def losses(self, distance, delta):
        return np.where(distance < delta, distance**2 / 2, delta * (distance - delta / 2))

    def forward(self, x, target, *, reduction, delta):
        distance = np.abs(x.astype(float) - target.astype(float))
        return stored(reduced(self.losses(distance, delta), reduction, x.size), x)


@fault("nan", "bfloat16")
class HuberVectorBodyClampsNanAway(PlainHuberLoss):
    """The branchless vector body uses fmin and fmax, which drop a NaN that the scalar tail keeps."""

    def losses(self, distance, delta):
        body = np.fmin(distance, delta) ** 2 / 2 + delta * np.fmax(distance - delta, 0)
        return np.where(in_tail(distance), super().losses(distance, delta), body)


class PlainMseLoss(Kernel):
    op = "mse_loss"

    def mean(self, squares, dtype):
        return reduced(squares, "mean", squares.size)

    def forward(self, x, target, *, reduction):
        squares = (x.astype(float) - target.astype(float)) ** 2
        if reduction == "mean":
            return stored(self.mean(squares, x.dtype), x)
        return stored(reduced(squares, reduction, 1), x)


@fault("overflow", "float16")
class MseStoresSumBeforeDividing(PlainMseLoss):
    """The sum passes through the output tensor, and overflows there though the mean would fit."""

    def mean(self, squares, dtype):
        return squares.sum().astype(dtype) / np.float64(squares.size)
