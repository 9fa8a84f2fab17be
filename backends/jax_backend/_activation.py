from jax import nn

from optest.backends._adapter import Table, unary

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
}

# The table works out this op's arguments, so a bad one need not reach JAX.
OPTIONS = {"gelu": {"rejects": None}}
