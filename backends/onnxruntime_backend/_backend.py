"""Sessions and execution providers."""

import ctypes
import re
from functools import lru_cache
from typing import Any, ClassVar, Literal

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as errors

import optest
from optest.backends._adapter import Adapter, Kernel
from optest.backends._trees import leaves, with_leaves
from optest.backends.onnxruntime_backend._graph import OPSET, build, type_code

_CPU = "CPUExecutionProvider"
_FATAL_ONLY = 4  # Whatever else it would log comes again as an exception.
_REFUSALS = (errors.Fail, errors.InvalidArgument, errors.InvalidGraph, errors.RuntimeException, RuntimeError)


class OnnxRuntimeBackend(Adapter):
    """ONNX Runtime on one execution provider, which is never let to fall back to the CPU."""

    _families_in = __package__
    _table_options: ClassVar = {"rejects": _REFUSALS, "in_place": False}
    _gaps = re.compile(
        r"(Could not find an implementation|Failed to find kernel) for \S+"
        r"|Type 'tensor\(\w+\)' of input parameter \(\w+\) of operator \(\w+\)(?= .* is invalid)"
        r"|\w+ data type is not supported with ScatterElements"
        r"|Dilation not supported for AutoPadType::SAME_UPPER"
        r"|fallback to CPU EP has been explicitly disabled"
    )

    def __init__(
        self, name: str, *, provider: str = _CPU, ops: Literal["all", "none"] = "all", **options: Any
    ) -> None:
        super().__init__(name, ops=ops, **options)
        self._provider = provider
        self._recent_session = lru_cache(1)(self._session)  # A check makes the same call several times.

    def setup(self) -> None:
        if self._provider not in (available := onnxruntime.get_available_providers()):
            raise optest.Unsupported(f"ONNX Runtime has no {self._provider}, only {', '.join(available)}")

    def environment(self) -> dict[str, Any]:
        return {"onnxruntime": onnxruntime.__version__, "opset": OPSET, "provider": self._provider}

    def _staged(self, op: str, kernel: Kernel) -> Kernel:
        def run(*inputs: Any, **attrs: Any) -> Any:
            outputs = kernel(*inputs, **attrs)
            model, feeds = build(leaves(outputs))
            values = {name: _to_value(array) for name, array in feeds.items()}
            # A session's random stream goes on from run to run, so a seed repeats only in a new one.
            session = self._session(model) if "seed" in attrs else self._recent_session(model)
            return with_leaves(outputs, map(_to_array, session.run_with_ort_values(None, values)))

        return run

    def _session(self, model: bytes) -> onnxruntime.InferenceSession:
        settings = onnxruntime.SessionOptions()
        settings.log_severity_level = _FATAL_ONLY
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")  # It runs only briefly.
        if self._provider != _CPU:
            settings.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        return onnxruntime.InferenceSession(model, settings, [self._provider], enable_fallback=False)


def _to_value(array: np.ndarray) -> onnxruntime.OrtValue:
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(array, type_code(array.dtype))


def _to_array(value: onnxruntime.OrtValue) -> np.ndarray:
    # By its bytes, since OrtValue.numpy() has no bfloat16.
    contents = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    dtype = onnx.helper.tensor_dtype_to_np_dtype(value.element_type())
    return np.frombuffer(contents, dtype).reshape(value.shape())
