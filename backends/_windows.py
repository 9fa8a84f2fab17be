"""The geometry that convolutions, pools and patches share, along any number of axes."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from optest.backends._rules import one_of, require

PerAxis: TypeAlias = int | Sequence[int]


class Sweep(NamedTuple):
    """A window's way along one axis: tap t of stop s reads place s * stride + t * dilation - padding."""

    size: int
    stops: int
    taps: int
    stride: int
    dilation: int
    padding: int
    padding_end: int

    @property
    def padded_size(self) -> int:
        """Room for the padding in front, every place, and all that the last stop reads."""
        return max(
            (self.stops - 1) * self.stride + (self.taps - 1) * self.dilation + 1, self.padding + self.size
        )


Window: TypeAlias = tuple[Sweep, ...]


def per_axis(name: str, value: PerAxis, rank: int, least: int) -> tuple[int, ...]:
    """An attr given once for all of `rank` axes, or once for each."""
    values = tuple(value) if isinstance(value, Sequence) else (value,)
    valid = len(values) in (1, rank) and all(not isinstance(each, str) and each >= least for each in values)
    require(
        valid, f"{name} must be an integer from {least} up, or one for each of {rank} axes, not {value!r}"
    )
    return tuple(map(int, values)) * (rank // len(values))


def window_over(
    sizes: Sequence[int],
    kernel_size: PerAxis,
    stride: PerAxis,
    dilation: PerAxis,
    padding: PerAxis,
    padding_end: PerAxis | None = None,
    auto_pad: str | None = None,
    ceil_mode: bool = False,
) -> Window:
    rank = len(sizes)
    steps = {"kernel_size": kernel_size, "stride": stride, "dilation": dilation}
    axes = zip(sizes, *(per_axis(name, value, rank, 1) for name, value in steps.items()), strict=True)
    before = per_axis("padding", padding, rank, 0)
    if auto_pad is not None:
        one_of("auto_pad", auto_pad, "same_upper", "same_lower")
        require(
            not any(before) and padding_end is None, "auto_pad takes the place of padding and padding_end"
        )
        return tuple(_covering(auto_pad == "same_lower", *axis) for axis in axes)
    after = before if padding_end is None else per_axis("padding_end", padding_end, rank, 0)
    return tuple(_fitted(ceil_mode, *axis, *ends) for axis, *ends in zip(axes, before, after, strict=True))


def _fitted(
    ceil_mode: bool, size: int, taps: int, stride: int, dilation: int, before: int, after: int
) -> Sweep:
    room = before + size + after - dilation * (taps - 1) - 1
    stops = (room + (stride - 1 if ceil_mode else 0)) // stride + 1
    if ceil_mode and (stops - 1) * stride >= size + before:  # The last window would start in the padding.
        stops -= 1
    require(stops > 0, f"{taps} taps, {dilation} apart, do not fit {size} padded by {before} and {after}")
    return Sweep(size, stops, taps, stride, dilation, before, after)


def _covering(odd_first: bool, size: int, taps: int, stride: int, dilation: int) -> Sweep:
    """With a stop for each stride, whole or not, of the axis."""
    stops = -(-size // stride)
    lacking = max((stops - 1) * stride + (taps - 1) * dilation + 1 - size, 0)
    before = (lacking + odd_first) // 2
    return Sweep(size, stops, taps, stride, dilation, before, lacking - before)
