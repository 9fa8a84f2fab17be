"""Examples in JAX."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import jax
import numpy as np

from optest._backend.api import Backend
from optest._base.dtypes import DIFFERENTIABLE, is_float
from optest._tools.calls.library import Flat, Library, Probe

_adapter = import_module("optest.backends.jax_backend")  # It uses the public names, which lie above this.
_NO_DERIVATIVE = re.compile(
    r"Differentiation rule for|not support (JVP|reverse)|cannot be differentiated|Linearization failed"
    r"|Reverse-mode differentiation does not work|TracerArrayConversionError"
)


class JaxLibrary(Library):
    name, imports = "jax", ("import jax.numpy as jnp",)
    is_strided = False

    @staticmethod
    def is_tensor(value: Any) -> bool:
        return isinstance(value, jax.Array) and not jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key)

    def as_tensor(self, number: Any) -> Any:
        return jax.numpy.asarray(number)

    def needs_gradient(self, tensor: Any) -> bool:
        return tensor.dtype.name in DIFFERENTIABLE

    def probe(self, function: Flat, tensors: Sequence[Any], needs: Sequence[bool]) -> Probe:
        outputs = function(*(one.copy() for one in tensors))  # It may donate them.
        return Probe(outputs, list(tensors), [is_float(one.dtype) for one in outputs])

    def why_no_gradient(self, kernel: Flat, tensors: Sequence[Any], needs: Sequence[bool]) -> str | None:
        try:
            copies = [one.copy() for one in tensors]
            outputs, pull = _vjp(lambda *own: [y for y in kernel(*own) if is_float(y.dtype)], copies, needs)
            pull(outputs)
        except Exception as error:  # Any other is for the gradient's check to report.
            text = f"{type(error).__name__}: {error}"
            return text.partition("\n")[0] if _NO_DERIVATIVE.search(text) else None
        return None

    def pull_back(
        self, function: Flat, tensors: Sequence[Any], needs: Sequence[bool], cotangents: Any
    ) -> Any:
        outputs, pull = _vjp(function, tensors, needs)
        found = pull([dy.astype(y.dtype).conj() for y, dy in zip(outputs, cotangents, strict=True)])
        return [one.conj() for one in found]  # JAX's complex gradients are the conjugates of optest's.

    def backend(self, written: Collection[str], needs: Collection[str], **options: Any) -> Backend:
        backend = _adapter.JaxBackend(
            self.name, device=next(iter(self.first.devices())), ops="none", **options
        )
        # Its own would switch 64-bit types on, which changes what the kernel computes.
        backend.setup = lambda: None
        if not backend._may_shorten_float32():
            jax.config.update("jax_default_matmul_precision", "highest")
        return backend

    @contextmanager
    def settings_kept(self) -> Iterator[None]:
        precision = jax.config.jax_default_matmul_precision
        try:
            yield
        finally:
            jax.config.update("jax_default_matmul_precision", precision)

    def tensor_code(self, data: str, dtype: np.dtype, needs_gradient: bool) -> str:
        return f"jnp.array({data}, jnp.{dtype.name})"


def _vjp(function: Flat, tensors: Sequence[Any], needs: Sequence[bool]) -> Any:
    def of_wanted(*wanted: Any) -> list[Any]:
        supply = iter(wanted)
        return function(*(next(supply) if own else one for one, own in zip(tensors, needs, strict=True)))

    return jax.vjp(of_wanted, *(one for one, own in zip(tensors, needs, strict=True) if own))


LIBRARY = JaxLibrary
