import paddle

from optest.backends._adapter import Table, unsupported_if


def _qr(x: paddle.Tensor, *, mode: str) -> tuple[paddle.Tensor, ...]:
    is_completed = mode == "complete" and x.ndim > 1 and x.shape[-2] > x.shape[-1]
    unsupported_if(is_completed and not x.stop_gradient, "the complete QR of a tall matrix has no derivative")
    return tuple(paddle.linalg.qr(x, mode))


KERNELS: Table = {
    "cholesky": lambda x, *, upper: paddle.linalg.cholesky(x, upper),
    "qr": _qr,
    "svd": lambda x, *, full_matrices: tuple(paddle.linalg.svd(x, full_matrices)),
    "eigh": lambda x: tuple(paddle.linalg.eigh(x)),
}
