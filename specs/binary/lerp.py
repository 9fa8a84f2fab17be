import ml_dtypes
import numpy as np


def lerp(x: np.ndarray, end: np.ndarray, weight: np.ndarray, *, case_dtype: np.dtype) -> np.ndarray:
    may_overflow = (np.abs(x) + np.abs(end)) * (1 + np.abs(weight)) > float(ml_dtypes.finfo(case_dtype).max)
    out = x + weight * (end - x)
    return np.ma.masked_array(out, may_overflow) if may_overflow.any() else out
