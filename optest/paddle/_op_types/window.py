"""Convolutions, pools and resampling."""

import math
from typing import Any

import numpy as np

from optest.paddle._op_types.movement import channels_first
from optest.paddle._steps import Steps
from optest.paddle._table import Floats, Ints, lacking_if, op_type, op_types
from optest.paddle._tensor import Tensor

_MODES = {"nearest": "nearest", "linear": "bilinear", "bilinear": "bilinear", "bicubic": "bicubic"}


def _padding(algorithm: str, paddings: Ints, extents: Ints, spans: Ints, strides: Ints) -> tuple[Ints, Ints]:
    """What goes before each axis, and what after it."""
    if algorithm == "VALID" or not (paddings or algorithm == "SAME"):
        return (0,) * len(extents), (0,) * len(extents)
    if algorithm == "SAME":
        axes = zip(extents, spans, strides, strict=True)
        totals = [
            max((math.ceil(extent / step) - 1) * step + span - extent, 0) for extent, span, step in axes
        ]
        return tuple(total // 2 for total in totals), tuple(total - total // 2 for total in totals)
    return (paddings, paddings) if len(paddings) == len(extents) else (paddings[::2], paddings[1::2])


def _as_attrs(before: Ints, after: Ints) -> dict[str, Any]:
    return {"padding": before} if before == after else {"padding": before, "padding_end": after}


@op_type("conv2d", "depthwise_conv2d", "conv3d", gives="Output")
def convolution(
    on: Steps,
    input: Tensor,
    filter: Tensor,
    *,
    strides: Ints = (),
    paddings: Ints = (),
    padding_algorithm: str = "EXPLICIT",
    dilations: Ints = (),
    groups: int = 1,
    data_format: str = "NCHW",
) -> Any:
    x, back = channels_first(input, data_format)
    ones = (1,) * (x.ndim - 2)
    strides, dilations = strides or ones, ones if padding_algorithm == "SAME" else dilations or ones
    sides = _padding(padding_algorithm, paddings, x.shape[2:], filter.shape[2:], strides)
    attrs = {"stride": strides, "dilation": dilations, "groups": groups, **_as_attrs(*sides)}
    return back(on(f"conv{len(ones)}d", x, filter, **attrs))


@op_type("conv2d_transpose", "depthwise_conv2d_transpose", gives="Output")
def transposed_convolution(
    on: Steps,
    input: Tensor,
    filter: Tensor,
    *,
    strides: Ints = (1, 1),
    paddings: Ints = (0, 0),
    output_padding: Ints = (),
    output_size: Ints = (),
    padding_algorithm: str = "EXPLICIT",
    dilations: Ints = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
) -> Any:
    x, back = channels_first(input, data_format)
    extents, taps = np.array(x.shape[2:]), np.array(filter.shape[2:])
    dilations = (1, 1) if padding_algorithm == "SAME" else dilations
    before, after = map(
        np.array, _padding(padding_algorithm, paddings, x.shape[2:], filter.shape[2:], strides)
    )
    least = (extents - 1) * strides + (taps - 1) * dilations + 1 - before - after
    extra = output_size - least if output_size else np.array(output_padding or (0, 0))
    # The catalogue crops both sides alike, so the host crops the rest.
    both = np.minimum(before, after)
    attrs = {"stride": strides, "padding": both, "dilation": dilations, "output_padding": extra}
    out = on("conv_transpose2d", x, filter, groups=groups, **attrs)
    return back(out[..., *map(slice, before - both, before - both + least + extra)])


@op_type("pool2d", "pool3d")
def pool(
    on: Steps,
    x: Tensor,
    *,
    ksize: Ints,
    pooling_type: str,
    strides: Ints = (),
    paddings: Ints = (),
    ceil_mode: bool = False,
    exclusive: bool = True,
    data_format: str = "NCHW",
    global_pooling: bool = False,
    adaptive: bool = False,
    padding_algorithm: str = "EXPLICIT",
) -> Any:
    x, back = channels_first(x, data_format)
    op, extents = f"{pooling_type}_pool{x.ndim - 2}d", x.shape[2:]
    if adaptive and op == "avg_pool2d" and not global_pooling:
        return back(on("adaptive_avg_pool2d", x, output_size=ksize))
    if adaptive or global_pooling:
        counts = (1,) * len(extents) if global_pooling else ksize
        return back(on(op, x, kernel_size=_even_windows(extents, counts)))
    strides = strides or (1,) * len(extents)
    before, after = _padding(padding_algorithm, paddings, extents, ksize, strides)
    _require_windows_inside(extents, ksize, strides, before, after, ceil_mode)
    counting = {"count_include_pad": not exclusive} if pooling_type == "avg" else {}
    attrs = {"stride": strides, "ceil_mode": ceil_mode, **_as_attrs(before, after), **counting}
    return back(on(op, x, kernel_size=ksize, **attrs))


def _even_windows(extents: Ints, counts: Ints) -> list[int]:
    lacking_if(np.remainder(extents, counts).any(), "such adaptive pool with unequal windows")
    return np.floor_divide(extents, counts).tolist()


def _require_windows_inside(
    extents: Ints, spans: Ints, strides: Ints, before: Ints, after: Ints, is_ceil: bool
) -> None:
    for extent, span, step, first, last in zip(extents, spans, strides, before, after, strict=True):
        start = (math.ceil if is_ceil else math.floor)((extent + first + last - span) / step) * step - first
        lacking_if(
            start >= extent or max(first, last) > span // 2, "pool with more padding than half a window"
        )


@op_type("max_pool2d_with_index", gives="Out Mask")
def pool_with_index(
    on: Steps,
    x: Tensor,
    *,
    ksize: Ints,
    strides: Ints = (1, 1),
    paddings: Ints = (0, 0),
    global_pooling: bool = False,
    adaptive: bool = False,
    ceil_mode: bool = False,
) -> Any:
    if adaptive or global_pooling:
        windows = _even_windows(x.shape[2:], (1, 1) if global_pooling else ksize)
        return on("max_pool2d_with_indices", x, kernel_size=windows)
    _require_windows_inside(x.shape[2:], ksize, strides, paddings, paddings, ceil_mode)
    return on(
        "max_pool2d_with_indices", x, kernel_size=ksize, stride=strides, padding=paddings, ceil_mode=ceil_mode
    )


@op_types({"unfold": "unfold", "fold": "fold"}, gives="Y")
def patches(
    op: str,
    on: Steps,
    x: Tensor,
    *,
    kernel_sizes: Ints,
    strides: Ints,
    paddings: Ints,
    dilations: Ints,
    output_sizes: Ints = (),
) -> Any:
    lacking_if(paddings[:2] != paddings[-2:], f"{op} with unequal padding")
    size = {"output_size": output_sizes} if op == "fold" else {}
    return on(
        op, x, kernel_size=kernel_sizes, stride=strides, padding=paddings[:2], dilation=dilations, **size
    )


@op_type(*(f"{mode}_interp{version}" for mode in _MODES for version in ("", "_v2")))
def interpolate(
    on: Steps,
    x: Tensor,
    *,
    interp_method: str,
    out_d: int = 0,
    out_h: int = 0,
    out_w: int = 0,
    out_size: Ints = (),
    size_tensor: Ints = (),
    scale: Floats = (),
    align_corners: bool = True,
    align_mode: int = 1,
    data_layout: str = "NCHW",
) -> Any:
    x, back = channels_first(x, data_layout)
    is_line, mode = x.ndim == 3, _MODES[interp_method]
    lacking_if(x.ndim > 4, "interpolation in three dimensions")
    lacking_if(mode == "nearest" and align_corners, "nearest interpolation with align_corners")
    lacking_if(mode == "bilinear" and align_mode and not align_corners, "interpolation with align_mode 1")
    size, factors = size_tensor or out_size, None
    if not size and scale and min(scale) > 0:
        factors = (1.0, scale[0]) if is_line else (scale * 2)[:2]
    size = (1, *(size or [out_w])) if is_line else size or (out_h, out_w)
    attrs = {"mode": mode, "align_corners": align_corners, "scale_factor": factors}
    out = on("interpolate", x[:, :, None] if is_line else x, size=None if factors else size, **attrs)
    return back(out[:, :, 0] if is_line else out)


@op_type("grid_sampler", gives="Output")
def grid_sampler(
    on: Steps,
    x: Tensor,
    grid: Tensor,
    *,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = True,
) -> Any:
    lacking_if(x.ndim != 4, "grid_sample in three dimensions")
    return on("grid_sample", x, grid, mode=mode, padding_mode=padding_mode, align_corners=align_corners)


@op_type("roi_align")
def roi_align(
    on: Steps,
    x: Tensor,
    rois: Tensor,
    *,
    rois_num: Ints = (),
    pooled_height: int = 1,
    pooled_width: int = 1,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Any:
    counts = rois_num or rois.lengths or rois.shape[:1]
    boxes = np.column_stack([np.repeat(np.arange(len(counts)), counts), rois.values]).astype(x.dtype)
    attrs = {"spatial_scale": spatial_scale, "sampling_ratio": sampling_ratio, "aligned": aligned}
    return on("roi_align", x, boxes, output_size=(pooled_height, pooled_width), **attrs)


@op_type("nms", gives="KeepBoxesIdxs")
def nms(on: Steps, boxes: Tensor, *, iou_threshold: float = 1.0) -> Any:
    """The boxes come in the order of their scores."""
    scores = np.arange(boxes.shape[0], 0, -1).astype(boxes.dtype)
    return on("nms", boxes, scores, iou_threshold=iou_threshold)
