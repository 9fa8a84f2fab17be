"""A backend as the harness drives it: a table of kernels, and the methods that a device overrides."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from optest._backend.options import Options
from optest._base.errors import Unsupported, UsageError
from optest._base.parameters import Parameters


@dataclass(frozen=True)
class Kernel:
    function: Callable[..., Any]
    options: Options

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters.of(self.function)


class BackendBase:
    def __init__(
        self,
        name: str,
        *,
        specs: Iterable[str | os.PathLike[str]] = (),
        max_workers: int | None = None,
        **options: Any,
    ) -> None:
        self.name = name
        self._specs = [Path(path) for path in ([specs] if isinstance(specs, str | os.PathLike) else specs)]
        self._max_workers = max_workers
        self._options = Options().updated(options)
        self._registered: dict[tuple[str, str], Kernel] = {}  # By op and the name of a role.
        self._home: Any = None  # The module that it was loaded from.
        self._is_set_up = False
        self._prepared: Any = None  # What direct calls work out once from the kernels and the specs.

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    def setup(self) -> None:
        """Prepare the device, once, before the first call. Raise Unsupported if it cannot run here."""

    def environment(self) -> Mapping[str, Any]:
        """Library versions and hardware, for the report."""
        return {}

    def to_device(self, array: np.ndarray) -> Any:
        """A tensor with the contents of a C-contiguous host array, whose memory it may share."""
        return array

    def to_host(self, tensor: Any) -> np.ndarray:
        return np.asarray(tensor)

    def view(self, base: Any, shape: Sequence[int], strides: Sequence[int], offset: int) -> Any:
        """A view of the flat tensor `base`, with strides and offset in elements."""
        if not isinstance(base, np.ndarray):
            raise UsageError(f"{self.name} must override view() to take strided=True or out=True")
        size = base.itemsize
        bytes_ = base.view(np.uint8)  # bfloat16 has no buffer format.
        return np.ndarray(shape, base.dtype, bytes_, offset * size, [stride * size for stride in strides])

    def synchronize(self) -> None:
        """Wait for the device. An exception here is a device error: the process is replaced."""

    def vjp(
        self,
        forward: Callable[..., tuple[Any, ...]],
        inputs: Mapping[str, Any],
        cotangents: tuple[Any, ...],
        needs: tuple[str, ...],
    ) -> Mapping[str, Any] | tuple[Any, Mapping[str, Any]]:
        """Gradients by input name through autodiff, for ops with no gradient kernel.

        `forward(*inputs.values())` runs the op's kernel and returns its differentiable outputs, one for
        each cotangent. `needs` names the inputs whose gradients are wanted.
        Where `forward` sees only tracers, return its outputs too, as `(outputs, gradients)`, to be checked.
        """
        raise Unsupported("no gradient kernel")

    def jvp(
        self, forward: Callable[..., tuple[Any, ...]], inputs: Mapping[str, Any], tangents: Mapping[str, Any]
    ) -> tuple[Any, Any]:
        """`forward`'s outputs and their tangents through autodiff, for ops with no tangent kernel.

        `tangents` is by input name. An input that has none is a constant.
        """
        raise Unsupported("no tangent kernel")

    def double_vjp(
        self,
        forward: Callable[..., tuple[Any, ...]],
        inputs: Mapping[str, Any],
        cotangents: tuple[Any, ...],
        tangents: Mapping[str, Any],
    ) -> Mapping[str, Any] | tuple[Any, Mapping[str, Any]]:
        """The gradients of `vjp` through autodiff, for ops with no grad2 kernel. It returns as `vjp` does.

        `tangents` holds the cotangent of each gradient, by input name. The result has those names, and
        "dout" for a tuple of the derivatives by the cotangents.
        """
        raise Unsupported("no grad2 kernel")
