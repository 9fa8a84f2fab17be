"""The smallest and plainest failure inside a rule, as one that a command can run again."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from optest._base.result import Result
from optest._cases.space import Invalid
from optest._engine.causes.axes import axes_of
from optest._engine.causes.forms import with_leading
from optest._engine.causes.inquiry import Inquiry
from optest._engine.causes.lab import OutOfTime
from optest._engine.causes.points import Point
from optest._results.findings import complexity

_MOST_TRIED = 4  # Lengths for one axis.


def smallest_failure(inquiry: Inquiry, dtype: str) -> tuple[Point, Result] | None:
    with suppress(OutOfTime):
        point = inquiry.base
        for count in (0, 1):
            point = _first_failing(inquiry, iter([with_leading(point, count)])) or point
            if point is not inquiry.base:
                break
        for axis in axes_of(point):
            tried = {length for one in inquiry.axes for length in one.tried}
            lengths = sorted(one for one in {1, 2, 3, *tried} if one < axis.read(point))
            point = _first_failing(inquiry, (axis.at(point, length) for length in lengths)) or point

    def awkwardness(example: tuple[Point, Result]) -> tuple[Any, ...]:
        point, result = example
        is_decoy, _, oddities, *_ = complexity(result)
        size = point.recipe.elements, result.properties["rank"], len(result.case)
        return is_decoy, point.dtype != dtype, oddities + len(point.recipe.varied), *size

    inside = (example for example in inquiry.lab.examples if inquiry.rule.holds(example[0]))
    return next((example for example in sorted(inside, key=awkwardness) if _has_id(example[0])), None)


def _first_failing(inquiry: Inquiry, points: Iterator[Point | None]) -> Point | None:
    inside = [point for point in points if point and inquiry.rule.holds(point)][:_MOST_TRIED]
    return next((point for point in inside if inquiry.lab.draw(point, 0)), None)


def _has_id(point: Point) -> bool:
    """Experiments may change what an entry fixes, which no id can say."""
    with suppress(Invalid):
        return point.calls.parse(point.key[0]).key == point.key
    return False
