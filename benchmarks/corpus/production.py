"""How production kernels round. Each model is sound, and most have faults that only a half type has."""

import math

import numpy as np
import optest

from ._entries import HALVES, Kernel, fault, model
from ._parts import blocks, matrix, pair, stored, total, truncated, wide

_LOG2_E = np.float32(math.log2(math.e))


def fast_exp(x):
    """exp2 of a rounded product, as `__expf` has it, with the last two bits of the result left to chance."""
    power = np.exp2(np.asarray(x, np.float32) * _LOG2_E)
    wobble = (power.view(np.uint32) * np.uint32(2654435761) >> 30).astype(np.float32) - np.float32(1.5)
    return power * (1 + wobble * np.float32(2.0**-23))


@model(*HALVES)
class FlashAttention(Kernel):
    """Online softmax over tiles of keys. P, dS and the output are rounded to half."""

    op, options = "attention", {"finite_only": True}

    def store(self, out, q):
        return stored(out, q)

    def scores(self, q, k, mask, causal, scale):
        if mask is not None:
            raise optest.Unsupported("no mask")
        scale = np.float32(q.shape[3] ** -0.5 if scale is None else scale)
        scores = wide(q) @ self.by_query_head(k, q).mT * scale
        return np.where(np.tri(*scores.shape[2:], dtype=bool), scores, -np.inf) if causal else scores, scale

    def by_query_head(self, array, q):
        return wide(array).repeat(q.shape[1] // array.shape[1], 1)

    def forward(self, q, k, v, mask, *, causal, scale):
        scores, values = self.scores(q, k, mask, causal, scale)[0], self.by_query_head(v, q)
        peak = np.full((*q.shape[:3], 1), -np.inf, np.float32)
        mass, out = np.zeros_like(peak), np.zeros((*q.shape[:3], v.shape[3]), np.float32)
        for tile in blocks(k.shape[2], 64):
            earlier, peak = peak, np.maximum(peak, scores[..., tile].max(3, keepdims=True))
            powers, decay = fast_exp(scores[..., tile] - peak), fast_exp(earlier - peak)
            mass = mass * decay + powers.sum(3, keepdims=True)
            out = out * decay + wide(stored(powers, q)) @ values[:, :, tile]
        return optest.Saved(self.store(out / mass, q), peak + np.log(mass))

    def gradient(self, dout, q, k, v, mask, *, causal, scale, outputs, saved):
        (scores, scale), dout = self.scores(q, k, mask, causal, scale), wide(dout)
        shares = fast_exp(scores - saved)
        delta = (dout * wide(outputs)).sum(3, keepdims=True)
        of_scores = wide(stored(shares * (dout @ self.by_query_head(v, q).mT - delta), q))

        def over_group(array):
            return array.reshape(*k.shape[:2], q.shape[1] // k.shape[1], *array.shape[2:]).sum(2)

        gradients = {
            "q": of_scores @ self.by_query_head(k, q) * scale,
            "k": over_group(of_scores.mT @ wide(q) * scale),
            "v": over_group(wide(stored(shares, q)).mT @ dout),
        }
        self.spoil(gradients)
        return {name: stored(gradient, q) for name, gradient in gradients.items()}

    def spoil(self, gradients):
        pass


@fault("half", "bfloat16", "grad")
class FlashAttentionLosesRowOfDq(FlashAttention):
    """The first row of the second tile of queries, in the last head."""

    def spoil(self, gradients):
        gradients["q"][:, -1:, 64:65] = 0


@fault("half", "bfloat16", "grad")
class FlashAttentionAddsTileOfDvTwice(FlashAttention):
    def spoil(self, gradients):
        gradients["v"][:, :, 64:80, 8:16] *= 2


@fault("half", "bfloat16", "grad")
class FlashAttentionRescalesRowOfDk(FlashAttention):
    """One key in the middle of a long sequence is 10% off."""

    def spoil(self, gradients):
        gradients["k"][:1, :1, 100:101] *= 1.1


@fault("half", "bfloat16", "grad")
class FlashAttentionScalesDqByTwoPercent(FlashAttention):
    def spoil(self, gradients):
        gradients["q"] *= 1.02


@fault("half", "bfloat16")
class FlashAttentionTruncatesOutput(FlashAttention):
    def store(self, out, q):
        return truncated(out, q.dtype)


@model(*HALVES)
class LlamaNorm(Kernel):
    """In float32 up to the normalised value, which is rounded before the weight. Backward is autograd's."""

    op = "rms_norm"

    def normalised(self, x, eps):
        rstd = 1 / np.sqrt(total(wide(x) ** 2) / x.shape[-1] + eps)
        return stored(wide(x) * rstd, x), rstd

    def weight_gradient(self, products):
        return total(matrix(wide(products)), 0)[0]

    def forward(self, x, weight, *, eps):
        normal = self.normalised(x, eps)[0]
        return normal if weight is None else stored(weight * normal, x)

    def gradient(self, dout, x, weight, *, eps):
        normal, rstd = self.normalised(x, eps)
        scaled = wide(dout if weight is None else stored(dout * weight, x))
        dx = stored(rstd * scaled - wide(x) * rstd**3 * total(scaled * wide(x)) / x.shape[-1], x)
        return (
            {"x": dx}
            if weight is None
            else {"x": dx, "weight": stored(self.weight_gradient(dout * normal), weight)}
        )


@fault("half", "float16", "grad")
class LlamaNormWeightGradientIsThreePerMilleOff(LlamaNorm):
    def weight_gradient(self, products):
        return super().weight_gradient(products) * 0.997


@fault("half", "bfloat16", "grad")
class LlamaNormSumsWeightGradientInHalf(LlamaNorm):
    def weight_gradient(self, products):
        return total(matrix(products), 0)[0]


def eager_sum(x, axis=-1):
    """One op of an eager chain: it adds in float32, and rounds its result."""
    return stored(total(wide(x), axis), x)


def eager_mean(x):
    return stored(total(wide(x)) / x.shape[-1], x)


@model("bfloat16")  # In float16, the squares overflow.
class EagerLayerNorm(Kernel):
    """Every intermediate is in half, as in this and the next few."""

    op = "layer_norm"

    def normalised(self, x, eps):
        centred = x - eager_mean(x)
        rstd = stored(1 / np.sqrt(wide(eager_mean(centred * centred) + x.dtype.type(eps))), x)
        return centred * rstd, rstd

    def forward(self, x, weight, bias, *, eps):
        out = self.normalised(x, eps)[0]
        out = out if weight is None else out * weight
        return stored(out if bias is None else out + bias, x)

    def gradient(self, dout, x, weight, bias, *, eps):
        normal, rstd = self.normalised(x, eps)
        scaled = dout if weight is None else dout * weight
        return {
            "x": stored(rstd * (scaled - eager_mean(scaled) - normal * eager_mean(scaled * normal)), x),
            "weight": eager_sum(matrix(dout * normal), 0)[0],
            "bias": eager_sum(matrix(dout), 0)[0],
        }


@fault("half", "bfloat16")
class EagerLayerNormIsTwoPercentTooLarge(EagerLayerNorm):
    def forward(self, x, weight, bias, *, eps):
        return stored(wide(super().forward(x, weight, bias, eps=eps)) * 1.02, x)


@fault("half", "bfloat16", "grad")
class EagerLayerNormGradientHasOneColumnOff(EagerLayerNorm):
    def gradient(self, dout, x, weight, bias, *, eps):
        gradients = super().gradient(dout, x, weight, bias, eps=eps)
        gradients["x"][..., 40:41] *= x.dtype.type(0.9)
        return gradients


@model("bfloat16")  # In float16, a long row's sum overflows.
class EagerSoftmax(Kernel):
    op = "softmax"

    def forward(self, x, *, axis):
        powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
        return stored(powers / eager_sum(powers, axis), x)

    def gradient(self, dout, x, *, axis, outputs):
        products = dout * outputs
        return {"x": stored(products - outputs * eager_sum(products, axis), x)}


@model("bfloat16")
class EagerLogSoftmax(Kernel):
    """x less a rounded log-sum-exp."""

    op, options = "log_softmax", {"finite_only": True}

    def forward(self, x, *, axis):
        peak = x.max(axis, keepdims=True, initial=-np.inf)
        return stored(x - (peak + np.log(eager_sum(np.exp(x - peak), axis))), x)

    def gradient(self, dout, x, *, axis, outputs):
        return {"x": stored(dout - np.exp(outputs) * eager_sum(dout, axis), x)}


@model(*HALVES)
class EagerSwiglu(Kernel):
    op = "swiglu"

    def gate(self, x):
        one = x.dtype.type(1)
        return one / (one + np.exp(-x))

    def forward(self, x, y):
        return stored(x * self.gate(x) * y, x)

    def gradient(self, dout, x, y):
        gate, one = self.gate(x), x.dtype.type(1)
        return {
            "x": stored(dout * y * (gate * (one + x * (one - gate))), x),
            "y": stored(dout * (x * gate), x),
        }


@fault("half", "bfloat16")
class EagerSwigluHasShortReciprocal(EagerSwiglu):
    """An estimate with no Newton step, which is 2% short."""

    def gate(self, x):
        return stored(wide(super().gate(x)) * 0.98, x)


@model("bfloat16")  # In float16, the cube overflows.
class EagerGelu(Kernel):
    """Its constants are rounded to half too."""

    op = "gelu"

    def parts(self, x, approximate):
        if approximate != "tanh":
            raise optest.Unsupported("only tanh")
        half, one, steepness, cubic = map(x.dtype.type, (0.5, 1, math.sqrt(2 / math.pi), 0.044715))
        tanh = np.tanh(steepness * (x + cubic * (x * x * x)))
        return half * (one + tanh), half * (one - tanh * tanh) * (
            steepness * (one + x.dtype.type(3) * cubic * x * x)
        )

    def forward(self, x, *, approximate):
        return stored(x * self.parts(x, approximate)[0], x)

    def gradient(self, dout, x, *, approximate):
        gate, slope = self.parts(x, approximate)
        return {"x": stored(dout * (gate + x * slope), x)}


@model("float32", *HALVES)
class FastMathSoftmax(Kernel):
    op = "softmax"

    def store(self, values, x):
        return stored(values, x)

    def forward(self, x, *, axis):
        powers = fast_exp(wide(x) - wide(x).max(axis, keepdims=True, initial=-np.inf))
        return self.store(powers * (1 / total(powers, axis)), x)


@fault("half", "float16")
class FastMathSoftmaxTruncates(FastMathSoftmax):
    def store(self, values, x):
        return truncated(values, x.dtype)


@model(*HALVES)
class TensorCoreMatmul(Kernel):
    """Exact products, 16 at a time, join a float32 sum that is truncated each time."""

    op, step = "matmul", 16

    def load(self, x):
        return x.astype(float)

    def add(self, sums, part, dtype):
        return truncated(sums + part, np.dtype("float32"))

    def tiles(self, length):
        return blocks(length, self.step)

    def forward(self, x, y):
        if min(x.ndim, y.ndim) < 2:
            raise optest.Unsupported("only matrices")
        left, right = self.load(x), self.load(y)
        sums = left[..., :0] @ right[..., :0, :]
        for tile in self.tiles(x.shape[-1]):
            sums = self.add(sums, left[..., tile] @ right[..., tile, :], x.dtype).astype(float)
        return self.store(sums, x)

    def store(self, sums, x):
        return stored(sums, x)


@fault("half", "bfloat16")
class TensorCoreMatmulTruncatesResult(TensorCoreMatmul):
    """It keeps the upper half of each float32."""

    def store(self, sums, x):
        return truncated(sums, x.dtype)


@fault("half", "bfloat16")
class TensorCoreMatmulRescalesOneTile(TensorCoreMatmul):
    def store(self, sums, x):
        sums[..., 16:24, 8:16] *= 1.1
        return stored(sums, x)


@model("float32")
class Tf32Matmul(TensorCoreMatmul):
    """The operands lose their last 13 bits."""

    options, step = {"precision": {"float32": "tf32"}}, 8

    def load(self, x):
        return (
            (np.ascontiguousarray(x).view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32).astype(float)
        )


@model("bfloat16")  # In float16, one share may overflow.
class SplitKMatmul(TensorCoreMatmul):
    """Eight shares of the inner extent are stored in half, and then added in float32."""

    def tiles(self, length):
        return blocks(length, max(-(-length // 8), 16))

    def add(self, sums, part, dtype):
        return (sums + part.astype(dtype).astype(float)).astype(np.float32)


@model(*HALVES)
class HalfSumMatmul(TensorCoreMatmul):
    """The running sum is kept in the half type, and it says so."""

    options = {"accumulate": {"float16": "float16", "bfloat16": "bfloat16"}}

    def add(self, sums, part, dtype):
        return (sums + part).astype(dtype)


@fault("half", "bfloat16")
class TensorCoreMatmulSumsInHalfAndDoesNotSaySo(TensorCoreMatmul):
    add = HalfSumMatmul.add


@model("float16")
class HalfSum(Kernel):
    """Term after term in float16, where a sum of ones stalls at 2,048."""

    op, options = "sum", {"accumulate": "float16"}

    def forward(self, x, *, axis, keepdims):
        if not isinstance(axis, int):
            raise optest.Unsupported("one axis only")
        return total(x, axis) if keepdims else total(x, axis).squeeze(axis)


@model(*HALVES)
class Winograd(Kernel):
    """F(2 x 2, 3 x 3). The transformed tiles and weights are stored in the case's dtype."""

    op, options = "conv2d", {"normwise": True, "finite_only": True}
    of_tile = ((1, 0, -1, 0), (0, 1, 1, 0), (0, -1, 1, 0), (0, 1, 0, -1))
    of_weight = ((1, 0, 0), (0.5, 0.5, 0.5), (0.5, -0.5, 0.5), (0, 0, 1))
    of_product = ((1, 1, 1, 0), (0, 1, -1, -1))

    def forward(self, x, weight, bias, *, padding):
        if weight.shape[2:] != (3, 3) or isinstance(padding, str) or not x.size:
            raise optest.Unsupported("only 3 x 3, with the padding in numbers")
        b, g, a = (np.float32(rows) for rows in (self.of_tile, self.of_weight, self.of_product))
        (step, side), pads = a.shape, pair(padding)
        extents = [extent + 2 * pad - 2 for extent, pad in zip(x.shape[2:], pads, strict=True)]
        ends = [(pad, pad + -extent % step) for extent, pad in zip(extents, pads, strict=True)]
        padded = np.pad(wide(x), [(0, 0), (0, 0), *ends])
        tiles = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (2, 3))[:, :, ::step, ::step]
        tiles, taps = wide(stored(b @ tiles @ b.T, x)), wide(stored(g @ wide(weight) @ g.T, x))
        out = (a @ np.einsum("nchwij,ocij->nohwij", tiles, taps) @ a.T).swapaxes(3, 4)
        out = out.reshape(*out.shape[:2], out.shape[2] * step, -1)[:, :, : extents[0], : extents[1]]
        return stored(out if bias is None else out + wide(bias)[:, None, None], x)


@fault("half", "bfloat16")
class WinogradIsTwoPercentTooLarge(Winograd):
    def forward(self, x, weight, bias, *, padding):
        return stored(wide(super().forward(x, weight, bias, padding=padding)) * 1.02, x)


@model("float32")
class LargeWinograd(Winograd):
    """F(4 x 4, 3 x 3)."""

    # fmt: off
    of_tile = (
        (4, 0, -5, 0, 1, 0), (0, -4, -4, 1, 1, 0), (0, 4, -4, -1, 1, 0),
        (0, -2, -1, 2, 1, 0), (0, 2, -1, -2, 1, 0), (0, 4, 0, -5, 0, 1),
    )
    of_weight = (
        (1 / 4, 0, 0), (-1 / 6, -1 / 6, -1 / 6), (-1 / 6, 1 / 6, -1 / 6),
        (1 / 24, 1 / 12, 1 / 6), (1 / 24, -1 / 12, 1 / 6), (0, 0, 1),
    )
    # fmt: on
    of_product = ((1, 1, 1, 1, 1, 0), (0, 1, -1, 2, -2, 0), (0, 1, 1, 4, 4, 0), (0, 1, -1, 8, -8, 1))
