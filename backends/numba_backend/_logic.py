import math

from optest.backends._families import Family
from optest.backends._types import Array
from optest.backends.numba_backend._support.elementwise import Formula, mapped

kernels = Family()


def _whether(formula: Formula, *arrays: Array) -> Array:
    return mapped(formula, *arrays, dtype=bool)


# Each of these two serves both directions, and so compiles once for them.
def _less(x: Array, y: Array) -> Array:
    return _whether(lambda x, y: x < y, x, y)


def _less_equal(x: Array, y: Array) -> Array:
    return _whether(lambda x, y: x <= y, x, y)


kernels.op("equal")(lambda x, y: _whether(lambda x, y: x == y, x, y))
kernels.op("not_equal")(lambda x, y: _whether(lambda x, y: x != y, x, y))
kernels.op("less")(_less)
kernels.op("less_equal")(_less_equal)
kernels.op("greater")(lambda x, y: _less(y, x))
kernels.op("greater_equal")(lambda x, y: _less_equal(y, x))

kernels.op("logical_and")(lambda x, y: _whether(lambda x, y: x != 0 and y != 0, x, y))
kernels.op("logical_or")(lambda x, y: _whether(lambda x, y: x != 0 or y != 0, x, y))
kernels.op("logical_xor")(lambda x, y: _whether(lambda x, y: (x == 0) != (y == 0), x, y))
kernels.op("logical_not")(lambda x: _whether(lambda x: x == 0, x))

kernels.op("isnan")(lambda x: _whether(lambda x: x != x, x))
kernels.op("isinf")(lambda x: _whether(lambda x: math.isinf(x.real) or math.isinf(x.imag), x))
kernels.op("isfinite")(lambda x: _whether(lambda x: math.isfinite(x.real) and math.isfinite(x.imag), x))
