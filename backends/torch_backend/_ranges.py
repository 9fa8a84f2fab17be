"""These ops have no input to take a device from, so `_backend.py` runs them with its own as the default."""

import numpy as np
import torch
from torch import Tensor

from optest.backends._adapter import Table, unsupported_if
from optest.backends.torch_backend._support import dtype_of


def _arange(*, start: float, stop: float, step: float, dtype: np.dtype) -> Tensor:
    unsupported_if((stop - start) * step < 0, "PyTorch takes no stop that lies behind start")
    return torch.arange(start, stop, step, dtype=dtype_of(dtype))


KERNELS: Table = {
    "arange": _arange,
    "linspace": lambda *, start, stop, num, dtype: torch.linspace(start, stop, num, dtype=dtype_of(dtype)),
}
