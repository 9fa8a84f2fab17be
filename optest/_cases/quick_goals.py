"""What quick effort covers. Most of its cases look for several kinds of fault at once."""

from collections.abc import Iterable, Iterator

from optest._cases.fast_path_goals import crossed_tiles, odd_tiles
from optest._cases.fast_paths import cube, dims
from optest._cases.goal import Goal, all_in, layout_choices
from optest._cases.recipe import ABSENT
from optest._cases.sizes import ONES, RANK, SIZE, Dims, Size, Sizer
from optest._cases.space import HOST, INDICES, VALUES, Choice, Row, Space
from optest._spec.model import LEADING

_TAIL, _LONG_TAIL = 31, 127  # After a vector body, each leaves the most.
_LONG, _VAST = 8193, 70_001

# A size, or the main extent's length; classes of data, for the first that the op has; other choices.
Combination = tuple[Size | Dims | int | None, str, Row]


def quick_goals(sizer: Sizer, options: list[Choice]) -> Iterator[Goal]:
    space = sizer.space
    yield from _goals(sizer, _basics(space))
    yield from (Goal(dict([choice]), alone=True) for choice in options if choice[1] == ABSENT)
    yield from (Goal(dict([choice])) for choice in options)
    yield from (Goal({SIZE: size}, alone=True) for size in sizer.limits())
    if space.spec.random:  # Each of its cases takes many calls.
        yield from _goals(sizer, [(1025, "", {}), (_TAIL, "zero_one", {})])
        return
    # Every attr at its second value.
    others = {factor: level for factor, level in reversed(options) if factor[0] == "attr"}
    for combinations in _lengths(sizer, others), _data(sizer, others), _views(space):
        yield from _goals(sizer, combinations)


def later_goals(space: Space, options: list[Choice]) -> Iterator[Goal]:
    """An entry after the first may have a kernel of its own."""
    if len(space.tensors) > 1 and not space.spec.elementwise:
        others = {factor: level for factor, level in reversed(options) if factor != INDICES}
        yield Goal(all_in(space, "stepped") | others, alone=True, per_entry=True)


def _basics(space: Space) -> Iterator[Combination]:
    yield from ((Size(extent, 0), "", {}) for extent in space.extents)
    yield Size(RANK, 0) if LEADING in space.extents else ONES, "", {}
    yield 33, "", {}
    yield crossed_tiles(space), "", {}
    yield None, "", all_in(space, "transposed")
    yield 65, "", all_in(space, "stepped")


def _lengths(sizer: Sizer, others: Row) -> Iterator[Combination]:
    space = sizer.space
    yield _VAST, "nan_last", {}  # Also a last index that is too far for 16 bits.
    yield _LONG, "same_sign normal", {}
    if absent := all_in(space, ABSENT):
        yield _LONG, "offset same_sign normal", absent
        yield _VAST, "neg_inf_block", absent
    if INDICES in space.offered:
        yield _VAST, "", {INDICES: "ends"}
    elif not space.spec.elementwise:  # A lost term shows in the one, and a narrow count in the other.
        yield _VAST, "integers normal", {}
        yield _VAST, "constant", {}
    if not space.spec.elementwise:
        yield 1025, "neg_inf_block", {}
        yield _TAIL, "pos_inf", {}
        yield odd_tiles(space), "", {}
        outer = [one for one in space.extents if one != sizer.main_extent]
        yield from ((Size(one, 257), "", {}) for one in outer if one != LEADING)
        if LEADING in outer:  # Another axis may make it the one that is summed over.
            yield Size(LEADING, 2049), "same_sign normal", others


def _data(sizer: Sizer, others: Row) -> Iterator[Combination]:
    space, main = sizer.space, sizer.main_extent
    yield dims({main: 1024}) if main else None, "large", {}
    yield crossed_tiles(space), "negative", {}
    yield _LONG_TAIL, "extreme wide", {}
    by_row = () if space.spec.elementwise else ("few_zeros", "neg_inf_row")
    for classes in ("zero_one", "nonfinite", "near_axes midpoints", "axes", *by_row):
        yield _TAIL, classes, {}
    yield from ((_TAIL, "nan_middle", {HOST: host}) for _, host in space.choices("host"))
    if others:
        yield from (
            (_TAIL, name, others) for name in ("large", "ties", "nan_middle", "neg_inf_block", *by_row)
        )
        yield 1025, "", others


def _views(space: Space) -> Iterator[Combination]:
    yield crossed_tiles(space), "", all_in(space, "sliced")
    yield _TAIL, "nan_first", _first_in(space, "channels_last")
    yield _TAIL, "offset", _first_in(space, "channels_last")
    yield 17, "", all_in(space, "broadcast")
    yield None, "tiny normal", all_in(space, "reversed")
    yield None, "halves normal", all_in(space, "cropped") or all_in(space, "fortran")
    yield cube(space, 8, 2), "", _first_in(space, "transposed")
    yield cube(space, 4, 4), "", {} if space.spec.elementwise else all_in(space, "swapped")
    yield from ((None, "ties normal", dict([one])) for one in layout_choices(space, ("transposed",))[1:3])


def _first_in(space: Space, layout: str) -> Row:
    return dict(layout_choices(space, (layout,))[:1])


def _goals(sizer: Sizer, combinations: Iterable[Combination]) -> Iterator[Goal]:
    main, offered = sizer.main_extent, sizer.space.offered[VALUES]
    for size, classes, rest in combinations:
        if isinstance(size, int):
            size = Size(main, size) if main else None
        for values in [name for name in classes.split() or offered if name in offered][:1]:
            row = rest | ({SIZE: size} if size else {}) | ({VALUES: values} if values != offered[0] else {})
            yield from [Goal(row, alone=True)] if row else ()
