"""An image as patches, [batch, channels, row taps, column taps, rows, columns], and the way back."""

from optest.backends._array_kernels import Namespace
from optest.backends._types import Array
from optest.backends._windows import Sweep, Window


def patches_of(xp: Namespace, image: Array, window: Window, fill: float = 0) -> Array:
    padded = xp.full((*image.shape[:2], *(axis.padded_size for axis in window)), fill, image.dtype)
    padded[(..., *map(_unpadded, window))] = image
    batch, channel, row, column = padded.strides
    down, across = window
    shape = (*image.shape[:2], down.taps, across.taps, down.stops, across.stops)
    strides = (
        batch,
        channel,
        row * down.dilation,
        column * across.dilation,
        row * down.stride,
        column * across.stride,
    )
    return xp.lib.stride_tricks.as_strided(padded, shape, strides)


def image_of(xp: Namespace, patches: Array, window: Window) -> Array:
    """Patches added up where they overlap: the adjoint of patches_of."""
    down, across = window
    rows = _overlapped(xp, patches.transpose(2, 4, 0, 1, 3, 5), down)
    return _overlapped(xp, rows.transpose(3, 4, 0, 1, 2), across).transpose(2, 3, 1, 0).copy()


def _overlapped(xp: Namespace, pieces: Array, axis: Sweep) -> Array:
    """[taps, stops, ...] added into [size, ...], looping over whichever of the two is shorter."""
    total = xp.zeros((axis.padded_size, *pieces.shape[2:]), pieces.dtype)
    jump, step = axis.dilation, axis.stride
    if axis.taps > axis.stops:
        pieces, jump, step = pieces.swapaxes(0, 1), step, jump
    for number in range(len(pieces)):
        reached = total[number * jump :: step][: pieces.shape[1]]
        reached += pieces[number]
    return total[_unpadded(axis)]


def _unpadded(axis: Sweep) -> slice:
    return slice(axis.padding, axis.padding + axis.size)
