"""PyTorch's own ops and autograd, in eager mode."""

from optest.backends._adapter import require_extra as _require_extra

_require_extra("torch", "torch")

from optest.backends.torch_backend._backend import TorchBackend  # noqa: E402

__all__ = ["TorchBackend", "backend"]

backend = TorchBackend("torch", all_dtypes=True)
