from jax import Array, nn

from optest.backends._adapter import Table, unary, unsupported_if


def _hardtanh(x: Array, *, min_val: float, max_val: float) -> Array:
    unsupported_if((min_val, max_val) != (-1, 1), "hard_tanh has the bounds -1 and 1 only")
    return nn.hard_tanh(x)


KERNELS: Table = {
    "relu": unary(nn.relu),
    "sigmoid": unary(nn.sigmoid),
    "log_sigmoid": unary(nn.log_sigmoid),
    "silu": unary(nn.silu),
    "softplus": unary(nn.softplus),
    "hardswish": unary(nn.hard_swish),
    "gelu": lambda x, *, approximate: nn.gelu(x, approximate == "tanh"),
    "leaky_relu": lambda x, *, negative_slope: nn.leaky_relu(x, negative_slope),
    "elu": lambda x, *, alpha: nn.elu(x, alpha),
    "celu": lambda x, *, alpha: nn.celu(x, alpha),
    "hardsigmoid": unary(nn.hard_sigmoid),
    "mish": unary(nn.mish),
    "selu": unary(nn.selu),
    "hardtanh": _hardtanh,
}

# The table works out this op's arguments, so a bad one need not reach JAX.
OPTIONS = {"gelu": {"rejects": None}}
