from optest.backends._families import Family
from optest.backends._types import Array, Gradients, Shape
from optest.backends.cupy_fused_backend._launch import Gpu, matrix

kernels = Family()


@kernels.op("glu")
def glu(gpu: Gpu, x: Array, *, axis: int, shape: Shape) -> Array:
    out = gpu.empty(shape, x.dtype)
    gpu.run("glu", gpu.by_cells(*matrix(shape, axis), x), x, out)
    return out


@kernels.grad("glu")
def glu_grad(gpu: Gpu, dout: Array, x: Array, *, axis: int, shape: Shape) -> Gradients:
    dx = gpu.empty(x.shape, x.dtype)
    gpu.run("glu_grad", gpu.by_cells(*matrix(shape, axis), dout, x), dout, x, dx)
    return {"x": dx}


@kernels.op("swiglu")
def swiglu(gpu: Gpu, x: Array, y: Array) -> Array:
    return _gated(gpu, "swiglu", x, y)


@kernels.grad("swiglu")
def swiglu_grad(gpu: Gpu, dout: Array, x: Array, y: Array) -> Gradients:
    return _gated_grad(gpu, "swiglu_grad", dout, x, y)


@kernels.op("geglu")
def geglu(gpu: Gpu, x: Array, y: Array, *, approximate: str) -> Array:
    return _gated(gpu, "geglu", x, y, int(approximate == "tanh"))


@kernels.grad("geglu")
def geglu_grad(gpu: Gpu, dout: Array, x: Array, y: Array, *, approximate: str) -> Gradients:
    return _gated_grad(gpu, "geglu_grad", dout, x, y, int(approximate == "tanh"))


def _gated(gpu: Gpu, name: str, x: Array, y: Array, *attrs: int) -> Array:
    out = gpu.empty(x.shape, x.dtype)
    gpu.run(name, gpu.by_cells(1, x.size, x, y), x, y, out, *attrs)
    return out


def _gated_grad(gpu: Gpu, name: str, dout: Array, x: Array, y: Array, *attrs: int) -> Gradients:
    dx, dy = gpu.empty(x.shape, x.dtype), gpu.empty(x.shape, x.dtype)
    gpu.run(name, gpu.by_cells(1, x.size, dout, x, y), dout, x, y, dx, dy, *attrs)
    return {"x": dx, "y": dy}
