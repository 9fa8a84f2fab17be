"""Families of lines through the inputs, along which the reference's slope is measured.

Each family has K lines and M outputs on each. Its arrays are [K, M], or broadcast to that.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, Self

import numpy as np

from optest._base.parts import stepped
from optest._oracle.facts import fitted
from optest._oracle.objective import Objective

Point = Mapping[str, np.ndarray]
REAL, IMAGINARY = 1, 1j  # The ways in which a line may move an element.

# One for each value of a byte. They have few bits, so that a step adds without rounding.
STRIDES = np.concatenate([np.arange(-256, -128), np.arange(128, 256)]) / 256


def headings(array: np.ndarray) -> tuple[complex, ...]:
    return (REAL, IMAGINARY) if np.iscomplexobj(array) else (REAL,)


def part_along(heading: complex, gradient: Any) -> Any:
    """The slopes that a gradient predicts."""
    return gradient.real if heading == REAL else gradient.imag


def row_sums(rows: np.ndarray) -> np.ndarray:
    return rows[:, 0] if rows.shape[1] == 1 else np.add.reduce(rows, 1)


def row_norms(rows: np.ndarray) -> np.ndarray:
    if rows.shape[1] == 1:
        return np.abs(rows[:, 0])
    norms = np.sqrt(np.vecdot(rows, rows).real)
    (doubtful,) = (~((norms > 1e-150) & (norms < 1e150))).nonzero()  # The squares may have left the range.
    for row in doubtful:
        if largest := np.abs(rows[row]).max(initial=0):
            norms[row] = largest * np.linalg.norm(rows[row] / largest)
    return norms


def root_mean_square(array: np.ndarray) -> float:
    flat = array.reshape(-1)
    if not 1e-300 < (squares := float(np.vdot(flat, flat).real)) < 1e300:
        flat = flat[np.isfinite(flat)]
        return float(row_norms(flat[None])[0]) / math.sqrt(max(flat.size, 1)) or 1.0
    return math.sqrt(squares / flat.size)


def _within_a_turn(scales: np.ndarray, array: np.ndarray) -> np.ndarray:
    """Any complex exponential is periodic, and a step that spans its periods looks smooth."""
    return np.minimum(scales, 1) if np.iscomplexobj(array) else scales


class Lines(ABC):
    objective: Objective
    label: str
    point: Point
    scales: np.ndarray  # [R, K], ascending: the lengths over which the op may change by its own size.
    spread: Any = 1.0  # How many times a single element's absolute error shows along a line.
    heading: complex = REAL
    is_coherent = False  # Errors of different elements may add up rather than cancel.

    @abstractmethod
    def walk(self, point: Point, steps: np.ndarray) -> np.ndarray:
        """The outputs when each line is followed from `point` by its own step."""

    @abstractmethod
    def only(self, chosen: np.ndarray) -> Self: ...

    @abstractmethod
    def gathered(self, per_input: Callable[[str], np.ndarray]) -> np.ndarray:
        """[K]: how much shows along each line of errors of these sizes, which come by label."""

    def along(self, per_output: np.ndarray) -> np.ndarray:
        """A flat array over the op's outputs, as [K, M]."""
        return per_output[None]

    def reach(self, moved: np.ndarray, careful: bool) -> Any:
        """Which outputs depend on each line, given those that were seen to move."""
        return True

    def fan_out(self, moved: np.ndarray) -> Any:
        """How many outputs add to one element of the gradient."""
        return self.objective.values.size / max(self.objective.point[self.label].size, 1)

    def norm(self, rows: np.ndarray) -> np.ndarray:
        return row_sums(np.abs(rows)) if self.is_coherent else row_norms(rows)


def floor_by_element(objective: Objective, label: str, floor: Any) -> np.ndarray:
    """In the input's shape. That of an elementwise op comes in the output's, per unit of cotangent."""
    shape, case = objective.point[label].shape, objective.case
    if not np.any(floor):
        return np.broadcast_to(0.0, shape)
    if not case.spec.elementwise:
        return np.asarray(fitted(floor, shape, "grad_floor", case))
    floor = fitted(floor, objective.expected[0].shape, "grad_floor", case)
    return row_norms(Pointwise(objective, label).along(np.ravel(floor) * objective.weights)).reshape(shape)


class Probes(Lines):
    """Single elements of one input, one reference call each."""

    def __init__(
        self, objective: Objective, label: str, elements: np.ndarray, heading: complex = REAL
    ) -> None:
        self.heading = heading
        self.objective, self.label, self.elements, self.point = objective, label, elements, objective.point
        sizes, typical = np.abs(self.point[label].flat[elements]), root_mean_square(self.point[label])
        own = np.where(sizes > 0, sizes, min(typical, 1))
        low, high = sorted([1.0, typical])
        ascending = [np.minimum(own, low), np.minimum(np.maximum(own, low), high), np.maximum(own, high)]
        self.scales = np.maximum(_within_a_turn(np.array(ascending), self.point[label]), 2.0**-27 * sizes)

    def gathered(self, per_input: Callable[[str], np.ndarray]) -> np.ndarray:
        return per_input(self.label).flat[self.elements]

    def walk(self, point: Point, steps: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(steps), self.objective.values.size), self.objective.values.dtype)
        moved = np.array(point[self.label])
        flat, moved_point = moved.reshape(-1), {**point, self.label: moved}
        for line, element in enumerate(self.elements):
            start = flat[element]
            flat[element] = stepped(start, steps[line] * self.heading)
            outputs[line] = self.objective.at(moved_point)
            flat[element] = start
        return outputs

    def only(self, chosen: np.ndarray) -> Self:
        return type(self)(self.objective, self.label, self.elements[chosen], self.heading)

    def reach(self, moved: np.ndarray, careful: bool) -> Any:
        # An output may depend on the element too slightly to move. It cannot ignore a NaN.
        return moved | np.isnan(self.walk(self.point, np.full(len(moved), np.nan))) if careful else moved

    def fan_out(self, moved: np.ndarray) -> Any:
        return np.array([np.count_nonzero(row) for row in moved])


class Pointwise(Lines):
    """Every element of one input of an elementwise op, all in one reference call."""

    def __init__(self, objective: Objective, label: str, heading: complex = REAL) -> None:
        self.objective, self.label, self.heading = objective, label, heading
        shape, own = objective.expected[0].shape, objective.point[label].shape
        padded = (1,) * (len(shape) - len(own)) + own
        self._order = sorted(range(len(shape)), key=lambda axis: padded[axis] != shape[axis])
        self._shape, self._count, self._chosen = shape, math.prod(own), slice(None)
        self.point = {name: self._grouped(array) for name, array in objective.point.items()}
        sizes = np.abs(objective.point[label]).reshape(-1)
        scales = np.stack([np.where(sizes > 0, np.minimum(sizes, 1), 1), np.maximum(sizes, 1)])
        self.scales = np.maximum(_within_a_turn(scales, objective.point[label]), 2.0**-27 * sizes)

    def gathered(self, per_input: Callable[[str], np.ndarray]) -> np.ndarray:
        return per_input(self.label).reshape(-1)[self._chosen]

    def walk(self, point: Point, steps: np.ndarray) -> np.ndarray:
        moved = stepped(point[self.label], steps[:, None] * self.heading)
        return self.objective.outputs_at({**point, self.label: moved}, moved.size).reshape(moved.shape)

    def only(self, chosen: np.ndarray) -> Self:
        part = copy(self)
        part._chosen = np.arange(self._count)[self._chosen][chosen]
        part.point = {name: array[chosen] for name, array in self.point.items()}
        part.scales = self.scales[:, chosen]
        return part

    def along(self, per_output: np.ndarray) -> np.ndarray:
        return self._grouped(per_output.reshape(self._shape))[self._chosen]

    def _grouped(self, array: np.ndarray) -> np.ndarray:
        """One row for each element of the input, holding the outputs that it is broadcast to."""
        whole = array if array.shape == self._shape else np.broadcast_to(array, self._shape)
        return whole.transpose(self._order).reshape(self._count, -1)


class Directions(Lines):
    """Whole inputs at once. Each direction maps labels to arrays whose elements are about 1 at most."""

    def __init__(
        self,
        objective: Objective,
        directions: list[Point],
        scales: list[float],
        is_coherent: bool = False,
        heading: complex = REAL,
    ) -> None:
        self.heading = heading
        self.objective, self.directions, self.point = objective, directions, objective.point
        self.label, self.is_coherent = next(iter(directions[0])), is_coherent
        self.scales = np.array([[scale] * len(directions) for scale in sorted(set(scales))])
        self.spread = self.norm(self.weighted(dict.fromkeys(directions[0], 1.0)))

    def gathered(self, per_input: Callable[[str], np.ndarray]) -> np.ndarray:
        return self.norm(self.weighted({name: per_input(name) for name in self.directions[0]}))

    def weighted(self, arrays: Mapping[str, Any]) -> np.ndarray:
        """Arrays shaped like the inputs, times each direction, as one row for each."""
        rows = [[(arrays[name] * part).reshape(-1) for name, part in one.items()] for one in self.directions]
        return np.array([row[0] if len(row) == 1 else np.concatenate(row) for row in rows])

    def walk(self, point: Point, steps: np.ndarray) -> np.ndarray:
        moves = zip(steps * self.heading, self.directions, strict=True)
        points = (
            {name: stepped(point[name], step * part) for name, part in one.items()} for step, one in moves
        )
        outputs = [self.objective.at({**point, **moved}) for moved in points]
        return outputs[0][None] if len(outputs) == 1 else np.array(outputs)

    def only(self, chosen: np.ndarray) -> Self:
        part = copy(self)
        part.directions = [self.directions[line] for line in chosen]
        part.scales, part.spread = self.scales[:, chosen], self.spread[chosen]
        return part
