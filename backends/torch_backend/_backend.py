"""Tensors, devices and autograd."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar, Literal

import ml_dtypes
import numpy as np
import torch

import optest
from optest.backends._adapter import Adapter, unsupported_if
from optest.backends._trees import leaves, map_leaves
from optest.backends.torch_backend import _arithmetic
from optest.backends.torch_backend._support import DTYPES, dtype_of

_REFUSALS = (RuntimeError, ValueError, TypeError, IndexError, AssertionError, ZeroDivisionError)
_OUTSIDE_AUTOGRAD = re.compile("on Tensor that requires grad|don't support automatic differentiation")


class TorchBackend(Adapter):
    """PyTorch on `device`. With `ops="none"` it has no kernels, and passes torch tensors to yours."""

    _families_in = __package__
    _table_options: ClassVar = {"strided": True, "rejects": _REFUSALS, "dtypes": DTYPES}
    _gaps = re.compile(
        r"\S+ not implemented for '\w+'"
        r"|\w+\(\): does not support bool input"
        r"|value cannot be converted to type \S+ without overflow"
        r"|derivative for \S+ is not implemented"
        r"|Could not run '\S+' with arguments from the '\w+' backend"
        r"|operator '\S+' is not currently (implemented for|supported on) the \w+ (device|backend)"
        r"|Expected dtype int64 for index"
        r"|MPS framework doesn't support float64"
    )

    def __init__(
        self, name: str, *, device: Any = "cpu", ops: Literal["all", "none"] = "all", **options: Any
    ) -> None:
        super().__init__(name, on_cpu=str(device).startswith("cpu"), ops=ops, **options)
        self._device = device

    def setup(self) -> None:
        try:
            torch.empty(1, device=self._device)
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).partition("\n")[0]
            raise optest.Unsupported(f"PyTorch cannot use the device {self._device}: {cause}") from error
        device = torch.device(self._device)
        if _is_one_of_several(device) and hasattr(module := torch.get_device_module(device), "set_device"):
            module.set_device(device)  # Triton, and most extensions, launch on the current one.
        if not self._may_shorten_float32():
            _arithmetic.turn_off_tf32()
        _arithmetic.turn_off_half_sums(self._half_sums())
        # Remarks on empty tensors and the like would be repeated for every case that asks for one.
        warnings.filterwarnings("ignore", category=UserWarning, module=r"optest\.backends\.|torch\.nn\.")

    def environment(self) -> dict[str, Any]:
        capability = torch.backends.cpu.get_cpu_capability()
        hardware = {"device": self._device, "cpu_capability": capability}
        return {"torch": torch.__version__, **hardware, **_arithmetic.shortcuts()}

    def to_device(self, array: np.ndarray) -> torch.Tensor:
        is_lacking = array.dtype == np.float64 and str(self._device).startswith("mps")
        unsupported_if(is_lacking, "MPS has no float64")
        if array.dtype == ml_dtypes.bfloat16:
            return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16).to(self._device)
        if array.size == 0:  # NumPy's strides for an empty array are none that PyTorch would make.
            return torch.empty(array.shape, dtype=dtype_of(array.dtype), device=self._device)
        return torch.from_numpy(array).to(self._device)

    def to_host(self, tensor: torch.Tensor) -> np.ndarray:
        if tensor.dtype == torch.bfloat16:
            return tensor.detach().cpu().view(torch.int16).numpy().view(ml_dtypes.bfloat16)
        return tensor.numpy(force=True)

    def view(
        self, base: torch.Tensor, shape: Sequence[int], strides: Sequence[int], offset: int
    ) -> torch.Tensor:
        unsupported_if(min(strides, default=0) < 0, "PyTorch has no negative strides")
        return base.as_strided(shape, strides, base.storage_offset() + offset)

    def synchronize(self) -> None:
        device = torch.device(self._device)
        if _is_one_of_several(device):
            torch.get_device_module(device).synchronize(device)
        elif not self._on_cpu:
            torch.get_device_module(device).synchronize()

    def vjp(
        self,
        forward: Callable[..., tuple[Any, ...]],
        inputs: Mapping[str, Any],
        cotangents: tuple[Any, ...],
        needs: tuple[str, ...],
    ) -> dict[str, Any]:
        tracked = {name: map_leaves(lambda x: x.detach().requires_grad_(), inputs[name]) for name in needs}
        try:
            outputs = leaves(forward(*{**inputs, **tracked}.values()))
        except RuntimeError as error:
            unsupported_if(bool(_OUTSIDE_AUTOGRAD.search(str(error))), "no gradient kernel")
            raise
        pairs = [(y, dy) for y, dy in zip(outputs, leaves(cotangents), strict=True) if y.requires_grad]
        unsupported_if(not pairs, "no gradient kernel")
        with self._gaps_as_unsupported():
            torch.autograd.backward(*zip(*pairs, strict=True))
        return {name: map_leaves(_gradient, operand) for name, operand in tracked.items()}

    def _seed(self, seed: int) -> None:
        torch.manual_seed(seed)

    @contextmanager
    def _gaps_as_unsupported(self) -> Iterator[None]:
        with super()._gaps_as_unsupported(), nullcontext() if self._on_cpu else _refusing_the_cpu():
            yield


def _is_one_of_several(device: torch.device) -> bool:
    """The functions for the CPU and for MPS take no device."""
    return device.index is not None and device.type not in ("cpu", "mps")


@contextmanager
def _refusing_the_cpu() -> Iterator[None]:
    """A device that hands an op to the CPU only warns of it, and would do so only once."""
    was_always = torch.is_warn_always_enabled()
    torch.set_warn_always(True)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "(?s).*will fall back to run on the CPU")
            yield
    finally:
        torch.set_warn_always(was_always)


def _gradient(x: torch.Tensor) -> Any:
    if x.grad is None:
        return torch.zeros_like(x)
    if x.grad.is_sparse:
        return optest.RowSparse(x.grad._indices()[0], x.grad._values(), tuple(x.shape))
    return x.grad
