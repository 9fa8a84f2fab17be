from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends._windows import Window
from optest.backends.numba_backend._support.patches import columns_of, image_of

kernels = Family()


@kernels.op("unfold")
def unfold(x: Array, *, window: Window) -> Array:
    return columns_of(x, window)


@kernels.grad("unfold")
def unfold_grad(dout: Array, x: Array, *, window: Window) -> Gradients:
    return {"x": image_of(dout, window)}


@kernels.op("fold")
def fold(x: Array, *, window: Window) -> Array:
    return image_of(x, window)


@kernels.grad("fold")
def fold_grad(dout: Array, x: Array, *, window: Window) -> Gradients:
    return {"x": columns_of(dout, window)}
