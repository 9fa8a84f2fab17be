"""Goals that reach a kernel's fast paths, and meet every other choice there."""

import itertools
from collections.abc import Iterator

from optest._cases.fast_paths import cube, depths, dims, planes, scaled_literals, tileable, tiles
from optest._cases.goal import Goal, all_in, layout_choices, telling_values
from optest._cases.sizes import SIZE, Dims, Sizer
from optest._cases.space import VALUES, Choice, Space
from optest._spec.catalogue import BUILTIN_FOLDER
from optest._spec.model import LEADING

# One, two and three tiles of 16, 32, 64 and 128, and the powers of two that a model's rows have.
_WHOLE_TILES, _SOME_TILES = (16, 32, 64, 96, 192, 256, 384, 1024, 4096), (96, 256)
_TOGETHER = ((16, 32, 48), (192, 64, 128), (128, 96, 32), (64, 192, 128), (128, 256, 128), (384, 128, 128))
_FOR_NUMBERS = (1, 7, 32, 33, 64, 65, 192, 256, 1025)
_FEW_VALUES = ("large", "zero_one", "nan_last", "axes")
_IN_CHANNELS = ("nan_middle", "neg_inf_block", "negative", "offset", "ties", "large")
_LAYOUTS = ("transposed", "padded", "offset", "broadcast", "sliced", "channels_last", "swapped", "cropped")
_MOST_CROSSED, _MOST_TOGETHER = 1 << 13, 1 << 16  # Elements.
_MOST_CROSSED_WORK, _MOST_WORK = 1 << 19, 1 << 23


def crossed_tiles(space: Space) -> Dims:
    """The aligned lengths that are paired with other choices."""
    return tiles(space, (128, 64, 64), _MOST_CROSSED, _MOST_CROSSED_WORK)


def odd_tiles(space: Space) -> Dims:
    """Three whole tiles in the innermost extent, which a loop that takes two at once must finish."""
    return tiles(space, _TOGETHER[1], _MOST_TOGETHER, _MOST_WORK)


def aligned_goals(sizer: Sizer, options: list[Choice], is_first: bool) -> Iterator[Goal]:
    """Whole tiles in all extents at once, in each alone, and then with every other choice."""
    space, main, names = sizer.space, sizer.main_extent, tileable(sizer.space)
    is_builtin = (
        BUILTIN_FOLDER in space.entry.place.file.parents
    )  # A user's number may be the only valid one.
    is_flat = space.spec.elementwise or space.spec.random  # Its kernels see one long row.
    crossed, sizes = crossed_tiles(space), list(scaled_literals(space, _MOST_CROSSED) if is_builtin else ())
    sizes += [crossed] if names else []
    if len(names) > 1:
        sizes += [
            tiles(space, own, _MOST_TOGETHER, _MOST_WORK) for own in _TOGETHER[: 2 if is_flat else None]
        ]
    if is_builtin and is_first and not space.extents:  # A kernel's `where` has left only entries of numbers.
        sizes += [dims({number: length}) for number in space.literals for length in _FOR_NUMBERS]
    yield from (Goal({SIZE: size}, alone=True, per_entry=True) for size in sizes)
    if not (is_first and names):
        return
    if LEADING in space.extents and LEADING not in names:
        yield Goal({SIZE: dims(dict(crossed.lengths) | {LEADING: 3})}, alone=True)
    for name in names:
        lengths = _WHOLE_TILES if name == main else () if is_flat else _SOME_TILES
        yield from (Goal({SIZE: dims({name: length})}, alone=True) for length in lengths)
    if space.spec.random:  # Each of its cases takes many calls.
        return
    yield from (Goal({SIZE: crossed, VALUES: name}, alone=True) for _, name in space.choices("values"))
    for length, classes in ((1024, telling_values(space)), (192, _FEW_VALUES)) if main else ():
        for name in (name for name in classes if name in space.offered[VALUES]):
            yield Goal({SIZE: dims({main: length}), VALUES: name}, alone=True)
    # A fast path is often for contiguous tensors only, so no view may ride along with an option.
    for size in crossed, *planes(space, crossed):
        yield from (Goal(dict([(SIZE, size), option]), alone=True) for option in options)
    for view in layout_choices(space, _LAYOUTS):
        yield Goal(dict([(SIZE, crossed), view]), default_options=True)
    # A channels-last kernel has its vectors along the channels, of which other cases with such data have few.
    for view in layout_choices(space, ("channels_last",))[:1] if LEADING not in space.extents else ():
        for name in (name for name in _IN_CHANNELS if name in space.offered[VALUES]):
            yield Goal(dict([(SIZE, crossed), view, (VALUES, name)]), alone=True)


def equal_goals(sizer: Sizer, options: list[Choice], is_first: bool) -> Iterator[Goal]:
    """Where extents are equal, an axis or a layout can pass for another."""
    space = sizer.space
    for number in space.literals[-1:] if space.extents else ():
        yield Goal({SIZE: dims(dict.fromkeys(space.extents, number))}, alone=True, per_entry=True)
    if len(space.extents) < 2 and LEADING not in space.extents:
        return
    square, image = cube(space, 8, 2), cube(space, 4 if LEADING in space.extents else 8, 4)
    yield Goal({SIZE: square}, alone=True, per_entry=True)
    if not is_first:
        return
    sizes = [image] if space.spec.elementwise else [image, _batch_of_one(space, image), cube(space, 5, 3)]
    if len(space.extents) > 2:
        sizes += [dims(dict.fromkeys(pair, 7)) for pair in itertools.combinations(tileable(space), 2)]
    yield from (Goal({SIZE: size}, alone=True) for size in sizes)
    yield from (Goal(dict([(SIZE, image), option]), alone=True) for option in options)
    for size, layout in (square, "transposed"), (image, "channels_last"):
        yield from (Goal(dict([(SIZE, size), view]), alone=True) for view in layout_choices(space, (layout,)))
    yield Goal({SIZE: image, **all_in(space, "swapped")}, alone=True)


def _batch_of_one(space: Space, size: Dims) -> Dims:
    lengths = dict(size.lengths)
    for name in list(depths(space))[-1:]:
        lengths[name] = (1, *lengths[name][1:]) if name == LEADING else 1
    return Dims(tuple(lengths.items()))
