"""The geometry that convolutions and pools share."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from optest.backends._rules import require

Pair: TypeAlias = int | Sequence[int]


class Sweep(NamedTuple):
    """A window's way along one axis: tap t of stop s reads place s * stride + t * dilation - padding."""

    size: int
    stops: int
    taps: int
    stride: int
    dilation: int
    padding: int

    @property
    def padded_size(self) -> int:
        """Room for the padding in front, every place, and all that the last stop reads."""
        return max(
            (self.stops - 1) * self.stride + (self.taps - 1) * self.dilation + 1, self.padding + self.size
        )


Window: TypeAlias = tuple[Sweep, ...]


def pair(name: str, value: Pair, least: int) -> tuple[int, ...]:
    """An attr given once for both axes, or once for each."""
    values = tuple(value) if isinstance(value, Sequence) else (value,)
    valid = len(values) in (1, 2) and all(not isinstance(each, str) and each >= least for each in values)
    require(valid, f"{name} must be one or two integers from {least} up, not {value!r}")
    return int(values[0]), int(values[-1])


def sweep(size: int, taps: int, stride: int, dilation: int, padding: int, ceil_mode: bool = False) -> Sweep:
    room = size + 2 * padding - dilation * (taps - 1) - 1
    stops = (room + (stride - 1 if ceil_mode else 0)) // stride + 1
    if ceil_mode and (stops - 1) * stride >= size + padding:  # The last window would start in the padding.
        stops -= 1
    require(stops > 0, f"a window of {taps} taps, {dilation} apart, does not fit {size} padded by {padding}")
    return Sweep(size, stops, taps, stride, dilation, padding)
