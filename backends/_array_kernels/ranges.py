"""Elements are worked out in float64 or int64, each from its own place, and rounded last."""

import math

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._families import Family
from optest.backends._precision import FLOATS
from optest.backends._rules import Plan, require, rule
from optest.backends._types import Array

kernels = Family()


@rule("arange")
def arange_rule(*, start: float, stop: float, step: float, dtype: np.dtype) -> Plan:
    if dtype not in FLOATS and dtype.kind not in "iu":
        raise TypeError(f"dtype must be floating or integer, not {dtype}")
    numbers = start, stop, step
    require(all(map(math.isfinite, numbers)), f"start, stop and step must be finite, not {numbers}")
    require(step != 0, "step must not be 0")
    if all(isinstance(number, int) for number in numbers):
        count = len(range(*map(int, numbers)))
    else:
        count = max(math.ceil((stop - start) / step), 0)
    if dtype in FLOATS:
        return {"start": float(start), "step": float(step), "count": count}
    require(start % 1 == step % 1 == 0, f"in {dtype}, start and step must be whole, not {start} and {step}")
    return {"start": int(start), "step": int(step), "count": count}


@kernels.op("arange")
def arange(xp: Namespace, *, start: float, step: float, count: int, dtype: np.dtype) -> Array:
    return (xp.arange(count) * step + start).astype(dtype)


@rule("linspace")
def linspace_rule(*, start: float, stop: float, num: int, endpoint: bool, dtype: np.dtype) -> Plan:
    """`gaps` is the number of steps from start to stop."""
    if dtype not in FLOATS:
        raise TypeError(f"dtype must be floating, not {dtype}")
    require(num >= 0, f"num must not be negative, but is {num}")
    return {"start": float(start), "stop": float(stop), "gaps": max(num - 1 if endpoint else num, 1)}


@kernels.op("linspace")
def linspace(xp: Namespace, *, start: float, stop: float, num: int, gaps: int, dtype: np.dtype) -> Array:
    """Each half counts from its own end, so both ends are exact."""
    places, step = xp.arange(num), (stop - start) / gaps
    return xp.where(2 * places <= gaps, start + places * step, stop - (gaps - places) * step).astype(dtype)
