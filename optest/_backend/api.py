"""The class that a backend's author fills with kernels."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from optest._backend.base import BackendBase, Kernel
from optest._backend.gradient import GRADIENT
from optest._backend.messages import FORWARD, Role
from optest._backend.second import SECOND
from optest._backend.tangent import TANGENT
from optest._base.errors import UsageError

Function = TypeVar("Function", bound=Callable[..., Any])


class Backend(BackendBase):
    """A named set of kernels. Subclass it for a device or a framework; docs/backends.md has the options."""

    def op(self, name: str, /, **options: Any) -> Callable[[Function], Function]:
        """Register the decorated function as the forward kernel of an op, in place of any earlier one."""
        return self._registrar(name, FORWARD, options)

    def grad(self, name: str, /, **options: Any) -> Callable[[Function], Function]:
        """Register the decorated function as the gradient kernel of an op."""
        return self._registrar(name, GRADIENT, options)

    def tangent(self, name: str, /, **options: Any) -> Callable[[Function], Function]:
        """Register a forward-mode kernel: from the inputs' tangents, and the inputs, to the outputs'."""
        return self._registrar(name, TANGENT, options)

    def grad2(self, name: str, /, **options: Any) -> Callable[[Function], Function]:
        """Register the gradient's own gradient: from (ddx, dout, *inputs) to a dict by input and "dout"."""
        return self._registrar(name, SECOND, options)

    def call(self, op: str, /, *inputs: Any, **attrs: Any) -> Any:
        """Run an op on host arrays, with the spec's defaults and aliases."""
        from optest._backend.direct import call  # It needs the specs, which a supervised backend never loads.

        return call(self, op, inputs, attrs)

    def call_grad(self, op: str, dout: Any, /, *inputs: Any, **attrs: Any) -> dict[str, Any]:
        """Run an op and then its gradient on host arrays. Returns the gradients by input name."""
        from optest._backend.direct import call_grad

        return call_grad(self, op, dout, inputs, attrs)

    def _registrar(self, op: str, role: Role, options: Mapping[str, Any]) -> Callable[[Function], Function]:
        if not isinstance(op, str):
            raise UsageError('the decorator takes the name of an op, as in @backend.op("relu")')
        own_options = self._options.updated(options)

        def register(function: Function) -> Function:
            self._registered[op, role.name] = Kernel(function, own_options)
            self._prepared = None
            return function

        return register
