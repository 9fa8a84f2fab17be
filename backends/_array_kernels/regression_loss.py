"""Losses that depend only on x - target."""

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.losses import REDUCTIONS, reduced, reduced_adjoint
from optest.backends._families import Family
from optest.backends._rules import floating, has_shape, one_of, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("mse_loss", "l1_loss")
def regression_rule(x: Array, target: Array, *, reduction: str) -> None:
    floating(x=x, target=target)
    has_shape(x.shape, target=target)
    one_of("reduction", reduction, *REDUCTIONS)


def _gradients(dout: Array, slopes: Array, reduction: str) -> Gradients:
    dx = reduced_adjoint(dout, slopes.size, reduction) * slopes
    return {"x": dx, "target": -dx}


@kernels.op("mse_loss")
def mse_loss(xp: Namespace, x: Array, target: Array, *, reduction: str) -> Array:
    return reduced(xp.square(x - target), x.size, reduction)


@kernels.grad("mse_loss")
def mse_loss_grad(xp: Namespace, dout: Array, x: Array, target: Array, *, reduction: str) -> Gradients:
    return _gradients(dout, 2 * (x - target), reduction)


@kernels.op("l1_loss")
def l1_loss(xp: Namespace, x: Array, target: Array, *, reduction: str) -> Array:
    return reduced(xp.maximum(x, target) - xp.minimum(x, target), x.size, reduction)


@kernels.grad("l1_loss")
def l1_loss_grad(xp: Namespace, dout: Array, x: Array, target: Array, *, reduction: str) -> Gradients:
    return _gradients(dout, xp.sign(x - target), reduction)


@rule("huber_loss")
def huber_rule(x: Array, target: Array, *, reduction: str, delta: float) -> None:
    regression_rule(x, target, reduction=reduction)
    require(delta > 0, f"delta must be above 0, not {delta}")


@kernels.op("huber_loss")
def huber_loss(xp: Namespace, x: Array, target: Array, *, reduction: str, delta: float) -> Array:
    gap = x - target
    slope = xp.clip(gap, -delta, delta)
    return reduced(slope * (gap - slope / 2), x.size, reduction)


@kernels.grad("huber_loss")
def huber_loss_grad(
    xp: Namespace, dout: Array, x: Array, target: Array, *, reduction: str, delta: float
) -> Gradients:
    return _gradients(dout, xp.clip(x - target, -delta, delta), reduction)
