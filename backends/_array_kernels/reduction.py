import math
from typing import TypeAlias

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import (
    centred,
    merged,
    peak,
    products_before,
    softmax,
    total_dtype,
)
from optest.backends._families import Family
from optest.backends._rules import Plan, computable, inexact, normal_axes, ordered, require, rule
from optest.backends._types import Array, Axes, Gradients, Shape

kernels = Family()

Axis: TypeAlias = int | tuple[int, ...] | None


def _as_rows(xp: Namespace, x: Array, axes: Axes) -> Array:
    """x with the reduced axes made one, and put last."""
    return merged(xp.moveaxis(x, axes, tuple(range(-len(axes), 0))), x.ndim - len(axes), x.ndim)


@rule("sum", "prod")
def total_rule(x: Array, *, axis: Axis, keepdims: bool) -> Plan:
    """`shape` is the output's, `kept` is that shape under keepdims, and `count` terms make each element."""
    computable(x=x)
    axes = tuple(sorted(normal_axes(axis, x.ndim)))
    kept = tuple(1 if each in axes else extent for each, extent in enumerate(x.shape))
    dropped = tuple(extent for each, extent in enumerate(x.shape) if each not in axes)
    count = math.prod(x.shape[each] for each in axes)
    return {"axes": axes, "kept": kept, "shape": kept if keepdims else dropped, "count": count}


@kernels.op("sum")
def total(xp: Namespace, x: Array, *, axes: Axes, keepdims: bool) -> Array:
    return x.sum(axes, total_dtype(xp, x), keepdims=keepdims)


@kernels.grad("sum")
def total_grad(xp: Namespace, dout: Array, x: Array, *, kept: Shape) -> Gradients:
    return {"x": xp.broadcast_to(dout.reshape(kept), x.shape).copy()}


@rule("mean", "logsumexp")
def inexact_rule(x: Array, *, axis: Axis, keepdims: bool) -> Plan:
    inexact(x=x)
    return total_rule(x, axis=axis, keepdims=keepdims)


@kernels.op("mean")
def mean(xp: Namespace, x: Array, *, axes: Axes, keepdims: bool, count: int) -> Array:
    return x.sum(axes, keepdims=keepdims) / count


@kernels.grad("mean")
def mean_grad(xp: Namespace, dout: Array, x: Array, *, kept: Shape, count: int) -> Gradients:
    return total_grad(xp, dout / count, x, kept=kept)


@kernels.op("prod")
def prod(xp: Namespace, x: Array, *, axes: Axes, keepdims: bool) -> Array:
    return x.prod(axes, total_dtype(xp, x), keepdims=keepdims)


@kernels.grad("prod", unordered=True)
def prod_grad(xp: Namespace, dout: Array, x: Array, *, axes: Axes, kept: Shape) -> Gradients:
    rows, last = _as_rows(xp, x, axes), tuple(range(-len(axes), 0))
    others = products_before(xp, rows) * products_before(xp, rows[..., ::-1])[..., ::-1]
    others = others.reshape(rows.shape[:-1] + tuple(x.shape[axis] for axis in axes))
    return {"x": dout.reshape(kept) * xp.moveaxis(others, last, axes)}


@rule("max", "min", "argmax", "argmin")
def extreme_rule(x: Array, *, axis: Axis, keepdims: bool) -> Plan:
    ordered(x=x)
    plan = total_rule(x, axis=axis, keepdims=keepdims)
    require(plan["count"] > 0, f"there is nothing to choose from along axis {axis} of shape {x.shape}")
    return plan


@kernels.op("max")
def largest(xp: Namespace, x: Array, *, axes: Axes, keepdims: bool) -> Array:
    return x.max(axes, keepdims=keepdims)


@kernels.op("min")
def least(xp: Namespace, x: Array, *, axes: Axes, keepdims: bool) -> Array:
    return x.min(axes, keepdims=keepdims)


@kernels.grad("max", "min")
def extreme_grad(
    xp: Namespace, dout: Array, x: Array, *, axes: Axes, kept: Shape, outputs: Array
) -> Gradients:
    hits = (x == outputs.reshape(kept).astype(x.dtype)) | xp.isnan(x)
    return {"x": xp.where(hits, dout.reshape(kept) / hits.sum(axes, keepdims=True).astype(x.dtype), 0)}


@kernels.op("argmax")
def argmax(xp: Namespace, x: Array, *, axes: Axes, shape: Shape) -> Array:
    return _as_rows(xp, x, axes).argmax(-1).astype(xp.int64).reshape(shape)


@kernels.op("argmin")
def argmin(xp: Namespace, x: Array, *, axes: Axes, shape: Shape) -> Array:
    return _as_rows(xp, x, axes).argmin(-1).astype(xp.int64).reshape(shape)


@kernels.op("logsumexp")
def logsumexp(xp: Namespace, x: Array, *, axes: Axes, shape: Shape) -> Array:
    top = peak(x, axes)
    shift = xp.where(xp.isfinite(top), top, 0)
    return (shift + xp.log(xp.exp(x - shift).sum(axes, keepdims=True))).reshape(shape)


@kernels.grad("logsumexp")
def logsumexp_grad(xp: Namespace, dout: Array, x: Array, *, axes: Axes, kept: Shape) -> Gradients:
    return {"x": dout.reshape(kept) * softmax(xp, x, axes)}


@rule("var", "std")
def var_rule(x: Array, *, axis: Axis, keepdims: bool, correction: float) -> Plan:
    plan = inexact_rule(x, axis=axis, keepdims=keepdims)
    freedom = float(plan["count"] - correction)
    return plan | {"freedom": freedom if freedom > 0 else math.nan}


@kernels.op("var")
def var(xp: Namespace, x: Array, *, axes: Axes, keepdims: bool, freedom: float) -> Array:
    deviations = centred(x, axes)
    return (deviations * deviations.conj()).real.sum(axes, keepdims=keepdims) / freedom


@kernels.grad("var")
def var_grad(xp: Namespace, dout: Array, x: Array, *, axes: Axes, kept: Shape, freedom: float) -> Gradients:
    return {"x": dout.reshape(kept) * (2 / freedom) * centred(x, axes).conj()}


@kernels.op("std")
def std(xp: Namespace, x: Array, *, axes: Axes, keepdims: bool, freedom: float) -> Array:
    return xp.sqrt(var(xp, x, axes=axes, keepdims=keepdims, freedom=freedom))


@kernels.grad("std")
def std_grad(xp: Namespace, dout: Array, x: Array, *, axes: Axes, kept: Shape, freedom: float) -> Gradients:
    spread = std(xp, x, axes=axes, keepdims=True, freedom=freedom)
    dvar = xp.where(spread == 0, 0, dout.reshape(kept) / (2 * spread))
    return var_grad(xp, dvar, x, axes=axes, kept=kept, freedom=freedom)
