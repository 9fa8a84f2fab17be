"""The slope of every output along one direction, by finite differences."""

from collections.abc import Callable
from copy import copy
from typing import Any, Self

import numpy as np

from optest._base.operands import map_operands
from optest._base.parts import stepped
from optest._oracle.lines import REAL, Lines, Point, root_mean_square
from optest._oracle.objective import Objective
from optest._oracle.oracle import Oracle
from optest._trace.arithmetic import SAFETY

NEAREST = 2.0**-4  # No input reaches zero much sooner than at this multiple of its tangent.
_LONGEST = 2.0**48


class Outputs(Lines):
    """One line for each output. They all run along the same direction, each with a step of its own."""

    def __init__(self, oracle: Oracle, direction: Point, part: complex = REAL) -> None:
        """`part` says which part of complex outputs is measured."""
        outputs = {name: oracle.expected[name] for name in oracle.case.spec.grad_outputs}
        self.objective = Objective(oracle, map_operands(lambda one: np.full(one.shape, part), outputs))
        self.direction, self.point = direction, self.objective.point
        self.label, self.chosen = next(iter(direction)), np.arange(self.objective.values.size)
        least = min(np.abs(own).min(initial=1) for own in direction.values())
        typical = max(root_mean_square(self.point[label]) for label in direction)
        longest = min(max(1 / max(least, 1 / _LONGEST), typical), _LONGEST)
        self.scales = np.broadcast_to([[NEAREST], [longest]], (2, len(self.chosen)))

    def walk(self, point: Point, steps: np.ndarray) -> np.ndarray:
        outputs = np.empty(len(steps), self.objective.values.dtype)
        for step in np.unique(steps):
            is_own = steps == step
            outputs[is_own] = self._at(point, step, self.direction)[self.chosen[is_own]]
        return outputs[:, None]

    def only(self, chosen: np.ndarray) -> Self:
        part = copy(self)
        part.chosen, part.scales = self.chosen[chosen], self.scales[:, chosen]
        return part

    def gathered(self, per_input: Callable[[str], np.ndarray]) -> np.ndarray:
        """Here the errors are those of the outputs, flat, whatever the label."""
        return per_input(self.label)[self.chosen]

    def along(self, per_output: np.ndarray) -> np.ndarray:
        return per_output[self.chosen, None]

    def fan_out(self, moved: np.ndarray) -> Any:
        return 1

    def sides(self, step: float, direction: Point) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the slopes on the two sides, and the gap between them."""
        ahead, behind = (self._at(self.point, side * step, direction) for side in (1, -1))
        return (ahead - behind) / (2 * step), np.abs(ahead + behind - 2 * self.objective.values) / step

    def bear_out(
        self, slopes: np.ndarray, step: float, share: float, careful: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where the reference has these slopes, to within a share of their size; and where it has others."""
        mean, gap = self.sides(step, self.direction)
        allowed = share * np.abs(slopes) + SAFETY * self.objective.noise(careful) / step
        if slopes.size and not self.objective.case.spec.elementwise:  # Their terms may cancel.
            allowed += share * np.median(np.abs(np.nan_to_num(slopes)))
        miss = np.abs(mean - slopes)
        return (gap <= 4 * allowed) & (miss <= allowed), (miss > allowed) & (gap < miss / 4)

    def _at(self, point: Point, step: float, direction: Point) -> np.ndarray:
        return self.objective.at(moved(point, step, direction))


def moved(point: Point, step: float, direction: Point) -> dict[str, np.ndarray]:
    return {**point, **{key: np.asarray(stepped(point[key], step * part)) for key, part in direction.items()}}
