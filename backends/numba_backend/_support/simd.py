"""exp and the maximum of a row, in forms that LLVM vectorises with NaN and infinity left as they are."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from optest.backends._types import Array
from optest.backends.numba_backend._support.compiler import for_each_float

# ln 2 in two parts. The first is so short that its product with any exponent is exact.
_LN2_HIGH, _LN2_LOW = 355 / 512, -2.1219444005469057e-4


@for_each_float(forceinline=True, fastmath={"contract"})
def exp(real: Any, whole: Any) -> Callable[[float], float]:
    """e^x as 2^n e^r, with |r| at most half of ln 2. It is good to about one unit in the last place."""
    info = np.finfo(real)
    least, most = real((info.minexp - info.nmant - 2) * math.log(2)), real((info.maxexp + 1) * math.log(2))
    log2e, high, low, half = map(real, (1 / math.log(2), _LN2_HIGH, _LN2_LOW, 0.5))
    degree = 7 if real is np.float32 else 13
    leading, *rest = (real(1 / math.factorial(power)) for power in range(degree, -1, -1))
    # Adding `bias` leaves a whole number's biased exponent in the lowest bits.
    taylor, bias, shift = tuple(rest), real(2.0**info.nmant + info.maxexp - 1), info.nmant

    def exp(x: float) -> float:
        x = least if x < least else x
        x = most if x > most else x
        n = np.rint(x * log2e)
        r, series = x - n * high - n * low, leading
        for coefficient in taylor:
            series = series * r + coefficient
        # 2^n comes in two factors, so that only the last product can overflow or be subnormal.
        some = np.floor(n * half)
        first, second = real(some + bias).view(whole), real(n - some + bias).view(whole)
        return series * whole(first << shift).view(real) * whole(second << shift).view(real)

    return exp


@for_each_float()
def peak(real: Any, whole: Any) -> Callable[[Array], float]:
    """The largest element. In a row with a NaN, it may be that."""
    sign, magnitude = np.iinfo(whole).bits - 1, np.iinfo(whole).max
    lowest = whole(real(-math.inf).view(whole) ^ magnitude)

    def peak(row: Array) -> float:
        top = lowest
        for i in range(row.size):
            # With a negative number's other bits flipped, floats are in the order of integers.
            bits = real(row[i]).view(whole)
            top = max(top, whole(bits ^ (bits >> sign & magnitude)))
        return whole(top ^ (top >> sign & magnitude)).view(real)

    return peak
