import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from optest.backends._adapter import Kernel, Pair, Table
from optest.backends._spatial import margins, per_axis


def _reduce_windows(
    x: Array,
    start: float,
    combine: Kernel,
    size: Pair,
    stride: Pair | None,
    padding: Pair,
    padding_end: Pair | None,
    auto_pad: str | None,
    dilation: Pair = 1,
) -> Array:
    size, stride, dilation = (
        (1, 1, *per_axis(each, x.ndim - 2)) for each in (size, stride or size, dilation)
    )
    ends: Any = [(0, 0), (0, 0), *margins(padding, padding_end, x.ndim - 2)]
    if auto_pad:
        ends = auto_pad.removesuffix("_upper")
    return lax.reduce_window(x, start, combine, size, stride, ends, window_dilation=dilation)


def _max_pool(
    x: Array,
    *,
    kernel_size: Pair,
    stride: Pair | None,
    padding: Pair,
    dilation: Pair,
    padding_end: Pair | None,
    auto_pad: str | None,
) -> Array:
    return _reduce_windows(
        x, -jnp.inf, lax.max, kernel_size, stride, padding, padding_end, auto_pad, dilation
    )


def _avg_pool(
    x: Array,
    *,
    kernel_size: Pair,
    stride: Pair | None,
    padding: Pair,
    padding_end: Pair | None,
    auto_pad: str | None,
    divisor_override: int | None = None,
) -> Array:
    divisor = math.prod(per_axis(kernel_size, x.ndim - 2)) if divisor_override is None else divisor_override
    return _reduce_windows(x, 0.0, lax.add, kernel_size, stride, padding, padding_end, auto_pad) / divisor


KERNELS: Table = {
    "max_pool1d": _max_pool,
    "max_pool2d": _max_pool,
    "max_pool3d": _max_pool,
    "avg_pool1d": _avg_pool,
    "avg_pool2d": _avg_pool,
    "avg_pool3d": _avg_pool,
}

# The table works out these ops' arguments, so a bad one need not reach JAX.
OPTIONS = {
    "max_pool1d": {"rejects": None},
    "max_pool2d": {"rejects": None},
    "max_pool3d": {"rejects": None},
    "avg_pool1d": {"rejects": None},
    "avg_pool2d": {"rejects": None},
    "avg_pool3d": {"rejects": None},
}

UNORDERED = ["max_pool1d", "max_pool2d", "max_pool3d"]
