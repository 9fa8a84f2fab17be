from optest.backends._arguments import checks, floating, one_of, require
from optest.backends._types import Array


@checks("relu", "sigmoid", "log_sigmoid", "silu", "softplus", "hardswish")
def plain(x: Array) -> None:
    floating(x=x)


@checks("gelu")
def gelu(x: Array, *, approximate: str) -> None:
    floating(x=x)
    one_of("approximate", approximate, "none", "tanh")


@checks("leaky_relu")
def leaky_relu(x: Array, *, negative_slope: float) -> None:
    floating(x=x)


@checks("elu")
def elu(x: Array, *, alpha: float) -> None:
    floating(x=x)


@checks("celu")
def celu(x: Array, *, alpha: float) -> None:
    floating(x=x)
    require(alpha != 0, "alpha must not be 0")
