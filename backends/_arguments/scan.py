from optest.backends._arguments import Plan, checks, floating, normal_axis
from optest.backends._types import Array


@checks("cumsum", "cumprod")
def running(x: Array, *, axis: int) -> Plan:
    return {"axis": normal_axis(axis, x.ndim)}


@checks("logcumsumexp")
def logcumsumexp(x: Array, *, axis: int) -> Plan:
    floating(x=x)
    return running(x, axis=axis)
