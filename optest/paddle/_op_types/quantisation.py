"""Linear quantisation. Paddle's scale is the largest value, and its whole numbers are stored as floats."""

from typing import Any

import numpy as np

from optest.paddle._steps import Steps
from optest.paddle._table import lacking_if, op_types
from optest.paddle._tensor import Tensor


@op_types({"quantize_linear": "quantize", "dequantize_linear": "dequantize"}, gives="Y")
def linear(
    op: str,
    on: Steps,
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor,
    *,
    quant_axis: int = 0,
    bit_length: int = 8,
    qmin: int = -128,
    qmax: int = 127,
    round_type: int = 0,
    only_observer: bool = False,
) -> Any:
    is_usual = (bit_length, qmin, qmax, round_type, only_observer) == (8, -128, 127, 0, False)
    lacking_if(not is_usual or zero_point.values.any(), f"{op} but to int8, about 0 and with ties to even")
    axis, scale = (None, scale.reshape()) if quant_axis < 0 else (quant_axis, scale)
    step = on.host("divide", scale, on.attr(qmax, scale))
    x = x if op == "quantize" else on.host("cast", x, dtype="int8")
    return on(op, x, step, np.zeros(step.shape, np.int8), axis=axis)
