"""Each norm scales deviations to unit size along some axes, then applies a weight and a bias."""

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import centred, mean_over, unbroadcast
from optest.backends._types import Array, Axes, Gradients, Shape


def scaled(xp: Namespace, deviations: Array, axes: Axes, eps: float) -> tuple[Array, Array]:
    """The deviations at unit size, and the factor that took them there."""
    factor = 1 / xp.sqrt(mean_over(deviations * deviations, axes) + eps)
    return deviations * factor, factor


def scaled_adjoint(g: Array, unit: Array, factor: Array, axes: Axes) -> Array:
    return factor * (g - unit * mean_over(g * unit, axes))


def affine(unit: Array, weight: Array, bias: Array, shape: Shape) -> Array:
    out = unit if weight is None else unit * weight.reshape(shape)
    return out if bias is None else out + bias.reshape(shape)


def affine_gradients(dout: Array, unit: Array, shape: Shape) -> Gradients:
    return {"weight": unbroadcast(dout * unit, shape).ravel(), "bias": unbroadcast(dout, shape).ravel()}


def standardise(
    xp: Namespace, x: Array, weight: Array, bias: Array, axes: Axes, shape: Shape, eps: float
) -> Array:
    return affine(scaled(xp, centred(x, axes), axes, eps)[0], weight, bias, shape)


def standardise_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, axes: Axes, shape: Shape, eps: float
) -> Gradients:
    unit, factor = scaled(xp, centred(x, axes), axes, eps)
    g = affine(dout, weight, None, shape)
    return {"x": scaled_adjoint(g - mean_over(g, axes), unit, factor, axes)} | affine_gradients(
        dout, unit, shape
    )
