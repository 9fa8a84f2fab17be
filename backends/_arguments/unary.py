import numpy as np

from optest.backends._arguments import checks, floating, numeric
from optest.backends._types import Array


@checks("abs", "negative", "sign", "floor", "ceil", "round")
def of_numbers(x: Array) -> None:
    numeric(x=x)


@checks("reciprocal", "sqrt", "rsqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "erf")
def of_floats(x: Array) -> None:
    floating(x=x)


@checks("cast")
def cast(x: Array, *, dtype: np.dtype) -> None:
    """Every pair of dtypes is valid."""
