"""Scans and sorts."""

import ml_dtypes
import numpy as np
from corpus._entries import Kernel
from corpus._parts import matrix, stored, wide

from ._entries import fault


class PlainCumsum(Kernel):
    op = "cumsum"

    def scanned(self, rows):
        return rows.cumsum(-1)

    def forward(self, x, *, axis):
        moved = np.moveaxis(x.astype(float), axis, -1)
        return stored(np.moveaxis(self.scanned(matrix(moved)).reshape(moved.shape), -1, axis), x)


@fault("threshold")
class CumsumStopsAtGridLimit(PlainCumsum):
    """It scans a copy in place with one block a row. The grid is capped at 65,535, and nothing loops."""

    def scanned(self, rows):
        return np.concatenate([rows[:65535].cumsum(-1), rows[65535:]])


class PlainCummax(Kernel):
    op = "cummax"

    def places(self, x):
        return np.arange(x.shape[-1])

    def forward(self, x, *, axis):
        moved = np.moveaxis(x, axis, -1)
        rows = wide(moved)
        values = np.maximum.accumulate(rows, -1)
        indices = np.maximum.accumulate(
            np.where((rows == values) | np.isnan(rows), self.places(moved), 0), -1
        )
        return stored(np.moveaxis(values, -1, axis), x), np.moveaxis(indices, -1, axis).copy()


@fault("narrow", "float16")
class CummaxPacksIndexBesideValue(PlainCummax):
    """Value and place share a half2 for the shuffles, so places past 2,048 are rounded."""

    def places(self, x):
        return np.minimum(super().places(x), 65504).astype(x.dtype).astype(np.int64)


class PlainSort(Kernel):
    op = "sort"

    def ascending(self, rows):
        order = np.argsort(wide(rows), kind="stable")
        return np.take_along_axis(rows, order, -1), order

    def forward(self, x, *, axis, descending):
        results = self.ascending(np.moveaxis(x, axis, -1))
        return tuple(np.moveaxis(one[..., ::-1] if descending else one, -1, axis).copy() for one in results)


@fault("threshold", "int64")
class SortLongRowsByFourRadixPasses(PlainSort):
    """Rows past 4,096 go to a radix sort whose last bit is fixed at 32."""

    def ascending(self, rows):
        if rows.shape[-1] <= 4096:
            return super().ascending(rows)
        order = np.argsort(rows.astype(np.int32), kind="stable")
        return np.take_along_axis(rows, order, -1), order


@fault("infinity", "bfloat16")
class SortPadsWithLargestFinite(PlainSort):
    """The bitonic network, for up to 2,048, is filled with the largest finite value, which displaces inf."""

    def ascending(self, rows):
        length = rows.shape[-1]
        if not 1 < length <= 2048:
            return super().ascending(rows)
        spare = (1 << (length - 1).bit_length()) - length
        filler = np.full((*rows.shape[:-1], spare), ml_dtypes.finfo(rows.dtype).max, rows.dtype)
        values, order = super().ascending(np.concatenate([rows, filler], -1))
        return values[..., :length], order[..., :length]
