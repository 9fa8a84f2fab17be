"""Each call as one XLA computation, and its gradient as another."""

import inspect

from optest.backends._adapter import Kernel
from optest.backends.jax_backend import JaxBackend

# isort: split
import jax  # After the adapter, which says how to install it.


class JitBackend(JaxBackend):
    def _staged(self, op: str, kernel: Kernel) -> Kernel:
        parameters = inspect.signature(kernel).parameters.values()
        attrs = [each.name for each in parameters if each.kind == each.KEYWORD_ONLY and each.name != "seed"]
        return super()._staged(op, jax.jit(kernel, static_argnames=attrs))
