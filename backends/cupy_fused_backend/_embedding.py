from optest.backends._array_kernels import embedding as unfused
from optest.backends._families import Family
from optest.backends._types import Array, Gradients
from optest.backends.cupy_fused_backend._launch import Gpu, indices

kernels = Family()


@kernels.op("embedding", raw=True)
def embedding(
    gpu: Gpu, x: Array, weight: Array, *, padding_idx: int, max_norm: float | None, norm_type: float
) -> Array:
    if max_norm:
        unfused.embedding_renorm(gpu.xp, x, weight, max_norm=max_norm, norm_type=norm_type)
    table, width = gpu.contiguous(weight), weight.shape[1]
    out = gpu.empty((*x.shape, width), table.dtype)
    gpu.run("embedding", gpu.by_rows(x.size, width, table), indices(x), table, out, int(padding_idx))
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
    ids, dout, dweight = indices(x), gpu.contiguous(dout), gpu.empty(weight.shape, weight.dtype)
    uses = ids.argsort()
    bounds = gpu.xp.searchsorted(ids[uses], gpu.xp.arange(len(weight) + 1))
    attrs = int(padding_idx), int(scale_grad_by_freq)
    gpu.run("embedding_grad", gpu.by_rows(*dweight.shape, dout), dout, uses, bounds, dweight, *attrs)
    return {"weight": dweight}
