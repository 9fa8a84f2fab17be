"""Each norm scales deviations to unit size along some axes, then applies a weight and a bias."""

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import centred, mean_over, unbroadcast
from optest.backends._families import Family
from optest.backends._types import Array, Axes, Gradients, Shape

kernels = Family()


def _scaled(xp: Namespace, deviations: Array, axes: Axes, eps: float) -> tuple[Array, Array]:
    """The deviations at unit size, and the factor that took them there."""
    factor = 1 / xp.sqrt(mean_over(deviations * deviations, axes) + eps)
    return deviations * factor, factor


def _scaled_adjoint(g: Array, unit: Array, factor: Array, axes: Axes) -> Array:
    return factor * (g - unit * mean_over(g * unit, axes))


def _affine(unit: Array, weight: Array, bias: Array, shape: Shape) -> Array:
    out = unit if weight is None else unit * weight.reshape(shape)
    return out if bias is None else out + bias.reshape(shape)


def _affine_gradients(dout: Array, unit: Array, shape: Shape) -> Gradients:
    return {"weight": unbroadcast(dout * unit, shape).ravel(), "bias": unbroadcast(dout, shape).ravel()}


def _standardise(
    xp: Namespace, x: Array, weight: Array, bias: Array, axes: Axes, shape: Shape, eps: float
) -> Array:
    return _affine(_scaled(xp, centred(x, axes), axes, eps)[0], weight, bias, shape)


def _standardise_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, axes: Axes, shape: Shape, eps: float
) -> Gradients:
    unit, factor = _scaled(xp, centred(x, axes), axes, eps)
    g = _affine(dout, weight, None, shape)
    return {"x": _scaled_adjoint(g - mean_over(g, axes), unit, factor, axes)} | _affine_gradients(
        dout, unit, shape
    )


@kernels.op("layer_norm")
def layer_norm(xp: Namespace, x: Array, weight: Array, bias: Array, *, eps: float) -> Array:
    return _standardise(xp, x, weight, bias, (-1,), x.shape[-1:], eps)


@kernels.grad("layer_norm")
def layer_norm_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, bias: Array, *, eps: float
) -> Gradients:
    return _standardise_grad(xp, dout, x, weight, (-1,), x.shape[-1:], eps)


@kernels.op("rms_norm")
def rms_norm(xp: Namespace, x: Array, weight: Array, *, eps: float) -> Array:
    return _affine(_scaled(xp, x, (-1,), eps)[0], weight, None, x.shape[-1:])


@kernels.grad("rms_norm")
def rms_norm_grad(xp: Namespace, dout: Array, x: Array, weight: Array, *, eps: float) -> Gradients:
    unit, factor = _scaled(xp, x, (-1,), eps)
    dx = _scaled_adjoint(_affine(dout, weight, None, x.shape[-1:]), unit, factor, (-1,))
    return {"x": dx, "weight": unbroadcast(dout * unit, x.shape[-1:])}


@kernels.op("group_norm")
def group_norm(xp: Namespace, x: Array, weight: Array, bias: Array, *, grouped: Shape, eps: float) -> Array:
    return _standardise(xp, x.reshape(grouped), weight, bias, (2, 3), (*grouped[1:3], 1), eps).reshape(
        x.shape
    )


@kernels.grad("group_norm")
def group_norm_grad(
    xp: Namespace, dout: Array, x: Array, weight: Array, bias: Array, *, grouped: Shape, eps: float
) -> Gradients:
    channels = (*grouped[1:3], 1)
    gradients = _standardise_grad(
        xp, dout.reshape(grouped), x.reshape(grouped), weight, (2, 3), channels, eps
    )
    return gradients | {"x": gradients["x"].reshape(x.shape)}


@kernels.op("batch_norm")
def batch_norm(
    xp: Namespace, x: Array, mean: Array, var: Array, weight: Array, bias: Array, *, planes: Shape, eps: float
) -> Array:
    channels = (planes[1], 1)
    if mean is None:
        return _standardise(xp, x.reshape(planes), weight, bias, (0, 2), channels, eps).reshape(x.shape)
    unit = (x.reshape(planes) - mean[:, None]) / xp.sqrt(var + eps)[:, None]
    return _affine(unit, weight, bias, channels).reshape(x.shape)


@kernels.grad("batch_norm")
def batch_norm_grad(
    xp: Namespace,
    dout: Array,
    x: Array,
    mean: Array,
    var: Array,
    weight: Array,
    bias: Array,
    *,
    planes: Shape,
    eps: float,
) -> Gradients:
    channels, dout = (planes[1], 1), dout.reshape(planes)
    if mean is None:
        gradients = _standardise_grad(xp, dout, x.reshape(planes), weight, (0, 2), channels, eps)
    else:
        spread = xp.sqrt(var + eps)[:, None]
        unit = (x.reshape(planes) - mean[:, None]) / spread
        gradients = {"x": _affine(dout, weight, None, channels) / spread} | _affine_gradients(
            dout, unit, channels
        )
    return gradients | {"x": gradients["x"].reshape(x.shape)}
