from typing import Any

import ml_dtypes
import numpy as np

# Distinct in every floating dtype: bfloat16 has 128 numbers between two powers of 2.
_MAGNITUDES = np.outer(2.0 ** np.arange(-16, -7), np.arange(128, 256)).ravel()
_LONGEST_SIDE = 8  # Then bfloat16 holds every area and union, and no ratio rounds across a quarter.


def _overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union, for each of `boxes` and each of `others`."""

    def area(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        return np.maximum(last[0] - first[0], 0) * np.maximum(last[1] - first[1], 0)

    a, b = boxes.T[:, :, None], others.T[:, None]
    shared = area(np.maximum(a[:2], b[:2]), np.minimum(a[2:], b[2:]))
    return shared / np.where(shared > 0, area(a[:2], a[2:]) + area(b[:2], b[2:]) - shared, 1)


def nms(boxes: np.ndarray, scores: np.ndarray, *, iou_threshold: float) -> np.ndarray:
    """Boxes with tied scores are masked, and the properties judge them."""
    suppresses = _overlaps(boxes, boxes) > iou_threshold
    kept: list[int] = []
    for box in np.argsort(-scores, kind="stable"):
        if not suppresses[box, kept].any():
            kept.append(int(box))
    return np.ma.array(np.array(kept, int), mask=(scores[kept, None] == scores).sum(1) > 1)


def is_greedy(kept: np.ndarray, boxes: np.ndarray, scores: np.ndarray, *, iou_threshold: float) -> None:
    assert ((kept >= 0) & (kept < len(boxes))).all(), "an index is out of range"
    assert len(set(kept.tolist())) == len(kept), "a box is kept twice"
    assert (scores[kept[:-1]] >= scores[kept[1:]]).all(), "the scores do not descend"
    suppresses = _overlaps(boxes[kept], boxes) > iou_threshold
    assert not np.triu(suppresses[:, kept], 1).any(), "two boxes that overlap too much are both kept"
    has_cause = (suppresses & (scores[kept, None] >= scores)).any(0)
    assert np.delete(has_cause, kept).all(), "a box is dropped, though no better one that is kept overlaps it"


def _crowd(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Clusters of boxes with whole corners, a few of them with no area, and distinct scores."""
    clusters = count // 6 + 1
    spread = min(4 * int(clusters**0.5), 100)
    centres = rng.integers(-spread, spread, (clusters, 2))[rng.integers(clusters, size=count)]
    first, last = centres + rng.integers(2, _LONGEST_SIDE // 2 + 1, (2, count, 2)) * [[[-1]], [[1]]]
    last = np.where(rng.random((count, 2)) < 0.03, first, last)
    scores = np.resize(rng.permutation(np.concatenate([_MAGNITUDES, -_MAGNITUDES])), count)
    return np.hstack([first, last]), scores


def in_fractions(rng: np.random.Generator, inputs: dict[str, Any], attrs: Any) -> dict[str, np.ndarray]:
    boxes, scores = _crowd(rng, len(inputs["boxes"]))
    return {"boxes": boxes / 16, "scores": scores}


def in_pixels(rng: np.random.Generator, inputs: dict[str, Any], attrs: Any) -> dict[str, np.ndarray]:
    """Their areas overflow float16."""
    boxes, scores = _crowd(rng, len(inputs["boxes"]))
    return {"boxes": boxes * 64, "scores": scores}


def with_ties(rng: np.random.Generator, inputs: dict[str, Any], attrs: Any) -> dict[str, np.ndarray]:
    """Each score is that of a box, of its twin and of a distant copy, so no choice changes the count."""
    count = len(inputs["boxes"])
    boxes, scores = _crowd(rng, -(-count // 3))
    order = rng.permutation(count)
    return {"boxes": np.vstack([boxes, boxes, boxes + 128])[order], "scores": np.tile(scores, 3)[order]}


def with_close_scores(
    rng: np.random.Generator, inputs: dict[str, Any], attrs: Any, *, case_dtype: Any
) -> dict[str, np.ndarray]:
    """Neighbours in the dtype, which a sort by narrower keys would take for ties."""
    count = len(inputs["boxes"])
    steps = float(ml_dtypes.finfo(case_dtype).eps) * rng.permutation(count)
    return {"boxes": _crowd(rng, count)[0], "scores": (1 + steps) / 2}
