from optest.backends._array_kernels.binary import any_dtype_rule, ordered_rule
from optest.backends._families import Family
from optest.backends._rules import computable, ordered, rule
from optest.backends._types import Array

kernels = Family()

rule("equal", "not_equal")(any_dtype_rule)

kernels.op("equal")(lambda xp, x, y: x == y)
kernels.op("not_equal")(lambda xp, x, y: x != y)

rule("less", "less_equal", "greater", "greater_equal")(ordered_rule)

kernels.op("less")(lambda xp, x, y: x < y)
kernels.op("less_equal")(lambda xp, x, y: x <= y)
kernels.op("greater")(lambda xp, x, y: x > y)
kernels.op("greater_equal")(lambda xp, x, y: x >= y)

rule("logical_and", "logical_or", "logical_xor")(ordered_rule)

kernels.op("logical_and")(lambda xp, x, y: (x != 0) & (y != 0))
kernels.op("logical_or")(lambda xp, x, y: (x != 0) | (y != 0))
kernels.op("logical_xor")(lambda xp, x, y: (x != 0) ^ (y != 0))


@rule("logical_not")
def logical_not_rule(x: Array) -> None:
    ordered(x=x)


kernels.op("logical_not")(lambda xp, x: x == 0)


@rule("isnan", "isinf", "isfinite")
def classification_rule(x: Array) -> None:
    computable(x=x)


kernels.op("isnan")(lambda xp, x: xp.isnan(x))
kernels.op("isinf")(lambda xp, x: xp.isinf(x))
kernels.op("isfinite")(lambda xp, x: xp.isfinite(x))
