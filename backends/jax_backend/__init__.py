"""JAX's own ops and autodiff, one primitive at a time.

Norms, losses and optimisers belong to other packages.
"""

import os as _os

from optest.backends._adapter import require_extra as _require_extra

_require_extra("jax", "jax")
_os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Or each worker takes 75% of a GPU.

from optest.backends.jax_backend._backend import JaxBackend  # noqa: E402

__all__ = ["JaxBackend", "backend"]

backend = JaxBackend("jax", all_dtypes=True, compiles=True)
