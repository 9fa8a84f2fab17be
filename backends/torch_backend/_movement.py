import torch
from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Axis, Table, unsupported_if


def _flip(x: Tensor, *, axis: Axis) -> Tensor:
    return x.flip(tuple(range(x.ndim)) if axis is None else axis)


def _slice(x: Tensor, *, axis: int, start: int | None, stop: int | None, step: int) -> Tensor:
    unsupported_if(step < 0, "PyTorch has no negative steps")
    return torch.ops.aten.slice(x, axis, start, stop, step)


def _pad(x: Tensor, *, widths: tuple[int, ...], mode: str, value: float) -> Tensor:
    pairs = [widths[start : start + 2] for start in range(0, len(widths), 2)]
    if mode == "constant":
        return functional.pad(x, sum(reversed(pairs), ()), mode, value)
    # The other modes pad the last one to three axes, which must follow one or two others.
    while len(pairs) > 1 and pairs[0] == (0, 0):
        pairs.pop(0)
    unsupported_if(not 1 <= len(pairs) <= 3, f"{mode} padding takes one to three axes")
    split = x.ndim - len(pairs)
    batch = x if split in (1, 2) else x[None] if split == 0 else x.flatten(0, split - 2)
    if 0 in x.shape[:split]:  # Only the batch may be empty, not the channels.
        batch = x.reshape(0, 1, *x.shape[split:])
    padded = functional.pad(batch, sum(reversed(pairs), ()), mode)
    return padded.reshape(x.shape[:split] + padded.shape[-len(pairs) :])


KERNELS: Table = {
    "reshape": lambda x, *, shape: x.reshape(shape),
    "transpose": lambda x, *, perm: x.permute(perm),
    "broadcast_to": lambda x, *, shape: x.broadcast_to(shape),
    "flip": _flip,
    "slice": _slice,
    "pad": _pad,
    "tril": lambda x, *, diagonal: x.tril(diagonal),
    "concat": lambda xs, *, axis: torch.cat(xs, axis),
    "split": lambda x, *, sections, axis: list(x.split(list(sections), axis)),
    "triu": lambda x, *, diagonal: x.triu(diagonal),
}

UNORDERED = ["pad"]
