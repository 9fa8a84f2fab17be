"""Every random fill comes down to one of three laws: uniform, normal or truncated normal."""

import math

import numpy as np

from optest import init
from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._precision import inner_bounds, parts, rounded, smallest
from optest.backends._rules import Plan, floating, has_rank, inexact, one_of, require, rule
from optest.backends._types import Array

kernels = Family()

_FAR_TAIL = -30  # Not far below this, the normal's CDF underflows.


def _store(x: Array, values: Array) -> Array:
    x[...] = values.astype(x.dtype, copy=False).reshape(x.shape)
    return x


@rule("uniform_")
def uniform_rule(x: Array, *, a: float, b: float) -> Plan:
    inexact(x=x)
    require(a <= b, f"a = {a} exceeds b = {b}")
    return {"a": float(a), "b": float(b), "bounds": inner_bounds(a, b, x.real.dtype, closed=False)}


@rule("xavier_uniform_")
def xavier_uniform_rule(x: Array, *, gain: float, fan_in: float | None, fan_out: float | None) -> Plan:
    return _uniform_like(x, xavier_normal_rule(x, gain=gain, fan_in=fan_in, fan_out=fan_out))


@rule("kaiming_uniform_")
def kaiming_uniform_rule(x: Array, *, a: float, mode: str, nonlinearity: str) -> Plan:
    return _uniform_like(x, kaiming_normal_rule(x, a=a, mode=mode, nonlinearity=nonlinearity))


@kernels.op("uniform_", "xavier_uniform_", "kaiming_uniform_", raw=True)
def uniform(xp: Namespace, x: Array, *, a: float, b: float, bounds: tuple[float, float], seed: int) -> Array:
    rng = xp.random.default_rng(seed)
    for part in parts(x):
        share = rng.random(x.size)
        _store(part, xp.clip(a * (1 - share) + b * share, *bounds))
    return x


def _scaled_normal(x: Array, gain: float, fan: float) -> Plan:
    require(fan > 0 or x.size == 0, f"the fan must be positive, but is {fan}")
    return normal_rule(x, mean=0, std=gain / math.sqrt(fan) if x.size else 0)


def _uniform_like(x: Array, law: Plan) -> Plan:
    """The uniform law with the same spread as a normal one."""
    bound = math.sqrt(3) * law["std"]
    return uniform_rule(x, a=-bound, b=bound)


@rule("normal_")
def normal_rule(x: Array, *, mean: float, std: float) -> Plan:
    inexact(x=x)
    require(std >= 0, f"std must not be negative, but is {std}")
    return {"mean": float(mean), "std": float(std)}


@rule("xavier_normal_")
def xavier_normal_rule(x: Array, *, gain: float, fan_in: float | None, fan_out: float | None) -> Plan:
    own_in, own_out = init.fans(x.shape)
    fans = (own_in if fan_in is None else fan_in) + (own_out if fan_out is None else fan_out)
    require(gain >= 0, f"gain must not be negative, but is {gain}")
    return _scaled_normal(x, gain, fans / 2)


@rule("kaiming_normal_")
def kaiming_normal_rule(x: Array, *, a: float, mode: str, nonlinearity: str) -> Plan:
    one_of("mode", mode, "fan_in", "fan_out")
    fan_in, fan_out = init.fans(x.shape)
    return _scaled_normal(x, init.calculate_gain(nonlinearity, a), fan_in if mode == "fan_in" else fan_out)


@kernels.op("normal_", "xavier_normal_", "kaiming_normal_", raw=True)
def normal(xp: Namespace, x: Array, *, mean: float, std: float, seed: int) -> Array:
    rng, spread = xp.random.default_rng(seed), std / math.sqrt(len(parts(x)))  # Parts share the variance.
    for part in parts(x):
        _store(part, mean + spread * rng.standard_normal(x.size))
    return x


@rule("trunc_normal_")
def trunc_normal_rule(x: Array, *, mean: float, std: float, a: float, b: float) -> Plan:
    """Draws are mean + scale * z for a standard normal z in [low, high], mirrored to lean below zero."""
    floating(x=x)
    require(std > 0, f"std must be positive, but is {std}")
    require(a <= b, f"a = {a} exceeds b = {b}")
    scale = float(-std if a - mean > mean - b else std)
    low, high = sorted([(a - mean) / scale, (b - mean) / scale])
    bounds = inner_bounds(a, b, x.dtype, closed=True)
    return {"mean": float(mean), "scale": scale, "low": low, "high": high, "bounds": bounds}


@kernels.op("trunc_normal_", raw=True)
def trunc_normal(
    xp: Namespace,
    x: Array,
    *,
    mean: float,
    scale: float,
    low: float,
    high: float,
    bounds: tuple[float, float],
    seed: int,
) -> Array:
    share = xp.clip(xp.random.default_rng(seed).random(x.size), 2.0**-53, 1 - 2.0**-53)
    log_low, log_high = (xp.special.log_ndtr(xp.full(1, end)) for end in (low, high))
    log_cdf = log_high + xp.log1p(share * xp.expm1(log_low - log_high))
    if high > _FAR_TAIL:
        z = xp.special.ndtri(xp.exp(log_cdf))
    else:
        z = -xp.sqrt(-2 * log_cdf)
        for _ in range(4):  # Newton's method: out here the slope of log_ndtr is about -z - 1/z.
            z += (xp.special.log_ndtr(z) - log_cdf) / (z + 1 / z)
    return _store(x, xp.clip(mean + scale * z, *bounds))


@rule("constant_")
def constant_rule(x: Array, *, val: float) -> Plan:
    return {"val": rounded(val, x.dtype)}


@rule("ones_")
def ones_rule(x: Array) -> Plan:
    return constant_rule(x, val=1)


@rule("zeros_")
def zeros_rule(x: Array) -> Plan:
    return constant_rule(x, val=0)


@kernels.op("constant_", "ones_", "zeros_", raw=True)
def constant(xp: Namespace, x: Array, *, val: float) -> Array:
    x[...] = val
    return x


@rule("eye_")
def eye_rule(x: Array) -> Plan:
    has_rank(2, x=x)
    return {"groups": 1}


@rule("dirac_")
def dirac_rule(x: Array, *, groups: int) -> None:
    require(3 <= x.ndim <= 5, f"x must have rank 3, 4 or 5, not shape {x.shape}")
    require(groups > 0 and x.shape[0] % groups == 0, f"{groups} groups do not divide {x.shape[0]} channels")


@kernels.op("eye_", "dirac_", raw=True)
def dirac(xp: Namespace, x: Array, *, groups: int) -> Array:
    x[...] = 0
    if x.size:
        centre = x[(..., *(extent // 2 for extent in x.shape[2:]))]
        rows, columns = centre.shape
        centre[...] = xp.arange(rows)[:, None] % (rows // groups) == xp.arange(columns)
    return x


@rule("orthogonal_")
def orthogonal_rule(x: Array, *, gain: float) -> Plan:
    floating(x=x)
    require(x.ndim >= 2, f"x must have rank 2 or more, not shape {x.shape}")
    return {"rows": x.shape[0], "columns": math.prod(x.shape[1:])}


@kernels.op("orthogonal_", raw=True)
def orthogonal(xp: Namespace, x: Array, *, gain: float, rows: int, columns: int, seed: int) -> Array:
    if x.size == 0:
        return x
    q, r = xp.linalg.qr(xp.random.default_rng(seed).standard_normal((max(rows, columns), min(rows, columns))))
    q = q * xp.where(r.diagonal() < 0, -gain, gain)
    return _store(x, q if rows >= columns else q.T)


@rule("sparse_")
def sparse_rule(x: Array, *, sparsity: float, std: float) -> Plan:
    floating(x=x)
    law = normal_rule(x, mean=0, std=std)
    has_rank(2, x=x)
    rows = x.shape[0]
    return law | {"zeros": int(np.clip(math.ceil(sparsity * rows), 0, rows))}


@kernels.op("sparse_", raw=True)
def sparse(xp: Namespace, x: Array, *, std: float, zeros: int, seed: int) -> Array:
    rng = xp.random.default_rng(seed)
    shuffled_rows = xp.argsort(rng.random(x.shape), axis=0)
    values = std * rng.standard_normal(x.shape)
    # A draw that rounded to zero would be one zero too many.
    values = xp.copysign(xp.maximum(xp.abs(values), smallest(x.dtype) if std else 0), values)
    return _store(x, xp.where(shuffled_rows < zeros, 0, values))
