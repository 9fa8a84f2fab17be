"""Nine ops as fused CUDA kernels, which CuPy compiles and launches.

A family is `FAMILY.cu`, and `_FAMILY.py` to launch it. Arrays arrive C-contiguous and in their own dtype.
"""

from optest.backends.cupy_fused_backend._backend import FusedBackend as _FusedBackend

__all__ = ["backend"]

backend = _FusedBackend("cupy-fused")
