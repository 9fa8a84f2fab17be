from typing import Any

import ml_dtypes
import numpy as np

from optest.specs.resize.filters import cubic

_SURE_WEIGHT = 0.5  # A pixel with this weight is too near for any rounding of the coordinates to miss it.
_FAR = 8  # Past here in a grid, no tap reaches even the smallest image.


def _coordinates(grid: np.ndarray, extent: int, align_corners: bool) -> np.ndarray:
    return (grid + 1) / 2 * (extent - 1) if align_corners else ((grid + 1) * extent - 1) / 2


def _taps(
    grid: np.ndarray, extent: int, mode: str, padding_mode: str, align_corners: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Pixels and their weights along one axis, with the taps first."""
    grid = grid if padding_mode == "reflection" else np.clip(grid, -_FAR, _FAR)
    at = _coordinates(grid, extent, align_corners)
    low = (np.rint(at) if mode == "nearest" else np.floor(at)).astype(int)
    share = at - low
    if mode == "nearest":
        pixels, weights = low[None], np.ones((1, *low.shape))
    elif mode == "bilinear":
        pixels, weights = np.stack([low, low + 1]), np.stack([1 - share, share])
    else:
        pixels = np.stack([low - 1, low, low + 1, low + 2])
        weights = cubic(np.stack([1 + share, share, 1 - share, 2 - share]))
    if padding_mode == "reflection":
        period = max(2 * extent - 2, 1) if align_corners else 2 * extent
        pixels = np.minimum(pixels % period, (-pixels if align_corners else -1 - pixels) % period)
    elif padding_mode == "zeros":
        weights = np.where((pixels >= 0) & (pixels < extent), weights, 0)
    return np.clip(pixels, 0, extent - 1), weights


def _may_round_across(grid: np.ndarray, extent: int, align_corners: bool, dtype: np.dtype) -> np.ndarray:
    """Whether arithmetic in the dtype can lead to either of two nearest pixels."""
    eps = float(ml_dtypes.finfo(dtype).eps)
    is_exact = (grid % 0.25 == 0) & (np.abs(grid) <= 1) & (4 * extent * eps <= 1)
    from_midpoint = np.abs(_coordinates(grid, extent, align_corners) % 1 - 0.5)
    return (from_midpoint <= eps * (np.abs(grid) + 1) * extent) & ~is_exact


def grid_sample(
    x: np.ndarray, grid: np.ndarray, *, mode: str, padding_mode: str, align_corners: bool, case_dtype: Any
) -> np.ndarray:
    def sampled(image: np.ndarray) -> np.ndarray:
        pixels = image[np.arange(len(x))[:, None, None], :, rows[:, None], columns]
        lines = (pixels * column_weights[..., None]).sum(1)
        return np.moveaxis((lines * row_weights[..., None]).sum(0), 3, 1)

    axes = (grid[..., 1], x.shape[2]), (grid[..., 0], x.shape[3])
    (rows, row_weights), (columns, column_weights) = (
        _taps(*axis, mode, padding_mode, align_corners) for axis in axes
    )
    out = sampled(x)
    is_open = np.zeros(out.shape, bool)
    if not np.isfinite(x).all():
        is_open |= ~np.isfinite(x).all((2, 3), keepdims=True) & (sampled(np.isnan(x)) <= _SURE_WEIGHT)
    for axis in axes if mode == "nearest" else ():
        is_open |= _may_round_across(*axis, align_corners, case_dtype)[:, None]
    return np.ma.array(out, mask=is_open)
