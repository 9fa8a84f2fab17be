"""An image as columns, [batch, channels times taps, stops], and the way back."""

import math

import numpy as np

from optest.backends._types import Array
from optest.backends._windows import Sweep, Window
from optest.backends.numba_backend._support.compiler import compiled
from optest.backends.numba_backend._support.layout import folded

_ONE_PLACE = Sweep(size=1, stops=1, taps=1, stride=1, dilation=1, padding=0, padding_end=0)


def in_three_axes(window: Window) -> Window:
    """So that one loop serves signals, images and volumes."""
    return (_ONE_PLACE,) * (3 - len(window)) + window


def columns_of(image: Array, window: Window) -> Array:
    taps, stops = math.prod(axis.taps for axis in window), math.prod(axis.stops for axis in window)
    columns = np.zeros((len(image), image.shape[1] * taps, stops), image.dtype)
    _exchange(folded(image, 2, -1), *in_three_axes(window), False, columns.ravel())
    return columns


def image_of(columns: Array, window: Window) -> Array:
    channels = columns.shape[1] // math.prod(axis.taps for axis in window)
    image = np.zeros((len(columns), channels, *(axis.size for axis in window)), columns.dtype)
    _exchange(folded(image, 2, -1), *in_three_axes(window), True, columns.ravel())
    return image


@compiled
def _exchange(
    planes: Array, deep: Sweep, down: Sweep, across: Sweep, spreading: bool, patches: Array
) -> None:
    """Copy pixels into flat patches, or add the patches onto the pixels. A plane has all its layers' rows."""
    start = 0
    for plane in range(planes.shape[0]):
        for tap in range(deep.taps * down.taps * across.taps):
            front = tap // across.taps // down.taps * deep.dilation - deep.padding
            top = tap // across.taps % down.taps * down.dilation - down.padding
            left = tap % across.taps * across.dilation - across.padding
            # The stops at which this tap is inside its row.
            first = max(-(left // across.stride), 0)
            end = min(-((left - across.size) // across.stride), across.stops)
            for k in range(deep.stops):
                for i in range(down.stops):
                    layer, row = front + k * deep.stride, top + i * down.stride
                    if 0 <= layer < deep.size and 0 <= row < down.size:
                        pixels = planes[plane, layer * down.size + row]
                        for j in range(first, end):
                            column, place = np.uintp(left + j * across.stride), np.uintp(start + j)
                            if spreading:
                                pixels[column] += patches[place]
                            else:
                                patches[place] = pixels[column]
                    start += across.stops
