from itertools import pairwise
from typing import NamedTuple

import numpy as np

from optest.backends._arguments import Plan, checks, has_rank, in_range, index_dtype, require, same_dtype
from optest.backends._types import Array


class Level(NamedTuple):
    nodes: Array  # The level's ids, ascending.
    positives: Array  # Each item's ancestor in it, or 0.
    slots: Array  # Where each positive stands among the nodes.
    negatives: int
    columns: slice  # Its segment of the outputs.


@checks("tdm_sampler")
def tdm_sampler(
    x: Array,
    travel: Array,
    layer: Array,
    *,
    neg_samples_num_list: tuple[int, ...],
    layer_offset: tuple[int, ...],
    output_positive: bool,
    seed: int,
    dtype: np.dtype,
) -> Plan:
    index_dtype(x=x, travel=travel, layer=layer)
    same_dtype(travel=travel, layer=layer)
    if dtype not in (np.int32, np.int64):
        raise TypeError(f"dtype must be int32 or int64, not {dtype}")
    has_rank(2, travel=travel)
    items, nodes = _column("x", x), _column("layer", layer)
    leaves, depth = travel.shape
    require(len(neg_samples_num_list) == depth, f"neg_samples_num_list must have {depth} entries")
    require(len(layer_offset) == depth + 1, f"layer_offset must have {depth + 1} entries")
    require(layer_offset[0] >= 0 and layer_offset[-1] <= nodes.size, "layer_offset reaches outside layer")
    in_range("x", items, 0, leaves)

    paths, levels, width = travel[items], [], 0
    for number, (negatives, bounds) in enumerate(
        zip(neg_samples_num_list, pairwise(layer_offset), strict=True)
    ):
        columns = slice(width, width + negatives + output_positive)
        levels.append(_level(nodes, *bounds, paths[:, number], negatives, columns))
        width = columns.stop
    return {"levels": levels, "shape": (items.size, width)}


def _column(name: str, tensor: Array) -> Array:
    require(tensor.ndim > 0 and tensor.shape[1:] in ((), (1,)), f"{name} must be one column: {tensor.shape}")
    return tensor.ravel()


def _level(layer: Array, start: int, stop: int, positives: Array, negatives: int, columns: slice) -> Level:
    where, size = f"the level at layer[{start}:{stop}]", stop - start
    require(size > 1, f"{where} needs at least two nodes")
    require(0 <= negatives < size, f"{where} cannot supply {negatives} negatives")
    nodes = layer[start:stop].copy()
    nodes.sort()
    require(not (nodes[1:] == nodes[:-1]).any(), f"{where} repeats an id")
    positives = positives.copy()
    slots = nodes[:-1].searchsorted(positives)
    belongs = (nodes[slots] == positives) & (positives >= start) & (positives <= stop)
    require((belongs | (positives == 0)).all(), f"travel names a node outside {where}")
    return Level(nodes, positives, slots, negatives, columns)
