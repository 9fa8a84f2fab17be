from itertools import pairwise
from typing import Any

import numpy as np


def shuffled_tree(rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """Each level's ids in any order, and paths with gaps at any level."""
    levels = [rng.permutation(np.arange(start, stop)) + 1 for start, stop in pairwise(attrs["layer_offset"])]
    travel = np.stack([rng.choice(level, len(inputs["travel"])) for level in levels], axis=1)
    return {"travel": travel * (rng.random(travel.shape) > 0.15), "layer": np.concatenate(levels)}


def fixed_entries(
    x: np.ndarray,
    travel: np.ndarray,
    layer: np.ndarray,
    *,
    neg_samples_num_list: tuple[int, ...],
    output_positive: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    widths = np.add(neg_samples_num_list, output_positive)
    positives = np.repeat(travel[x.ravel()], widths, axis=1)
    is_first = np.concatenate([np.arange(width) == 0 for width in widths]) & output_positive
    mask = positives != 0
    return np.ma.array(positives, mask=mask & ~is_first), mask & is_first, mask


def negatives(
    outputs: Any,
    x: np.ndarray,
    travel: np.ndarray,
    layer: np.ndarray,
    *,
    neg_samples_num_list: tuple[int, ...],
    layer_offset: tuple[int, ...],
    output_positive: bool,
) -> dict[str, Any]:
    paths, samples, firsts = travel[x.ravel()], {}, []
    segments = np.split(outputs[0], np.cumsum(np.add(neg_samples_num_list, output_positive))[:-1], axis=1)
    for level, (start, stop) in enumerate(pairwise(layer_offset)):
        nodes, is_present = layer.ravel()[start:stop], paths[:, level] != 0
        drawn, positives = (
            segments[level][is_present, int(output_positive) :],
            paths[is_present, level : level + 1],
        )
        assert np.isin(drawn, nodes).all(), f"a negative of level {level} is not a node of that level"
        assert (drawn != positives).all(), f"a negative of level {level} is the positive"
        assert np.diff(np.sort(drawn)).all(), f"a negative of level {level} is drawn twice"
        # Its place among the nodes not yet taken: uniform, and independent of every other draw.
        order = np.argsort(nodes)
        places = order[np.searchsorted(nodes, np.hstack([positives, drawn]), sorter=order)]
        earlier = np.tri(places.shape[1], k=-1, dtype=bool)
        ranks = (places - ((places[:, None, :] < places[:, :, None]) & earlier).sum(axis=2))[:, 1:]
        choices = len(nodes) - 1 - np.arange(ranks.shape[1])
        if ranks.size:
            samples[f"the negatives of level {level}"] = ranks, _Uniform(choices)
            samples[f"the first negative of level {level}"] = ranks[:, 0], _Uniform(choices[0])
            steps = np.diff(ranks, axis=0) % choices
            samples[f"the step between items at level {level}"] = steps, _Uniform(choices)
            firsts.append((level, is_present, ranks[:, 0], choices[0]))
    for (level, in_upper, upper, above), (_, in_lower, lower, below) in pairwise(firsts):
        joint = upper[in_lower[in_upper]] * below + lower[in_upper[in_lower]]
        samples[f"the first negatives of level {level} and the next"] = joint, _Uniform(above * below)
        tie = (lower[in_upper[in_lower]] - upper[in_lower[in_upper]] * below // above) % below
        samples[f"the step from level {level} to the next"] = tie, _Uniform(below)
    return samples


class _Uniform:
    """scipy.stats.randint(0, count), which takes a millisecond to make."""

    def __init__(self, count: Any) -> None:
        self.count = count

    def support(self) -> tuple[Any, Any]:
        return 0, self.count - 1

    def pmf(self, values: np.ndarray) -> np.ndarray:
        return ((values >= 0) & (values < self.count)) / self.count

    def cdf(self, values: np.ndarray) -> np.ndarray:
        return np.clip((values + 1) / self.count, 0, 1)
