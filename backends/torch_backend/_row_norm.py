from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Table


def _fused_add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor, *, eps: float) -> tuple[Tensor, Tensor]:
    stream = x + residual
    return functional.rms_norm(stream, x.shape[-1:], weight, eps), stream


KERNELS: Table = {
    "layer_norm": lambda x, weight, bias, *, eps: functional.layer_norm(x, x.shape[-1:], weight, bias, eps),
    "rms_norm": lambda x, weight, *, eps: functional.rms_norm(x, x.shape[-1:], weight, eps),
    "fused_add_rms_norm": _fused_add_rms_norm,
}
