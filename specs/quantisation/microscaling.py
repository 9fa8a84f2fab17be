import math
from typing import Any

import ml_dtypes
import numpy as np

from optest.specs.unary.formats import nearest, saturated

BIAS, NAN_CODE = 127, 255  # Of E8M0.


def top_exponent(dtype: np.dtype) -> int:
    return math.frexp(float(ml_dtypes.finfo(dtype).max))[1] - 1


def for_each_element(of_blocks: np.ndarray, x: np.ndarray, block_size: int, axis: int) -> np.ndarray:
    assert of_blocks.shape[axis] == -(-x.shape[axis] // block_size), "each block has one"
    return np.take(of_blocks, np.arange(x.shape[axis]) // block_size, axis)


def _peaks(x: np.ndarray, block_size: int, axis: int) -> np.ndarray:
    return np.maximum.reduceat(np.abs(x), range(0, x.shape[axis], block_size) or np.zeros(0, int), axis)


def _elements(x: np.ndarray, codes: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return saturated(nearest(x * 2.0 ** (BIAS - codes), dtype), dtype)


def block_quantize(x: np.ndarray, *, block_size: int, axis: int, dtype: np.dtype) -> tuple[Any, Any]:
    peaks = _peaks(x, block_size, axis)
    codes = np.maximum(np.frexp(peaks)[1] - 1 - top_exponent(dtype) + BIAS, 0)
    codes = np.where(np.isfinite(peaks), codes, NAN_CODE)
    own = for_each_element(codes, x, block_size, axis)
    return (
        np.ma.array(_elements(x, own, dtype), mask=own == NAN_CODE),
        np.ma.array(codes, mask=(codes == NAN_CODE) | (peaks == 0)),
    )


def open_blocks_are_sound(
    outputs: Any, x: np.ndarray, *, block_size: int, axis: int, dtype: np.dtype
) -> None:
    """Those whose scale the formats leave to the kernel: all zero, or with NaN or infinity."""
    out, scale = outputs
    peaks = _peaks(x, block_size, axis)
    assert (scale[peaks == 0] != NAN_CODE).all(), "a block of zeros has a scale of NaN"
    is_judged = for_each_element(~np.isfinite(peaks) & (scale != NAN_CODE), x, block_size, axis)
    codes = for_each_element(scale.astype(int), x, block_size, axis)[is_judged]
    x, out = x[is_judged], out[is_judged]
    assert np.isnan(out[np.isnan(x)]).all(), "a NaN is lost: neither its element nor its scale is NaN"
    is_too_large = out * np.sign(x) * 2.0 ** (codes - BIAS) > float(np.finfo(np.float32).max)
    assert (is_too_large | np.isnan(out))[np.isinf(x)].all(), "an infinity comes back as a finite number"
    is_rounded = out == _elements(x, codes, dtype)
    assert is_rounded[np.isfinite(x)].all(), "beside NaN or infinity, an element is not x over its scale"


def block_dequantize(x: np.ndarray, scale: np.ndarray, *, block_size: int, axis: int) -> np.ndarray:
    codes = for_each_element(scale.astype(int), x, block_size, axis)
    return np.where(codes == NAN_CODE, np.nan, x * 2.0 ** (codes - BIAS))
