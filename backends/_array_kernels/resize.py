from collections.abc import Iterable

from optest.backends._arguments.resizing import Blend
from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.segments import summed_along
from optest.backends._families import Family
from optest.backends._types import Array, Gradients

kernels = Family()


@kernels.op("adaptive_avg_pool2d", "interpolate", unordered=True)
def resize(xp: Namespace, x: Array, *, blends: Iterable[Blend]) -> Array:
    for axis, blend in enumerate(blends, 2):
        weights = xp.asarray(blend.weights.astype(x.dtype))
        terms = x.take(xp.asarray(blend.sources), axis) * (weights[:, None] if axis == 2 else weights)
        x = summed_along(xp, blend.new, xp.asarray(blend.targets), terms, axis)
    return x


@kernels.grad("adaptive_avg_pool2d", "interpolate", unordered=True)
def resize_grad(xp: Namespace, dout: Array, x: Array, *, blends: Iterable[Blend]) -> Gradients:
    return {"x": resize(xp, dout, blends=map(Blend.transposed, blends))}
