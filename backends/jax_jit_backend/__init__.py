"""JAX's ops under jax.jit, where XLA may fuse and rewrite them."""

from optest.backends.jax_jit_backend._backend import JitBackend as _JitBackend

__all__ = ["backend"]

backend = _JitBackend("jax-jit", all_dtypes=True, compiles=True)
