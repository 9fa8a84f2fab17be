from optest.backends._families import Family
from optest.backends._precision import working_dtype
from optest.backends._types import Array, Gradients
from optest.backends.cupy_fused_backend._launch import Gpu, matrix

kernels = Family()

# A norm's gradient writes a row of column sums for each team. Fewer teams write less, and more hide latency.
_ROWS_FOR_A_TEAM, _MOST_SUMMING_TEAMS = 4, 2048


@kernels.op("layer_norm")
def layer_norm(gpu: Gpu, x: Array, weight: Array, bias: Array, *, eps: float) -> Array:
    return _normalise(gpu, "layer_norm", eps, x, weight, bias)


@kernels.grad("layer_norm")
def layer_norm_grad(gpu: Gpu, dout: Array, x: Array, weight: Array, bias: Array, *, eps: float) -> Gradients:
    return _normalise_grad(gpu, "layer_norm_grad", ["x"], ["weight", "bias"], eps, dout, x, weight)


@kernels.op("rms_norm")
def rms_norm(gpu: Gpu, x: Array, weight: Array, *, eps: float) -> Array:
    return _normalise(gpu, "rms_norm", eps, x, weight)


@kernels.grad("rms_norm")
def rms_norm_grad(gpu: Gpu, dout: Array, x: Array, weight: Array, *, eps: float) -> Gradients:
    return _normalise_grad(gpu, "rms_norm_grad", ["x"], ["weight"], eps, dout, x, weight)


@kernels.op("fused_add_rms_norm")
def fused_add_rms_norm(
    gpu: Gpu, x: Array, residual: Array, weight: Array, *, eps: float
) -> tuple[Array, Array]:
    inputs, outputs = (x, residual, weight), (gpu.empty(x.shape, x.dtype), gpu.empty(x.shape, x.dtype))
    gpu.run("fused_add_rms_norm", gpu.by_rows(*matrix(x.shape), *inputs), *inputs, *outputs, float(eps))
    return outputs


@kernels.grad("fused_add_rms_norm")
def fused_add_rms_norm_grad(
    gpu: Gpu, dout: tuple[Array, Array], x: Array, residual: Array, weight: Array, *, eps: float
) -> Gradients:
    inputs = *dout, x, residual, weight
    return _normalise_grad(gpu, "fused_add_rms_norm_grad", ["x", "residual"], ["weight"], eps, *inputs)


def _normalise(gpu: Gpu, name: str, eps: float, x: Array, *vectors: Array) -> Array:
    out = gpu.empty(x.shape, x.dtype)
    gpu.run(name, gpu.by_rows(*matrix(x.shape), x, *vectors), x, *vectors, out, float(eps))
    return out


def _normalise_grad(
    gpu: Gpu, name: str, matrices: list[str], vectors: list[str], eps: float, *inputs: Array
) -> Gradients:
    """`matrices` and `vectors` name the gradients that the kernel writes. `inputs` start with a cotangent."""
    shape, dtype = inputs[0].shape, inputs[0].dtype
    rows, width = matrix(shape)
    most_teams = min(rows // _ROWS_FOR_A_TEAM + 1, _MOST_SUMMING_TEAMS)
    launch = gpu.by_rows(rows, width, *inputs, most_teams=most_teams)
    gradients = {each: gpu.empty(shape, dtype) for each in matrices}
    sums = gpu.xp.zeros((len(vectors), launch.teams, width), working_dtype(dtype))
    gpu.run(name, launch, *inputs, *gradients.values(), sums, float(eps))
    totals = sums.sum(axis=1)
    return gradients | {vector: totals[position] for position, vector in enumerate(vectors)}
