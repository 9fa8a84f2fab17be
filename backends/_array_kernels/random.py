from typing import Any

import numpy as np

from optest.backends._arguments.sampling import Level
from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._types import Array

kernels = Family()


@kernels.op("tdm_sampler", raw=True)
def tdm_sampler(
    xp: Namespace,
    *_: Array,
    levels: list[Level],
    shape: tuple[int, int],
    output_positive: bool,
    seed: int,
    dtype: np.dtype,
) -> tuple[Array, Array, Array]:
    rng = xp.random.default_rng(seed or None)
    out, labels, mask = (xp.zeros(shape, dtype) for _ in range(3))
    for level in levels:
        present = level.positives != 0
        nodes = level.nodes[_distinct_slots(xp, rng, level)] * present
        out[:, level.columns] = nodes[0 if output_positive else 1 :].T
        mask[:, level.columns] = present[:, None]
        if output_positive:
            labels[:, level.columns.start] = present
    return out, labels, mask


def _distinct_slots(xp: Namespace, rng: Any, level: Level) -> Array:
    """For each item, a column of distinct places in the level: its positive's, then uniform draws."""
    remaining = level.nodes.size - 1 - xp.arange(level.negatives)
    ranks = (rng.random((level.negatives, level.slots.size)) * remaining[:, None]).astype(level.slots.dtype)
    slots = xp.concatenate([level.slots[None], ranks])
    # Each draw is a rank among the places still free, so it steps over every earlier choice.
    for earlier in reversed(range(level.negatives)):
        later = slots[earlier + 1 :]
        later += later >= slots[earlier]
    return slots
