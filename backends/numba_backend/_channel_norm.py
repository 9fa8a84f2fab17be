"""Norms with a weight and a bias for each channel.

Loops see x as [samples, sets, channels of a set, area], and each set has one mean and one variance.
batch_norm has a set for each channel. group_norm has one sample, and a set for each group of each image.
"""

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.copies import store
from optest.backends.numba_backend._support.elementwise import mapped
from optest.backends.numba_backend._support.helpers import squares_about, sum_about
from optest.backends.numba_backend._support.layout import dense, folded, or_full

kernels = Family()


@kernels.op("group_norm", "instance_norm")
def group_norm(x: Array, weight: Array, bias: Array, *, grouped: Shape, eps: float) -> Array:
    sets = _group_sets(x, grouped)
    return _forward(x, sets, *_statistics(sets, None, None, eps), weight, bias)


@kernels.grad("group_norm", "instance_norm")
def group_norm_grad(
    dout: Array, x: Array, weight: Array, bias: Array, *, grouped: Shape, eps: float
) -> Gradients:
    sets = _group_sets(x, grouped)
    return _backward(dout, sets, *_statistics(sets, None, None, eps), weight, True)


def _group_sets(x: Array, grouped: Shape) -> Array:
    return folded(x.reshape(grouped), 0, 2, 3)


@kernels.op("batch_norm")
def batch_norm(x: Array, mean: Array, var: Array, weight: Array, bias: Array, *, eps: float) -> Array:
    sets = folded(x, 1, 2, 2)
    return _forward(x, sets, *_statistics(sets, mean, var, eps), weight, bias)


@kernels.grad("batch_norm")
def batch_norm_grad(
    dout: Array, x: Array, mean: Array, var: Array, weight: Array, bias: Array, *, eps: float
) -> Gradients:
    sets = folded(x, 1, 2, 2)
    return _backward(dout, sets, *_statistics(sets, mean, var, eps), weight, mean is None)


@kernels.op("batch_norm_training", raw=True)
def training(
    x: Array,
    running_mean: Array,
    running_var: Array,
    weight: Array,
    bias: Array,
    *,
    momentum: float,
    eps: float,
    inflation: float,
) -> Array:
    values, (mean, var) = dense(x), np.empty((2, x.shape[1]))
    _moments(folded(values, 1, 2), mean, var)
    for running, new in ((running_mean, mean), (running_var, inflation * var)):
        store(
            running,
            mapped(lambda new, old, share: old + share * (new - old), new, running, attrs=(float(momentum),)),
        )
    weight, bias = (None if one is None else dense(one) for one in (weight, bias))
    return batch_norm(values, mean, var, weight, bias, eps=eps).astype(x.dtype, copy=False)


@kernels.grad("batch_norm_training")
def training_grad(
    dout: Array, x: Array, running_mean: Array, running_var: Array, weight: Array, bias: Array, *, eps: float
) -> Gradients:
    return batch_norm_grad(dout, x, None, None, weight, bias, eps=eps)


def _statistics(sets: Array, mean: Array, var: Array, eps: float) -> tuple[Array, Array]:
    """Each set's mean, and the factor that gives it unit variance."""
    if mean is None:
        mean, var = np.empty((2, sets.shape[1]))
        _moments(folded(sets, 1, 2), mean, var)
    return dense(mean, np.float64), 1 / np.sqrt(dense(var, np.float64) + eps)


@compiled
def _moments(x: Array, means: Array, variances: Array) -> None:
    count = x.shape[0] * x.shape[2]
    for each in range(x.shape[1]):
        means[each], squares = x[0, each, 0] if count else 0.0, 0.0
        for _ in range(2 if x.itemsize == 8 else 1):  # As in mean_of, float64 is summed again about its mean.
            total = 0.0
            for sample in range(x.shape[0]):
                total += sum_about(x[sample, each], means[each])
            means[each] += total / count
        for sample in range(x.shape[0]):
            squares += squares_about(x[sample, each], means[each])
        variances[each] = squares / count if count else 1.0


def _forward(x: Array, sets: Array, means: Array, factors: Array, weight: Array, bias: Array) -> Array:
    out, channels = np.empty_like(sets), x.shape[1]
    _normalise(sets, means, factors, or_full(weight, channels, 1, x), or_full(bias, channels, 0, x), out)
    return out.reshape(x.shape)


@compiled
def _normalise(x: Array, means: Array, factors: Array, weight: Array, bias: Array, out: Array) -> None:
    samples, sets, members, area = x.shape
    for sample in range(samples):
        for each in range(sets):
            for member in range(members):
                channel = (each * members + member) % weight.size
                mean, gain, shift = means[each], factors[each] * weight[channel], bias[channel]
                for i in range(area):
                    out[sample, each, member, i] = (x[sample, each, member, i] - mean) * gain + shift


def _backward(dout: Array, sets: Array, means: Array, factors: Array, weight: Array, own: bool) -> Gradients:
    """`own` says that the statistics are x's own, and move with it."""
    channels = dout.shape[1]
    dx, (dweight, dbias) = np.empty_like(sets), np.zeros((2, channels))
    weight = or_full(weight, channels, 1, dout)
    _normalise_grad(dout.reshape(sets.shape), sets, means, factors, weight, own, dx, dweight, dbias)
    return {"x": dx.reshape(dout.shape), "weight": dweight.astype(dx.dtype), "bias": dbias.astype(dx.dtype)}


@compiled
def _normalise_grad(
    dout: Array,
    x: Array,
    means: Array,
    factors: Array,
    weight: Array,
    own: bool,
    dx: Array,
    dweight: Array,
    dbias: Array,
) -> None:
    samples, sets, members, area = x.shape
    for each in range(sets):
        mean, factor, shift, stretch = means[each], factors[each], 0.0, 0.0
        for plane in range(samples * members):
            sample, member = divmod(plane, members)
            channel = (each * members + member) % weight.size
            plain = scaled = 0.0
            for i in range(area):
                plain += dout[sample, each, member, i]
                scaled += dout[sample, each, member, i] * (x[sample, each, member, i] - mean) * factor
            dweight[channel] += scaled
            dbias[channel] += plain
            shift += weight[channel] * plain / (samples * members * area)
            stretch += weight[channel] * scaled * factor / (samples * members * area)
        for plane in range(samples * members):
            sample, member = divmod(plane, members)
            gain = np.float64(weight[(each * members + member) % weight.size])
            for i in range(area):
                through_statistics = shift + (x[sample, each, member, i] - mean) * stretch if own else 0.0
                dx[sample, each, member, i] = factor * (
                    dout[sample, each, member, i] * gain - through_statistics
                )
