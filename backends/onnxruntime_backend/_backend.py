"""Sessions and execution providers."""

import ctypes
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, ClassVar, Literal

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as errors

import optest
from optest.backends._adapter import Adapter, Kernel
from optest.backends._precision import ALL_NAMES, COMPLEX_NAMES, FLOAT8_NAMES, SMALL
from optest.backends._trees import leaves, with_leaves
from optest.backends.onnxruntime_backend._graph import OPSET, build, node, type_code

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_DTYPES = [name for name in ALL_NAMES if name not in COMPLEX_NAMES]
_PACKED = {dtype for dtype in SMALL if dtype.name not in FLOAT8_NAMES}  # Two to a byte, the low half first.
_FATAL_ONLY = 4  # Whatever else it would log comes again as an exception.
_REFUSALS = (errors.Fail, errors.InvalidArgument, errors.InvalidGraph, errors.RuntimeException, RuntimeError)


class ComplexPairs(list[Any]):
    """A kernel's one complex output, which ONNX keeps as real and imaginary parts on a last axis."""


class OnnxRuntimeBackend(Adapter):
    """ONNX Runtime on one execution provider, which is never let to fall back to the CPU."""

    _families_in = __package__
    _table_options: ClassVar = {"rejects": _REFUSALS, "in_place": False}
    _all_dtypes = _DTYPES
    _gaps = re.compile(
        r"(Could not find an implementation|Failed to find kernel) for \S+"
        r"|Type 'tensor\(\w+\)' of input parameter \(\w+\) of operator \(\w+\)(?= .* is invalid)"
        r"|\w+ data type is not supported with ScatterElements"
        r"|Dilation not supported for AutoPadType::SAME_UPPER"
        r"|\w+ operator does not support double yet"
        r"|No Op registered for \w+ with domain_version of \d+"
        r"|fmod attribute must be true for floating point types"
        r"|fallback to CPU EP has been explicitly disabled"
    )

    def __init__(
        self,
        name: str,
        *,
        provider: str = _CPU,
        provider_options: Mapping[str, Any] | None = None,
        ops: Literal["all", "none"] = "all",
        **options: Any,
    ) -> None:
        super().__init__(name, on_cpu=provider == _CPU, ops=ops, **options)
        self._provider, self._provider_options = provider, dict(provider_options or {})
        if provider == _CUDA:
            self._provider_options.setdefault("use_tf32", str(int(self._may_shorten_float32())))
        self._recent_session = lru_cache(1)(self._session)  # A check makes the same call several times.

    def setup(self) -> None:
        if self._provider not in (available := onnxruntime.get_available_providers()):
            raise optest.Unsupported(f"ONNX Runtime has no {self._provider}, only {', '.join(available)}")
        # Left until a call, a mistake in the options would pass for the refusal of a bad one.
        if self._provider not in self._session(_least_model(_newest_opset()), strict=False).get_providers():
            raise optest.Unsupported(f"ONNX Runtime could not start {self._provider}")

    def environment(self) -> dict[str, Any]:
        found = {"onnxruntime": onnxruntime.__version__, "opset": _newest_opset(), "provider": self._provider}
        return found | {key: value for key, value in self._provider_options.items() if key == "use_tf32"}

    def _staged(self, op: str, kernel: Kernel) -> Kernel:
        def run(*inputs: Any, **attrs: Any) -> Any:
            outputs = kernel(*inputs, **attrs)
            model, feeds = build(leaves(outputs), _newest_opset())
            values = {name: _to_value(array) for name, array in feeds.items()}
            # A session's random stream goes on from run to run, so a seed repeats only in a new one.
            session = self._session(model) if "seed" in attrs else self._recent_session(model)
            results = with_leaves(outputs, map(_to_array, session.run_with_ort_values(None, values)))
            if isinstance(outputs, ComplexPairs):
                return results[0].view(np.result_type(results[0], np.complex64))[..., 0]
            return results

        return run

    def _session(self, model: bytes, strict: bool = True) -> onnxruntime.InferenceSession:
        settings = _quiet_settings()
        if strict and not self._on_cpu:
            settings.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
            # Or constants would be folded, and idle nodes dropped, before the provider saw them.
            settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        providers = [(self._provider, self._provider_options)]
        return onnxruntime.InferenceSession(model, settings, providers, enable_fallback=False)


def _quiet_settings() -> onnxruntime.SessionOptions:
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = _FATAL_ONLY
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")  # It runs only briefly.
    return settings


def _least_model(opset: int) -> bytes:
    return build([node("Abs", np.zeros(1, np.float32))], opset)[0]


@cache
def _newest_opset() -> int:
    """ONNX Runtime tells which it knows only by refusing a model."""
    for opset in range(min(OPSET, onnx.defs.onnx_opset_version()), 0, -1):
        with suppress(*_REFUSALS):
            onnxruntime.InferenceSession(_least_model(opset), _quiet_settings(), [_CPU])
            return opset
    raise optest.Unsupported("ONNX Runtime loads no model that this version of onnx writes")


def _to_value(array: np.ndarray) -> onnxruntime.OrtValue:
    contents = _packed(array) if array.dtype in _PACKED else array
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(contents, type_code(array.dtype))


def _packed(array: np.ndarray) -> np.ndarray:
    """In an array of the same shape, since an OrtValue takes its shape from it."""
    halves = np.pad(array.view(np.uint8).ravel() & 15, (0, array.size % 2))
    return np.resize(halves[::2] | halves[1::2] << 4, array.shape)


def _to_array(value: onnxruntime.OrtValue) -> np.ndarray:
    # By its bytes, since OrtValue.numpy() has no bfloat16.
    contents = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    dtype = onnx.helper.tensor_dtype_to_np_dtype(value.element_type())
    if dtype in _PACKED:
        pairs = np.frombuffer(contents, np.uint8)
        contents = np.stack([pairs & 15, pairs >> 4], 1).tobytes()[: math.prod(value.shape())]
    return np.frombuffer(contents, dtype).reshape(value.shape())
