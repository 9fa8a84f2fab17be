"""What references and accuracy facts need to know of the dtype under test."""

import ml_dtypes
import numpy as np


def roundoff(dtype: np.dtype) -> float:
    return float(ml_dtypes.finfo(dtype).eps) / 2


def accumulator_share(dtype: np.dtype) -> float:
    """The factor on the floor of an intermediate that kernels hold in float32 even for half types."""
    return min(1.0, roundoff(np.dtype("float32")) / roundoff(dtype))
