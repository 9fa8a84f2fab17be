"""Norms over the last axis."""

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import unbroadcast
from optest.backends._array_kernels._support.norms import (
    affine,
    scaled,
    scaled_adjoint,
    standardise,
    standardise_grad,
)
from optest.backends._families import Family
from optest.backends._rules import floating, has_shape, inexact, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("layer_norm")
def layer_norm_rule(x: Array, weight: Array, bias: Array, *, eps: float) -> None:
    floating(x=x, weight=weight, bias=bias)
    _check_rows(x, weight=weight, bias=bias)


def _check_rows(x: Array, **vectors: Array) -> None:
    require(x.ndim > 0, "x must have an axis to normalise")
    has_shape(x.shape[-1:], **vectors)


@kernels.op("layer_norm")
def layer_norm(xp: Namespace, x: Array, weight: Array, bias: Array, *, eps: float) -> Array:
    return standardise(xp, x, weight, bias, (-1,), x.shape[-1:], eps)


@kernels.grad("layer_norm")
def layer_norm_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, bias: Array, *, eps: float
) -> Gradients:
    return standardise_grad(xp, dout, x, weight, (-1,), x.shape[-1:], eps)


@rule("rms_norm")
def rms_norm_rule(x: Array, weight: Array, *, eps: float) -> None:
    inexact(x=x, weight=weight)
    _check_rows(x, weight=weight)


@kernels.op("rms_norm")
def rms_norm(xp: Namespace, x: Array, weight: Array, *, eps: float) -> Array:
    return affine(scaled(xp, x, (-1,), eps)[0], weight, None, x.shape[-1:])


@kernels.grad("rms_norm")
def rms_norm_grad(xp: Namespace, dout: Array, x: Array, weight: Array, *, eps: float) -> Gradients:
    unit, factor = scaled(xp, x, (-1,), eps)
    dx = scaled_adjoint(affine(dout, weight, None, x.shape[-1:]), unit, factor, (-1,))
    return {"x": dx, "weight": unbroadcast(dout * unit, x.shape[-1:])}


@rule("fused_add_rms_norm")
def fused_add_rms_norm_rule(x: Array, residual: Array, weight: Array, *, eps: float) -> None:
    floating(x=x, residual=residual, weight=weight)
    has_shape(x.shape, residual=residual)
    _check_rows(x, weight=weight)


@kernels.op("fused_add_rms_norm")
def fused_add_rms_norm(
    xp: Namespace, x: Array, residual: Array, weight: Array, *, eps: float
) -> tuple[Array, Array]:
    stream = x + residual
    return rms_norm(xp, stream, weight, eps=eps), stream


@kernels.grad("fused_add_rms_norm")
def fused_add_rms_norm_grad(
    xp: Namespace, dout: tuple[Array, Array], x: Array, residual: Array, weight: Array, *, eps: float
) -> Gradients:
    of_norm = rms_norm_grad(xp, dout[0], x + residual, weight, eps=eps)
    dstream = of_norm["x"] + dout[1]
    return {"x": dstream, "residual": dstream.copy(), "weight": of_norm["weight"]}
