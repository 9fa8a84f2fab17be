"""Reductions."""

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ._entries import Kernel, fault
from ._parts import LANES, blocks, matrix, one_pass_moments, stored, total, welford, wide


class Rows:
    """A tensor as [results, terms], and the ways back."""

    def __init__(self, x, axis, keepdims):
        self.x, self.keepdims = x, keepdims
        self.axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
        self.ends = tuple(range(-len(self.axes), 0))
        self.moved = np.moveaxis(x, self.axes, self.ends)
        self.values = matrix(wide(self.moved), len(self.axes))

    def result(self, column, dtype=None):
        result = column.reshape(self.moved.shape[: self.x.ndim - len(self.axes)])
        return (np.expand_dims(result, self.axes) if self.keepdims else result).astype(dtype or self.x.dtype)

    def gradient(self, dout, slopes):
        scaled = wide(dout).reshape(-1, 1) * np.broadcast_to(slopes, self.values.shape)
        return {"x": stored(np.moveaxis(scaled.reshape(self.moved.shape), self.ends, self.axes), self.x)}


class Reduction(Kernel):
    def forward(self, x, *, axis, keepdims):
        rows = Rows(x, axis, keepdims)
        return rows.result(self.reduce(rows.values))


class Differentiable(Reduction):
    def gradient(self, dout, x, *, axis, keepdims):
        rows = Rows(x, axis, keepdims)
        return rows.gradient(dout, self.slopes(rows.values))


class Sum(Kernel):
    op = "sum"

    def reduce(self, rows):
        return total(rows.values.astype(np.int64) if rows.x.dtype.kind in "iub" else rows.values)

    def forward(self, x, *, axis, keepdims):
        rows = Rows(x, axis, keepdims)
        return rows.result(self.reduce(rows), np.int64 if x.dtype.kind in "iub" else None)


@fault("narrow", "float16")
class SumOfColumnsAccumulatesInOutput(Sum):
    """Along an outer axis it adds each row into the output, in the output's dtype."""

    def reduce(self, rows):
        is_outer = rows.x.ndim - 1 not in rows.axes
        return total(rows.values, dtype=rows.x.dtype if is_outer else None)


@fault("threshold")
class SumLosesOneTermWhenSplit(Sum):
    """Past 32,768 terms two workers take n / 2 each, so an odd row loses its last."""

    def reduce(self, rows):
        length = rows.values.shape[1]
        return total(rows.values[:, : length - length % 2] if length > 32768 else rows.values)


@fault("narrow", "int32")
class SumWidensAfterAdding(Sum):
    """The result is int64, but the accumulator is not."""

    def reduce(self, rows):
        return total(rows.values)


@fault("strides")
class SumOfAllWalksBackwardsFromTheStart(Sum):
    """A full reduction ignores order, so it drops the signs of the strides, but keeps the pointer."""

    def forward(self, x, *, axis, keepdims):
        if axis is None:
            x = np.lib.stride_tricks.as_strided(x, strides=[abs(stride) for stride in x.strides])
        return super().forward(x, axis=axis, keepdims=keepdims)


class Mean(Differentiable):
    op = "mean"

    def reduce(self, rows):
        return total(rows) / rows.shape[1]

    def slopes(self, rows):
        return 1 / rows.dtype.type(rows.shape[1])


@fault("narrow", "float16", "grad")
class MeanGradientCountsInHalf(Mean):
    """The count is cast to the dtype, where it is infinite past 65,504."""

    def gradient(self, dout, x, *, axis, keepdims):
        rows = Rows(x, axis, keepdims)
        return rows.gradient(dout, 1 / wide(x.dtype.type(rows.values.shape[1])))


@fault("empty")
class MeanOfNothingIsZero(Mean):
    """The shortcut for empty input is shared with sum."""

    def reduce(self, rows):
        return super().reduce(rows) if rows.size else total(rows)


class Max(Differentiable):
    op = "max"

    def reduce(self, rows):
        return rows.max(axis=1, keepdims=True, initial=-np.inf)

    def slopes(self, rows):
        is_peak = rows == self.reduce(rows)
        return is_peak / total(is_peak.astype(rows.dtype))


@fault("infinity")
class MaxStartsAtLowestFinite(Max):
    """-FLT_MAX is not the identity."""

    def reduce(self, rows):
        return rows.max(axis=1, keepdims=True, initial=np.finfo(rows.dtype).min)


@fault("nan", "bfloat16")
class MaxOfLongRowDropsNanInTail(Max):
    """The kernel for rows past 4,096 folds its tail in with fmaxf."""

    def reduce(self, rows):
        body = rows.shape[1] - rows.shape[1] % LANES
        if rows.shape[1] <= 4096:
            return super().reduce(rows)
        tail = np.fmax.reduce(rows[:, body:], axis=1, keepdims=True, initial=-np.inf)
        return np.maximum(super().reduce(rows[:, :body]), tail)


@fault("narrow", check="grad")
class MaxCountsTiesInAByte(Max):
    """The mask of ties is summed in its own type."""

    def slopes(self, rows):
        is_peak = rows == self.reduce(rows)
        return is_peak / np.maximum(total(is_peak.astype(np.uint8)), 1).astype(rows.dtype)


class Argmax(Kernel):
    op = "argmax"

    def place(self, rows):
        return rows.values.argmax(axis=1)

    def forward(self, x, *, axis, keepdims):
        rows = Rows(x, axis, keepdims)
        return rows.result(self.place(rows), np.int64)


@fault("narrow", "float16")
class ArgmaxKeepsIndexInALane(Argmax):
    """The index travels beside the value, in the same dtype."""

    def place(self, rows):
        return super().place(rows).astype(rows.x.dtype)


@fault("narrow")
class ArgmaxPacksIndexIn16Bits(Argmax):
    """Value and index share a word, for one atomic maximum."""

    def place(self, rows):
        return super().place(rows).astype(np.uint16)


class Prod(Differentiable):
    op = "prod"

    def reduce(self, rows):
        return rows.prod(axis=1, keepdims=True)

    def slopes(self, rows):
        before, after = np.ones((2, *rows.shape), rows.dtype)
        before[:, 1:] = np.cumprod(rows[:, :-1], axis=1)
        after[:, :-1] = np.cumprod(rows[:, :0:-1], axis=1)[:, ::-1]
        return before * after


@fault("special_point", check="grad")
class ProdGivesZeroNoGradient(Prod):
    """The product over each element, with the NaN at a zero tidied away."""

    def slopes(self, rows):
        return np.where(rows == 0, 0, self.reduce(rows) / rows)


@fault("special_point", check="grad")
class ProdExpectsOneZero(Prod):
    """A zero gets the product of the non-zeros, even if there is a second zero."""

    def slopes(self, rows):
        return np.where(rows == 0, self.reduce(np.where(rows == 0, 1, rows)), self.reduce(rows) / rows)


class Var(Kernel):
    op = "var"

    def moments(self, rows):
        return welford(rows)

    def divisor(self, rows, correction):
        return max(rows.values.shape[1] - correction, 0)

    def forward(self, x, *, axis, keepdims, correction):
        rows = Rows(x, axis, keepdims)
        return rows.result(self.moments(rows.values)[1] / self.divisor(rows, correction))


@fault("cancellation")
class VarInOnePass(Var):
    """The mean of the squares less the square of the mean."""

    def moments(self, rows):
        return one_pass_moments(rows)


@fault("options")
class VarCorrectsEachListedAxis(Var):
    """With a list of axes, the correction is taken once for each."""

    def forward(self, x, *, axis, keepdims, correction):
        times = len(axis) if isinstance(axis, tuple) else 1
        return super().forward(x, axis=axis, keepdims=keepdims, correction=correction * times)


class Logsumexp(Reduction):
    """Online: a running maximum, and a sum that is rescaled whenever that moves."""

    op = "logsumexp"

    def shift(self, peak):
        return np.where(np.isinf(peak), 0, peak)

    def reduce(self, rows):
        peak, mass = np.full((len(rows), 1), -np.inf, rows.dtype), np.zeros((len(rows), 1), rows.dtype)
        for block in blocks(rows.shape[1], 512):
            earlier, peak = peak, np.maximum(peak, rows[:, block].max(axis=1, keepdims=True))
            shift = self.shift(peak)
            mass = mass * np.exp(earlier - shift) + total(np.exp(rows[:, block] - shift))
        return self.shift(peak) + np.log(mass)


@fault("infinity")
class LogsumexpShiftsByInfinity(Logsumexp):
    """It guards against a maximum of -inf, but not of +inf."""

    def shift(self, peak):
        return np.where(peak == -np.inf, 0, peak)
