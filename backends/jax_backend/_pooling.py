import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from optest.backends._adapter import Kernel, Pair, Table, pair


def _reduce_windows(
    x: Array,
    start: float,
    combine: Kernel,
    size: Pair,
    stride: Pair | None,
    padding: Pair,
    dilation: Pair = 1,
) -> Array:
    size, stride, dilation = ((1, 1, *pair(each)) for each in (size, stride or size, dilation))
    margins = [(each, each) for each in (0, 0, *pair(padding))]
    return lax.reduce_window(x, start, combine, size, stride, margins, window_dilation=dilation)


def _avg_pool2d(
    x: Array, *, kernel_size: Pair, stride: Pair | None, padding: Pair, divisor_override: int | None
) -> Array:
    divisor = int(np.prod(pair(kernel_size))) if divisor_override is None else divisor_override
    return _reduce_windows(x, 0.0, lax.add, kernel_size, stride, padding) / divisor


KERNELS: Table = {
    "max_pool2d": lambda x, *, kernel_size, stride, padding, dilation: _reduce_windows(
        x, -jnp.inf, lax.max, kernel_size, stride, padding, dilation
    ),
    "avg_pool2d": _avg_pool2d,
}

# The table works out these ops' arguments, so a bad one need not reach JAX.
OPTIONS = {"max_pool2d": {"rejects": None}, "avg_pool2d": {"rejects": None}}

UNORDERED = ["max_pool2d"]
