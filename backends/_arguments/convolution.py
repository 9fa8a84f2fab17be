from optest.backends._arguments import Plan, checks, floating, has_rank, has_shape, require
from optest.backends._arguments.windows import Pair, Sweep, pair, sweep
from optest.backends._types import Array


@checks("conv2d")
def conv2d(
    x: Array, weight: Array, bias: Array, *, stride: Pair, padding: Pair | str, dilation: Pair, groups: int
) -> Plan:
    _check_operands(x, weight, bias, groups)
    require(x.shape[1] == weight.shape[1] * groups, f"x {x.shape} has the wrong channels for {weight.shape}")
    has_shape(weight.shape[:1], bias=bias)
    axes = x.shape[2:], weight.shape[2:], pair("stride", stride, 1), pair("dilation", dilation, 1)
    if isinstance(padding, str):
        require(padding == "same", f"padding must be integers or 'same', not {padding!r}")
        return {"window": tuple(map(_same_size, *axes))}
    return {"window": tuple(map(sweep, *axes, pair("padding", padding, 0)))}


def _same_size(size: int, taps: int, stride: int, dilation: int) -> Sweep:
    require(stride == 1, "padding 'same' needs stride 1")
    return Sweep(size, size, taps, stride, dilation, dilation * (taps - 1) // 2)


@checks("conv_transpose2d")
def conv_transpose2d(
    x: Array,
    weight: Array,
    bias: Array,
    *,
    stride: Pair,
    padding: Pair,
    output_padding: Pair,
    dilation: Pair,
    groups: int,
) -> Plan:
    """The window is that of the convolution whose adjoint this is: it sweeps the output, and stops at x."""
    _check_operands(x, weight, bias, groups)
    require(x.shape[1] == weight.shape[0], f"x {x.shape} has the wrong channels for {weight.shape}")
    has_shape([weight.shape[1] * groups], bias=bias)
    steps = pair("stride", stride, 1), pair("dilation", dilation, 1)
    paddings = pair("padding", padding, 0), pair("output_padding", output_padding, 0)
    return {"window": tuple(map(_transposed, x.shape[2:], weight.shape[2:], *steps, *paddings))}


def _transposed(stops: int, taps: int, stride: int, dilation: int, padding: int, extra: int) -> Sweep:
    require(extra < max(stride, dilation), "output_padding must be less than stride or dilation")
    size = (stops - 1) * stride + dilation * (taps - 1) + 1 + extra - 2 * padding
    require(size > 0 and stops > 0, f"an input extent of {stops}, with padding {padding}, leaves no output")
    return Sweep(size, stops, taps, stride, dilation, padding)


def _check_operands(x: Array, weight: Array, bias: Array, groups: int) -> None:
    floating(x=x, weight=weight, bias=bias)
    has_rank(4, x=x, weight=weight)
    require(min(weight.shape[2:]) > 0, f"weight {weight.shape} has an empty window")
    require(groups > 0 and len(weight) % groups == 0, f"{groups} groups do not divide weight {weight.shape}")
