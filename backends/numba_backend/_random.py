import numpy as np

from optest.backends._array_kernels.random import Level
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.elementwise import mapped
from optest.backends.numba_backend._support.helpers import stream_keys, uniform_draw
from optest.backends.numba_backend._support.layout import indices
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


@kernels.op("dropout")
def dropout(x: Array, *, p: float, gain: float, seed: int) -> tuple[Array, Array]:
    mask = np.empty(x.shape, bool)
    _draw_mask(*stream_keys(seed, 1), p, mask.ravel())
    return mapped(_kept, x, mask, attrs=(gain,)), mask


@kernels.grad("dropout")
def dropout_grad(dout: Array, x: Array, *, gain: float, outputs: tuple[Array, Array]) -> Gradients:
    return {"x": mapped(_kept, dout, outputs[1], attrs=(gain,))}


def _kept(value: float, keep: int, gain: float) -> float:
    return value * gain if keep else 0.0


@compiled
def _draw_mask(key: np.uint64, p: float, mask: Array) -> None:
    for i in range(mask.size):
        mask[i] = uniform_draw(key, i) >= p


@kernels.op("tdm_sampler", raw=True)
def tdm_sampler(
    *_: Array, levels: list[Level], shape: tuple[int, int], output_positive: bool, seed: int, dtype: np.dtype
) -> tuple[Array, Array, Array]:
    out, labels, mask = (np.zeros(shape, dtype) for _ in range(3))
    for level, key in zip(levels, stream_keys(seed, len(levels)), strict=True):
        items = np.arange(shape[0]), indices(level.positives), indices(level.slots)
        columns = level.columns.start, bool(output_positive), level.negatives
        deck = np.arange(level.nodes.size - 1)
        _sample_level(*items, indices(level.nodes), *columns, key, deck, out, labels, mask)
    return out, labels, mask


@threaded("items", "positives", "slots", "out", "labels", "mask", own=["deck"])
@compiled
def _sample_level(
    items: Array,
    positives: Array,
    slots: Array,
    nodes: Array,
    start: int,
    output_positive: bool,
    negatives: int,
    key: np.uint64,
    deck: Array,
    out: Array,
    labels: Array,
    mask: Array,
) -> None:
    """Each item deals from `deck`, the ranks of the nodes other than its positive, and then restores it."""
    for row in range(items.size):
        if positives[row] == 0:
            continue
        if output_positive:
            out[row, start], labels[row, start], mask[row, start] = positives[row], 1, 1
        dealt, valid = out[row, start + output_positive :], mask[row, start + output_positive :]
        first_draw, slot = items[row] * negatives, slots[row]
        for j in range(negatives):
            place = np.uintp(j + int(uniform_draw(key, first_draw + j) * (deck.size - j)))
            dealt[j], deck[place] = deck[place], deck[j]
        for j in range(negatives):
            rank = dealt[j]
            deck[j], deck[np.uintp(rank)] = j, rank
            dealt[j], valid[j] = nodes[np.uintp(rank + (rank >= slot))], 1
