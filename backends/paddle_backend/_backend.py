"""Tensors, devices and autograd."""

import os
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Literal

import ml_dtypes
import numpy as np
import paddle

import optest
from optest.backends._adapter import Adapter, unsupported_if
from optest.backends._precision import COMPLEX_NAMES, FLOAT8_NAMES, USUAL_NAMES
from optest.backends._trees import leaves, map_leaves
from optest.backends.paddle_backend._operators import Operators

# Paddle's C++ checks arrive as ValueError, IndexError, RuntimeError or NotImplementedError.
_REFUSALS = (
    ValueError,
    TypeError,
    IndexError,
    RuntimeError,
    AssertionError,
    AttributeError,
    ZeroDivisionError,
)
_DTYPES = (*USUAL_NAMES, *COMPLEX_NAMES, *FLOAT8_NAMES)
_FALLBACK = "FLAGS_enable_api_kernel_fallback"  # To the CPU, for a kernel that the device lacks.
_TF32_OVERRIDE = "NVIDIA_TF32_OVERRIDE"


class PaddleBackend(Adapter):
    """Paddle on `device`. With `ops="none"` it has no kernels, and passes Paddle tensors to yours."""

    _families_in = __package__
    _table_options: ClassVar = {"strided": True, "rejects": _REFUSALS}
    _all_dtypes = _DTYPES
    _gaps = re.compile(
        r"The kernel (with key \(.*?\) of kernel )?`\w+` is not registered"
        r"|'epsilon' in Op\(LayerNorm\) should be between0.0 and 0.001"
        r"|'begin_norm_axis' in Op\(LayerNorm\) should be greater than zero"
        r"|dimensions of logsumexp should be less or equal than 4"
        r"|the attribute of k in the topk must >= 1"
    )

    def __init__(
        self, name: str, *, device: str = "cpu", ops: Literal["all", "none"] = "all", **options: Any
    ) -> None:
        super().__init__(name, on_cpu=device == "cpu", ops=ops, **options)
        self.paddle_device = device
        self.operators = Operators(device) if ops == "all" else None  # For optest.paddle.

    def setup(self) -> None:
        paddle.set_flags({_FALLBACK: False})
        if not self._may_shorten_float32():
            _turn_off_tf32()
        try:
            self._place = paddle.set_device(self.paddle_device)
        except (ValueError, RuntimeError) as error:
            raise optest.Unsupported(f"Paddle cannot use the device {self.paddle_device}: {error}") from error
        paddle.disable_signal_handler()  # A crash is in the report; this would print it for every case.
        # Remarks on empty tensors and the like would be repeated for every case that asks for one.
        warnings.filterwarnings("ignore", category=UserWarning, module=r"optest\.backends\.|paddle\.")

    def environment(self) -> dict[str, Any]:
        tf32 = os.environ.get(_TF32_OVERRIDE) != "0"
        fallback = paddle.get_flags(_FALLBACK)[_FALLBACK]
        return {
            "paddle": paddle.__version__,
            "device": self.paddle_device,
            "tf32": tf32,
            "cpu_fallback": fallback,
        }

    def to_device(self, array: np.ndarray) -> paddle.Tensor:
        if array.dtype.name in FLOAT8_NAMES:
            return self.to_device(array.view(np.uint8)).view(getattr(paddle, array.dtype.name))
        # Paddle takes and gives bfloat16 as uint16.
        plain = array.view(np.uint16) if array.dtype == ml_dtypes.bfloat16 else array
        return paddle.to_tensor(plain, place=self._place)

    def to_host(self, tensor: paddle.Tensor) -> np.ndarray:
        array = tensor.numpy()
        if (name := tensor.dtype.name.lower()) in FLOAT8_NAMES:  # They come as int8.
            return array.view(name)
        return array.view(ml_dtypes.bfloat16) if array.dtype == np.uint16 else array

    def view(
        self, base: paddle.Tensor, shape: Sequence[int], strides: Sequence[int], offset: int
    ) -> paddle.Tensor:
        return paddle.as_strided(base, list(shape), list(strides), offset * base.element_size())

    def synchronize(self) -> None:
        if not self._on_cpu:
            paddle.device.synchronize(self.paddle_device)

    def vjp(
        self,
        forward: Callable[..., tuple[Any, ...]],
        inputs: Mapping[str, Any],
        cotangents: tuple[Any, ...],
        needs: tuple[str, ...],
    ) -> Any:
        tracked = {name: map_leaves(_tracked, inputs[name]) for name in needs}
        outputs = leaves(forward(*{**inputs, **tracked}.values()))
        pairs = [(y, dy) for y, dy in zip(outputs, leaves(cotangents), strict=True) if not y.stop_gradient]
        unsupported_if(not pairs, "no gradient kernel")
        if any(y.shape != dy.shape for y, dy in pairs):  # Paddle would read past the cotangent's end.
            raise ValueError("an output does not have the shape of its cotangent")
        with self._gaps_as_unsupported():
            paddle.autograd.backward(*map(list, zip(*pairs, strict=True)))
        return {name: map_leaves(_gradient, operand) for name, operand in tracked.items()}

    def _seed(self, seed: int) -> None:
        paddle.seed(seed)


def _turn_off_tf32() -> None:
    """cuBLAS and cuDNN read the variable as they start. The switches are for those that have started."""
    os.environ[_TF32_OVERRIDE] = "0"
    for library in ("cublas", "cudnn"):  # Which switches there are depends on the version and the build.
        with suppress(AttributeError):
            getattr(paddle.base.core, f"set_{library}_switch")(False)
        with suppress(ValueError):
            paddle.set_flags({f"FLAGS_{library}_allow_tf32": False})


def _tracked(x: paddle.Tensor) -> paddle.Tensor:
    leaf = x.detach()
    leaf.stop_gradient = False
    return leaf


def _gradient(x: paddle.Tensor) -> Any:
    if x.grad is None:
        return paddle.zeros_like(x)
    if x.grad.is_selected_rows():
        sparse = x.grad.get_selected_rows()
        rows, values = np.array(sparse.rows(), np.int64), np.array(sparse.get_tensor())
        return optest.RowSparse(paddle.to_tensor(rows), paddle.to_tensor(values), tuple(x.shape))
    return x.grad
