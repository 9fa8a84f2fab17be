from optest.backends._arguments import Plan, checks, floating, has_shape, normal_axis, require, with_extent
from optest.backends._types import Array


@checks("glu")
def glu(x: Array, *, axis: int) -> Plan:
    floating(x=x)
    axis = normal_axis(axis, x.ndim)
    require(x.shape[axis] % 2 == 0, f"axis {axis} of shape {x.shape} is odd, so it cannot be halved")
    return {"axis": axis, "shape": with_extent(x.shape, axis, x.shape[axis] // 2)}


@checks("swiglu")
def swiglu(x: Array, y: Array) -> None:
    floating(x=x, y=y)
    has_shape(x.shape, y=y)
