"""Arrays on the backend's side, in poisoned memory that shows any stray write."""

import ctypes
import math

import numpy as np

from optest._backend.base import BackendBase
from optest._backend.messages import Blank
from optest._base.dtypes import bits_of, is_storage
from optest._base.errors import Unsupported
from optest._base.layouts import (
    CONTIGUOUS,
    OWN,
    STAND_INS,
    Geometry,
    applies,
    broadcast_axis,
    geometry,
    own_geometry,
)
from optest._base.operands import same_bits
from optest._base.text import counted

_ALIGNMENT = 64
_GUARD = 256  # Elements on either side.
# All ones is NaN in every dtype that has one. The other is finite, so what reads it or leaves it will differ.
POISONS = (0xFF, 0x5A)


def differing(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Which elements have other bits."""
    if first.dtype.kind == "c":
        return differing(first.real, second.real) | differing(first.imag, second.imag)
    unsigned = f"u{first.itemsize}"
    return np.asarray(first.view(unsigned) != second.view(unsigned))


def whereabouts(mask: np.ndarray) -> str:
    return f"{mask.sum()} of {mask.size} elements, first at {np.argwhere(mask)[0].tolist()}"


def poisoned(length: int, dtype: np.dtype, poison: int) -> np.ndarray:
    image = _aligned(length, dtype)
    image.view(np.uint8).fill(
        poison & (1 if dtype.kind == "b" else 2 ** bits_of(dtype) - 1 if is_storage(dtype) else 0xFF)
    )
    return image


def _aligned(length: int, dtype: np.dtype) -> np.ndarray:
    raw = np.empty(length * dtype.itemsize + _ALIGNMENT, np.uint8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % _ALIGNMENT
    return raw[start : start + length * dtype.itemsize].view(dtype)


def aligned_copy(array: np.ndarray) -> np.ndarray:
    copy = _aligned(array.size, array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class Buffer:
    """A tensor for a kernel, and a host image of all the memory that it was given in."""

    def __init__(
        self, backend: BackendBase, array: np.ndarray, layout: str, guarded: bool, poison: int
    ) -> None:
        self.backend, self.shape = backend, array.shape
        self.geometry: Geometry | None = None
        self.refusal: str | None = None  # What became of a layout that the backend cannot express.
        is_view = layout != CONTIGUOUS and can_take(layout, array)
        for own in (one for one in (layout, *STAND_INS) if is_view and can_take(one, array)):
            try:
                self._place_view(array, own, poison)
            except Unsupported:  # As PyTorch has no negative strides: no caller could pass such a view.
                self.geometry, self.refusal = None, "a layout that view() refuses"
            else:
                self.refusal = self.refusal and f"{own} in place of a layout that view() refuses"
                return
        if guarded:
            self._place_view(array, CONTIGUOUS, poison)
        else:
            self.image = array
            self.tensor = self.base = backend.to_device(aligned_copy(array))

    @classmethod
    def blank(cls, backend: BackendBase, blank: Blank, poison: int, zeroed: bool) -> "Buffer":
        contents = poisoned(math.prod(blank.shape), blank.dtype, 0 if zeroed else poison)
        return cls(backend, contents.reshape(blank.shape), CONTIGUOUS, True, poison)

    def damage(self, writable: bool) -> tuple[bool, str] | None:
        """What was written that should not have been: whether it is outside the tensor, and where."""
        if writable and not self.geometry:
            return None
        now = np.asarray(self.backend.to_host(self.base))
        if same_bits(now, self.image):
            return None
        if now.shape != self.image.shape or now.dtype != self.image.dtype:
            return False, f"it is now {now.dtype}{list(now.shape)}"
        changed = inside = differing(now, self.image)
        if self.geometry:
            inside = self._window(changed).copy()
            self._window(changed)[...] = False
            if changed.any():
                return True, self._stray(np.flatnonzero(changed))
        if writable:
            return None
        return False, whereabouts(inside)

    def _stray(self, positions: np.ndarray) -> str:
        assert self.geometry
        start = self.geometry.offset
        reaches = np.multiply(np.subtract(self.shape, 1), self.geometry.strides)
        end = start + reaches.clip(0).sum()
        if 0 in self.shape:
            end -= 1
        elements = counted(len(positions), "element")
        if positions[0] > end:
            return f"{elements} past its end"
        return f"{elements} before its start" if positions[-1] < start else f"{elements} in its gaps"

    def _place_view(self, array: np.ndarray, layout: str, poison: int) -> None:
        if layout == OWN:
            strides = [step // array.itemsize for step in array.strides]
            self.geometry = own_geometry(array.shape, strides, _GUARD)
        else:
            self.geometry = geometry(layout, array.shape, _GUARD)
        self.image = poisoned(self.geometry.length, array.dtype, poison)
        self._window(self.image)[...] = array
        self.base = self.backend.to_device(aligned_copy(self.image))
        self.tensor = self.backend.view(self.base, array.shape, *self.geometry[:2])

    def _window(self, flat: np.ndarray) -> np.ndarray:
        assert self.geometry
        return BackendBase.view(self.backend, flat, self.shape, *self.geometry[:2])


def can_take(layout: str, array: np.ndarray) -> bool:
    if not applies(layout, array.shape):
        return False
    if layout == OWN:
        return not array.flags.c_contiguous and not any(step % array.itemsize for step in array.strides)
    if layout != "broadcast":
        return True
    return not differing(array, array.take([0], broadcast_axis(array.shape))).any()


def writable_layout(layout: str, array: np.ndarray) -> str:
    """In a broadcast view, writing one element changes others."""
    has_overlap = layout == "broadcast" or (layout == OWN and 0 in array.squeeze().strides)
    return STAND_INS[0] if has_overlap else layout
