import paddle
from paddle import Tensor
from paddle.nn import functional
from paddle.vision import ops

from optest.backends._adapter import Pair, Table, pair, unsupported_if


def _grid_sample(x: Tensor, grid: Tensor, *, mode: str, padding_mode: str, align_corners: bool) -> Tensor:
    unsupported_if(mode == "bicubic", "Paddle has no bicubic sampling")
    return functional.grid_sample(x, grid, mode, padding_mode, align_corners)


def _roi_align(
    x: Tensor, boxes: Tensor, *, output_size: Pair, spatial_scale: float, sampling_ratio: int, aligned: bool
) -> Tensor:
    """Paddle takes the boxes in the order of their images, and a count for each image."""
    images = boxes[:, 0].astype("int64")
    order, counts = images.argsort(), (images == paddle.arange(len(x))[:, None]).sum(1).astype("int32")
    corners = boxes[:, 1:].index_select(order)
    out = ops.roi_align(x, corners, counts, pair(output_size), spatial_scale, sampling_ratio, aligned)
    return out.index_select(order.argsort())


KERNELS: Table = {
    "grid_sample": _grid_sample,
    "roi_align": _roi_align,
    "nms": lambda boxes, scores, *, iou_threshold: ops.nms(boxes, iou_threshold, scores),
}

# The table works out this op's arguments, so a bad one need not reach Paddle.
OPTIONS = {"roi_align": {"rejects": None}}

UNORDERED = ["grid_sample", "roi_align"]
