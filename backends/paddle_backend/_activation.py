from paddle.nn import functional

from optest.backends._adapter import Table, unary

KERNELS: Table = {
    "relu": unary(functional.relu),
    "sigmoid": unary(functional.sigmoid),
    "log_sigmoid": unary(functional.log_sigmoid),
    "silu": unary(functional.silu),
    "softplus": unary(functional.softplus),
    "hardswish": unary(functional.hardswish),
    "gelu": lambda x, *, approximate: functional.gelu(x, approximate),
    "leaky_relu": lambda x, *, negative_slope: functional.leaky_relu(x, negative_slope),
    "elu": lambda x, *, alpha: functional.elu(x, alpha),
    "celu": lambda x, *, alpha: functional.celu(x, alpha),
    "hardsigmoid": lambda x: functional.hardsigmoid(x, slope=1 / 6),  # The default has seven digits.
    "mish": unary(functional.mish),
    "selu": unary(functional.selu),
    "hardtanh": lambda x, *, min_val, max_val: functional.hardtanh(x, min_val, max_val),
    "softshrink": lambda x, *, lambd: functional.softshrink(x, lambd),
    "prelu": lambda x, weight: functional.prelu(x, weight),
}
