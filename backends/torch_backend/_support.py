"""What several modules share."""

import numpy as np
import torch

from optest.backends._precision import COMPLEX_NAMES, FLOAT8_NAMES, USUAL_NAMES

DTYPES = (*USUAL_NAMES, *COMPLEX_NAMES, *FLOAT8_NAMES)


def dtype_of(dtype: np.dtype) -> torch.dtype:
    return getattr(torch, dtype.name)
