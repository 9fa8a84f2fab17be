import math

import numpy as np

from optest.backends._arguments import Plan, checks, floating, numeric, same_dtype
from optest.backends._precision import is_floating
from optest.backends._types import Array


@checks("add", "multiply", "maximum", "minimum", "equal", "less")
def of_anything(x: Array, y: Array) -> Plan:
    same_dtype(x=x, y=y)
    return {"shape": np.broadcast_shapes(x.shape, y.shape)}


@checks("subtract", "floor_divide", "remainder", "fmod", "pow")
def of_numbers(x: Array, y: Array) -> Plan:
    numeric(x=x, y=y)
    return of_anything(x, y)


@checks("divide", "logaddexp")
def of_floats(x: Array, y: Array) -> Plan:
    floating(x=x, y=y)
    return of_anything(x, y)


@checks("where")
def where(condition: Array, x: Array, y: Array) -> Plan:
    if condition.dtype != bool:
        raise TypeError(f"condition must be bool, not {condition.dtype}")
    return {"shape": np.broadcast_shapes(condition.shape, of_anything(x, y)["shape"])}


@checks("clip")
def clip(x: Array, *, min: float | None, max: float | None) -> Plan:
    numeric(x=x)
    low, high = -math.inf if min is None else min, math.inf if max is None else max
    return {"low": _bound(low, x), "high": _bound(high, x)}


def _bound(value: float, x: Array) -> float:
    if is_floating(x):
        return float(value)
    limits = np.iinfo(x.dtype)
    return int(min(max(value, limits.min), limits.max))
