"""The properties that have a few levels, and the words for those at which a case fails."""

from collections.abc import Callable, Iterator
from itertools import permutations
from typing import Any

from optest._base.dtypes import NARROW_FLOATS, in_dtype_order
from optest._base.layouts import CONTIGUOUS, LAYOUTS, OWN, applies
from optest._cases.recipe import ABSENT, COTANGENT, PLAIN_VALUES, PLANTED_IN, attr_key
from optest._cases.space import HOST, INDICES, VALUES, Factor, Level
from optest._cases.values import NON_FINITE, PLANTED
from optest._engine.causes.axes import AXIS_ATTRS, along_axis, axes_of
from optest._engine.causes.points import Point
from optest._engine.causes.rules import Clause, one_of

Points = list[Point]
Reading = tuple[str, str, Callable[[Point], bool]]  # The words if it holds, and if it does not.

_FAMILIES = {  # With how many of its classes must fail.
    "holds NaN": (2, {"nan_first", "nan_middle", "nan_last", "nonfinite"}),
    "holds infinity": (3, {"pos_inf", "neg_inf_row", "neg_inf_block", "nonfinite"}),
    "holds NaN or infinity": (5, set(NON_FINITE)),
}


class Choice:
    """Its first level is the plain one."""

    def __init__(self, factor: Factor, name: str, subject: str = "") -> None:
        self.factor, self.name, self.subject = factor, name, subject or name

    def read(self, point: Point) -> Any:
        return point.recipe.properties.get(self.name)

    def levels(self, point: Point) -> list[Any]:
        return point.space.levels.get(self.factor, [])

    def plain(self, point: Point) -> Point | None:
        return point.choosing(self.factor, self.levels(point)[0])

    def variants(self, point: Point) -> Iterator[Point | None]:
        return (point.choosing(self.factor, level) for level in self.levels(point))

    def toward(self, point: Point, other: Point) -> Iterator[Point | None]:
        return (one for one in self.variants(point) if one and self.read(one) == self.read(other))

    def readings(self, point: Point) -> Iterator[Reading]:
        """What may tell failures from passes better than a list of levels does."""
        return iter(())

    def clauses(self, failing: Points, passing: Points) -> list[Clause]:
        if (len(self.values(failing)) > 1 or self.name in AXIS_ATTRS) and (
            read := self.by_reading(failing, passing)
        ):
            return read
        if len(self.values(passing)) < len(self.values(failing)):
            return [self.among(self.values(passing), negated=True)]
        return [self.among(self.values(failing))]

    def by_reading(self, failing: Points, passing: Points) -> list[Clause]:
        for words, opposite, holds in self.readings(failing[0]):
            ours, theirs = set(map(holds, failing)), set(map(holds, passing))
            if ours == {True} and theirs == {False}:
                return [Clause(words, holds, (self.name,))]
            if ours == {False} and theirs == {True}:
                return [Clause(opposite, lambda point: not holds(point), (self.name,))]  # noqa: B023
        return []

    def values(self, points: Points) -> list[Any]:
        return list(dict.fromkeys(map(self.read, points)))

    def among(self, values: list[Any], negated: bool = False, words: str = "") -> Clause:
        words = words or f"is {'not ' if negated else ''}{one_of(values)}"
        return Clause(
            f"{self.subject} {words}", lambda one: (self.read(one) in values) != negated, (self.name,)
        )


class Data(Choice):
    """That zeros or NaN hide a fault says nothing of it, so there is a clause only if plain data passes."""

    def plain(self, point: Point) -> Point | None:
        taken = [one for one in self.levels(point) if any(one in own.values for own in point.calls.domains)]
        return point.choosing(
            self.factor, (taken if self.factor == VALUES and taken else self.levels(point))[0]
        )

    def toward(self, point: Point, other: Point) -> Iterator[Point | None]:
        return iter(())

    def clauses(self, failing: Points, passing: Points) -> list[Clause]:
        names = [name for name in self.levels(failing[0]) if name in self.values(failing)]
        for words, (fewest, family) in _FAMILIES.items():
            if len(names) >= fewest and family.issuperset(names):
                return [self.among(list(family), words=words)]
        return [self.among(names)]


class Host(Data):
    def clauses(self, failing: Points, passing: Points) -> list[Clause]:
        hosts = self.values(failing)

        def holds(point: Point) -> bool:
            return self.read(point) in hosts or point.recipe.values not in PLANTED

        return [Clause(f"that value is in {one_of(hosts)}", holds, (self.name,))]


class Layout(Choice):
    def read(self, point: Point) -> Any:
        """A cotangent's shape is not known yet, so those of the inputs tell whether it can show a layout."""
        layout, shapes = super().read(point), [one for own in point.recipe.shapes.values() for one in own]
        is_lost = self.factor[1] == COTANGENT and not any(applies(layout, shape) for shape in shapes)
        return CONTIGUOUS if is_lost else layout

    def toward(self, point: Point, other: Point) -> Iterator[Point | None]:
        """One that repeats rows hides faults, as constant data does."""
        return super().toward(point, other) if self.read(other) != "broadcast" else iter(())

    def clauses(self, failing: Points, passing: Points) -> list[Clause]:
        failed, passed = ([one for one in self.values(own) if one != ABSENT] for own in (failing, passing))
        if not failed or (ABSENT in self.values(failing) and CONTIGUOUS in failed):
            return [] if failed else [self.among([ABSENT])]
        if CONTIGUOUS not in failed:
            if len(failed) >= max(
                3, 3 * len({*passed} - {CONTIGUOUS, "offset"})
            ) and ABSENT not in self.values(failing):
                return [self.among([CONTIGUOUS, ABSENT], negated=True, words="is not contiguous")]
            return [self.among(sorted(self.values(failing), key=[*LAYOUTS, OWN, ABSENT].index))]
        if passed and {*failed} <= {CONTIGUOUS, "offset"}:
            return [self.among([CONTIGUOUS, "offset"], words="is contiguous")]
        return (
            [self.among([ABSENT], negated=True, words="is given")] if ABSENT in self.values(passing) else []
        )


class Presence(Layout):
    """Of an optional input whose strides never reach the kernel."""

    def read(self, point: Point) -> str:
        return ABSENT if super().read(point) == ABSENT else CONTIGUOUS


class Attr(Choice):
    def read(self, point: Point) -> str:
        return str(point.recipe.attrs[self.factor[1]])

    def levels(self, point: Point) -> list[Any]:
        """Those of the entry, and of the others too."""
        attr, calls = point.space.spec.attrs[self.factor[1]], point.calls
        spaces = [point.space, *(calls.space(entry, point.dtype) for entry in calls.spec.cases)]
        own = [
            one
            for space in spaces
            for one in space.levels[self.factor]
            if space is point.space or not one.names
        ]
        return list(dict.fromkeys([*([] if attr.required else [Level(attr.default)]), *own]))

    def readings(self, point: Point) -> Iterator[Reading]:
        name = self.factor[1]

        def is_list(other: Point) -> bool:
            return isinstance(other.recipe.attrs[name], tuple)

        def has_several(other: Point) -> bool:
            return is_list(other) and len(other.recipe.attrs[name]) > 1

        def is_last(other: Point) -> bool:
            axis, last = other.recipe.attrs[name], int(other.recipe.properties["rank"] or 0) - 1
            return axis is None or not {-1, last}.isdisjoint(axis if is_list(other) else [axis])

        def is_negative(other: Point) -> bool:
            value = other.recipe.attrs[name]
            return type(value) in (int, float) and value < 0

        if name in AXIS_ATTRS:
            yield f"{name} is the last", f"{name} is not the last", is_last
        yield f"{name} is negative", f"{name} is not negative", is_negative
        if name in AXIS_ATTRS and has_several(point):
            yield f"{name} is a list of several", f"{name} is no list of several", has_several
        yield f"{name} is a list", f"{name} is no list", is_list


class AxisAttr(Attr):
    """The lengths change places with it, so that the op still works on as many elements at once."""

    def plain(self, point: Point) -> Point | None:
        return _as_long(point, super().plain(point))

    def variants(self, point: Point) -> Iterator[Point | None]:
        return (_as_long(point, other) for other in super().variants(point))


def _as_long(point: Point, other: Point | None) -> Point | None:
    along = along_axis(point)
    if (
        not (along and other)
        or (length := along.read(point)) == (now := along.read(other))
        or None in (length, now)
    ):
        return other
    for gaining, losing in permutations(axes_of(other), 2):
        if losing.read(other) == length:
            swapped = gaining.at(losing.at(other, gaining.read(other)), length)
            if swapped and along.read(swapped) == length:
                return swapped
    short = other
    for axis in axes_of(other):
        short = axis.at(short, min(axis.read(short), 1 if length < now else 2)) or short
    moved = (axis.at(short, length) for axis in axes_of(short))
    return next((one for one in moved if one and along.read(one) == length), other)


class Dtype(Choice):
    def read(self, point: Point) -> str:
        return point.dtype

    def plain(self, point: Point) -> Point:
        return point

    def variants(self, point: Point) -> Iterator[Point | None]:
        return map(point.in_dtype, point.calls.dtypes)

    def clauses(self, failing: Points, passing: Points) -> list[Clause]:
        names = in_dtype_order(self.values(failing))
        if {*names} == {*NARROW_FLOATS} & {*failing[0].calls.dtypes} and len(names) > 1:
            return [self.among(names, words="is a half type")]
        others = in_dtype_order(self.values(passing))
        return [self.among(others, negated=True) if 2 * len(others) < len(names) - 1 else self.among(names)]


DATA = Data(VALUES, "values", "the data")
DTYPE = Dtype(("", ""), "dtype", "the dtype")


def choices_of(point: Point) -> list[Choice]:
    found: list[Choice] = [DATA, Host(HOST, PLANTED_IN), Data(INDICES, "indices", "the index data")]
    for factor in point.space.levels:
        kind, name = factor
        if kind == "attr" and not (name == "seed" and point.space.spec.random):
            found.append((AxisAttr if name in AXIS_ATTRS else Attr)(factor, attr_key(name)))
        elif kind == "layout":
            found.append(Layout(factor, f"{name}.layout", name))
        elif kind == "dtype":
            found.append(Choice(factor, f"{name}.dtype"))
    return [*(choice for choice in found if choice.levels(point)), DTYPE]


def is_revealing(point: Point) -> bool:
    """A random op is drawn from too few times on a view for a wrong distribution to show."""
    has_few_draws = point.space.spec.random and point.recipe.layouts
    return point.recipe.values in (PLAIN_VALUES, "same_sign") and not has_few_draws
