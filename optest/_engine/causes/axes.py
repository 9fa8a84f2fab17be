"""The lengths of a case's axes: reading them off any case, and changing one."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from optest._cases import repair
from optest._cases.outlines import Shape
from optest._cases.recipe import extent_key
from optest._cases.space import Extents, Row, Space
from optest._engine.causes.points import Point, shapes_at
from optest._spec.catalogue import BUILTIN_FOLDER
from optest._spec.model import LEADING

_FARTHEST = 256  # From a length to the next that a kernel takes.
_USUAL = (1, 2, 3, 4, 6, 7, 8, 12, 16, 17, 32, 33)
AXIS_ATTRS = ("axis", "dim")

Shapes = dict[str, list[Shape]]


class Place(NamedTuple):
    """An axis of one of the inputs."""

    name: str
    item: int
    axis: int

    def length(self, shapes: Shapes) -> int | None:
        with suppress(LookupError):
            return shapes[self.name][self.item][self.axis]
        return None


class Measure(NamedTuple):
    """A number that a clause can be about. It is None for a case that has no such thing."""

    words: str
    read: Callable[[Point], Any]
    properties: tuple[str, ...] = ()


@dataclass(eq=False)
class Axis:
    """The extents that move together, and where that shows. `slope` is how much longer each step makes it."""

    name: str
    handles: list[repair.Axis]
    place: Place
    slope: float
    per: Place | None = None  # For `g` in a length of `g * h`, where `h` is.
    others: list["Axis"] = field(
        default_factory=list
    )  # They keep their lengths when it changes, if they can.
    tried: set[int] = field(default_factory=set)

    @property
    def measure(self) -> Measure:
        return Measure(self.name, self.read, (self.name,))

    def read(self, point: Point) -> Any:
        if self.name == extent_key(LEADING):
            return point.recipe.properties.get(self.name)
        return self.length(point.recipe.shapes)

    def length(self, shapes: Shapes) -> int | None:
        length, divisor = self.place.length(shapes), self.per.length(shapes) if self.per else 1
        return length // divisor if length is not None and divisor else None

    def at(self, point: Point | None, length: int | None) -> Point | None:
        """With this length, or the next that the spec and the kernel take."""
        if point is None or length is None or (now := self.read(point)) is None:
            return None
        spec, first = point.space.spec, math.ceil((length - now) / self.slope)
        is_free = spec.where is True and point.space.entry.where is True
        is_free &= not any(domain.where for domain in point.calls.domains)
        reach = 1 if not length else 3 if is_free else _FARTHEST
        with suppress(LookupError, TypeError):  # The case is of another rank or entry.
            moved = (self._alone(point, step) for step in range(first, first + reach))
            return next(filter(None, moved), None)
        return None

    def _alone(self, point: Point, steps: int) -> Point | None:
        """An extent may be part of several lengths, as a kernel's height is of an image's."""
        moved = restored = point.sized(self.stepped(point.extents, steps))
        for other in self.others:
            if restored and (before := other.read(point)) != (after := other.read(restored)):
                restored = restored.sized(
                    other.stepped(restored.extents, round((before - after) / other.slope))
                )
        return restored if restored and moved and self.read(restored) == self.read(moved) else moved

    def exactly(self, point: Point | None, length: int | None) -> Point | None:
        other = self.at(point, length)
        return other if other and self.read(other) == length else None

    def stepped(self, extents: Extents, steps: int) -> Extents:
        moved = repair.Point({}, extents)
        for handle in self.handles:
            moved = moved.with_length(handle, moved.length(handle) + steps)
        return moved.extents

    def variants(self, point: Point) -> Iterator[Point | None]:
        now = self.read(point) or 0
        return (
            self.at(point, one) for one in sorted({*_USUAL, *self.tried, now + 1, now + 2, now + 7} - {0})
        )

    def toward(self, point: Point, other: Point) -> Iterator[Point | None]:
        """Where the other's length equals another of its own, that may be what matters."""
        if length := self.read(other):
            yield self.at(point, length)
            for axis in axes_of(point):
                if axis.place != self.place and axis.read(other) == length:
                    yield self.at(point, axis.read(point))


def axes_of(point: Point) -> list[Axis]:
    return axes_in(point.space, point.row, point.extents)


def axes_in(space: Space, row: Row, extents: Extents) -> list[Axis]:
    """Only a built-in spec's own numbers may change: a user's kernel may take no others."""
    handles: list[repair.Axis] = [(name, None) for name in space.extents if name != LEADING]
    handles += [(LEADING, position) for position in reversed(range(len(extents.get(LEADING, ()))))]
    is_builtin = BUILTIN_FOLDER in space.spec.place.file.parents
    handles += [(number, None) for number in space.literals if is_builtin or number in extents]
    axes = [axis for handle in handles if (axis := _axis(space, row, extents, handle))]
    for axis in axes:
        axis.others = [other for other in axes if other.place != axis.place]
    return axes


def _axis(space: Space, row: Row, extents: Extents, handle: repair.Axis) -> Axis | None:
    """At the place that is as long as the extent itself, if there is one."""
    start = repair.Point(row, extents)
    now = start.length(handle)
    step = max(now, 1)  # Twice the length divides as the length does.
    before, after = (shapes_at(space, *start.with_length(handle, now + one)) for one in (0, step))
    lengths = {place: (place.length(before), place.length(after)) for place in _places(space, before)}
    slopes = {place: (new - old) / step for place, (old, new) in lengths.items() if new and old is not None}
    if not (moved := [place for place, slope in slopes.items() if slope > 0]):
        return None
    bare = [place for place in moved if lengths[place] == (now, now + step)]
    place, (name, position) = (bare or moved)[0], handle
    if not _place_of(space, name, before) and (
        per := _place_of(space, _cofactor(space, place, name), before)
    ):
        return Axis(str(name), [handle], place, 1, per)
    has_name = bare and isinstance(name, str) and (position is None or len(extents[LEADING]) == 1)
    return Axis(
        extent_key(name) if has_name else _words(space, place, before), [handle], place, slopes[place]
    )


def _pattern(space: Space, place: Place) -> str:
    with suppress(IndexError):
        pattern = space.tensors[place.name][place.item].shape or []
        if place.axis >= 0 or LEADING not in pattern[place.axis :]:
            return str(getattr(pattern[place.axis], "text", pattern[place.axis])).replace(" ", "")
    return ""


def _place_of(space: Space, name: Any, shapes: Shapes) -> Place | None:
    return next((place for place in _places(space, shapes) if name and _pattern(space, place) == name), None)


def _cofactor(space: Space, place: Place, name: Any) -> str | None:
    factors = _pattern(space, place).split("*")
    others = [one for one in factors if one != name]
    return others[0] if len(factors) == 2 and len(others) == 1 else None


def _places(space: Space, shapes: Shapes) -> Iterator[Place]:
    """Counted from the end, unless they come before `...`."""
    for name, own in shapes.items():
        for item, shape in enumerate(own):
            pattern = space.tensors[name][item].shape or []
            fixed = pattern.index(LEADING) if LEADING in pattern else 0
            for axis in range(len(shape)):
                yield Place(name, item, axis if axis < fixed else axis - len(shape))


def _words(space: Space, place: Place, shapes: Shapes) -> str:
    name, item, axis = place
    if LEADING not in (space.tensors[name][item].shape or []):
        axis %= len(shapes[name][item])
    return f"{name}[{item}].shape[{axis}]" if space.spec.inputs[name].is_list else f"{name}.shape[{axis}]"


def product_of(axes: list[Axis], point: Point) -> Measure:
    """Under the name that results have for it, if they have one."""

    def product(other: Point) -> int | None:
        lengths = [axis.read(other) for axis in axes]
        return None if None in lengths else math.prod(lengths)

    longer = point
    for axis in axes_of(point):
        longer = axis.at(longer, axis.read(longer) + 1) or longer
    for key in ("elements", extent_key(LEADING)):
        if longer.recipe.properties.get(key) == product(longer):
            return Measure(key, lambda other: other.recipe.properties.get(key), (key,))  # noqa: B023
    return Measure(" * ".join(axis.name for axis in axes), product, tuple(axis.name for axis in axes))


def along_axis(point: Point) -> Measure | None:
    """How many elements an op with an axis works on at once."""
    attr = next((name for name in AXIS_ATTRS if name in point.recipe.attrs), None)
    name = next(iter(point.recipe.shapes), None)
    if attr is None or name is None:
        return None

    def length(other: Point) -> int | None:
        with suppress(LookupError, TypeError):
            shape, axis = other.recipe.shapes[name][0], other.recipe.attrs[attr]
            axes = range(len(shape)) if axis is None else axis if isinstance(axis, tuple) else [axis]
            return math.prod(shape[one] for one in axes)
        return None

    return Measure(f"{name}.shape[{attr}]", length)
