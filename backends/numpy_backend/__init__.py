"""Every built-in op in vectorised NumPy."""

import numpy as np

import optest
from optest.backends._array_kernels import Namespace
from optest.backends._families import install
from optest.backends._precision import ALL_NAMES

__all__ = ["backend"]


class _NumpyBackend(optest.Backend):
    def environment(self) -> dict[str, str]:
        return {"numpy": np.__version__}


backend = _NumpyBackend("numpy", strided=True, rejects="exact", dtypes=ALL_NAMES)
install(backend, "optest.backends._array_kernels", Namespace("numpy", "scipy.special"))
