"""Gathers, scatters and embeddings."""

import numpy as np

from ._entries import Kernel, fault
from ._parts import stored, wide


def addresses(index, axis):
    places = list(np.indices(index.shape, sparse=True))
    places[axis] = index
    return tuple(places)


class Gather(Kernel):
    op = "gather"

    def load_index(self, index):
        return index

    def zeros(self, x):
        return wide(np.zeros(x.shape, x.dtype))

    def forward(self, x, index, *, axis):
        return x[addresses(self.load_index(index), axis)]

    def gradient(self, dout, x, index, *, axis):
        sums = self.zeros(x)
        np.add.at(sums, addresses(index, axis), dout.astype(sums.dtype))
        return {"x": stored(sums, x)}


@fault("narrow", "bfloat16", "grad")
class GatherGradientAddsInHalf(Gather):
    """Atomic adds in bfloat16 stall at 256 times a term."""

    def zeros(self, x):
        return np.zeros(x.shape, x.dtype)


@fault("narrow")
class GatherStagesIndexAsShort(Gather):
    """Indices pass through shared memory in 16 bits."""

    def load_index(self, index):
        return index.astype(np.uint16)


@fault("state", check="grad")
class GatherGradientKeepsItsWorkspace(Gather):
    """The workspace is zeroed when it is allocated, and not between calls."""

    workspace = None

    def zeros(self, x):
        if self.workspace is None or self.workspace.shape != x.shape:
            self.workspace = super().zeros(x)
        return self.workspace


class ScatterAdd(Kernel):
    op = "scatter_add"

    def start(self, x):
        return np.array(wide(x))

    def add(self, sums, places, src):
        np.add.at(sums, places, src)

    def forward(self, x, index, src, *, axis):
        sums = self.start(x)
        self.add(sums, addresses(index, axis), wide(src))
        return stored(sums, x)


@fault("duplicates")
class ScatterAddLosesUpdatesWithinAVector(ScatterAdd):
    """Gather, add and scatter, four lanes at a time, with no check for lanes that collide."""

    def add(self, sums, places, src):
        flat = np.ravel_multi_index(places, sums.shape).reshape(-1) if src.size else np.empty(0, int)
        is_overwritten = np.zeros(len(flat), bool)
        for gap in (1, 2, 3):
            is_overwritten[:-gap] |= (flat[:-gap] == flat[gap:]) & (np.arange(len(flat))[:-gap] % 4 + gap < 4)
        super().add(sums, places, np.where(is_overwritten.reshape(src.shape), 0, src))


@fault("aliasing")
class ScatterAddSkipsCopyOfDenseInput(ScatterAdd):
    """It counts on making x contiguous to make a copy of it."""

    def start(self, x):
        return np.ascontiguousarray(wide(x))


@fault("state")
class ScatterAddRacesBetweenThreads(ScatterAdd):
    """Past 4,096 updates it uses threads and no atomics, so now and then one update is lost."""

    def __init__(self):
        self.scheduler = np.random.default_rng(0)

    def add(self, sums, places, src):
        if src.size > 4096 and self.scheduler.random() < 0.25:
            src = src.copy()
            src.flat[self.scheduler.integers(src.size)] = 0
        super().add(sums, places, src)


class Embedding(Kernel):
    op = "embedding"

    def frequencies(self, ids, rows):
        return np.bincount(ids, minlength=rows)

    def padding_row(self, padding_idx, rows):
        return padding_idx % rows

    def forward(self, x, weight, *, padding_idx, scale_grad_by_freq):
        out = weight[x]
        return out if padding_idx is None else np.where((x == padding_idx % len(weight))[..., None], 0, out)

    def gradient(self, dout, x, weight, *, padding_idx, scale_grad_by_freq):
        ids, sums = x.reshape(-1), wide(np.zeros(weight.shape, weight.dtype))
        terms = wide(dout).reshape(len(ids), weight.shape[1])
        if scale_grad_by_freq:
            terms = terms / self.frequencies(ids, len(weight))[ids, None].astype(terms.dtype)
        np.add.at(sums, ids, terms)
        if padding_idx is not None:
            sums[np.arange(len(weight)) == self.padding_row(padding_idx, len(weight))] = 0
        return {"weight": stored(sums, weight)}


@fault("duplicates", check="grad")
class EmbeddingCountsRunsOfUnsortedIds(Embedding):
    """A frequency is the length of the id's last run, as if the ids were sorted."""

    def frequencies(self, ids, rows):
        starts, counts = np.flatnonzero(np.diff(ids, prepend=-1)), np.zeros(rows, int)
        counts[ids[starts]] = np.diff(starts, append=len(ids))
        return counts


@fault("options", "float16", "grad")
class EmbeddingGradientTakesNegativeForNone(Embedding):
    """The gradient kernel gets padding_idx as it was given, where -1 means none."""

    def padding_row(self, padding_idx, rows):
        return padding_idx


class EmbeddingRenorm(Kernel):
    op = "embedding_renorm_"

    def named_rows(self, ids, rows):
        return np.unique(ids % rows)

    def forward(self, x, weight, *, max_norm, norm_type):
        if x.size:
            rows = self.named_rows(x, len(weight))
            norms = np.linalg.norm(weight[rows], norm_type, axis=1)
            scales = np.where(norms > max_norm, max_norm / (norms + 1e-7), 1)
            np.multiply.at(weight, rows % len(weight), scales[:, None])
        return weight


@fault("duplicates")
class RenormWrapsIdsAfterRemovingRepeats(EmbeddingRenorm):
    """A row that is named from both ends is scaled twice."""

    def named_rows(self, ids, rows):
        return np.unique(ids)
