"""Examples in PyTorch: devices, autograd and modules."""

import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import torch

from optest._backend.api import Backend
from optest._base.dtypes import DTYPES
from optest._base.errors import UsageError
from optest._base.layouts import with_strides
from optest._base.result import failure
from optest._libraries.torch_tensors import name_of_dtype
from optest._tools.calls.library import Flat, Library, Probe
from optest._tools.calls.torch_modules import SharedParameters

_adapter = import_module("optest.backends.torch_backend")  # It uses the public names, which lie above this.


class TorchLibrary(Library):
    name, imports = "torch", ("import torch",)

    def __init__(self, tensors: Sequence[Any]) -> None:
        super().__init__(tensors)
        self.device = next((one.device for one in tensors if one.device.type != "cpu"), tensors[0].device)

    @staticmethod
    def is_tensor(value: Any) -> bool:
        return isinstance(value, torch.Tensor)

    def as_tensor(self, number: Any) -> Any:
        return torch.tensor(number, dtype=torch.float64 if isinstance(number, float) else None)

    def on_host(self, tensor: Any) -> np.ndarray:
        if (name := name_of_dtype(tensor.dtype)) not in DTYPES or tensor.layout != torch.strided:
            raise UsageError(f"a {tensor.layout} tensor of {name} is of no kind that optest checks")
        values = _adapter.backend.to_host(tensor)
        return (
            np.array(values, order="C") if tensor.is_contiguous() else with_strides(values, tensor.stride())
        )

    def needs_gradient(self, tensor: Any) -> bool:
        return bool(tensor.requires_grad)

    def parameters(self, kernel: Any, reference: Any) -> dict[str, Any]:
        self._shared = SharedParameters(kernel, reference)
        return self._shared.tensors

    def call(self, function: Any, args: Any, kwargs: Any, parameters: Mapping[str, Any]) -> Any:
        return self._shared.call(function, args, kwargs, parameters)

    def probe(self, function: Flat, tensors: Sequence[Any], needs: Sequence[bool]) -> Probe:
        tracked = [one.detach().clone().requires_grad_(own) for one, own in zip(tensors, needs, strict=True)]
        copies = [one.clone() for one in tracked]
        outputs = function(*copies)
        strangers = _leaves_behind(outputs) - set(map(id, tracked))
        advice = "a tensor that requires grad is captured, and its gradient was not checked: pass it in args"
        return Probe(outputs, copies, [one.requires_grad for one in outputs], [advice] if strangers else [])

    def pull_back(
        self, function: Flat, tensors: Sequence[Any], needs: Sequence[bool], cotangents: Any
    ) -> Any:
        tracked = [one.detach().requires_grad_(own) for one, own in zip(tensors, needs, strict=True)]
        outputs = function(*(one.clone() for one in tracked))
        cotangents = [dy.to(y.dtype) for y, dy in zip(outputs, cotangents, strict=True)]
        return _gradients(outputs, [one for one in tracked if one.requires_grad], cotangents)

    def backend(self, written: Collection[str], needs: Collection[str], **options: Any) -> Backend:
        backend = _adapter.TorchBackend(self.name, device=self.device, ops="none", **options)
        backend.vjp = partial(_vjp, written, needs)
        for name in ("jvp", "double_vjp"):
            setattr(backend, name, partial(_on_copies, getattr(backend, name), written))
        return backend

    @contextmanager
    def settings_kept(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(_adapter._arithmetic.switches_kept())
            stack.enter_context(warnings.catch_warnings())
            stack.enter_context(torch.inference_mode(False))
            stack.enter_context(torch.enable_grad())
            if self.device.type == "cuda":
                stack.enter_context(torch.cuda.device(self.device))
            if dynamo := sys.modules.get("torch._dynamo"):
                # After a few shapes, it would run a compiled kernel eagerly, and that would be checked.
                limits = dict.fromkeys(["cache_size_limit", "accumulated_cache_size_limit"], sys.maxsize)
                stack.enter_context(dynamo.config.patch(limits))
            yield

    def tensor_code(self, data: str, dtype: np.dtype, needs_gradient: bool) -> str:
        device = "" if self.device.type == "cpu" else f", device={str(self.device)!r}"
        return (
            f"torch.tensor({data}, dtype=torch.{dtype.name}{device}{', requires_grad=True' * needs_gradient})"
        )


def _vjp(
    written: Collection[str],
    every: Collection[str],
    forward: Callable[..., tuple[Any, ...]],
    inputs: Mapping[str, Any],
    cotangents: tuple[Any, ...],
    needs: tuple[str, ...],
) -> dict[str, Any]:
    """Unlike an adapter's, it takes a result that autograd cannot reach for a fault, not for a gap."""
    tracked = {name: inputs[name].detach().requires_grad_() for name in needs}
    given = {name: one.clone() if name in written else one for name, one in tracked.items()}
    outputs = forward(*{**inputs, **given}.values())
    if len(needs) == len(every) and any(one.numel() and not one.requires_grad for one in outputs):
        raise failure("cut off", f"a result is cut off from {', '.join(needs)}: it has no grad_fn")
    return dict(zip(needs, _gradients(outputs, list(tracked.values()), cotangents), strict=True))


def _on_copies(
    method: Callable[..., Any], written: Collection[str], forward: Any, inputs: Mapping[str, Any], *rest: Any
) -> Any:
    """Autograd lets no kernel write into a leaf, and forward mode would write into its tangent too."""

    def copying(*tensors: Any) -> Any:
        named = zip(inputs, tensors, strict=True)
        return forward(*(one.clone() if name in written else one for name, one in named))

    return method(copying, inputs, *rest)


def _gradients(outputs: Sequence[Any], inputs: Sequence[Any], cotangents: Sequence[Any]) -> list[Any]:
    """No tensor's `.grad` is touched. One that is not reached gets zeros."""
    pairs = [(y, dy) for y, dy in zip(outputs, cotangents, strict=True) if y.requires_grad]
    if not pairs:
        return list(map(torch.zeros_like, inputs))
    reached, weights = zip(*pairs, strict=True)
    found = torch.autograd.grad(reached, inputs, weights, allow_unused=True)
    return [torch.zeros_like(x) if dx is None else dx.to_dense() for x, dx in zip(inputs, found, strict=True)]


def _leaves_behind(outputs: Sequence[Any]) -> set[int]:
    unread, seen = [one.grad_fn for one in outputs], set()
    while unread:
        if (node := unread.pop()) is not None and node not in seen:
            seen.add(node)
            unread += [earlier for earlier, _ in node.next_functions]
    return {id(node.variable) for node in seen if hasattr(node, "variable")}


LIBRARY = TorchLibrary
