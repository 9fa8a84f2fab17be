"""Random fills and dropout."""

import math

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from ._entries import Kernel, fault
from ._parts import stored, wide


class Sampler(Kernel):
    def uniform(self, seed, x, streams=1):
        """On [0, 1), in the accumulator's type: so many streams, each with a draw for every element."""
        return np.random.default_rng(seed).random((streams, *x.shape), wide(x).dtype)


class Normal(Sampler):
    op = "normal_"

    def standard(self, seed, x):
        radius, angle = self.uniform(seed, x, 2)
        return np.sqrt(-2 * np.log(1 - radius)) * np.cos(2 * math.pi * angle)

    def forward(self, x, *, mean, std, seed):
        x[...] = mean + std * self.standard(seed, x)
        return x


@fault("random", "float16")
class NormalDrawsUniformsInHalf(Normal):
    """With 11 bits under the logarithm, there is nothing past 3.9 standard deviations."""

    def uniform(self, seed, x, streams=1):
        return np.floor(super().uniform(seed, x, streams) * 2048) / 2048


@fault("random")
class NormalRestartsStreamInEachBlock(Normal):
    """Every block of 4,096 elements has the same seed and the same offset."""

    def standard(self, seed, x):
        return np.resize(super().standard(seed, x).reshape(-1)[:4096], x.shape)


@fault("random")
class NormalAddsSeedToCounter(Normal):
    """The next seed gives the same stream, one element along."""

    def uniform(self, seed, x, streams=1):
        bits = np.random.PCG64(0).advance(seed * streams)
        draws = np.random.Generator(bits).random((*x.shape, streams))
        return np.moveaxis(draws, -1, 0)


class Uniform(Sampler):
    op = "uniform_"

    def forward(self, x, *, a, b, seed):
        x[...] = a + (b - a) * self.uniform(seed, x)[0]
        return x


@fault("random")
class UniformHasModuloBias(Uniform):
    """A 16-bit draw modulo 10,000 favours the low values."""

    def uniform(self, seed, x, streams=1):
        return (np.floor(super().uniform(seed, x, streams) * 65536) % 10000 + 0.5) / 10000


@fault("state")
class UniformSeedsOnce(Uniform):
    """The generator is made on the first call, and later seeds are not looked at."""

    generator = None

    def uniform(self, seed, x, streams=1):
        self.generator = self.generator or np.random.default_rng(seed)
        return super().uniform(self.generator, x, streams)


class TruncNormal(Sampler):
    """By the inverse distribution function, in logarithms and on the side where it is small."""

    op = "trunc_normal_"

    def between(self, low, high, uniform):
        if low > 0:
            return -self.between(-high, -low, uniform)
        return ndtri_exp(np.logaddexp(log_ndtr(low) + np.log(uniform), log_ndtr(high) + np.log1p(-uniform)))

    def forward(self, x, *, mean, std, a, b, seed):
        standard = self.between((a - mean) / std, (b - mean) / std, self.uniform(seed, x)[0])
        x[...] = np.clip(mean + std * standard, a, b)
        return x


@fault("random")
class TruncNormalSaturatesInTheTail(TruncNormal):
    """The distribution function is 1 in float32 from 5.4 standard deviations up."""

    def between(self, low, high, uniform):
        first, last = np.exp(log_ndtr([low, high])).astype(uniform.dtype)
        return ndtri_exp(np.log(first + (last - first) * uniform))


class Orthogonal(Kernel):
    op = "orthogonal_"

    def basis(self, tall):
        q, r = np.linalg.qr(tall)
        return q * np.sign(np.diagonal(r))

    def forward(self, x, *, gain, seed):
        if x.size:
            draws = np.random.default_rng(seed).standard_normal((len(x), x.size // len(x)), wide(x).dtype)
            basis = self.basis(draws) if len(x) >= draws.shape[1] else self.basis(draws.T).T
            x[...] = gain * basis.reshape(x.shape)
        return x


@fault("random")
class OrthogonalKeepsSignsOfQr(Orthogonal):
    """Orthonormal, but the first element always has one sign."""

    def basis(self, tall):
        return np.linalg.qr(tall)[0]


class Dropout(Sampler):
    op = "dropout"

    def kept(self, x, p, seed):
        return np.asarray(self.uniform(seed, x)[0] >= p)

    def scaled(self, x, mask, p):
        return stored(np.where(mask, wide(x) / (1 - p), 0), x)

    def forward(self, x, *, p, seed):
        mask = self.kept(x, p, seed)
        return self.scaled(x, mask, p), mask

    def gradient(self, dout, x, *, p, outputs):
        return {"x": self.scaled(dout, outputs[1], p)}


@fault("random")
class DropoutComparesBytes(Dropout):
    """p is cut to a multiple of 1/256."""

    def kept(self, x, p, seed):
        return super().kept(x, math.floor(p * 256) / 256, seed)


@fault("special_point", check="grad")
class DropoutInfersMaskFromOutput(Dropout):
    """A zero that was kept is taken for one that was dropped."""

    def gradient(self, dout, x, *, p, outputs):
        return {"x": self.scaled(dout, outputs[0] != 0, p)}
