import math

import torch
from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Pair, Table, pair


def _roi_align(
    x: Tensor, boxes: Tensor, *, output_size: Pair, spatial_scale: float, sampling_ratio: int, aligned: bool
) -> Tensor:
    """PyTorch leaves this op to torchvision. Here it is grid_sample and avg_pool2d, in float32 or wider."""
    wide, bins = x.to(torch.promote_types(x.dtype, torch.float32)), pair(output_size)

    def axis(first: float, last: float, extent: int, count: int) -> tuple[Tensor, Tensor]:
        """The samples' coordinates in a grid, and whether each counts."""
        length = (last - first) * spatial_scale if aligned else max((last - first) * spatial_scale, 1)
        samples = count * (sampling_ratio if sampling_ratio > 0 else math.ceil(length / count))
        cells = torch.arange(samples or count, dtype=wide.dtype, device=x.device) + 0.5
        at = first * spatial_scale - aligned / 2 + cells * (length / len(cells))
        return (2 * at + 1) / extent - 1, (at >= -1) & (at <= extent) & (samples > 0)

    pooled = [wide[:0, :, :1, :1].expand(-1, -1, *bins)]
    for image, left, top, right, bottom in boxes.tolist():
        (down, rows), (across, columns) = map(axis, (top, left), (bottom, right), x.shape[2:], bins)
        grid = torch.stack(torch.meshgrid(across, down, indexing="xy"), -1)
        sampled = functional.grid_sample(wide[int(image)][None], grid[None], "bilinear", "border", False)
        cell = len(down) // bins[0], len(across) // bins[1]
        pooled.append(functional.avg_pool2d(sampled * (rows[:, None] & columns), cell))
    return torch.cat(pooled).to(x.dtype)


KERNELS: Table = {
    "grid_sample": lambda x, grid, *, mode, padding_mode, align_corners: functional.grid_sample(
        x, grid, mode, padding_mode, align_corners
    ),
    "roi_align": _roi_align,
}

# The table works out this op's arguments, so a bad one need not reach PyTorch.
OPTIONS = {"roi_align": {"rejects": None}}

UNORDERED = ["grid_sample", "roi_align"]
