"""Making a failure small and plain, so that experiments on it are quick and show one thing each."""

from optest._base.layouts import CONTIGUOUS
from optest._cases.recipe import ABSENT
from optest._engine.causes.axes import axes_of
from optest._engine.causes.choices import DTYPE, AxisAttr, Layout, choices_of
from optest._engine.causes.forms import ENTRY, RANK
from optest._engine.causes.lab import Lab
from optest._engine.causes.points import Point

HANDY, _SHORT = 256, 8  # The elements of a case, and the length of an axis, that are not worth cutting.
_UNEQUAL = (5, 3, 4, 2, 2, 2, 2, 2)  # A length for each axis.
_LADDER = (33, 32, 257, 256, 2049, 2048, 16385)


class Simplifier:
    def __init__(self, lab: Lab, start: Point) -> None:
        self.lab, self.point = lab, start

    def simplest(self) -> Point:
        self._shorten()
        self._lengthen()
        for choice in [ENTRY, *choices_of(self.point), RANK, ENTRY]:
            if choice in (ENTRY, RANK, DTYPE) or choice.levels(self.point):
                self._adopt(choice.plain(self.point))
        for choice in choices_of(self.point):
            if isinstance(choice, AxisAttr):
                self._choose_one_axis(choice)
            elif isinstance(choice, Layout) and choice.read(self.point) not in (CONTIGUOUS, ABSENT):
                self._adopt(self.point.choosing(choice.factor, "stepped"))  # It exists at every rank.
                self._adopt(RANK.plain(self.point))
        self._shorten()
        return self.point

    def _choose_one_axis(self, attr: AxisAttr) -> None:
        """In place of a list of them, so that its length is that of one extent."""
        for other in filter(None, attr.variants(self.point)):
            is_one = [type(one.recipe.attrs[attr.name]) is int for one in (self.point, other)]
            if is_one == [False, True] and self.lab.is_gross(other):
                self._adopt(other)
                self._adopt(RANK.plain(self.point))

    def _shorten(self) -> None:
        for axis, least in zip(axes_of(self.point), _UNEQUAL, strict=False):
            if self.point.recipe.elements > HANDY and (now := axis.read(self.point)) > 2:
                lengths = [least, *(one for one in _LADDER if 2 * one < now)] if now > _SHORT else [2]
                shorter = (axis.at(self.point, length) for length in lengths)
                self._adopt(next(filter(self.lab.is_gross, shorter), None))

    def _lengthen(self) -> None:
        """A very short axis hides much, and what undoes that would seem to be needed."""
        for axis, length in zip(axes_of(self.point), _UNEQUAL, strict=False):
            longer = axis.at(self.point, length) if axis.read(self.point) in (1, 2) else None
            if longer and longer.recipe.elements <= 2 * HANDY and self.lab.is_gross(longer):
                self._adopt(longer)

    def _adopt(self, other: Point | None) -> None:
        """A failure that is sure is not given up for one that comes and goes."""
        if other and other.key != self.point.key:
            still_fails = self.lab.always_fails if self.lab.always_fails(self.point) else self.lab.fails
            self.point = other if still_fails(other) else self.point
