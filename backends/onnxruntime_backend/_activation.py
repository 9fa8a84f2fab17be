from optest.backends._adapter import Table
from optest.backends.onnxruntime_backend._graph import node
from optest.backends.onnxruntime_backend._support import unary_node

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
}
