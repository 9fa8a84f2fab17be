import paddle
from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Table, unsupported_if


def _slice(x: Tensor, *, axis: int, start: int | None, stop: int | None, step: int) -> Tensor:
    parts = [slice(None)] * x.ndim
    parts[axis] = slice(start, stop, step)
    return x[tuple(parts)]


def _pad(x: Tensor, *, widths: tuple[int, ...], mode: str, value: float) -> Tensor:
    if mode == "constant":
        unsupported_if(min(widths, default=0) < 0, "Paddle's padding does not crop")
        return functional.pad(x, list(widths), mode, value)
    unsupported_if(not 3 <= x.ndim <= 5 or any(widths[:4]), f"{mode} padding takes [N, C, one to three axes]")
    last_first = [width for at in range(len(widths) - 2, 2, -2) for width in widths[at : at + 2]]
    return functional.pad(x, last_first, mode)


KERNELS: Table = {
    "reshape": lambda x, *, shape: paddle.reshape(x, list(shape)),
    "transpose": lambda x, *, perm: paddle.transpose(x, list(perm)),
    "broadcast_to": lambda x, *, shape: paddle.broadcast_to(x, list(shape)),
    "flip": lambda x, *, axis: paddle.flip(x, list(range(x.ndim)) if axis is None else axis),
    "slice": _slice,
    "pad": _pad,
    "tril": lambda x, *, diagonal: paddle.tril(x, diagonal),
    "concat": lambda xs, *, axis: paddle.concat(xs, axis),
    "split": lambda x, *, sections, axis: list(paddle.split(x, list(sections), axis)),
    "triu": lambda x, *, diagonal: paddle.triu(x, diagonal),
}

UNORDERED = ["pad"]
