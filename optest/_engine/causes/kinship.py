"""Whether two rules are two ways to see one fault."""

from collections.abc import Iterator
from contextlib import suppress

from optest._base.dtypes import FLOATS
from optest._cases.space import Level
from optest._cases.values import NON_FINITE
from optest._engine.causes.choices import DATA, DTYPE, Attr, Layout
from optest._engine.causes.inquiry import Inquiry
from optest._engine.causes.lab import OutOfTime
from optest._results.findings import NUMBER, manner_of

_TRIVIAL = " > 1"


class Traits:
    """Shapes, layouts and options choose a kernel's path. Data, dtype and float attrs set an error's size."""

    def __init__(self, inquiry: Inquiry) -> None:
        base, clauses = inquiry.base, {name: own for name, own in inquiry.rule.clauses.items() if own}
        attrs = [one for one in inquiry.choices if isinstance(one, Attr)]
        floats = [one for one in attrs if base.space.spec.attrs[one.factor[1]].type == ["float"]]
        scales = {DATA.name, DTYPE.name, *(one.name for one in floats)}
        self.manner = manner_of(inquiry.lab.faults.get(base.key, inquiry.lab.failure))
        self.subjects = {name for name, own in clauses.items() if not own[-1].words.endswith(_TRIVIAL)}
        self.path = {one.words for name in self.subjects - scales for one in clauses[name]}
        self.options = {clauses[name][0].words for name in {one.name for one in attrs} & {*clauses} - scales}
        self.views = {one.name for one in inquiry.choices if isinstance(one, Layout) and one.name in clauses}
        self.is_finite = base.recipe.values not in NON_FINITE
        self.is_empty = base.is_empty
        self.needs_precision = DTYPE.name in clauses and _is_for_wide_types(inquiry)
        self.levers = set(_levers(inquiry, floats))

    def is_kin(self, other: "Traits") -> bool:
        if self.views or other.views:  # One mistake, made for each input or each kind of view.
            is_one_kind = _predicates(self) == _predicates(other) or self.subjects == other.subjects
            return is_one_kind and bool(self.views and other.views)
        if self.manner != other.manner:
            return False
        if self.is_empty or other.is_empty:  # As when a mean is of nothing, or of nothing that counts.
            return self.is_empty == other.is_empty or bool(
                self.manner != NUMBER and self.options & other.options
            )
        if self.subjects == other.subjects and self.path == other.path:
            return True
        is_one_error = self.levers & other.levers or self.needs_precision or other.needs_precision
        is_one_path = self.path == other.path and is_one_error
        is_one_option = self.options & other.options and (DATA.name in self.subjects) == (
            DATA.name in other.subjects
        )
        return bool(is_one_path or is_one_option)


def _predicates(traits: Traits) -> list[str]:
    return sorted(words.partition(" ")[2] for words in traits.path)


def _is_for_wide_types(inquiry: Inquiry) -> bool:
    """As when an error is the same in every dtype, and under the budget of the narrow ones."""
    points = [point for point in DTYPE.variants(inquiry.base) if point and point.dtype in FLOATS]
    inside = [inquiry.rule.holds(point) for point in sorted(points, key=lambda one: -FLOATS[one.dtype].unit)]
    return inside == sorted(inside) and any(inside)


def _levers(inquiry: Inquiry, floats: list[Attr]) -> Iterator[str]:
    """The attrs without which the error is gone, as that of a misplaced eps is."""
    with suppress(OutOfTime):
        for attr in floats:
            if inquiry.lab.passes(inquiry.base.choosing(attr.factor, Level(0.0))):
                yield attr.name
