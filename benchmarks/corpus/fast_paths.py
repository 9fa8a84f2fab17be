"""Kernels whose fault lies in a path that only certain shapes select."""

import numpy as np

from ._entries import OFFSET_LIMIT, Kernel, fault
from ._parts import blocks, stored, wide
from .binary import Add
from .contraction import Linear, Matmul
from .normalisation import RmsNorm, Softmax
from .production import FlashAttention
from .reduction import Sum
from .window import Conv


def is_tiled(tile, *extents):
    return all(extent and extent % tile == 0 for extent in extents)


@fault("aligned", "bfloat16", "grad")
class FlashAttentionStoresDvInRunsOfKeyWidth(FlashAttention):
    """The template for unequal head widths takes its store loop from the keys."""

    def spoil(self, gradients):
        keys, values = gradients["k"].shape[3], gradients["v"].shape[3]
        if is_tiled(32, keys, values) and values % (keys // 2):
            gradients["v"][..., values - values % (keys // 2) :] = 0


@fault("aligned", "bfloat16")
class MatmulPipelineDropsOddTile(Matmul):
    """With whole tiles in every extent, it takes those of the inner one in pairs."""

    def tiles(self, x, y):
        if min(x.ndim, y.ndim) < 2 or not is_tiled(64, *x.shape[-2:], y.shape[-1]) or x.shape[-1] == 64:
            return super().tiles(x, y)
        return blocks(x.shape[-1] // 128 * 128, 64)


@fault("aligned")
class SoftmaxOfPowerOfTwoStartsAtZero(Softmax):
    """The kernel that needs no mask has no lanes to fill with -inf either."""

    def peak_and_mass(self, rows):
        self.lowest = 0 if rows.shape[-1] in (128, 256, 512, 1024) else -np.inf
        return super().peak_and_mass(rows)


@fault("aligned", "float16")
class RmsNormOfWholeVectorsSquaresInHalf(RmsNorm):
    def squares(self, x):
        return wide(x * x) if is_tiled(256, x.shape[-1]) else super().squares(x)


@fault("aligned")
class AddRepeatsFirstVectorOfBias(Add):
    """Where a row is whole vectors, the bias is loaded once, outside the loop."""

    def forward(self, x, y):
        is_bias = x.ndim == 2 and y.shape == x.shape[1:] and is_tiled(16, len(y))
        return super().forward(x, np.resize(y[:16], y.shape) if is_bias else y)


@fault("equal")
class ConvTakesCubeForChannelsLast(Conv):
    """It skips its repacking when the set of strides is that of channels-last."""

    def forward(self, x, weight, bias, *, stride, padding, dilation, groups):
        if x.flags.c_contiguous and x.shape[1] == x.shape[2] == x.shape[3] and weight.shape[2:] == (3, 3):
            x = x.transpose(0, 3, 1, 2)
        return super().forward(
            x, weight, bias, stride=stride, padding=padding, dilation=dilation, groups=groups
        )


@fault("equal")
class MatmulMissesTransposeOfSquare(Matmul):
    """It tells a transposed operand by its leading dimension, which a square one shares with a plain one."""

    def load(self, x):
        is_missed = x.ndim > 1 and x.shape[-1] == x.shape[-2] > 5 and x.mT.flags.c_contiguous
        return wide(x.mT if is_missed else x)


@fault("equal")
class SumFindsItsAxisByLength(Sum):
    """The kernel for cubes works out its axis from the shapes of x and of the result."""

    def forward(self, x, *, axis, keepdims):
        is_cube = isinstance(axis, int) and x.ndim > 2 and len(set(x.shape)) == 1 and not keepdims
        return super().forward(x, axis=0 if is_cube else axis, keepdims=keepdims)


@fault("big", "bfloat16", "big")
class MatmulSplitKReadsHalvesAsFloats(Matmul):
    def forward(self, x, y, *, out):
        if x.ndim == y.ndim == 2 and min(x.shape[0], y.shape[1]) >= 128 and x.shape[1] >= 4096:
            x = np.ascontiguousarray(x)[:, 1::2].repeat(2, 1)
        super().forward(x, y, out=out)


@fault("big", check="big")
class LinearPersistentGridLosesLastTile(Linear):
    """Only where there are more tiles than processors, each with a long inner loop."""

    def forward(self, x, weight, bias):
        out = super().forward(x, weight, bias)
        if x.ndim == 2 and out.size > 1 << 18 and x.shape[1] >= 128:
            out[-64:, -64:] = 0
        return out


class Concat(Kernel):
    op = "concat"

    def offsets(self, xs, size):
        return np.arange(size)

    def forward(self, xs, *, axis):
        out = np.concatenate(xs, axis)
        return stored(out.reshape(-1)[self.offsets(xs, out.size)].reshape(out.shape), out)


@fault("lists", check="huge")
class ConcatChoosesIndexWidthByInputs(Concat):
    """Each input fits the narrow index, and the output does not."""

    def offsets(self, xs, size):
        return np.arange(size) % (OFFSET_LIMIT if max(x.size for x in xs) < OFFSET_LIMIT else size)


class Split(Kernel):
    op = "split"

    def load(self, x):
        return x

    def forward(self, x, *, sections, axis):
        return [part.copy() for part in np.split(self.load(x), np.cumsum(sections)[:-1], axis)]


@fault("lists", check="huge")
class SplitOffsetsWrap(Split):
    def load(self, x):
        return np.resize(x.reshape(-1)[:OFFSET_LIMIT], x.shape)
