"""A value and a budget for every element of a gradient, from differentiating the traced reference.

It is only a witness. Finite differences must confirm it before it passes a gradient, and before it fails one.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from optest._base.operands import arrays_of, with_arrays
from optest._base.parts import by_part, stepped
from optest._oracle.budget import SAMPLE_STAGES, Budget
from optest._oracle.expected import Expected
from optest._oracle.lines import (
    STRIDES,
    Pointwise,
    Probes,
    floor_by_element,
    headings,
    part_along,
    root_mean_square,
)
from optest._oracle.objective import Objective
from optest._oracle.slopes import refinements
from optest._oracle.spread import Sample, Spread
from optest._trace.arithmetic import FULL, SAFETY, Precision, arithmetic
from optest._trace.array import Trace, dtypes_of
from optest._trace.noise import Noise
from optest._trace.run import Followed, follow
from optest._trace.tape import Tape

_STEPS = (2.0**-17, 2.0**-27)  # The shorter is for steep functions, and for points close to a kink.
_AGREEMENT = 1e-4
_PARTING = 2.0**-36  # Moves tied values apart, and a smooth gradient by far less than _JUMP.
_JUMP = 2.0**-14
_MANY_TURNS = 2.0**24  # A complex part this large has no step that is short beside a period of exp.


def witness_of(objective: Objective) -> "Witness":
    shared = objective.oracle.shared
    if (Witness, objective) not in shared:
        shared[Witness, objective] = Witness(objective)
    return shared[Witness, objective]


class Witness(Spread):
    def __init__(self, objective: Objective) -> None:
        oracle, case = objective.oracle, objective.case
        inputs = arrays_of({name: case.inputs[name] for name in case.differentiable})
        super().__init__(
            oracle.formula, oracle.facts, {label: one.dtype for label, one in inputs.items() if one.size}
        )
        self.objective, self._cotangents = objective, objective.by_output(objective.weights)
        self._budgets: dict[tuple[str, Precision], Budget] = {}
        self._confirmed: dict[str, bool] = {}
        self._adjoints: np.ndarray | None = None
        self._has_tie = False
        self._choices: list[np.ndarray] = []

    @cached_property
    def clean(self) -> dict[str, np.ndarray]:
        """Empty if the reference cannot be traced."""
        if not (followed := self.rerun.follow_cleanly(Trace(tape=Tape()), self.stored)):
            return {}
        self._adjoints, self._has_tie = followed.adjoints(self._cotangents), followed.trace.has_tie
        self._choices = followed.trace.choices
        return followed.gradients(self._adjoints)

    @cached_property
    def has_open_choice(self) -> bool:
        """Whether a tie, or a kernel's rounding, may pick other elements than the reference does."""
        if not (self.clean and self._choices):
            return False
        return any(map(np.any, self.kinks.values())) or any(
            map(self._chooses_otherwise, range(SAMPLE_STAGES[-2]))
        )

    def _chooses_otherwise(self, index: int) -> bool:
        trace = self._trace(self._noise(index, FULL))
        self._follow(trace, self.rerun.operands, self.case.attrs)
        return not all(map(np.array_equal, trace.choices, self._choices))

    def is_open(self, label: str) -> np.ndarray:
        """Where it has no one value to give: at a kink, a tie or a pole, or behind an output that is lost."""
        is_open = ~np.isfinite(self.clean[label]) | ~np.isfinite(self.objective.point[label])
        if self.objective.any_lost and self.case.spec.elementwise:
            lines = Pointwise(self.objective, label)
            is_open |= lines.along(self.objective.is_lost).any(axis=1).reshape(is_open.shape)
        return is_open | self.kinks.get(label, False)

    @cached_property
    def kinks(self) -> dict[str, np.ndarray]:
        """The elements whose gradient jumps when the inputs move ever so slightly, one way or the other."""
        if not (self.clean and self._has_tie):
            return {}
        rng, point = self.case.rng("kinks"), self.objective.point
        moves = {
            label: _PARTING * rng.uniform(-1, 1, point[label].shape) * _sizes(point[label])
            for label in self.clean
        }
        found = {label: np.zeros(one.shape, bool) for label, one in self.clean.items()}
        for sign in (1, -1):
            moved = point | {label: stepped(point[label], sign * move) for label, move in moves.items()}
            operands = with_arrays(self.rerun.operands, moved.values())
            gradients = self._gradients(self._follow(Trace(tape=Tape()), operands, self.case.attrs))
            for label, own in self.clean.items():
                jump = np.abs(gradients.get(label, np.nan) - own)
                found[label] |= ~(jump <= _JUMP * (np.abs(own) + _JUMP * root_mean_square(own)))
        return found

    def is_confirmed(self, label: str) -> bool:
        """Whether the reference's slope along a random direction is the one that it predicts."""
        if label not in self._confirmed:
            self._confirmed[label] = label in self.clean and self._agrees_along_a_direction(label)
        return self._confirmed[label]

    def is_borne_out(self, label: str, element: int, got: np.ndarray) -> bool:
        """Whether differences can tell its value from `got` at a flat position, and side with it."""
        objective, at, own = self.objective, np.array([element]), self.clean[label].flat[element]
        for heading in headings(objective.point[label]):
            lines = (
                Pointwise(objective, label, heading).only(at)
                if self.case.spec.elementwise
                else Probes(objective, label, at, heading)
            )
            slopes, gap = next(refinements(lines)), got.flat[element] - own
            doubt = np.abs(slopes.value - part_along(heading, own)) + SAFETY * slopes.error + slopes.kink
            if doubt[0] < abs(part_along(heading, gap)) / 2 and abs(part_along(heading, gap)) >= abs(gap) / 2:
                return True
        return False

    def expected(self, label: str, is_open: np.ndarray) -> Expected:
        values = np.ma.array(self.clean[label], mask=is_open) if is_open.any() else self.clean[label]
        return Expected(self.case, label, values, self.stored[label])

    def budget(self, label: str, precision: Precision) -> Budget:
        if (label, precision) not in self._budgets:
            values, dtype = self.clean[label], self.stored[label]
            rounding = arithmetic(dtype, self.case.dtype, precision)
            terms = max(self.facts.grad_terms(label), self.objective.values.size / values.size)
            accumulation = rounding.accumulation(terms, self.facts.has_random_signs)
            floor = floor_by_element(self.objective, label, self.facts.grad_floor(label))
            self._budgets[label, precision] = Budget(
                label, values, dtype, self, precision, rounding, accumulation, floor
            )
        return self._budgets[label, precision]

    def _agrees_along_a_direction(self, label: str) -> bool:
        objective, is_open = self.objective, self.is_open(label)
        array, rng = objective.point[label], self.case.rng(f"witness {label}")

        def strides(part: np.ndarray) -> np.ndarray:
            """A part that is zero stays so unless the other is too, since it may lie on a branch cut."""
            sizes = np.where(array == 0, _sizes(array), np.abs(part))
            powers = np.ldexp(1.0, np.frexp(np.minimum(sizes, np.maximum(1, 2.0**-16 * sizes)))[1])
            draws = STRIDES.take(np.frombuffer(rng.bytes(part.size), np.uint8)).reshape(part.shape)
            is_turning = np.iscomplexobj(array) and sizes > _MANY_TURNS
            return np.where(is_open | (sizes == 0) | is_turning, 0.0, powers * draws)

        direction = by_part(strides, array)
        slopes = np.where(is_open, 0.0, self.clean[label].conj())
        scale = 1 / np.abs(slopes).max(initial=1)  # Or sums near the top of the range would overflow.
        terms, weights = scale * slopes * direction, scale * objective.weights
        for step in _STEPS:
            ahead, behind = (
                objective.at(objective.point | {label: stepped(array, s * step * direction)}) for s in (1, -1)
            )
            changes = weights * (ahead - behind) / (2 * step)
            size = np.linalg.norm(terms) + np.linalg.norm(changes)
            rounding = SAFETY * np.linalg.norm(weights * objective.plain_noise) / step
            if abs((changes.sum() - terms.sum()).real) <= _AGREEMENT * size + rounding:
                return True
        return False

    def _noisy(self, noise: Noise, attrs: Mapping[str, Any]) -> dict[str, Sample]:
        if not (followed := self._follow(self._trace(noise, tape=Tape()), self.rerun.operands, attrs)):
            return {}
        gradients = self._gradients(followed)
        dtypes = (
            dtypes_of([followed.answers[label][0] for label in self._cotangents])
            if gradients
            else frozenset()
        )
        return {label: Sample(values, dtypes) for label, values in gradients.items()}

    def _follow(self, trace: Trace, operands: Mapping[str, Any], attrs: Mapping[str, Any]) -> Followed | None:
        return follow(trace, self.rerun.function, operands, attrs, self.rerun.dtypes, self.stored)

    def _gradients(self, followed: Followed | None) -> dict[str, np.ndarray]:
        if followed is None:
            return {}
        shapes = {label: answers[0].values.shape for label, answers in followed.answers.items()}
        if any(shapes.get(label) != cotangent.shape for label, cotangent in self._cotangents.items()):
            return {}
        return followed.gradients(
            followed.adjoints(self._cotangents, self._adjoints if followed.trace.noise else None)
        )


def _sizes(array: np.ndarray) -> np.ndarray:
    """Of each element, where a zero has that of the others."""
    return np.where(array == 0, min(root_mean_square(array), 1), np.abs(array))
