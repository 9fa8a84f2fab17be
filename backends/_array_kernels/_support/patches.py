"""An image as patches, [batch, channels, *taps along each axis, *stops along each axis], and the way back."""

from operator import mul

from optest.backends._array_kernels import Namespace
from optest.backends._types import Array, Shape
from optest.backends._windows import Sweep, Window


def patch_shape(window: Window) -> Shape:
    """That of the patches of one plane."""
    return (*(axis.taps for axis in window), *(axis.stops for axis in window))


def patches_of(xp: Namespace, image: Array, window: Window, fill: float = 0) -> Array:
    padded = xp.full((*image.shape[:2], *(axis.padded_size for axis in window)), fill, image.dtype)
    padded[(..., *map(_unpadded, window))] = image
    steps = (*(axis.dilation for axis in window), *(axis.stride for axis in window))
    strides = (*padded.strides[:2], *map(mul, 2 * padded.strides[2:], steps))
    return xp.lib.stride_tricks.as_strided(padded, (*image.shape[:2], *patch_shape(window)), strides)


def image_of(xp: Namespace, patches: Array, window: Window) -> Array:
    """Patches added up where they overlap: the adjoint of patches_of."""
    rank = len(window)
    for done, axis in enumerate(window):  # Each axis that is done goes to the front.
        patches = _overlapped(xp, xp.moveaxis(patches, (done + 2, rank + 2), (0, 1)), axis)
    return patches.transpose(rank, rank + 1, *reversed(range(rank))).copy()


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
