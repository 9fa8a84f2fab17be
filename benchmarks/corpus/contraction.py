"""Matrix products, attention and rotary embeddings."""

import math

import numpy as np

from ._entries import Kernel, fault
from ._parts import blocks, matrix, stored, total, wide


class Matmul(Kernel):
    """Tiles of 256 along the inner extent, added up in the accumulator's type."""

    op, out = "matmul", True

    def load(self, x):
        return wide(x)

    def tiles(self, x, y):
        return blocks(x.shape[-1], 256)

    def start(self, out):
        return wide(np.zeros_like(out))

    def forward(self, x, y, *, out):
        sums = self.start(out)
        for tile in self.tiles(x, y):
            sums += self.load(x[..., tile]) @ self.load(y[tile] if y.ndim == 1 else y[..., tile, :])
        out[...] = sums


@fault("output")
class MatmulScalesOutputByZero(Matmul):
    """C = A·B + 0·C reads C, and 0 times NaN is NaN."""

    def start(self, out):
        return wide(0 * out)


@fault("empty")
class MatmulReturnsEarlyWhenEmpty(Matmul):
    """With an inner extent of 0 the inputs are empty, but the output is not."""

    def forward(self, x, y, *, out):
        if x.size and y.size:
            super().forward(x, y, out=out)


@fault("rounding")
class MatmulOfLargeTilesUsesTf32(Matmul):
    """Tensor cores take over once both sides of a tile reach 64, and nobody said so."""

    def load(self, x):
        if x.dtype != np.float32 or x.ndim < 2 or min(x.shape[-2:]) < 64:
            return wide(x)
        return ((x.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32)


@fault("tail", "float16")
class MatmulDropsOddTerm(Matmul):
    """Past one tile it loads pairs of halves, and has no step for the odd one."""

    def tiles(self, x, y):
        return blocks(x.shape[-1] - x.shape[-1] % 2 * (x.shape[-1] > 256), 256)


@fault("strides")
class MatmulMisreadsTwoTransposes(Matmul):
    """Of the four BLAS variants, the one for two transposed operands forgets the second flag."""

    def forward(self, x, y, *, out):
        if all(a.ndim > 1 and a.mT.flags.c_contiguous and not a.flags.c_contiguous for a in (x, y)):
            y = y.mT.reshape(y.shape)
        super().forward(x, y, out=out)


class Linear(Kernel):
    op = "linear"

    def packed(self, weight):
        return wide(weight).T.copy()

    def forward(self, x, weight, bias):
        return stored(wide(x) @ self.packed(weight) + (0 if bias is None else wide(bias)), x)

    def gradient(self, dout, x, weight, bias):
        rows = matrix(wide(dout))
        sums = {"x": wide(dout) @ wide(weight), "weight": rows.T @ matrix(wide(x)), "bias": total(rows, 0)[0]}
        return {name: stored(values, x) for name, values in sums.items()}


@fault("state")
class LinearKeepsPackedWeight(Linear):
    """The last packed weight is used again whenever the shape is the same."""

    last = None

    def packed(self, weight):
        if self.last is None or self.last.T.shape != weight.shape:
            self.last = super().packed(weight)
        return self.last


@fault("empty", check="grad")
class LinearGradientSkipsEmptyInput(Linear):
    """With no input features, the bias still has a gradient."""

    def gradient(self, dout, x, weight, bias):
        return super().gradient(dout if x.size else np.zeros_like(dout), x, weight, bias)


class Attention(Kernel):
    """Flash attention: tiles of keys, with a running maximum and sum."""

    op = "attention"

    def for_each_head(self, shared, heads):
        return np.repeat(wide(shared), heads // shared.shape[1], axis=1)

    def visible(self, queries, keys):
        return np.tri(queries, keys, dtype=bool)

    def scores(self, q, k, mask, causal, scale):
        scores = wide(q) @ self.for_each_head(k, q.shape[1]).mT * scale
        if mask is not None:
            scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + wide(mask)
        return np.where(self.visible(*scores.shape[2:]), scores, -np.inf) if causal else scores

    def shift(self, peak):
        return np.where(peak == -np.inf, 0, peak)

    def forward(self, q, k, v, mask, *, causal, scale):
        scores = self.scores(q, k, mask, causal, 1 / math.sqrt(q.shape[3]) if scale is None else scale)
        values, peak = self.for_each_head(v, q.shape[1]), np.full((*q.shape[:3], 1), -np.inf, scores.dtype)
        mass = sums = 0
        for tile in blocks(k.shape[2], 64):
            earlier, peak = peak, np.maximum(peak, scores[..., tile].max(axis=3, keepdims=True))
            chances, decay = np.exp(scores[..., tile] - self.shift(peak)), np.exp(earlier - self.shift(peak))
            mass, sums = mass * decay + total(chances), sums * decay + chances @ values[:, :, tile]
        return stored(sums / mass, q)


@fault("options")
class AttentionAlignsCausalToTheEnd(Attention):
    """It shows only when there are more keys than queries."""

    def visible(self, queries, keys):
        return np.tri(queries, keys, max(keys - queries, 0), dtype=bool)


@fault("options", "bfloat16")
class AttentionDealsHeadsInTurn(Attention):
    """head % groups in place of head / groups: right for one shared head, and for none."""

    def for_each_head(self, shared, heads):
        return np.tile(wide(shared), (1, heads // shared.shape[1], 1, 1))


@fault("infinity", "float16")
class AttentionTripsOnLeftPadding(Attention):
    """A first tile of keys that is all masked leaves a NaN."""

    def shift(self, peak):
        return peak


@fault("overflow")
class AttentionMasksWithLargeNumber(Attention):
    """Hidden keys get -1e4, which large scores can fall below."""

    def scores(self, q, k, mask, causal, scale):
        scores = super().scores(q, k, mask, causal, scale)
        return np.where(scores == -np.inf, -1e4, scores)


class Rope(Kernel):
    op = "rope"

    def tables(self, cos, sin, interleaved):
        return wide(cos), wide(sin)

    def forward(self, x, cos, sin, *, interleaved):
        half, out = x.shape[3] // 2, np.empty(x.shape, x.dtype)
        first = np.s_[..., ::2] if interleaved else np.s_[..., :half]
        second = np.s_[..., 1::2] if interleaved else np.s_[..., half:]
        (cos, sin), a, b = self.tables(cos, sin, interleaved), wide(x[first]), wide(x[second])
        out[first], out[second] = a * cos - b * sin, a * sin + b * cos
        return out


@fault("strides")
class RopeInterleavedSharesTableStrides(Rope):
    """The interleaved kernel reads a transposed sin with the strides of cos."""

    def tables(self, cos, sin, interleaved):
        if interleaved and cos.flags.c_contiguous and sin.T.flags.c_contiguous:
            sin = sin.T.reshape(sin.shape)
        return super().tables(cos, sin, interleaved)
