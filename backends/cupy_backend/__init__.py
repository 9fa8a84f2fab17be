"""Every built-in op on an NVIDIA GPU, through CuPy."""

from optest.backends.cupy_backend._device import CupyBackend as _CupyBackend

__all__ = ["backend"]

backend = _CupyBackend("cupy")
