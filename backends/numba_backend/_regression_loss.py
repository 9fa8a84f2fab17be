"""Losses that depend only on x - target."""

from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.numba_backend._loss import reduced, reduced_adjoint
from optest.backends.numba_backend._support.elementwise import mapped

kernels = Family()


@kernels.op("mse_loss")
def mse_loss(x: Array, target: Array, *, reduction: str) -> Array:
    return reduced(mapped(lambda x, t: (x - t) * (x - t), x, target), x.size, reduction)


@kernels.grad("mse_loss")
def mse_loss_grad(dout: Array, x: Array, target: Array, *, reduction: str) -> Gradients:
    g = reduced_adjoint(dout, x.size, reduction)
    dx = mapped(lambda x, t, g: (g + g) * (x - t), x, target, g)
    return {"x": dx, "target": -dx}


@kernels.op("l1_loss")
def l1_loss(x: Array, target: Array, *, reduction: str) -> Array:
    return reduced(mapped(lambda x, t: abs(x - t), x, target), x.size, reduction)


@kernels.grad("l1_loss")
def l1_loss_grad(dout: Array, x: Array, target: Array, *, reduction: str) -> Gradients:
    g = reduced_adjoint(dout, x.size, reduction)
    dx = mapped(lambda x, t, g: g if x > t else -g if x < t else 0.0, x, target, g)
    return {"x": dx, "target": -dx}


@kernels.op("huber_loss")
def huber_loss(x: Array, target: Array, *, reduction: str, delta: float) -> Array:
    losses = mapped(
        lambda x, t, delta: (
            delta * abs(x - t) - delta * delta / 2 if abs(x - t) > delta else (x - t) ** 2 / 2
        ),
        *(x, target),
        attrs=(float(delta),),
    )
    return reduced(losses, x.size, reduction)


@kernels.grad("huber_loss")
def huber_loss_grad(dout: Array, x: Array, target: Array, *, reduction: str, delta: float) -> Gradients:
    g = reduced_adjoint(dout, x.size, reduction)
    dx = mapped(
        lambda x, t, g, delta: g * min(max(x - t, -delta), delta), x, target, g, attrs=(float(delta),)
    )
    return {"x": dx, "target": -dx}
