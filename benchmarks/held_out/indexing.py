"""Gathers and scatters."""

import numpy as np
from corpus._entries import Kernel
from corpus._parts import flat_memory, stored, wide

from ._entries import fault


def flat_places(x, index, axis):
    """Where each element of index points, in x made flat."""
    return np.take_along_axis(np.arange(x.size).reshape(x.shape), index, axis).ravel()


class PlainIndexSelect(Kernel):
    op = "index_select"

    def read(self, index):
        return index

    def add_rows(self, sums, index, rows):
        np.add.at(sums, index, rows)

    def forward(self, x, index, *, axis):
        return np.take(x, self.read(index), axis, mode="clip")

    def gradient(self, dout, x, index, *, axis):
        sums = np.zeros(x.shape)
        self.add_rows(np.moveaxis(sums, axis, 0), index, np.moveaxis(dout.astype(float), axis, 0))
        return {"x": stored(sums, x)}


@fault("strides", "int32")
class IndexSelectReadsIndexWithUnitStep(PlainIndexSelect):
    """x's strides are followed, but index is a bare pointer: a column of a matrix is read along its row."""

    def read(self, index):
        return flat_memory(index, index.size) if index.strides[0] > index.itemsize else index


@fault("duplicates", check="grad")
class IndexSelectGradientSumsAdjacentRuns(PlainIndexSelect):
    """It sums each run of equal indices and stores that, but never sorts them first."""

    def add_rows(self, sums, index, rows):
        if rows.size:
            starts = np.flatnonzero(np.diff(index, prepend=-1))
            sums[index[starts]] = np.add.reduceat(rows, starts)


class PlainIndexAdd(Kernel):
    op = "index_add"

    def accumulator(self, x):
        return np.float64

    def forward(self, x, index, source, *, axis, alpha):
        out = x.astype(self.accumulator(x), order="C")
        terms = stored(alpha * source.astype(float), out)
        np.add.at(np.moveaxis(out, axis, 0), index, np.moveaxis(terms, axis, 0))
        return stored(out, x)


@fault("narrow", "bfloat16")
class IndexAddRoundsAfterEveryTerm(PlainIndexAdd):
    """It adds straight into the result, so a place that is named hundreds of times stops growing."""

    def accumulator(self, x):
        return x.dtype


class PlainScatterAdd(Kernel):
    op = "scatter_add"

    def add(self, out, places, terms):
        np.add.at(out, places, terms)

    def forward(self, x, index, src, *, axis):
        out = wide(x).flatten()
        self.add(out, flat_places(x, index, axis), wide(src).ravel())
        return stored(out.reshape(x.shape), x)


@fault("duplicates", "int32")
class ScatterAddIgnoresLaneConflicts(PlainScatterAdd):
    """Whole vectors of 16 gather, add and scatter, so of two lanes with one place only the later counts."""

    def add(self, out, places, terms):
        body = len(places) - len(places) % 16
        for start in range(0, body, 16):
            out[places[start : start + 16]] += terms[start : start + 16]
        super().add(out, places[body:], terms[body:])


class PlainScatterReduce(Kernel):
    op = "scatter_reduce"

    def combine(self, out, places, terms, reduce):
        ufunc = {"prod": np.multiply, "amax": np.maximum, "amin": np.minimum}.get(reduce, np.add)
        ufunc.at(out, places, terms)

    def forward(self, x, index, src, *, axis, reduce, include_self):
        out, places = x.astype(float).flatten(), flat_places(x, index, axis)
        if not include_self:
            out[places] = {"prod": 1, "amax": -np.inf, "amin": np.inf}.get(reduce, 0)
        self.combine(out, places, src.astype(float).ravel(), reduce)
        if reduce == "mean":
            out /= np.maximum(np.bincount(places, minlength=x.size) + include_self, 1)
        return stored(out.reshape(x.shape), x)


@fault("nan")
class ScatterReduceSwapsOnlyIfBetter(PlainScatterReduce):
    """The atomic maximum and minimum swap only if the new value compares better, and NaN never does."""

    def combine(self, out, places, terms, reduce):
        used = ~np.isnan(terms) if reduce in ("amax", "amin") else slice(None)
        super().combine(out, places[used], terms[used], reduce)
