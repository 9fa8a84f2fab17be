"""What quick effort covers. Most of its cases look for several kinds of fault at once."""

from collections.abc import Iterator

from optest._cases.fast_path_goals import crossed_tiles, odd_tiles
from optest._cases.fast_paths import cube, dims
from optest._cases.goal import Goal, all_in, layout_choices
from optest._cases.recipe import ABSENT
from optest._cases.sizes import SIZE, Dims, Size, Sizer
from optest._cases.space import HOST, INDICES, VALUES, Choice, Row, Space

_TAIL = 31  # After a vector body, the longest.
_VAST = 70_001


def later_goals(space: Space, options: list[Choice]) -> Iterator[Goal]:
    """An entry after the first may have a kernel of its own."""
    if len(space.tensors) > 1 and not space.spec.elementwise:
        others = {factor: level for factor, level in reversed(options) if factor[0] != "indices"}
        yield Goal(all_in(space, "stepped") | others, alone=True, per_entry=True)


def quick_goals(sizer: Sizer, options: list[Choice]) -> Iterator[Goal]:
    space, main = sizer.space, sizer.main_extent

    def goal(size: Size | Dims | int | None, *classes: str, riders: Row | None = None) -> Iterator[Goal]:
        """With the first of the classes that the op has. If it has none of them, there is no such goal."""
        row = dict(riders or {})
        if isinstance(size, int):
            size = Size(main, size) if main else None
        if size:
            row[SIZE] = size
        if name := next((name for name in classes if name in space.offered[VALUES]), None):
            row |= {} if name == space.offered[VALUES][0] else {VALUES: name}
        if row and (name or not classes):
            yield Goal(row, alone=True)

    tiles, is_flat = crossed_tiles(space), space.spec.elementwise or space.spec.random
    for extent in space.extents:
        yield from goal(Size(extent, 0))
    yield from goal(33)
    yield from goal(tiles)
    yield from goal(None, riders=all_in(space, "transposed"))
    yield from goal(None, riders=all_in(space, "stepped"))
    yield from (Goal(dict([one]), alone=True) for one in options if one[1] == ABSENT)
    yield from (Goal(dict([choice])) for choice in options)
    yield from (Goal({SIZE: size}, alone=True) for size in sizer.limits())
    if space.spec.random:  # Each of its cases takes many calls.
        yield from goal(1025)
        return
    yield from goal(1025, "nan_last", "normal")
    yield from goal(8193, "same_sign", "normal")
    if INDICES in space.offered:
        yield from goal(_VAST, riders={INDICES: "ends"})
    elif not is_flat:  # A lost term shows in the one, and a count in a narrow type in the other.
        yield from goal(_VAST, "integers", "normal")
        yield from goal(_VAST, "constant")
    yield from () if is_flat else goal(odd_tiles(space))
    yield from goal(tiles, riders=all_in(space, "sliced"))
    for _, host in space.choices("host"):
        yield from goal(_TAIL, "nan_middle", riders={HOST: host})
    for extent in () if is_flat else (extent for extent in space.extents if extent != main):
        yield from goal(Size(extent, 257))
    yield from goal(dims({main: 1024}) if main else None, "large")
    yield from goal(tiles, "negative")
    yield from goal(_TAIL, "extreme", "wide")
    yield from goal(_TAIL, "zero_one")
    yield from goal(_TAIL, "nonfinite")
    yield from goal(_TAIL, "near_axes", "midpoints")
    yield from goal(_TAIL, "axes")
    yield from goal(_TAIL, "nan_first", riders=_first_in(space, "channels_last"))
    yield from goal(_TAIL, "offset", riders=_first_in(space, "channels_last"))
    yield from goal(None, riders=all_in(space, "broadcast"))
    yield from goal(None, riders=all_in(space, "reversed"))
    yield from goal(None, riders=all_in(space, "cropped") or all_in(space, "fortran"))
    yield from goal(cube(space, 8, 2), riders=_first_in(space, "transposed"))
    others = {factor: level for factor, level in reversed(options) if factor[0] == "attr"}
    for name in ("large", "neg_inf_block"):
        yield from goal(_TAIL, name, riders=others) if others or not is_flat else ()


def _first_in(space: Space, layout: str) -> Row:
    return dict(layout_choices(space, (layout,))[:1])
