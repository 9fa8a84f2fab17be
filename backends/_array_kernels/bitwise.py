from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels.binary import any_dtype_rule, numeric_rule
from optest.backends._families import Family
from optest.backends._rules import Plan, rule
from optest.backends._types import Array

kernels = Family()


@rule("bitwise_not")
def bits_rule(x: Array) -> None:
    if x.dtype.kind not in "iub":
        raise TypeError(f"x must hold integers or bools, not {x.dtype}")


kernels.op("bitwise_not")(lambda xp, x: ~x)


@rule("bitwise_and", "bitwise_or", "bitwise_xor")
def bitwise_rule(x: Array, y: Array) -> Plan:
    bits_rule(x)
    return any_dtype_rule(x, y)


kernels.op("bitwise_and")(lambda xp, x, y: x & y)
kernels.op("bitwise_or")(lambda xp, x, y: x | y)
kernels.op("bitwise_xor")(lambda xp, x, y: x ^ y)


@rule("shift_left", "shift_right")
def shift_rule(x: Array, y: Array) -> Plan:
    bits_rule(x)
    return numeric_rule(x, y)


@kernels.op("shift_left")
def shift_left(xp: Namespace, x: Array, y: Array) -> Array:
    most, rest = _two_counts(xp, y)
    return x << most << rest


@kernels.op("shift_right")
def shift_right(xp: Namespace, x: Array, y: Array) -> Array:
    most, rest = _two_counts(xp, y)
    return x >> most >> rest


def _two_counts(xp: Namespace, count: Array) -> tuple[Array, Array]:
    """With the same effect, and each below the width. CuPy's shifts are C's, and undefined from there."""
    width = 8 * count.itemsize
    return xp.minimum(count, width - 1), (count >= width).astype(count.dtype)
