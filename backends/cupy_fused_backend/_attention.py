from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.cupy_fused_backend._launch import Gpu, indices, matrix

kernels = Family()


@kernels.op("rope", raw=True)
def rope(gpu: Gpu, x: Array, cos: Array, sin: Array, positions: Array = None, *, interleaved: bool) -> Array:
    return _rotate(gpu, 1.0, interleaved, positions, x, cos, sin)


@kernels.grad("rope", raw=True)  # x is not read, so a strided one is not worth copying.
def rope_grad(
    gpu: Gpu, dout: Array, x: Array, cos: Array, sin: Array, positions: Array = None, *, interleaved: bool
) -> Gradients:
    return {"x": _rotate(gpu, -1.0, interleaved, positions, dout, cos, sin)}


def _rotate(gpu: Gpu, direction: float, interleaved: bool, positions: Array, *arrays: Array) -> Array:
    x, cos, sin = (gpu.contiguous(array) for array in arrays)
    out, (rows, width) = gpu.empty(x.shape, x.dtype), matrix(x.shape)
    launch = gpu.by_cells(rows, width // 2, x, cos, sin)
    table_rows = None if positions is None else indices(positions)
    gpu.run("rope", launch, x, cos, sin, table_rows, out, *x.shape[1:3], int(interleaved), direction)
    return out
