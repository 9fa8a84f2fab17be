import jax.numpy as jnp

from optest.backends._adapter import Table

KERNELS: Table = {
    "fft": lambda x, *, n, axis, norm: jnp.fft.fft(x, n, axis, norm),
    "ifft": lambda x, *, n, axis, norm: jnp.fft.ifft(x, n, axis, norm),
    "rfft": lambda x, *, n, axis, norm: jnp.fft.rfft(x, n, axis, norm),
    "irfft": lambda x, *, n, axis, norm: jnp.fft.irfft(x, n, axis, norm),
}
