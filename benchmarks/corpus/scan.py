"""Scans and sorts."""

import numpy as np

from ._entries import Kernel, fault
from ._parts import blocks, stored, wide


class Cumsum(Kernel):
    """Each block is scanned alone, and given the total of those before it."""

    op = "cumsum"

    def carried(self, carry, scanned, dtype):
        return carry + scanned[..., -1:]

    def forward(self, x, *, axis):
        rows = np.moveaxis(wide(x), axis, -1)
        out, carry = np.empty_like(rows), np.zeros((*rows.shape[:-1], 1), rows.dtype)
        for block in blocks(rows.shape[-1], 1024):
            scanned = np.cumsum(rows[..., block], axis=-1)
            out[..., block] = carry + scanned
            carry = self.carried(carry, scanned, x.dtype)
        return stored(np.moveaxis(out, -1, axis), x)

    def gradient(self, dout, x, *, axis):
        return {"x": np.flip(self.forward(np.flip(dout, axis), axis=axis), axis)}


@fault("threshold", "bfloat16")
class CumsumCarriesOneBlockOnly(Cumsum):
    """Right for two blocks. From the third on, the carry lacks the earlier ones."""

    def carried(self, carry, scanned, dtype):
        return scanned[..., -1:]


@fault("options", check="grad")
class CumsumGradientFlipsLastAxis(Cumsum):
    """The reversal does not follow `axis`."""

    def gradient(self, dout, x, *, axis):
        return {"x": self.forward(dout[..., ::-1], axis=axis)[..., ::-1]}


class Logcumsumexp(Kernel):
    op = "logcumsumexp"

    def forward(self, x, *, axis):
        return stored(np.logaddexp.accumulate(wide(x), axis), x)


@fault("overflow")
class LogcumsumexpShiftsByRowMaximum(Logcumsumexp):
    """Prefixes far below a later maximum underflow to -inf."""

    def forward(self, x, *, axis):
        peak = wide(x).max(axis, keepdims=True, initial=-np.inf)
        shifted = peak + np.log(np.cumsum(np.exp(wide(x) - peak), axis))
        return np.where(np.isfinite(peak), stored(shifted, x), super().forward(x, axis=axis))


class Sort(Kernel):
    op = "sort"

    def order(self, x, axis, descending):
        order = np.argsort(x, axis, kind="stable")
        return np.flip(order, axis) if descending else order

    def forward(self, x, *, axis, descending):
        order = self.order(wide(x), axis, descending)
        return np.take_along_axis(x, order, axis), order


@fault("integers", "int32")
class SortDescendsByNegating(Sort):
    """The most negative integer is its own negative."""

    def order(self, x, axis, descending):
        return np.argsort(-x if descending else x, axis, kind="stable")


class Topk(Kernel):
    op = "topk"

    def places(self, rows, k, largest):
        order = np.argsort(rows, kind="stable")
        return (order[..., ::-1] if largest else order)[..., :k]

    def forward(self, x, *, k, axis, largest):
        places = np.moveaxis(self.places(np.moveaxis(wide(x), axis, -1), k, largest), -1, axis)
        return np.take_along_axis(x, places, axis), places


@fault("duplicates")
class TopkLooksUpIndicesByValue(Topk):
    """For a small k, each value is searched for afterwards, so tied values name one place twice."""

    def places(self, rows, k, largest):
        places = super().places(rows, k, largest)
        if not 0 < k <= 8:
            return places
        matches = np.take_along_axis(rows, places, -1)[..., None] == rows[..., None, :]
        return np.where(matches.any(axis=-1), matches.argmax(axis=-1), places)


@fault("threshold")
class TopkKeepsTooFewPerBlock(Topk):
    """Past 1,024 elements, only the best 32 of each block go on to the merge."""

    def places(self, rows, k, largest):
        if rows.shape[-1] <= 1024:
            return super().places(rows, k, largest)
        order = super().places(rows, rows.shape[-1], largest)
        by_block = np.argsort(order // 1024, kind="stable")
        is_cut = np.empty(order.shape, bool)
        np.put_along_axis(is_cut, by_block, np.arange(order.shape[-1]) % 1024 >= 32, -1)
        return np.take_along_axis(order, np.argsort(is_cut, kind="stable")[..., :k], -1)
