from jax import lax

from optest.backends._adapter import Table, unary

KERNELS: Table = {
    "erfc": unary(lax.erfc),
    "erfinv": unary(lax.erf_inv),
    "lgamma": unary(lax.lgamma),
}
