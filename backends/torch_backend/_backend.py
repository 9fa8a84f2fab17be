"""Tensors, devices and autograd."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar, Literal

import ml_dtypes
import numpy as np
import torch
from torch.autograd import forward_ad

import optest
from optest.backends._adapter import Adapter, unsupported_if
from optest.backends._trees import leaves, map_leaves, with_leaves
from optest.backends.torch_backend import _arithmetic
from optest.backends.torch_backend._support import DTYPES, dtype_of

_REFUSALS = (RuntimeError, ValueError, TypeError, IndexError, AssertionError, ZeroDivisionError)
_OUTSIDE_AUTOGRAD = re.compile(
    "on Tensor that requires grad|(don't|does not) support automatic differentiation"
)
_NO_FORWARD_MODE = re.compile(
    r"forward(-| )(mode )?(AD|differentiation)|implement the jvp function", re.IGNORECASE
)
_NO_SECOND = re.compile(
    f"{_OUTSIDE_AUTOGRAD.pattern}|once_differentiable|support double backward|donated buffers"
    "|no autograd formula was registered|Double backward is unsupported"
)
_BY_BITS = {
    "bfloat16": "int16",
    "float8_e4m3fn": "uint8",
    "float8_e5m2": "uint8",
    "int4": "uint8",
    "uint4": "uint8",
}


class TorchBackend(Adapter):
    """PyTorch on `device`. With `ops="none"` it has no kernels, and passes torch tensors to yours."""

    _families_in = __package__
    _table_options: ClassVar = {"strided": True, "rejects": _REFUSALS}
    _all_dtypes = DTYPES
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
        name = array.dtype.name
        unsupported_if(name == "float4_e2m1fn", f"PyTorch has no tensors of {name}")
        if name in _BY_BITS:
            return torch.from_numpy(array.view(_BY_BITS[name])).view(getattr(torch, name)).to(self._device)
        if array.size == 0:  # NumPy's strides for an empty array are none that PyTorch would make.
            return torch.empty(array.shape, dtype=dtype_of(array.dtype), device=self._device)
        return torch.from_numpy(array).to(self._device)

    def to_host(self, tensor: torch.Tensor) -> np.ndarray:
        if tensor._is_zerotensor():  # Forward mode makes these, which have no memory.
            tensor = torch.zeros(tensor.shape, dtype=tensor.dtype)
        if (name := str(tensor.dtype).removeprefix("torch.")) in _BY_BITS:
            bits = tensor.detach().cpu().view(getattr(torch, _BY_BITS[name]))
            return bits.numpy().view(getattr(ml_dtypes, name))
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
        tracked = {name: map_leaves(_tracked, inputs[name]) for name in needs}
        outputs, weights = _recorded(forward, {**inputs, **tracked}, cotangents)
        with self._gaps_as_unsupported():
            torch.autograd.backward(outputs, weights)
        return {name: map_leaves(_gradient, operand) for name, operand in tracked.items()}

    def jvp(
        self, forward: Callable[..., tuple[Any, ...]], inputs: Mapping[str, Any], tangents: Mapping[str, Any]
    ) -> tuple[Any, Any]:
        with _lacking(_NO_FORWARD_MODE, "no tangent kernel"), forward_ad.dual_level():
            duals = {
                name: with_leaves(own, map(_dual, leaves(inputs[name]), leaves(own)))
                for name, own in tangents.items()
            }
            outputs = forward(*{**inputs, **duals}.values())
            pairs = [forward_ad.unpack_dual(y) for y in leaves(outputs)]
        unsupported_if(all(dy is None for _, dy in pairs), "no tangent kernel")
        found = (torch.zeros_like(y) if dy is None else dy for y, dy in pairs)
        return with_leaves(outputs, (y for y, _ in pairs)), with_leaves(outputs, found)

    def double_vjp(
        self,
        forward: Callable[..., tuple[Any, ...]],
        inputs: Mapping[str, Any],
        cotangents: tuple[Any, ...],
        tangents: Mapping[str, Any],
    ) -> dict[str, Any]:
        tracked = {name: map_leaves(_tracked, inputs[name]) for name in tangents}
        cotangents = map_leaves(_tracked, cotangents)
        outputs, weights = _recorded(forward, {**inputs, **tracked}, cotangents)
        with _lacking(_NO_SECOND, "no grad2 kernel"), self._gaps_as_unsupported():
            sources = leaves(list(tracked.values()))
            firsts = torch.autograd.grad(outputs, sources, weights, create_graph=True, allow_unused=True)
            # A gradient that is cut from the graph has derivatives of zero, as a user would get them.
            pairs = zip(firsts, leaves(list(tangents.values())), strict=True)
            live = [(_dense(dx), ddx) for dx, ddx in pairs if dx is not None and dx.requires_grad]
            if live:  # Unlike grad(), it reaches the node by which once_differentiable refuses.
                torch.autograd.backward(*zip(*live, strict=True))
        return {name: map_leaves(_gradient, own) for name, own in (tracked | {"dout": cotangents}).items()}

    def _seed(self, seed: int) -> None:
        torch.manual_seed(seed)

    @contextmanager
    def _gaps_as_unsupported(self) -> Iterator[None]:
        with (
            super()._gaps_as_unsupported(),
            nullcontext() if self._on_cpu else _refusing_the_cpu(self._device),
        ):
            yield


def _is_one_of_several(device: torch.device) -> bool:
    """The functions for the CPU and for MPS take no device."""
    return device.index is not None and device.type not in ("cpu", "mps")


@contextmanager
def _refusing_the_cpu(device: Any) -> Iterator[None]:
    """A device that hands an op to the CPU only warns of it, and would do so only once.

    An op with no inputs makes its result on the default device, so that is set too.
    """
    was_always = torch.is_warn_always_enabled()
    torch.set_warn_always(True)
    try:
        with warnings.catch_warnings(), torch.device(device):
            warnings.filterwarnings("error", "(?s).*will fall back to run on the CPU")
            yield
    finally:
        torch.set_warn_always(was_always)


@contextmanager
def _lacking(words: re.Pattern[str], kernel: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        unsupported_if(bool(words.search(str(error))), kernel)
        raise


def _tracked(x: torch.Tensor) -> torch.Tensor:
    return x.detach().requires_grad_(x.is_floating_point() or x.is_complex())


def _recorded(forward: Callable[..., Any], inputs: Mapping[str, Any], cotangents: Any) -> tuple[Any, ...]:
    """The outputs that autograd has followed, and their cotangents."""
    with _lacking(_OUTSIDE_AUTOGRAD, "no gradient kernel"):
        outputs = leaves(forward(*inputs.values()))
    pairs = [(y, dy) for y, dy in zip(outputs, leaves(cotangents), strict=True) if y.requires_grad]
    unsupported_if(not pairs, "no gradient kernel")
    return tuple(zip(*pairs, strict=True))


def _dual(x: torch.Tensor, tangent: torch.Tensor) -> torch.Tensor:
    """PyTorch copies a tangent into its value's layout, which cannot be done if elements overlap there."""
    is_in_the_way = 0 in x.stride() and x.stride() != tangent.stride()
    return forward_ad.make_dual(x.contiguous() if is_in_the_way else x.detach(), tangent)


def _dense(x: torch.Tensor) -> torch.Tensor:
    return x.to_dense() if x.is_sparse else x


def _gradient(x: torch.Tensor) -> Any:
    if x.grad is None:
        return torch.zeros_like(x)
    if x.grad.is_sparse:
        return optest.RowSparse(x.grad._indices()[0], x.grad._values(), tuple(x.shape))
    return x.grad
