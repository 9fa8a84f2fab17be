"""Reductions."""

import math

import numpy as np
from corpus._entries import Kernel
from corpus._parts import LANES, blocks, matrix, stored, wide

from ._entries import fault


def reduced_axes(x, axis):
    return list(range(x.ndim)) if axis is None else sorted(int(a) % x.ndim for a in np.atleast_1d(axis))


def kept_first(x, axis):
    axes = reduced_axes(x, axis)
    return [a for a in range(x.ndim) if a not in axes] + axes


def as_rows(x, axis):
    """One row for each element of the result."""
    return matrix(x.transpose(kept_first(x, axis)), len(reduced_axes(x, axis)))


def as_result(values, x, axis, keepdims):
    axes = reduced_axes(x, axis)
    shape = [1 if a in axes else n for a, n in enumerate(x.shape) if keepdims or a not in axes]
    return values.reshape(shape)


def as_input(rows, x, axis):
    order = kept_first(x, axis)
    return stored(rows.reshape([x.shape[a] for a in order]).transpose(np.argsort(order)), x)


def accumulated(x):
    return x.astype(np.int64 if x.dtype.kind in "iub" else float)


def narrowed(values, x):
    return values if x.dtype.kind in "iub" else stored(values, x)


class PlainSum(Kernel):
    op = "sum"

    def totals(self, rows):
        return rows.sum(-1)

    def forward(self, x, *, axis, keepdims):
        return narrowed(as_result(self.totals(as_rows(accumulated(x), axis)), x, axis, keepdims), x)


@fault("tail", "int32")
class SumTakesOneLeftoverVector(PlainSum):
    """After the loop over four vectors at a time comes an `if` where a `while` belongs, then the tail."""

    def totals(self, rows):
        length = rows.shape[1]
        tail = length - length % LANES
        body = min(length - length % (4 * LANES) + LANES, tail)
        return rows[:, :body].sum(-1) + rows[:, tail:].sum(-1)


class PlainMean(Kernel):
    op = "mean"

    def factor(self, count, dtype):
        return 1 / np.float64(count)

    def forward(self, x, *, axis, keepdims):
        rows = as_rows(x.astype(float), axis)
        return stored(as_result(rows.sum(-1) * self.factor(rows.shape[1], x.dtype), x, axis, keepdims), x)


@fault("narrow", "float16")
class MeanPassesCountAsHalf(PlainMean):
    """The sum is wide, but the count is an argument of x's dtype, and is infinite from 65,520."""

    def factor(self, count, dtype):
        return 1 / np.array(count, float).astype(dtype).astype(float)


class PlainProd(Kernel):
    op = "prod"

    def products(self, rows):
        return rows.prod(-1)

    def others(self, rows):
        ones = np.ones((len(rows), 1))
        before, after = (np.hstack([ones, one]).cumprod(-1)[:, :-1] for one in (rows, rows[:, ::-1]))
        return before * after[:, ::-1]

    def forward(self, x, *, axis, keepdims):
        return narrowed(as_result(self.products(as_rows(accumulated(x), axis)), x, axis, keepdims), x)

    def gradient(self, dout, x, *, axis, keepdims):
        return {
            "x": as_input(wide(dout).reshape(-1, 1) * self.others(as_rows(x.astype(float), axis)), x, axis)
        }


@fault("empty", "int64")
class ProdClearsResultOfEmptyInput(PlainProd):
    """It shares sum's early return, which fills the result with zeros."""

    def products(self, rows):
        return rows.prod(-1) if rows.size else np.zeros(len(rows), rows.dtype)


@fault("special_point", check="grad")
class ProdGradientAssumesSingleZero(PlainProd):
    """Each zero gets the product of the nonzero elements, even if the row has another zero."""

    def others(self, rows):
        return np.where(rows == 0, np.where(rows == 0, 1, rows).prod(-1, keepdims=True), super().others(rows))


class PlainMax(Kernel):
    op = "max"

    def greatest(self, rows):
        return rows.max(-1)

    def shares(self, is_top):
        return is_top / np.maximum(is_top.sum(-1, keepdims=True), 1)

    def forward(self, x, *, axis, keepdims):
        return stored(as_result(self.greatest(as_rows(wide(x), axis)), x, axis, keepdims), x)

    def gradient(self, dout, x, *, axis, keepdims):
        rows = as_rows(wide(x), axis)
        shares = self.shares((rows == rows.max(-1, keepdims=True)) | np.isnan(rows))
        return {"x": as_input(np.where(shares > 0, wide(dout).reshape(-1, 1) * shares, 0), x, axis)}


@fault("tail", "int8")
class MaxLoadsLastVectorWithZeros(PlainMax):
    """Rows of 32 or more use vectors, and the masked load of the last fills its spare lanes with 0."""

    def greatest(self, rows):
        is_padded = rows.shape[1] > 32 and rows.shape[1] % 32
        return np.maximum(rows.max(-1), 0) if is_padded else rows.max(-1)


@fault("duplicates", "bfloat16", "grad")
class MaxGradientPaysEveryTieInFull(PlainMax):
    """The mask x == out is not divided by its count."""

    def shares(self, is_top):
        return is_top


class PlainMin(Kernel):
    op = "min"

    def merged(self, first, second):
        return np.minimum(first, second)

    def forward(self, x, *, axis, keepdims):
        rows = as_rows(wide(x), axis)
        least = rows[:, 0]
        for block in blocks(rows.shape[1], 512):
            least = self.merged(least, rows[:, block].min(-1))
        return stored(as_result(least, x, axis, keepdims), x)


@fault("nan", "float16")
class MinMergesBlocksByComparison(PlainMin):
    """Each block of 512 keeps NaN, but the merge is `b < a ? b : a`, so only the first block's survives."""

    def merged(self, first, second):
        return np.where(second < first, second, first)


class PlainVar(Kernel):
    op = "var"

    def squares(self, rows):
        return ((rows - rows.sum(-1, keepdims=True) / rows.shape[1]) ** 2).sum(-1)

    def forward(self, x, *, axis, keepdims, correction):
        rows = as_rows(x.astype(float), axis)
        return stored(
            as_result(self.squares(rows) / max(rows.shape[1] - correction, 0), x, axis, keepdims), x
        )

    def gradient(self, dout, x, *, axis, keepdims, correction):
        rows = as_rows(x.astype(float), axis)
        slopes = 2 * (rows - rows.sum(-1, keepdims=True) / rows.shape[1]) / max(rows.shape[1] - correction, 0)
        return {"x": as_input(wide(dout).reshape(-1, 1) * slopes, x, axis)}


@fault("threshold")
class VarSplitOmitsSpreadOfMeans(PlainVar):
    """Rows past 16,384 are split between blocks, whose squares are added with no term for their means."""

    def squares(self, rows):
        if rows.shape[1] <= 16384:
            return super().squares(rows)
        parts = np.array_split(rows, math.ceil(rows.shape[1] / 4096), -1)
        return sum(map(super().squares, parts))
