"""Every random fill comes down to one of three laws: uniform, normal or truncated normal."""

import math

import numpy as np

from optest import init
from optest.backends._arguments import Plan, checks, floating, has_rank, one_of, require
from optest.backends._precision import inner_bounds, rounded
from optest.backends._types import Array


@checks("uniform_")
def uniform(x: Array, *, a: float, b: float) -> Plan:
    floating(x=x)
    require(a <= b, f"a = {a} exceeds b = {b}")
    return {"a": float(a), "b": float(b), "bounds": inner_bounds(a, b, x.dtype, closed=False)}


@checks("normal_")
def normal(x: Array, *, mean: float, std: float) -> Plan:
    floating(x=x)
    require(std >= 0, f"std must not be negative, but is {std}")
    return {"mean": float(mean), "std": float(std)}


@checks("trunc_normal_")
def trunc_normal(x: Array, *, mean: float, std: float, a: float, b: float) -> Plan:
    """Draws are mean + scale * z for a standard normal z in [low, high], mirrored to lean below zero."""
    floating(x=x)
    require(std > 0, f"std must be positive, but is {std}")
    require(a <= b, f"a = {a} exceeds b = {b}")
    scale = float(-std if a - mean > mean - b else std)
    low, high = sorted([(a - mean) / scale, (b - mean) / scale])
    bounds = inner_bounds(a, b, x.dtype, closed=True)
    return {"mean": float(mean), "scale": scale, "low": low, "high": high, "bounds": bounds}


@checks("xavier_normal_")
def xavier_normal(x: Array, *, gain: float, fan_in: float | None, fan_out: float | None) -> Plan:
    own_in, own_out = init.fans(x.shape)
    fans = (own_in if fan_in is None else fan_in) + (own_out if fan_out is None else fan_out)
    require(gain >= 0, f"gain must not be negative, but is {gain}")
    return _scaled_normal(x, gain, fans / 2)


@checks("xavier_uniform_")
def xavier_uniform(x: Array, *, gain: float, fan_in: float | None, fan_out: float | None) -> Plan:
    return _uniform_like(x, xavier_normal(x, gain=gain, fan_in=fan_in, fan_out=fan_out))


@checks("kaiming_normal_")
def kaiming_normal(x: Array, *, a: float, mode: str, nonlinearity: str) -> Plan:
    one_of("mode", mode, "fan_in", "fan_out")
    fan_in, fan_out = init.fans(x.shape)
    return _scaled_normal(x, init.calculate_gain(nonlinearity, a), fan_in if mode == "fan_in" else fan_out)


@checks("kaiming_uniform_")
def kaiming_uniform(x: Array, *, a: float, mode: str, nonlinearity: str) -> Plan:
    return _uniform_like(x, kaiming_normal(x, a=a, mode=mode, nonlinearity=nonlinearity))


def _scaled_normal(x: Array, gain: float, fan: float) -> Plan:
    require(fan > 0 or x.size == 0, f"the fan must be positive, but is {fan}")
    return normal(x, mean=0, std=gain / math.sqrt(fan) if x.size else 0)


def _uniform_like(x: Array, law: Plan) -> Plan:
    """The uniform law with the same spread as a normal one."""
    bound = math.sqrt(3) * law["std"]
    return uniform(x, a=-bound, b=bound)


@checks("constant_")
def constant(x: Array, *, val: float) -> Plan:
    return {"val": rounded(val, x.dtype)}


@checks("ones_")
def ones(x: Array) -> Plan:
    return constant(x, val=1)


@checks("zeros_")
def zeros(x: Array) -> Plan:
    return constant(x, val=0)


@checks("eye_")
def eye(x: Array) -> Plan:
    has_rank(2, x=x)
    return {"groups": 1}


@checks("dirac_")
def dirac(x: Array, *, groups: int) -> None:
    require(3 <= x.ndim <= 5, f"x must have rank 3, 4 or 5, not shape {x.shape}")
    require(groups > 0 and x.shape[0] % groups == 0, f"{groups} groups do not divide {x.shape[0]} channels")


@checks("orthogonal_")
def orthogonal(x: Array, *, gain: float) -> Plan:
    floating(x=x)
    require(x.ndim >= 2, f"x must have rank 2 or more, not shape {x.shape}")
    return {"rows": x.shape[0], "columns": math.prod(x.shape[1:])}


@checks("sparse_")
def sparse(x: Array, *, sparsity: float, std: float) -> Plan:
    law = normal(x, mean=0, std=std)
    has_rank(2, x=x)
    rows = x.shape[0]
    return law | {"zeros": int(np.clip(math.ceil(sparsity * rows), 0, rows))}
