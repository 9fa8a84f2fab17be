from optest.backends._array_kernels.binary import any_dtype_rule, ordered_rule
from optest.backends._families import Family
from optest.backends._rules import rule

kernels = Family()

rule("equal")(any_dtype_rule)
rule("less")(ordered_rule)

kernels.op("equal")(lambda xp, x, y: x == y)
kernels.op("less")(lambda xp, x, y: x < y)
