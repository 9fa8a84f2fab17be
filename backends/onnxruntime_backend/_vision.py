import numpy as np

from optest.backends._adapter import Pair, Table, pair
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, full, ints, node, type_code


def _roi_align(
    x: Array, boxes: Array, *, output_size: Pair, spatial_scale: float, sampling_ratio: int, aligned: bool
) -> Output:
    images = node("Cast", node("Gather", boxes, ints(0), axis=1), to=type_code(np.dtype(np.int64)))
    return node(
        "RoiAlign",
        *(x, node("Gather", boxes, ints(range(1, boxes.shape[1])), axis=1), images),
        **dict(zip(("output_height", "output_width"), pair(output_size), strict=True)),
        spatial_scale=spatial_scale,
        sampling_ratio=max(sampling_ratio, 0),
        coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel",
    )


def _nms(boxes: Array, scores: Array, *, iou_threshold: float) -> Output:
    """As one class in one image. Each row of the result is (image, class, box)."""
    batch = node("Unsqueeze", boxes, ints([0])), node("Unsqueeze", scores, ints([0, 1]))
    kept = node(
        "NonMaxSuppression", *batch, ints([scores.size]), full([1], iou_threshold, np.dtype(np.float32))
    )
    return node("Gather", kept, ints(2), axis=1)


KERNELS: Table = {
    "grid_sample": lambda x, grid, *, mode, padding_mode, align_corners: node(
        "GridSample",
        x,
        grid,
        mode=mode.removeprefix("bi"),
        padding_mode=padding_mode,
        align_corners=align_corners,
    ),
    "roi_align": _roi_align,
    "nms": _nms,
}
