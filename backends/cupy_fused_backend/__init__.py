"""Six ops as fused CUDA kernels, which CuPy compiles and launches."""

from optest.backends.cupy_fused_backend._backend import FusedBackend as _FusedBackend

__all__ = ["backend"]

backend = _FusedBackend("cupy-fused")
