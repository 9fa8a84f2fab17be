"""ONNX Runtime's own operators, forward only."""

from optest.backends._adapter import require_extra as _require_extra

_require_extra("onnxruntime", "onnxruntime", "onnx")

from optest.backends.onnxruntime_backend._backend import OnnxRuntimeBackend  # noqa: E402

__all__ = ["OnnxRuntimeBackend", "backend"]

backend = OnnxRuntimeBackend("onnxruntime", all_dtypes=True)
