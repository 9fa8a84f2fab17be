"""What several modules share."""

import numpy as np
import torch


def dtype_of(dtype: np.dtype) -> torch.dtype:
    return getattr(torch, dtype.name)
