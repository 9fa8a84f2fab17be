"""The attrs of convolutions and pools as libraries take them. A bad one is left for the library to refuse."""

from optest.backends._adapter import Pair


def per_axis(value: Pair, rank: int) -> tuple[int, ...]:
    return (value,) * rank if isinstance(value, int) else value * rank if len(value) == 1 else value


def margins(padding: Pair, padding_end: Pair | None, rank: int) -> list[tuple[int, int]]:
    """Before and after each axis."""
    after = padding if padding_end is None else padding_end
    return list(zip(per_axis(padding, rank), per_axis(after, rank), strict=True))
