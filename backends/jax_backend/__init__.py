"""JAX's own ops and autodiff, one primitive at a time.

Norms, losses and optimisers belong to other packages.
"""

from optest.backends._adapter import require_extra as _require_extra

_require_extra("jax", "jax")

from optest.backends.jax_backend._backend import JaxBackend  # noqa: E402

__all__ = ["JaxBackend", "backend"]

backend = JaxBackend("jax")
