from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, full, node
from optest.backends.onnxruntime_backend._support import reshaped, unary_node


def _hardtanh(x: Array, *, min_val: float, max_val: float) -> Output:
    return node("Clip", x, full((), min_val, x.dtype), full((), max_val, x.dtype))


def _prelu(x: Array, weight: Array) -> Output:
    """PRelu broadcasts from the last axis."""
    return node("PRelu", x, reshaped(weight, () if weight.size == 1 else weight.shape + (1,) * (x.ndim - 2)))


KERNELS: Table = {
    "relu": unary_node("Relu"),
    "sigmoid": unary_node("Sigmoid"),
    "softplus": unary_node("Softplus"),
    "silu": unary_node("Swish"),
    "hardswish": unary_node("HardSwish"),
    "gelu": lambda x, *, approximate: node("Gelu", x, approximate=approximate),
    "leaky_relu": lambda x, *, negative_slope: node("LeakyRelu", x, alpha=float(negative_slope)),
    "elu": lambda x, *, alpha: node("Elu", x, alpha=float(alpha)),
    "celu": lambda x, *, alpha: node("Celu", x, alpha=float(alpha)),
    "mish": unary_node("Mish"),
    "selu": unary_node("Selu"),
    "hardsigmoid": lambda x: node("HardSigmoid", x, alpha=1 / 6, beta=0.5),
    "hardtanh": _hardtanh,
    "softshrink": lambda x, *, lambd: node("Shrink", x, bias=float(lambd), lambd=float(lambd)),
    "prelu": _prelu,
}
