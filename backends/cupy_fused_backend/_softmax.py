from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.cupy_fused_backend._launch import Gpu, matrix

kernels = Family()


@kernels.op("softmax")
def softmax(gpu: Gpu, x: Array, *, axis: int) -> Array:
    return _along(gpu, "softmax", axis, x)


@kernels.grad("softmax")
def softmax_grad(gpu: Gpu, dout: Array, x: Array, *, axis: int) -> Gradients:
    return {"x": _along(gpu, "softmax_grad", axis, dout, x)}


def _along(gpu: Gpu, name: str, axis: int, *arrays: Array) -> Array:
    """Any axis but the last costs a transposing copy of each input."""
    inputs = [gpu.contiguous(array.swapaxes(axis, -1)) for array in arrays]
    out = gpu.empty(inputs[0].shape, inputs[0].dtype)
    gpu.run(name, gpu.by_rows(*matrix(out.shape), *inputs), *inputs, out)
    return out.swapaxes(axis, -1)
