from typing import Any

import numpy as np

from optest import AnyOf


def int8_matmul(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return x.astype(np.int64) @ y.astype(np.int64)


def _for_each_element(scale: np.ndarray, shape: tuple[int, ...], block_size: int) -> np.ndarray:
    for axis, (count, extent) in enumerate(zip(scale.shape, shape, strict=False)):
        if count not in (1, extent):
            scale = _by_group(scale, extent, block_size, axis)
    return scale


def _by_group(shared: np.ndarray, extent: int, size: int, axis: int = 1) -> np.ndarray:
    assert shared.shape[axis] == -(-extent // size), "each group has one"
    return np.take(shared, np.arange(extent) // size, axis)


def _scaled(operand: np.ndarray, scale: np.ndarray, block_size: int) -> np.ndarray:
    return operand * _for_each_element(scale, operand.shape, block_size)


def scaled_matmul(
    x: np.ndarray,
    y: np.ndarray,
    x_scale: np.ndarray,
    y_scale: np.ndarray,
    bias: np.ndarray | None,
    *,
    block_size: int,
) -> np.ndarray:
    return _scaled(x, x_scale, block_size) @ _scaled(y, y_scale, block_size) + (0 if bias is None else bias)


def scaled_matmul_in_out_dtype(
    x: np.ndarray,
    y: np.ndarray,
    x_scale: np.ndarray,
    y_scale: np.ndarray,
    bias: np.ndarray | None,
    *,
    block_size: int,
    out_dtype: np.dtype,
) -> np.ndarray:
    """Without float8 arithmetic, a kernel scales into the result's dtype and multiplies there."""
    left, right = _scaled(x, x_scale, block_size), _scaled(y, y_scale, block_size)
    return left.astype(out_dtype) @ right.astype(out_dtype) + (0 if bias is None else bias)


def _zero_points(zero_point: np.ndarray | None, k: int, group_size: int, dtype: np.dtype) -> Any:
    if zero_point is None:
        return 8 if dtype.name == "uint4" else 0
    return _by_group(zero_point, k, group_size)


def _product(x: np.ndarray, weights: np.ndarray) -> AnyOf:
    """A kernel that scales the zero point apart meets inf - inf, or has nearly 0 for a weight of 0."""
    out, is_open = x @ weights.T, np.isinf(x).any(-1, keepdims=True) & ~np.isnan(x).any(-1, keepdims=True)
    return AnyOf(out, *(np.where(is_open, other, out) for other in (np.nan, np.inf, -np.inf)))


def int4_matmul(
    x: np.ndarray,
    weight: np.ndarray,
    scale: np.ndarray,
    zero_point: np.ndarray | None,
    *,
    group_size: int,
    input_dtypes: dict[str, np.dtype],
) -> AnyOf:
    k = weight.shape[1]
    steps = weight - _zero_points(zero_point, k, group_size, input_dtypes["weight"])
    return _product(x, steps * _by_group(scale, k, group_size))


def int4_matmul_by_codes(
    x: np.ndarray,
    weight: np.ndarray,
    scale: np.ndarray,
    zero_point: np.ndarray | None,
    *,
    group_size: int,
    input_dtypes: dict[str, np.dtype],
) -> AnyOf:
    """Many kernels keep codes from 0 to 15, and scale them and the zero point apart. The two then cancel."""
    k, dtype = weight.shape[1], input_dtypes["weight"]
    shift, scale = 8 if dtype.name == "int4" else 0, _by_group(scale, k, group_size)
    offset = (_zero_points(zero_point, k, group_size, dtype) + shift) * scale
    return _product(x, (weight + shift) * scale - offset)
