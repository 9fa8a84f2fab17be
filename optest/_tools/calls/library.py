"""What differs between the libraries that an example may be in. NumPy's is the plainest."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from optest._backend.api import Backend
from optest._base.errors import UsageError

Flat = Callable[..., list[Any]]  # From the input tensors to the output tensors.


class Probe(NamedTuple):
    """What one plain call shows."""

    outputs: list[Any]
    inputs_after: list[Any]
    differentiable: list[bool]  # By output.
    notes: Sequence[str] = ()


class Library:
    name, imports = "numpy", ("import numpy as np",)
    is_strided = True

    def __init__(self, tensors: Sequence[Any]) -> None:
        self.first = tensors[0]

    @staticmethod
    def is_tensor(value: Any) -> bool:
        return isinstance(value, np.ndarray)

    def as_tensor(self, number: Any) -> Any:
        return np.asarray(number)

    def on_host(self, tensor: Any) -> np.ndarray:
        """With its strides."""
        return np.asarray(tensor)

    def needs_gradient(self, tensor: Any) -> bool:
        return False

    def parameters(self, kernel: Any, reference: Any) -> dict[str, Any]:
        """The tensors inside the two that are to be inputs too."""
        return {}

    def call(self, function: Any, args: Any, kwargs: Any, parameters: Mapping[str, Any]) -> Any:
        return function(*args, **kwargs)

    def probe(self, function: Flat, tensors: Sequence[Any], needs: Sequence[bool]) -> Probe:
        copies = [tensor.copy() for tensor in tensors]
        outputs = function(*copies)
        return Probe(outputs, copies, [False] * len(outputs))

    def why_no_gradient(self, kernel: Flat, tensors: Sequence[Any], needs: Sequence[bool]) -> str | None:
        """For a library in which nobody has to say that a kernel has one."""
        return None

    def pull_back(
        self, function: Flat, tensors: Sequence[Any], needs: Sequence[bool], cotangents: Any
    ) -> Any:
        """The library's own gradients, for the inputs that need them."""
        raise NotImplementedError

    def backend(self, written: Collection[str], needs: Collection[str], **options: Any) -> Backend:
        """`written` names the inputs that the kernel changes, and `needs` those that have gradients."""
        return Backend(self.name, **options)

    def settings_kept(self) -> AbstractContextManager[Any]:
        """Whatever a backend switches for the whole process is put back afterwards."""
        return nullcontext()

    def tensor_code(self, data: str, dtype: np.dtype, needs_gradient: bool) -> str:
        is_foreign = not hasattr(np, dtype.name)
        return f"np.array({data}).astype({repr(dtype.name) if is_foreign else f'np.{dtype.name}'})"


def library_of(values: Sequence[Any]) -> Library:
    """A library that has not been imported has no tensor among them."""
    kinds = [import_module(f"{__package__}.{name}_library").LIBRARY for name in _loaded(values)] or [Library]
    if len(kinds) > 1:
        raise UsageError("args holds tensors of both PyTorch and JAX: give those of the kernel's library")
    if not (tensors := list(filter(kinds[0].is_tensor, values))):
        raise UsageError("args holds no tensor of PyTorch, JAX or NumPy")
    return kinds[0](tensors)


def _loaded(values: Sequence[Any]) -> list[str]:
    classes = {name: getattr(sys.modules.get(name), kind, ()) for name, kind in _TENSORS.items()}
    return [name for name, kind in classes.items() if any(isinstance(value, kind) for value in values)]


_TENSORS = {"torch": "Tensor", "jax": "Array"}
