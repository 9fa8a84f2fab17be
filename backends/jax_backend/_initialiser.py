"""jax.nn.initializers and jax.random. They return new arrays, as JAX changes nothing in place."""

import jax.numpy as jnp
from jax import Array, random
from jax.nn import initializers

import optest
from optest.backends._adapter import Kernel, Table, unsupported_if


def _variance_scaling(x: Array, gain: float, mode: str, distribution: str, seed: int) -> Array:
    unsupported_if(x.ndim < 2, "JAX gives no fans below rank 2")
    unsupported_if(distribution == "uniform" and jnp.iscomplexobj(x), "JAX draws complex numbers on a disc")
    in_axis, out_axis = (0, 1) if x.ndim == 2 else (1, 0)
    fill = initializers.variance_scaling(gain**2, mode, distribution, in_axis, out_axis)
    return fill(random.key(seed), x.shape, x.dtype)


def _xavier(distribution: str) -> Kernel:
    return lambda x, *, gain, seed: _variance_scaling(x, gain, "fan_avg", distribution, seed)


def _kaiming(distribution: str) -> Kernel:
    return lambda x, *, a, mode, nonlinearity, seed: _variance_scaling(
        x, optest.init.calculate_gain(nonlinearity, a), mode, distribution, seed
    )


def _uniform(x: Array, *, a: float, b: float, seed: int) -> Array:
    unsupported_if(jnp.iscomplexobj(x), "random.uniform takes no complex dtype")
    return random.uniform(random.key(seed), x.shape, x.dtype, a, b)


def _normal(x: Array, *, mean: float, std: float, seed: int) -> Array:
    centre = complex(mean, mean) if jnp.iscomplexobj(x) else mean
    return centre + initializers.normal(std)(random.key(seed), x.shape, x.dtype)


def _trunc_normal(x: Array, *, mean: float, std: float, a: float, b: float, seed: int) -> Array:
    fill = initializers.truncated_normal(std, lower=(a - mean) / std, upper=(b - mean) / std)
    return mean + fill(random.key(seed), x.shape, x.dtype)


KERNELS: Table = {
    "constant_": lambda x, *, val: jnp.full_like(x, val),
    "ones_": lambda x: jnp.ones_like(x),
    "zeros_": lambda x: jnp.zeros_like(x),
    "eye_": lambda x: jnp.eye(*x.shape, dtype=x.dtype),
    "uniform_": _uniform,
    "normal_": _normal,
    "trunc_normal_": _trunc_normal,
    "xavier_uniform_": _xavier("uniform"),
    "xavier_normal_": _xavier("normal"),
    "kaiming_uniform_": _kaiming("uniform"),
    "kaiming_normal_": _kaiming("normal"),
    "orthogonal_": lambda x, *, gain, seed: initializers.orthogonal(gain, 0)(
        random.key(seed), x.shape, x.dtype
    ),
}

# The table works out this op's arguments, so a bad one need not reach JAX.
OPTIONS = {"eye_": {"rejects": None}}
