"""What each effort must cover."""

import itertools
import random
from collections.abc import Iterator

from optest._base.errors import UsageError, unknown
from optest._base.layouts import COMMON_LAYOUTS, RARER_LAYOUTS
from optest._cases.fast_path_goals import aligned_goals, crossed_tiles, equal_goals
from optest._cases.fast_paths import dims
from optest._cases.goal import Goal, all_in, layout_choices, telling_values
from optest._cases.quick_goals import later_goals, quick_goals
from optest._cases.recipe import ABSENT
from optest._cases.sizes import DEPTH, ONES, RANK, SIZE, Dims, Size, Sizer
from optest._cases.space import HOST, INDICES, VALUES, Choice, Row, Space
from optest._cases.values import PLANTED
from optest._spec.model import LEADING

EFFORTS = ("quick", "standard", "deep")

# After a vector body, 12 leaves half a vector, and 15, 31 and 127 the longest tail.
_TAILS = (1, 7, 8, 9, 12, 15, 17, 31, 33, 127, 257, 768)
_TAIL, _LONG, _VAST = 65, 8193, 70_001  # The lengths that are paired with other choices.
# Kernels switch algorithm past each of these. Long sums are of data that shows a narrow accumulator.
_THRESHOLDS = {1025: "normal", 2049: "integers", 4097: "same_sign", 32_769: "normal"}
_DEEP_LENGTHS = (131_073, 1_048_577)
_MODE_VALUES = ("ties", "zero_one", "negative", "nan_middle")
_LONG_ELEMENTWISE_VALUES = (
    "same_sign",
    "large",
    "wide",
    "extreme",
    "midpoints",
    "nan_last",
    "nonfinite",
    "axes",
)
_OWN_KERNEL_LAYOUTS = ("transposed", "channels_last")
# These meet each other, and the rest only themselves.
_MAJOR_LAYOUTS = ("transposed", "stepped", "broadcast", "channels_last")
_RANDOM_CASES = 100


def check_effort(effort: str) -> None:
    if effort not in EFFORTS:
        raise UsageError(unknown("effort", effort, EFFORTS))


def as_written(space: Space) -> list[Goal]:
    sweeps = [
        [(("attr", name), level) for level in space.offered["attr", name]] for name in space.entry.sweep
    ]
    return [Goal(dict(point), alone=True, per_entry=True) for point in itertools.product(*sweeps)]


def goals(sizer: Sizer, effort: str, is_first: bool, seed: int) -> Iterator[Goal]:
    """`is_first` marks the entry that bears the pairs; later ones add what only they can show."""
    space = sizer.space
    yield from as_written(space)
    if space.is_error:
        return
    options = space.choices("attr", "dtype", "indices")
    options += [choice for choice in space.choices("layout") if choice[1] == ABSENT]
    if effort == "quick":
        yield from quick_goals(sizer, options) if is_first else later_goals(space, options)
        return
    if space.extents:
        yield from _sizes(sizer, is_first)
    yield from _pairs(sizer, options, is_first)
    singles = options + (space.choices("values") + layout_choices(space) if space.extents or is_first else [])
    yield from (Goal(dict([choice]), per_entry=True) for choice in singles)
    yield from aligned_goals(sizer, options, is_first)
    yield from equal_goals(sizer, options, is_first)
    yield from _special(sizer, is_first)
    yield from _views(sizer, options, is_first)
    yield from _ranks(sizer) if is_first and LEADING in space.extents else ()
    for size in sizer.limits():
        yield Goal({SIZE: size}, alone=True, per_entry=True)
        yield from (Goal(dict([(SIZE, size), option])) for option in options)
    if effort == "deep":
        yield from _deep(sizer, seed)


def _sized(space: Space, extent: str, length: int, values: str = "", **flags: bool) -> Goal:
    chosen = {VALUES: values} if values in space.offered[VALUES][1:] else {}
    return Goal({SIZE: Size(extent, length), **chosen}, alone=True, **flags)


def _sizes(sizer: Sizer, is_first: bool) -> Iterator[Goal]:
    space, main = sizer.space, sizer.main_extent
    yield Goal({SIZE: ONES}, alone=True, per_entry=True)
    for rank in range(5) if LEADING in space.extents else ():
        yield _sized(space, RANK, rank, per_entry=rank == 0)
    for extent in space.extents:
        yield from (_sized(space, extent, length, per_entry=True) for length in (0, 1, _TAIL))
        yield _sized(space, extent, _LONG, "same_sign", per_entry=True)
        yield _sized(space, extent, _LONG)
        yield _sized(space, extent, _VAST, "same_sign")
        if INDICES in space.offered:  # An index type that is too narrow shows only at the far end.
            yield Goal({SIZE: Size(extent, _VAST), INDICES: "ends"}, alone=True)
        yield from (_sized(space, extent, length) for length in (_TAILS if extent == main else (257, 1025)))
    if main and is_first:
        for length, values in _THRESHOLDS.items():
            yield from (_sized(space, main, length, name) for name in (values, "nan_last"))


def _pairs(sizer: Sizer, options: list[Choice], is_first: bool) -> Iterator[Goal]:
    space, main = sizer.space, sizer.main_extent
    if not (space.extents or is_first):
        return
    values, layouts = space.choices("values"), layout_choices(space)
    few_values = [(VALUES, name) for name in telling_values(space)]
    yield from (Goal(dict([choice]), alone=True) for choice in values)
    # Rows that are costly come first, so that cheap pairs ride along in them.
    long_values = [one for one in values if not space.spec.elementwise or one[1] in _LONG_ELEMENTWISE_VALUES]
    vast_values = [
        one for one in few_values if one[1] != "offset"
    ]  # So long a sum's budget hides its spread.
    anchors = (
        [(Size(main, _VAST), vast_values), (Size(main, _LONG), long_values)] if main and is_first else []
    )
    others = [extent for extent in space.extents if extent != main or not is_first]
    anchors += [(Size(extent, _LONG), few_values) for extent in others]
    anchors += [(Size(main, _TAIL), values)] if main and is_first else []
    for size, classes in anchors:
        if not space.spec.elementwise or is_first:
            yield from (Goal({SIZE: size, VALUES: name}, alone=True) for _, name in classes)
            views = layout_choices(space, _layouts_at(space, size, size.extent == main and is_first))
            yield from (Goal(dict([(SIZE, size), view]), default_options=True) for view in views)
            yield from (Goal(dict([(SIZE, size), option])) for option in options)
    degenerate = [ONES, *(Size(extent, 0) for extent in space.extents)] if space.extents else []
    degenerate += [Size(RANK, 0)] if LEADING in space.extents else []
    first_layout = next((factor for factor in space.offered if factor[0] == "layout"), None)
    own_kernels = [one for one in layouts if one[0] == first_layout and one[1] in _OWN_KERNEL_LAYOUTS]
    usual_layouts = [one for one in layouts if one[1] != "reversed"]  # Few libraries have that one.
    pairs = itertools.chain(
        itertools.product([(SIZE, size) for size in degenerate], options),
        itertools.product(values, options + (own_kernels[:1] if LEADING in space.extents else own_kernels)),
        itertools.product(few_values, own_kernels),
        itertools.combinations(options, 2),
        itertools.product(options, usual_layouts),
        (pair for pair in itertools.combinations(layouts, 2) if _may_interact(pair[0][1], pair[1][1])),
    )
    yield from (Goal(dict(pair)) for pair in pairs if pair[0][0] != pair[1][0])
    # Modes and flags pick a kernel between them, and each such kernel has its own way with ties and NaN.
    modes = [choice for choice in space.choices("attr") if _is_mode(space, choice[0][1])]
    for pair, name in itertools.product(itertools.combinations(modes, 2), _MODE_VALUES if is_first else ()):
        if pair[0][0] != pair[1][0] and name in space.offered[VALUES]:
            yield Goal({**dict(pair), VALUES: name}, alone=True)
    # Such a kernel may also read one input with another's strides, which shows only if the other is plain.
    transposes = [choice for choice in layouts if choice[1] == "transposed"]
    for pair in itertools.product(modes, transposes) if is_first and len(transposes) > 1 else ():
        yield Goal(dict(pair), alone=True)
    # A few draws cannot show what an attr does to a law, and another attr's value may switch it off.
    if space.spec.random and main and is_first:
        yield from (Goal(dict([(SIZE, Size(main, 1025)), option]), alone=True) for option in options)
    # Each choice also runs with every other at its default: those pairs matter too.
    yield from (Goal(dict([choice]), alone=True) for choice in options + layouts)


def _special(sizer: Sizer, is_first: bool) -> Iterator[Goal]:
    """NaN and infinity in each input, and long special data with optional inputs left out."""
    space, main = sizer.space, sizer.main_extent
    tail = {SIZE: Size(main, _TAIL)} if main else {}
    planted = [name for name in PLANTED if name in space.offered[VALUES]]
    for _, host in space.choices("host"):
        yield from (Goal({**tail, VALUES: name, HOST: host}, alone=True) for name in planted)
        if is_first and "nan_last" in planted and main:
            sizes: list[Size | Dims] = [Size(main, _LONG), crossed_tiles(space)]
            yield from (Goal({SIZE: size, VALUES: "nan_last", HOST: host}, alone=True) for size in sizes)
    if (absent := all_in(space, ABSENT)) and main and is_first:
        for name in telling_values(space):
            yield from (
                Goal({SIZE: Size(main, one), VALUES: name, **absent}, alone=True) for one in (_LONG, _VAST)
            )
            for choice in absent.items() if len(absent) > 1 else ():
                yield Goal(dict([(SIZE, Size(main, 4097)), (VALUES, name), choice]), alone=True)


def _views(sizer: Sizer, options: list[Choice], is_first: bool) -> Iterator[Goal]:
    space = sizer.space
    if is_first:
        yield from (Goal(all_in(space, layout), alone=True) for layout in RARER_LAYOUTS)
        factors = [factor for factor in space.offered if factor[0] == "layout"]
        for turn in range(len(RARER_LAYOUTS)) if len(space.tensors) > 1 else ():
            mixed = zip(factors, itertools.cycle(RARER_LAYOUTS[turn:] + RARER_LAYOUTS[:turn]))
            yield Goal(
                {factor: layout for factor, layout in mixed if layout in space.offered[factor]}, alone=True
            )
    elif len(space.tensors) > 1:  # An entry may have a kernel of its own, as 1 x 1 weights do.
        stepped = all_in(space, "stepped")
        yield from (Goal(stepped | dict([option]), alone=True, per_entry=True) for option in options)


def _ranks(sizer: Sizer) -> Iterator[Goal]:
    """A kernel may have a path for each rank, with its own way with long axes, views and options."""
    space, main = sizer.space, sizer.main_extent or LEADING
    large = {VALUES: "large"} if "large" in space.offered[VALUES][1:] else {}
    options = {
        factor: levels[1] for factor, levels in space.offered.items() if factor[0] == "attr" and levels[1:]
    }
    whole = {name: int(min(32 if name == main else 16, space.bounds(name)[1])) for name in space.extents}
    del whole[LEADING]
    rows: list[Row] = [
        {SIZE: Size(main, _LONG)},
        {SIZE: dims(whole) if whole else Size(main, 32), **large, **all_in(space, ABSENT)},
        {SIZE: Size(main, _TAIL), **all_in(space, "stepped")},
    ]
    with_leading: list[Row] = [{SIZE: Size(LEADING, 272)}, {**all_in(space, "transposed"), **options}]
    for depth in range(1, 5) if main == LEADING else range(4):
        yield from (Goal({DEPTH: depth, **row}, alone=True) for row in rows + (with_leading if depth else []))


def _layouts_at(space: Space, size: Size, is_main: bool) -> tuple[str, ...]:
    """The longer, the fewer. What a long view adds is another order of summing, or another kernel."""
    if size.length == _TAIL:
        return COMMON_LAYOUTS
    if space.spec.elementwise and not is_main:
        return ()
    if size.length == _VAST:
        return ("transposed",)
    return _MAJOR_LAYOUTS if is_main else ("transposed", "stepped", "channels_last")


def _may_interact(first: str, second: str) -> bool:
    return first == second or (first in _MAJOR_LAYOUTS and second in _MAJOR_LAYOUTS)


def _is_mode(space: Space, name: str) -> bool:
    attr = space.spec.attrs[name]
    return bool(attr.choices) or attr.type == ["bool"]


def _deep(sizer: Sizer, seed: int) -> Iterator[Goal]:
    space = sizer.space
    rng = random.Random(f"{seed} {space.entry.name}")
    for extent in space.extents:
        for length, values in itertools.product(_DEEP_LENGTHS, ("normal", "same_sign", "nan_last")):
            yield _sized(space, extent, length, values)
    for _ in range(_RANDOM_CASES if space.extents else _RANDOM_CASES // 20):
        row = {factor: rng.choice(levels) for factor, levels in space.offered.items()}
        if space.extents:
            row[SIZE] = Size(rng.choice(space.extents), int(2 ** rng.uniform(0, 13)))
        chosen = {one: level for one, level in row.items() if one == SIZE or level != space.offered[one][0]}
        yield Goal(chosen, alone=True, per_entry=True)
