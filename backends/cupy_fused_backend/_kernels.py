"""Each op's launches. Arrays arrive C-contiguous and in their own dtype."""

import math

import numpy as np

from optest.backends._array_kernels import embedding as unfused
from optest.backends._families import Family
from optest.backends._precision import working_dtype
from optest.backends._types import Array, Gradients, Shape
from optest.backends.cupy_fused_backend._launching import Gpu

kernels = Family()

# A norm's gradient writes a row of column sums for each team. Fewer teams write less, and more hide latency.
_ROWS_FOR_A_TEAM, _MOST_SUMMING_TEAMS = 4, 2048


def _matrix(shape: Shape, axis: int = -1) -> tuple[int, int]:
    return math.prod(shape[:axis]), math.prod(shape[axis:])


@kernels.op("glu")
def glu(gpu: Gpu, x: Array, *, axis: int, shape: Shape) -> Array:
    out = gpu.empty(shape, x.dtype)
    gpu.run("glu", gpu.by_cells(*_matrix(shape, axis), x), x, out)
    return out


@kernels.grad("glu")
def glu_grad(gpu: Gpu, dout: Array, x: Array, *, axis: int, shape: Shape) -> Gradients:
    dx = gpu.empty(x.shape, x.dtype)
    gpu.run("glu_grad", gpu.by_cells(*_matrix(shape, axis), dout, x), dout, x, dx)
    return {"x": dx}


@kernels.op("swiglu")
def swiglu(gpu: Gpu, x: Array, y: Array) -> Array:
    out = gpu.empty(x.shape, x.dtype)
    gpu.run("swiglu", gpu.by_cells(1, x.size, x, y), x, y, out)
    return out


@kernels.grad("swiglu")
def swiglu_grad(gpu: Gpu, dout: Array, x: Array, y: Array) -> Gradients:
    dx, dy = gpu.empty(x.shape, x.dtype), gpu.empty(x.shape, x.dtype)
    gpu.run("swiglu_grad", gpu.by_cells(1, x.size, dout, x, y), dout, x, y, dx, dy)
    return {"x": dx, "y": dy}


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
    gpu.run(name, gpu.by_rows(*_matrix(out.shape), *inputs), *inputs, out)
    return out.swapaxes(axis, -1)


@kernels.op("layer_norm")
def layer_norm(gpu: Gpu, x: Array, weight: Array, bias: Array, *, eps: float) -> Array:
    return _normalise(gpu, "layer_norm", eps, x, weight, bias)


@kernels.grad("layer_norm")
def layer_norm_grad(gpu: Gpu, dout: Array, x: Array, weight: Array, bias: Array, *, eps: float) -> Gradients:
    return _normalise_grad(gpu, "layer_norm_grad", ("weight", "bias"), eps, dout, x, weight)


@kernels.op("rms_norm")
def rms_norm(gpu: Gpu, x: Array, weight: Array, *, eps: float) -> Array:
    return _normalise(gpu, "rms_norm", eps, x, weight)


@kernels.grad("rms_norm")
def rms_norm_grad(gpu: Gpu, dout: Array, x: Array, weight: Array, *, eps: float) -> Gradients:
    return _normalise_grad(gpu, "rms_norm_grad", ("weight",), eps, dout, x, weight)


def _normalise(gpu: Gpu, name: str, eps: float, x: Array, *vectors: Array) -> Array:
    out = gpu.empty(x.shape, x.dtype)
    gpu.run(name, gpu.by_rows(*_matrix(x.shape), x, *vectors), x, *vectors, out, float(eps))
    return out


def _normalise_grad(
    gpu: Gpu, name: str, vectors: tuple[str, ...], eps: float, dout: Array, x: Array, weight: Array
) -> Gradients:
    rows, width = _matrix(x.shape)
    most_teams = min(rows // _ROWS_FOR_A_TEAM + 1, _MOST_SUMMING_TEAMS)
    launch = gpu.by_rows(rows, width, dout, x, weight, most_teams=most_teams)
    dx = gpu.empty(x.shape, x.dtype)
    sums = gpu.xp.zeros((len(vectors), launch.teams, width), working_dtype(x.dtype))
    gpu.run(name, launch, dout, x, weight, dx, sums, float(eps))
    totals = sums.sum(axis=1)
    return {"x": dx} | {vector: totals[position] for position, vector in enumerate(vectors)}


@kernels.op("embedding", raw=True)
def embedding(
    gpu: Gpu, x: Array, weight: Array, *, padding_idx: int, max_norm: float | None, norm_type: float
) -> Array:
    if max_norm:
        unfused.embedding_renorm(gpu.xp, x, weight, max_norm=max_norm, norm_type=norm_type)
    table, width = gpu.contiguous(weight), weight.shape[1]
    out = gpu.empty((*x.shape, width), table.dtype)
    gpu.run("embedding", gpu.by_rows(x.size, width, table), _ids(x), table, out, int(padding_idx))
    return out


@kernels.grad("embedding", raw=True)
def embedding_grad(
    gpu: Gpu,
    dout: Array,
    x: Array,
    weight: Array,
    *,
    padding_idx: int,
    sparse: bool,
    scale_grad_by_freq: bool,
) -> Gradients:
    if sparse:
        return unfused.embedding_grad(
            gpu.xp, dout, x, weight, padding_idx=padding_idx, sparse=True, scale_grad_by_freq=False
        )
    ids, dout, dweight = _ids(x), gpu.contiguous(dout), gpu.empty(weight.shape, weight.dtype)
    uses = ids.argsort()
    bounds = gpu.xp.searchsorted(ids[uses], gpu.xp.arange(len(weight) + 1))
    attrs = int(padding_idx), int(scale_grad_by_freq)
    gpu.run("embedding_grad", gpu.by_rows(*dweight.shape, dout), dout, uses, bounds, dweight, *attrs)
    return {"weight": dweight}


def _ids(x: Array) -> Array:
    return x.astype(np.int64, order="C", copy=False).ravel()
