from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._rules import Plan, has_rank, in_range, index_dtype, inexact, require, rule, same_dtype
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("dropout")
def dropout_rule(x: Array, *, p: float) -> Plan:
    inexact(x=x)
    require(0 <= p <= 1, f"p = {p} is outside [0, 1]")
    return {"p": float(p), "gain": 1 / (1 - p) if p < 1 else 0.0}


@kernels.op("dropout")
def dropout(xp: Namespace, x: Array, *, p: float, gain: float, seed: int) -> tuple[Array, Array]:
    mask = (xp.random.default_rng(seed).random(x.size) >= p).reshape(x.shape)
    return xp.where(mask, x * gain, 0), mask


@kernels.grad("dropout")
def dropout_grad(
    xp: Namespace, dout: Array, x: Array, *, gain: float, outputs: tuple[Array, Array]
) -> Gradients:
    return {"x": xp.where(outputs[1], dout * gain, 0)}


class Level(NamedTuple):
    nodes: Array  # The level's ids, ascending.
    positives: Array  # Each item's ancestor in it, or 0.
    slots: Array  # Where each positive stands among the nodes.
    negatives: int
    columns: slice  # Its segment of the outputs.


@rule("tdm_sampler")
def tdm_sampler_rule(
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
