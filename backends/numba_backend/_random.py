import numpy as np

from optest.backends._arguments.sampling import Level
from optest.backends._families import Family
from optest.backends._types import Array
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.helpers import stream_keys, uniform_draw
from optest.backends.numba_backend._support.layout import indices
from optest.backends.numba_backend._support.threads import threaded

kernels = Family()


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
