from optest.backends._array_kernels.binary import any_dtype_rule
from optest.backends._families import Family
from optest.backends._rules import Plan, rule
from optest.backends._types import Array

kernels = Family()


@rule("equal", "less")
def comparison_rule(x: Array, y: Array) -> Plan:
    return any_dtype_rule(x, y)


kernels.op("equal")(lambda xp, x, y: x == y)
kernels.op("less")(lambda xp, x, y: x < y)
