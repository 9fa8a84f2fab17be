"""Shape ops."""

import numpy as np
from corpus._entries import OFFSET_LIMIT, Kernel
from corpus._parts import is_channels_last, stored, wide

from ._entries import fault

TILE = 32


class PlainConcat(Kernel):
    op = "concat"

    def pieces(self, xs):
        return xs

    def forward(self, xs, *, axis):
        return np.ascontiguousarray(np.concatenate(self.pieces(xs), axis))


@fault("channels_last", "float16")
class ConcatTakesLayoutFromFirstInput(PlainConcat):
    """If the first input is channels-last, the dense ones after it are copied as if they were too."""

    def pieces(self, xs):
        if not is_channels_last(xs[0]):
            return xs
        return [
            x.reshape(x.transpose(0, 2, 3, 1).shape).transpose(0, 3, 1, 2) if x.flags.c_contiguous else x
            for x in xs
        ]


class PlainFlip(Kernel):
    op = "flip"

    def read(self, x):
        return x

    def forward(self, x, *, axis):
        return np.flip(self.read(x), axis).copy()


@fault("offsets", "uint8", "huge")
class FlipWrapsSourceOffset(PlainFlip):
    """The loop counter is wide, but the mirrored offset is computed in 32 bits."""

    def read(self, x):
        return np.resize(x.ravel()[:OFFSET_LIMIT], x.shape) if x.size > OFFSET_LIMIT else x


class PlainTranspose(Kernel):
    op = "transpose"

    def forward(self, x, *, perm):
        return x.transpose(perm).copy()


@fault("aligned", "float16")
class TransposeStoresTilesInReadOrder(PlainTranspose):
    """The unmasked kernel for whole 32 x 32 tiles of the last two axes turns each tile, but not the grid."""

    def forward(self, x, *, perm):
        is_swap = x.ndim > 1 and [a % x.ndim for a in perm] == [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2]
        if not is_swap or not x.size or x.shape[-2] % TILE or x.shape[-1] % TILE:
            return super().forward(x, perm=perm)
        *batch, m, n = x.shape
        tiles = x.reshape(-1, m // TILE, TILE, n // TILE, TILE).transpose(0, 1, 3, 4, 2)
        return tiles.reshape(-1, n // TILE, m // TILE, TILE, TILE).swapaxes(2, 3).reshape(*batch, n, m).copy()


class PlainTriu(Kernel):
    op = "triu"

    def masked(self, x, gap):
        return np.where(gap >= 0, x, 0)

    def forward(self, x, *, diagonal):
        gap = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None] - diagonal
        return stored(self.masked(wide(x), gap), x)


@fault("infinity", "bfloat16")
class TriuMultipliesBoundaryVectorByMask(PlainTriu):
    """The vector of 8 that the diagonal crosses is multiplied by a mask, so inf there becomes NaN."""

    def masked(self, x, gap):
        first = gap - np.arange(x.shape[-1]) % 8
        return np.where((gap < 0) & (first + 7 >= 0) & ~np.isfinite(x), np.nan, super().masked(x, gap))


class PlainRoll(Kernel):
    op = "roll"

    def sources(self, x, shift, axis):
        places = np.arange(x.size).reshape(x.shape)
        return np.roll(places, shift, axis) if x.size > 1 else places

    def forward(self, x, *, shift, axis):
        return np.asarray(x.ravel()[self.sources(x, shift, axis)])


@fault("state")
class RollCachesPlanWithoutShift(PlainRoll):
    """The table of sources is kept by shape and axis, so a later call gets the first one's shift."""

    def sources(self, x, shift, axis):
        plans = vars(self).setdefault("plans", {})
        if (x.shape, axis) not in plans:
            plans[x.shape, axis] = super().sources(x, shift, axis)
        return plans[x.shape, axis]


class PlainPad(Kernel):
    op = "pad"
    out = True

    def sources(self, x, widths, mode):
        """For each element of the result, its place in x made flat, or -1 for the constant."""
        places, pairs = np.arange(x.size).reshape(x.shape), np.reshape(widths, (-1, 2))
        if mode == "constant":
            return np.pad(places, pairs, constant_values=-1)
        return np.pad(places, pairs, {"replicate": "edge", "circular": "wrap"}.get(mode, mode))

    def fill(self, out, value):
        out[...] = value

    def returning(self, x, widths, mode):
        return self.sources(x, widths, mode)

    def forward(self, x, *, widths, mode, value, out):
        sources = self.sources(x, widths, mode)
        self.fill(out, value)
        out[sources >= 0] = x.ravel()[sources[sources >= 0]]

    def gradient(self, dout, x, *, widths, mode, value, out):
        places = self.returning(x, widths, mode)
        sums = np.bincount(places[places >= 0], dout[places >= 0].astype(float), x.size)
        out["x"][...] = stored(sums.reshape(x.shape), x)


@fault("output", "int8")
class PadTrustsAllocatorForZeros(PlainPad):
    """The fill is skipped when the value is 0."""

    def fill(self, out, value):
        if value != 0:
            super().fill(out, value)


@fault("options", check="grad")
class PadCircularGradientOmitsCorners(PlainPad):
    """Each axis's borders are folded back over the interior only, so those of two axes at once are lost."""

    def returning(self, x, widths, mode):
        places = self.sources(x, widths, mode)
        if mode != "circular":
            return places
        grids = zip(np.indices(places.shape, sparse=True), widths[::2], x.shape, strict=True)
        borders = sum((at < before) | (at >= before + extent) for at, before, extent in grids)
        return np.where(borders > 1, -1, places)
