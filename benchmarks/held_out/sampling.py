"""Dropout and random fills."""

import numpy as np
from corpus._entries import Kernel
from corpus._parts import stored

from ._entries import fault


class PlainDropout(Kernel):
    op = "dropout"

    def draws(self, count, seed):
        return np.random.default_rng(seed).random(count)

    def mask(self, x, p, seed):
        return np.asarray(self.draws(x.size, seed).reshape(x.shape) >= p)

    def replayed(self, dout, p, seed):
        return self.mask(dout, p, seed)

    def kept(self, x, mask, p):
        return stored(np.where(mask, x.astype(float) / (1 - p), 0), x)

    def forward(self, x, *, p, seed):
        mask = self.mask(x, p, seed)
        return self.kept(x, mask, p), mask

    def gradient(self, dout, x, *, p, seed):
        return {"x": self.kept(dout, self.replayed(dout, p, seed), p)}


@fault("random", "float16")
class DropoutGridLoopRestartsTheCounter(PlainDropout):
    """The generator's counter is the thread's number alone, so the mask repeats every 16,384 elements."""

    def draws(self, count, seed):
        return np.resize(super().draws(min(count, 16384), seed), count)


@fault("strides", check="grad")
class DropoutReplaysMaskInMemoryOrder(PlainDropout):
    """The gradient draws the mask again, by the cotangent's order in memory."""

    def replayed(self, dout, p, seed):
        order = np.argsort([-abs(stride) for stride in dout.strides], kind="stable")
        return self.mask(dout.transpose(order), p, seed).transpose(np.argsort(order))


class PlainBernoulli(Kernel):
    op = "bernoulli"

    def uniform(self, x, seed):
        return np.random.default_rng(seed).random(x.shape)

    def forward(self, x, *, seed):
        return stored(self.uniform(x, seed) < x.astype(float), x)


@fault("random", "bfloat16")
class BernoulliDrawsOnlyMantissaBits(PlainBernoulli):
    """The uniform draw has the 8 bits of the tensor's type, so no chance above 0 is below 1 / 256."""

    def uniform(self, x, seed):
        return np.floor(super().uniform(x, seed) * 256) / 256


class PlainNormalFill(Kernel):
    op = "normal_"

    def values(self, count, mean, std, generator):
        return mean + std * generator.standard_normal(count)

    def forward(self, x, *, mean, std, seed):
        x[...] = stored(self.values(x.size, mean, std, np.random.default_rng(seed)).reshape(x.shape), x)
        return x


@fault("tail")
class NormalFillLeavesTailUniform(PlainNormalFill):
    """Uniform draws are transformed in place 16 at a time, and those left over stay uniform."""

    def values(self, count, mean, std, generator):
        values = super().values(count, mean, std, generator)
        if count > 16:
            values[count // 16 * 16 :] = generator.random(count % 16)
        return values
