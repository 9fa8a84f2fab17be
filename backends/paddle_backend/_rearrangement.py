import paddle
from paddle import Tensor
from paddle.nn import functional

from optest.backends._adapter import Axis, Kernel, Pair, Table, unsupported_if


def _repeat_interleave(x: Tensor, repeats: Tensor, *, axis: int | None) -> Tensor:
    """Paddle takes one count for all as a number."""
    is_one = repeats.shape in ([], [1]) and not repeats.is_floating_point()
    unsupported_if(is_one and not paddle.in_dynamic_mode(), "a graph cannot read a count from a tensor")
    unsupported_if(is_one and repeats.item() == 0, "Paddle's one count must be positive")
    return paddle.repeat_interleave(x, int(repeats.item()) if is_one else repeats, axis)


def _roll(x: Tensor, *, shift: Pair, axis: Axis) -> Tensor:
    shifts = (shift,) * len(axis) if isinstance(shift, int) and isinstance(axis, tuple) else shift
    return paddle.roll(x, shifts, axis)


def _on_images(shuffle: Kernel, x: Tensor, factor: int) -> Tensor:
    unsupported_if(x.ndim == 3 or x.ndim > 4, "Paddle's images have one batch axis")
    return shuffle(x, factor)


KERNELS: Table = {
    "stack": lambda xs, *, axis: paddle.stack(xs, axis),
    "tile": lambda x, *, repetitions: paddle.tile(x, list(repetitions)),
    "repeat_interleave": _repeat_interleave,
    "roll": _roll,
    "pixel_shuffle": lambda x, *, upscale_factor: _on_images(functional.pixel_shuffle, x, upscale_factor),
    "pixel_unshuffle": lambda x, *, downscale_factor: _on_images(
        functional.pixel_unshuffle, x, downscale_factor
    ),
}

UNORDERED = ["repeat_interleave"]
