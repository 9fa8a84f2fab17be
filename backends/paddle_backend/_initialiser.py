"""paddle.nn.init."""

from typing import Any

from paddle import Tensor
from paddle.nn import init

from optest.backends._adapter import Kernel, Table


def _filled(fill: Kernel, x: Tensor, *attrs: Any) -> Tensor:
    """A fill returns nothing in eager mode, and a new value in a graph."""
    value = fill(x, *attrs)
    return x if value is None else value


def _xavier(fill: Kernel) -> Kernel:
    return lambda x, *, gain, fan_in, fan_out: _filled(fill, x, gain, fan_in, fan_out)


def _kaiming(fill: Kernel) -> Kernel:
    return lambda x, *, a, mode, nonlinearity: _filled(fill, x, a, mode, nonlinearity)


KERNELS: Table = {
    "constant_": lambda x, *, val: _filled(init.constant_, x, val),
    "ones_": lambda x: _filled(init.ones_, x),
    "zeros_": lambda x: _filled(init.zeros_, x),
    "eye_": lambda x: _filled(init.eye_, x),
    "dirac_": lambda x, *, groups: _filled(init.dirac_, x, groups),
}

RANDOM_KERNELS: Table = {
    "uniform_": lambda x, *, a, b: _filled(init.uniform_, x, a, b),
    "normal_": lambda x, *, mean, std: _filled(init.normal_, x, mean, std),
    "trunc_normal_": lambda x, *, mean, std, a, b: _filled(init.trunc_normal_, x, mean, std, a, b),
    "xavier_uniform_": _xavier(init.xavier_uniform_),
    "xavier_normal_": _xavier(init.xavier_normal_),
    "kaiming_uniform_": _kaiming(init.kaiming_uniform_),
    "kaiming_normal_": _kaiming(init.kaiming_normal_),
    "orthogonal_": lambda x, *, gain: _filled(init.orthogonal_, x, gain),
}
