"""Matrix products, attention, fused ops and embedding. The twins work in float64."""

import numpy as np
from corpus._entries import Kernel
from corpus._parts import blocks, matrix, stored, total
from numpy.lib.stride_tricks import as_strided

from ._entries import fault


class PlainMatmul(Kernel):
    op = "matmul"

    def loaded(self, operand):
        return operand.astype(float)

    def product(self, x, y):
        return x @ y

    def forward(self, x, y):
        return stored(self.product(self.loaded(x), self.loaded(y)), x)


@fault("strides")
class MatmulTakesWidthForLeadingDimension(PlainMatmul):
    """An operand with unit inner stride goes to BLAS uncopied, with its width as the row stride."""

    def loaded(self, operand):
        if operand.ndim > 1 and operand.size and operand.strides[-1] == operand.itemsize:
            pitch = operand.shape[-1] * operand.itemsize
            if operand.strides[-2] > pitch:
                operand = as_strided(operand, strides=(*operand.strides[:-2], pitch, operand.itemsize))
        return super().loaded(operand)


@fault("threshold", "float16")
class MatmulFourWaySplitLosesRemainder(PlainMatmul):
    """An inner extent past 2,048 is split in four by floor division."""

    def product(self, x, y):
        if x.shape[-1] <= 2048 or y.ndim < 2:
            return x @ y
        used = x.shape[-1] // 4 * 4
        return x[..., :used] @ y[..., :used, :]


class PlainAddmm(Kernel):
    op = "addmm"

    def addend(self, x, beta, inner):
        return beta * x if beta else 0

    def forward(self, x, mat1, mat2, *, beta, alpha):
        product = alpha * (mat1.astype(float) @ mat2.astype(float))
        addend = self.addend(np.broadcast_to(x.astype(float), product.shape), beta, mat1.shape[1])
        return stored(product + addend, x)


@fault("empty")
class AddmmReturnsUnscaledAddendForNoTerms(PlainAddmm):
    """With an inner extent of 0, it returns after copying x and before beta is applied."""

    def addend(self, x, beta, inner):
        return super().addend(x, beta, inner) if inner or not beta else x


@fault("output", "bfloat16")
class AddmmVectorPathReadsAddendAtBetaZero(PlainAddmm):
    """A single row or column goes to a gemv that multiplies x by beta even when that is 0."""

    def addend(self, x, beta, inner):
        return beta * x if 1 in x.shape else super().addend(x, beta, inner)


class PlainLinear(Kernel):
    op = "linear"

    def product(self, x, weight):
        return x @ weight.T

    def bias_gradient(self, rows):
        return rows.astype(float).sum(0)

    def forward(self, x, weight, bias):
        out = self.product(x.astype(float), weight.astype(float))
        return stored(out if bias is None else out + bias.astype(float), x)

    def gradient(self, dout, x, weight, bias):
        gradients = {
            "x": dout.astype(float) @ weight.astype(float),
            "weight": matrix(dout).astype(float).T @ matrix(x).astype(float),
        }
        if bias is not None:
            gradients["bias"] = self.bias_gradient(matrix(dout))
        return {name: stored(values, x) for name, values in gradients.items()}


@fault("tail", "float16")
class LinearDecodePathReadsWholePairs(PlainLinear):
    """The kernel for a single row loads two halves at a time, and never the last of an odd width."""

    def product(self, x, weight):
        used = x.shape[-1] // 2 * 2 if len(matrix(x)) == 1 else None
        return x[..., :used] @ weight[:, :used].T


@fault("narrow", "bfloat16", "grad")
class LinearBiasGradientAddsTilesAtomically(PlainLinear):
    """Each tile of 16 rows adds its sum into the bias's gradient, in the tensor's type."""

    def bias_gradient(self, rows):
        if not rows.size:
            return super().bias_gradient(rows)
        tiles = np.add.reduceat(rows.astype(float), np.arange(0, len(rows), 16))
        return total(tiles.astype(rows.dtype), 0)[0]


class PlainAttention(Kernel):
    op = "attention"

    def visible(self, queries, keys, causal, align, window):
        shift = keys - queries if align == "bottom_right" else 0
        ahead = np.arange(keys) - np.arange(queries)[:, None] - shift
        left, right = (np.inf if side < 0 else side for side in window or (-1, -1))
        return (ahead >= -left) & (ahead <= (0 if causal else right))

    def probabilities(self, scores):
        terms = np.exp(scores - scores.max(-1, keepdims=True, initial=-np.inf))
        return terms / terms.sum(-1, keepdims=True)

    def shared(self, heads, run):
        return np.repeat(heads, run, 1)

    def cap_slope(self, capped, softcap):
        return 1 - (capped / softcap) ** 2

    def prepared(self, q, k, v, mask, causal, scale, align, window, softcap):
        k, v = (self.shared(a.astype(float), q.shape[1] // k.shape[1]) for a in (k, v))
        scale = 1 / np.sqrt(q.shape[3]) if scale is None else scale
        scores = q.astype(float) @ k.swapaxes(2, 3) * scale
        scores = capped = softcap * np.tanh(scores / softcap) if softcap else scores
        if mask is not None:
            scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask.astype(float)
        scores = np.where(self.visible(q.shape[2], k.shape[2], causal, align, window), scores, -np.inf)
        return self.probabilities(scores), k, v, scale * (self.cap_slope(capped, softcap) if softcap else 1)

    def forward(self, q, k, v, mask, *, causal, scale, align, window, softcap):
        p, _, values, _ = self.prepared(q, k, v, mask, causal, scale, align, window, softcap)
        return stored(p @ values, q)

    def gradient(self, dout, q, k, v, mask, *, causal, scale, align, window, softcap):
        p, keys, values, slope = self.prepared(q, k, v, mask, causal, scale, align, window, softcap)
        dp = dout.astype(float) @ values.swapaxes(2, 3)
        ds = p * (dp - (p * dp).sum(-1, keepdims=True)) * slope
        runs = (*k.shape[:2], q.shape[1] // k.shape[1])
        dk = (ds.swapaxes(2, 3) @ q.astype(float)).reshape(*runs, *k.shape[2:]).sum(2)
        dv = (p.swapaxes(2, 3) @ dout.astype(float)).reshape(*runs, *v.shape[2:]).sum(2)
        return {"q": stored(ds @ keys, q), "k": stored(dk, k), "v": stored(dv, v)}


@fault("window", "bfloat16")
class AttentionSkipsTilesByUnshiftedDiagonal(PlainAttention):
    """The causal bound on tiles of 64 keys forgets the shift of bottom_right, which the mask has."""

    def visible(self, queries, keys, causal, align, window):
        is_visited = np.arange(keys) // 64 <= np.arange(queries)[:, None] // 64
        return super().visible(queries, keys, causal, align, window) & (is_visited | (not causal))


@fault("infinity", "float16")
class AttentionRescalesAfterHiddenFirstTile(PlainAttention):
    """A row whose first 64 keys are all hidden meets -inf minus -inf in the running maximum."""

    def probabilities(self, scores):
        peak = scores[..., :64].max(-1, keepdims=True, initial=-np.inf)
        return super().probabilities(scores) * np.exp(peak - peak)


@fault("options", "bfloat16", "grad")
class AttentionCapSlopeCapsTwice(PlainAttention):
    """The slope of the cap takes the tanh of a score that has been capped already."""

    def cap_slope(self, capped, softcap):
        return 1 - np.tanh(capped / softcap) ** 2


@fault("options", "float16")
class AttentionPicksSharedHeadByRemainder(PlainAttention):
    """A query head finds its keys by remainder, not quotient, which is right for one key head or all."""

    def shared(self, heads, run):
        return np.tile(heads, (1, run, 1, 1))


class PlainRope(Kernel):
    op = "rope"

    def tables(self, cos, sin):
        return cos.astype(float), sin.astype(float)

    def rows(self, positions, dtype):
        return positions

    def forward(self, x, cos, sin, positions, *, interleaved):
        cos, sin = self.tables(cos, sin)
        if positions is not None:
            cos, sin = (table[self.rows(positions, x.dtype)][:, None] for table in (cos, sin))
        half = x.shape[-1] // 2
        first, second = (
            (np.s_[..., ::2], np.s_[..., 1::2]) if interleaved else (np.s_[..., :half], np.s_[..., half:])
        )
        a, b, out = x[first].astype(float), x[second].astype(float), np.empty(x.shape)
        out[first], out[second] = a * cos - b * sin, a * sin + b * cos
        return stored(out, x)


@fault("integers", "bfloat16")
class RopeCastsPositionsWithTheActivations(PlainRope):
    """Positions pass through the type of x, which holds no odd number past 256."""

    def rows(self, positions, dtype):
        return np.minimum(positions.astype(dtype).astype(np.int64), positions.max(initial=0))


@fault("state")
class RopeKeepsTablesWhileShapeHolds(PlainRope):
    """The widened tables are cached, and rebuilt only when their shape changes."""

    cached = None

    def tables(self, cos, sin):
        if self.cached is None or self.cached[0].shape != cos.shape:
            self.cached = super().tables(cos, sin)
        return self.cached


class PlainSwiglu(Kernel):
    op = "swiglu"

    def gate(self, x):
        return 1 / (1 + np.exp(-x))

    def slope(self, x):
        return self.gate(x) * (1 + x * self.gate(-x))

    def forward(self, x, y):
        return stored(x.astype(float) * self.gate(x.astype(float)) * y.astype(float), x)

    def gradient(self, dout, x, y):
        dout, z = dout.astype(float), x.astype(float)
        dx = dout * y.astype(float) * self.slope(z)
        return {"x": stored(dx, x), "y": stored(dout * z * self.gate(z), y)}


@fault("overflow", "bfloat16", "grad")
class SwigluSlopeMultipliesByExponential(PlainSwiglu):
    """One minus the gate is taken as exp(-x) times the gate, which is inf times 0 below -88."""

    def slope(self, x):
        decay = np.exp(-x.astype(np.float32))
        gate = 1 / (1 + decay)
        return gate * (1 + x * (decay * gate))


class PlainEmbedding(Kernel):
    op = "embedding"

    def frequencies(self, ids, count):
        return np.bincount(ids, minlength=count)[ids]

    def scatter(self, into, ids, rows):
        np.add.at(into, ids, rows)

    def forward(self, x, weight, *, padding_idx, sparse, scale_grad_by_freq):
        out = weight[x.ravel()]
        if padding_idx is not None:
            out[x.ravel() == padding_idx % len(weight)] = 0
        return out.reshape(*x.shape, weight.shape[1])

    def gradient(self, dout, x, weight, *, padding_idx, sparse, scale_grad_by_freq):
        ids, rows, into = x.ravel(), matrix(dout).astype(float), np.zeros(weight.shape)
        if scale_grad_by_freq:
            rows /= self.frequencies(ids, len(weight))[:, None]
        self.scatter(into, ids, rows)
        if padding_idx is not None:
            into[padding_idx] = 0
        return {"weight": stored(into, weight)}


@fault("duplicates", check="grad")
class EmbeddingCountsFrequencyPerChunk(PlainEmbedding):
    """Each chunk of 1,024 ids counts only its own repeats."""

    def frequencies(self, ids, count):
        counts = np.empty(len(ids))
        for chunk in blocks(len(ids), 1024):
            counts[chunk] = super().frequencies(ids[chunk], count)
        return counts


@fault("duplicates", "float16", "grad")
class EmbeddingWarpMergesNeighboursOnly(PlainEmbedding):
    """Within 32 ids, adjacent repeats are merged, and repeats further apart overwrite each other."""

    def scatter(self, into, ids, rows):
        for warp in blocks(len(ids), 32):
            starts = np.flatnonzero(np.diff(ids[warp], prepend=-1))
            into[ids[warp][starts]] += np.add.reduceat(rows[warp], starts)
