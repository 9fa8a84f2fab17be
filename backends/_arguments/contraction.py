import numpy as np

from optest.backends._arguments import Plan, checks, floating, has_rank, has_shape, numeric, require
from optest.backends._types import Array


@checks("matmul")
def matmul(x: Array, y: Array) -> Plan:
    """`left`, `right` and `product` are the shapes once a vector is taken as a row or a column."""
    numeric(x=x, y=y)
    require(x.ndim > 0 and y.ndim > 0, "rank 0 has no matrix product")
    left = x.shape if x.ndim > 1 else (1, *x.shape)
    right = y.shape if y.ndim > 1 else (*y.shape, 1)
    require(left[-1] == right[-2], f"shapes {x.shape} and {y.shape} differ in the contracted extent")
    batch = np.broadcast_shapes(left[:-2], right[:-2])
    shape = (*batch, *x.shape[-2:-1], *(y.shape[-1:] if y.ndim > 1 else ()))
    return {"left": left, "right": right, "product": (*batch, left[-2], right[-1]), "shape": shape}


@checks("linear")
def linear(x: Array, weight: Array, bias: Array) -> Plan:
    floating(x=x, weight=weight, bias=bias)
    has_rank(2, weight=weight)
    require(x.shape[-1:] == weight.shape[1:], f"x is {x.shape}, but weight is [out, in] = {weight.shape}")
    has_shape(weight.shape[:1], bias=bias)
    return {"shape": (*x.shape[:-1], weight.shape[0])}
