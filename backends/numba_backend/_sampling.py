import numpy as np

from optest.backends._arguments.sampling import Level
from optest.backends._families import Family
from optest.backends._types import Array
from optest.backends.numba_backend._compiling import compiled
from optest.backends.numba_backend._helpers import stream_keys, uniform_draw
from optest.backends.numba_backend._layout import indices

kernels = Family()


@kernels.op("tdm_sampler", raw=True)
def tdm_sampler(
    *_: Array, levels: list[Level], shape: tuple[int, int], output_positive: bool, seed: int, dtype: np.dtype
) -> tuple[Array, Array, Array]:
    out, labels, mask = (np.zeros(shape, dtype) for _ in range(3))
    for level, key in zip(levels, stream_keys(seed, len(levels)), strict=True):
        tree = indices(level.nodes), indices(level.positives), indices(level.slots)
        _sample_level(
            *tree, level.negatives, level.columns.start, bool(output_positive), key, out, labels, mask
        )
    return out, labels, mask


@compiled
def _sample_level(
    nodes: Array,
    positives: Array,
    slots: Array,
    negatives: int,
    start: int,
    output_positive: bool,
    key: np.uint64,
    out: Array,
    labels: Array,
    mask: Array,
) -> None:
    first = start + output_positive
    for item in range(positives.size):
        if positives[item] == 0:
            continue
        if output_positive:
            out[item, start], labels[item, start], mask[item, start] = positives[item], 1, 1
        # Each draw is a rank among the places still free, so it steps over every earlier choice.
        for j in range(negatives - 1, -1, -1):
            rank = int(uniform_draw(key, item * negatives + j) * (nodes.size - 1 - j))
            out[item, first + j] = rank
            for later in range(first + j + 1, first + negatives):
                out[item, later] += out[item, later] >= rank
        for column in range(first, first + negatives):
            slot = out[item, column]
            out[item, column], mask[item, column] = nodes[slot + (slot >= slots[item])], 1
