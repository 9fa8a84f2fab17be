from optest.backends._arguments import Plan, checks, floating, normal_axis
from optest.backends._types import Array


@checks("softmax", "log_softmax")
def softmax(x: Array, *, axis: int) -> Plan:
    floating(x=x)
    return {"axis": normal_axis(axis, x.ndim)}
