from typing import Any

from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, several


def _causal_conv1d(x: Array, weight: Array, bias: Any, *, activation: str | None) -> Output:
    options = {"activation": activation or "none", "domain": "com.microsoft"}
    return several(2, "CausalConvWithState", x, weight[:, None], bias, **options)[0]


KERNELS: Table = {
    "causal_conv1d": _causal_conv1d,
}
