import torch
from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Axis, Pair, Table


def _roll(x: Tensor, *, shift: Pair, axis: Axis) -> Tensor:
    shifts = (shift,) * len(axis) if isinstance(shift, int) and isinstance(axis, tuple) else shift
    return x.roll(shifts, () if axis is None else axis)


KERNELS: Table = {
    "stack": lambda xs, *, axis: torch.stack(xs, axis),
    "tile": lambda x, *, repetitions: torch.tile(x, repetitions),
    "repeat_interleave": lambda x, repeats, *, axis: x.repeat_interleave(repeats, axis),
    "roll": _roll,
    "pixel_shuffle": lambda x, *, upscale_factor: functional.pixel_shuffle(x, upscale_factor),
    "pixel_unshuffle": lambda x, *, downscale_factor: functional.pixel_unshuffle(x, downscale_factor),
}

UNORDERED = ["repeat_interleave"]
