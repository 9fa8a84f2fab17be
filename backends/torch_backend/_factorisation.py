import torch
from torch.autograd import forward_ad

from optest.backends._adapter import Table, unsupported_if


def _qr(x: torch.Tensor, *, mode: str) -> tuple[torch.Tensor, ...]:
    is_differentiated = x.requires_grad or forward_ad.unpack_dual(x).tangent is not None
    is_completed = mode == "complete" and x.ndim > 1 and x.shape[-2] > x.shape[-1]
    unsupported_if(is_differentiated and is_completed, "the complete QR of a tall matrix has no derivative")
    return tuple(torch.linalg.qr(x, mode))


KERNELS: Table = {
    "cholesky": lambda x, *, upper: torch.linalg.cholesky(x, upper=upper),
    "qr": _qr,
    "svd": lambda x, *, full_matrices: tuple(torch.linalg.svd(x, full_matrices)),
    "eigh": lambda x: tuple(torch.linalg.eigh(x)),
}
