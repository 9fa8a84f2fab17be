"""The standard normal distribution and its density, in a form that LLVM vectorises in float32."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from optest.backends.numba_backend._support.compiler import for_each_float
from optest.backends.numba_backend._support.simd import exp

# The tail beyond x is t P(t) exp(-x^2 / 2), with t = 1 / (1 + x / 4). This P, highest power first, is a
# least-squares fit of the relative error for x from 0 to 15. Past 15 the tail underflows.
_TAIL = (
    *(0.01748643, -0.06778181, 0.06355817, 0.012296804, 0.026383344),
    *(0.07916533, 0.0746503, 0.09493253, 0.09956486, 0.09974406),
)


@for_each_float(forceinline=True, fastmath={"contract"})
def distribution_and_density(real: Any, whole: Any) -> Callable[[float], tuple[float, float]]:
    """A loop that calls this names this file in `draws_on`."""
    one, half, quarter, height = map(real, (1, 0.5, 0.25, 1 / math.sqrt(2 * math.pi)))
    leading, rest = real(_TAIL[0]), tuple(map(real, _TAIL[1:]))

    def by_fit(x: float) -> tuple[float, float]:
        t, series, bell = one / (one + quarter * abs(x)), leading, exp(-half * x * x)
        for coefficient in rest:
            series = series * t + coefficient
        tail = t * series * bell
        return (tail if x < 0 else one - tail), bell * height

    def by_erfc(x: float) -> tuple[float, float]:
        return math.erfc(-x / math.sqrt(2)) / 2, math.exp(-0.5 * x * x) * height

    return by_fit if real is np.float32 else by_erfc
