"""The reference's derivative along a tangent, as an op of its own.

Its outputs are what forward mode must give. Its gradient is the second derivative, which is therefore
judged as any gradient is.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide, float_of, is_float, widen
from optest._base.errors import SpecFault
from optest._base.operands import AnyOf, arrays_of, map_operands, with_arrays
from optest._cases.case import Case
from optest._cases.recipe import PLAIN_VALUES
from optest._oracle.expected import Expected
from optest._oracle.facts import Facts, magnitude
from optest._oracle.hermitian import made_hermitian
from optest._oracle.lines import REAL, headings, part_along, root_mean_square
from optest._oracle.objective import Objective, objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.reference import plain
from optest._oracle.rerun import Rerun
from optest._oracle.slopes import refinements
from optest._oracle.tangent_lines import NEAREST, Outputs, moved
from optest._oracle.witness import witness_of
from optest._trace.arithmetic import SAFETY
from optest._trace.array import Trace, Traced, Untraceable
from optest._trace.run import Followed, choices_of, follow
from optest._trace.tangents import Tangents

_TANGENT = "tangent "  # Before an input's name, among the operands.
_STEPS = (2.0**-17, 2.0**-27)  # The shorter is for steep functions, and for points close to a kink.
_AGREEMENT = 1e-4
_FEWEST_AGREEING = 0.75  # Of the smooth outputs. If fewer are confirmed, differences replace the witness.
_STENCIL = {1: 2 / 3, -1: -2 / 3, 2: -1 / 12, -2: 1 / 12}  # Exact for polynomials of degree 4.
_STRIDE = 2.0**-14


def tangent_oracle(oracle: Oracle, needs: tuple[str, ...]) -> "TangentOracle":
    """With a tangent for each of these inputs. Every backend's checks of the case share it."""
    if (_Lease, needs) not in oracle.shared:
        oracle.shared[_Lease, needs] = _Lease(TangentOracle(oracle, needs))
    return oracle.shared[_Lease, needs].oracle


class _Lease:
    """Releases an oracle along with the one whose `shared` holds this."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle

    def __del__(self) -> None:
        self.oracle.release()


def draw_tangents(case: Case, needs: tuple[str, ...]) -> dict[str, Any]:
    """Each is a hash of its element's value. Equal values move together, and so a tie has one answer.

    It is no larger than lets one step along all of them stay clear of zero, and never lost beside its value.
    """
    inputs = {name: case.inputs[name] for name in needs}
    least = min(root_mean_square(np.abs(as_wide(one))) for one in arrays_of(inputs).values())
    salts = case.rng("tangent").integers(0, 2**63, 2, np.uint64)

    def draw(array: np.ndarray) -> np.ndarray:
        values = np.array(as_wide(array), ndmin=1) + 0.0  # The two zeros are equal.
        sizes = np.where(values == 0, least, np.abs(values))
        sizes = np.minimum(sizes / NEAREST, np.maximum(1, 2.0**-16 * sizes))
        keys = np.array(values.real).view(np.uint64) + _mixed(np.array(values.imag).view(np.uint64))
        real, imaginary = (_away_from_zero(_mixed(keys ^ salt), case.values) for salt in salts)
        draws = real
        if np.iscomplexobj(values):  # One on the negative axis stays on it, as on a branch cut.
            draws = real + 1j * imaginary * ((values.imag != 0) | (values.real >= 0))
        return (draws * np.ldexp(0.5, np.frexp(sizes)[1])).reshape(array.shape).astype(array.dtype)

    return made_hermitian(case.spec, map_operands(draw, inputs))


def _mixed(bits: np.ndarray) -> np.ndarray:
    for odd in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's.
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(odd)
    return bits ^ (bits >> np.uint64(31))


def _away_from_zero(bits: np.ndarray, values: str) -> np.ndarray:
    draws = bits * 2.0**-64 if values == "same_sign" else bits * 2.0**-63 - 1
    return draws + np.copysign(0.5, draws)


class _Derivative(Rerun):
    """Of a spec's function. The tangents are operands too, so that they follow wherever the inputs go."""

    def __init__(self, primal: Rerun, tangents: Mapping[str, Any]) -> None:
        given = primal.case.inputs | {_TANGENT + name: one for name, one in tangents.items()}
        super().__init__(primal.case, primal.source, self._derivative, given)
        self.primal = primal

    def _derivative(self, operands: dict[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def has_casts(self) -> bool:
        return False

    def _parted(self, operands: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The inputs by name, and their tangents by label."""
        inputs = {name: operands[name] for name in self.case.inputs}
        tangents = {name: operands[_TANGENT + name] for name in inputs if _TANGENT + name in operands}
        return inputs, arrays_of(tangents)


class Pushed(_Derivative):
    """By following the function's steps."""

    _holds_shifts = _has_shift = False

    @cached_property
    def clean(self) -> Followed | None:
        return self._follow(self.operands)

    @cached_property
    def found(self) -> dict[str, np.ndarray]:
        """By label; nothing if it cannot be followed."""
        if not (followed := self.clean):
            return {}
        self._holds_shifts = self._has_shift and self._ignores_shifts(followed)
        return _values(followed)

    def _ignores_shifts(self, followed: Any) -> bool:
        """As softmax does its maximum, and var its mean. Kernels then leave out terms that cancel errors."""

        def is_same(whole: Any, operands: Mapping[str, Any]) -> bool:
            self._holds_shifts = True
            held, self._holds_shifts = self._follow(operands), False
            return bool(whole and held) and all(
                map(_is_same, _values(whole).values(), _values(held).values())
            )

        def jittered(one: np.ndarray) -> np.ndarray:
            return np.asarray(0.9 * one + rng.uniform(0, 0.1, one.shape)) if is_float(one.dtype) else one

        if not is_same(followed, self.operands):
            return False
        rng = self.case.rng("shifts")  # Zeros in the case's own data may hide a term.
        nearby = map_operands(jittered, self.operands)
        return is_same(self._follow(nearby), nearby)

    def _follow(self, operands: Mapping[str, Any], attrs: Any = None) -> Any:
        return follow(Trace(), self.function, operands, attrs or self.case.attrs, self.dtypes)

    def _derivative(self, operands: dict[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
        inputs, seeds = self._parted(operands)
        if not isinstance(first := next(iter(seeds.values())), Traced):
            if not (followed := self._follow(operands, attrs)):
                raise self.source.fault("cannot be followed at these inputs")
            return _values(followed)
        trace, tangents = first.trace, Tangents(first.trace, self._holds_shifts)
        arrays = arrays_of(inputs)
        arrays |= {label: tangents.seeded(arrays[label], seed) for label, seed in seeds.items()}
        with tangents.pushing():
            returned = self.primal.function(with_arrays(inputs, arrays.values()), attrs)
            outputs = arrays_of({name: returned[name] for name in self.case.spec.grad_outputs})
            outputs = {label: trace.lift(choices_of(one)[0]) for label, one in outputs.items()}
            found = {label: tangents.of(one) for label, one in outputs.items()}
        self._has_shift = tangents.has_shift
        if trace.lossy_line:
            raise Untraceable
        return {
            label: np.zeros_like(as_wide(outputs[label].values)) if one is None else one
            for label, one in found.items()
        }


class Differenced(_Derivative):
    """By finite differences, for a function that cannot be followed."""

    @cached_property
    def clean(self) -> None:
        return None

    def follow_cleanly(self, trace: Trace, taped: Any = ()) -> None:
        return None

    def _derivative(self, operands: dict[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
        inputs, seeds = self._parted(operands)
        labels = arrays_of({name: self.primal.answers[name] for name in self.case.spec.grad_outputs})
        arrays, total = arrays_of(inputs), dict.fromkeys(labels, 0.0)
        for steps, weight in _STENCIL.items():
            point = moved(arrays, steps * _STRIDE, seeds)
            answers = self.primal.at(with_arrays(inputs, point.values()), attrs)
            try:
                total = {label: one + weight / _STRIDE * answers[label] for label, one in total.items()}
            except ValueError:
                raise self.source.fault("changes the shape of an output within a step") from None
        return total


def _values(followed: Any) -> dict[str, np.ndarray]:
    return {label: answers[0].values for label, answers in followed.answers.items()}


def _is_same(first: np.ndarray, second: np.ndarray) -> bool:
    return np.allclose(first, second, 1e-9, 1e-9, equal_nan=True)


class _Facts(Facts):
    """What a spec states of sums holds for their tangents. Exactness does not."""

    def __init__(self, oracle: "TangentOracle") -> None:
        super().__init__(oracle.case, oracle.primal.answers)
        self.oracle = oracle
        self.has_exact_sums = False
        # Few distinct values have few distinct tangents, whose mean is not zero.
        self.has_random_signs = oracle.primal.facts.has_random_signs and oracle.case.values == PLAIN_VALUES

    def of_output(self, key: str, label: str) -> Any:
        if key == "floor" and not self.oracle.is_followed:
            size = magnitude(np.abs(plain(arrays_of(self.outputs)[label])))
            return (size + magnitude(super().of_output(key, label))) / _STRIDE
        return super().of_output(key, label) if key == "terms" else None


class TangentOracle(Oracle):
    """Its answers are masked wherever the derivative has no one value that differences confirm."""

    def __init__(self, primal: Oracle, needs: tuple[str, ...]) -> None:
        super().__init__(primal.case)
        self.primal, self.tangents = primal, draw_tangents(primal.case, needs)

    def release(self) -> None:
        super().release()
        for name in ("pushed", "reference", "formula"):  # Each refers to itself, and holds a tape.
            getattr(vars(self).pop(name, None), "__dict__", {}).clear()

    @cached_property
    def lines(self) -> dict[complex, Outputs]:
        """For each part that the outputs have."""
        direction = arrays_of(map_operands(widen, self.tangents))
        real = Outputs(self.primal, direction)
        others = headings(real.objective.values)[1:]
        return {REAL: real} | {part: Outputs(self.primal, direction, part) for part in others}

    @property
    def objective(self) -> Objective:
        """The op itself, with a weight of 1 on each output."""
        return self.lines[REAL].objective

    @property
    def tensors(self) -> dict[str, Expected]:
        return arrays_of(self.expected)

    @property
    def has_open_choice(self) -> bool:
        """Whether a tie, or a kernel's rounding, may pick other elements than the reference does."""
        return witness_of(objective_of(self.primal)).has_open_choice

    @cached_property
    def pushed(self) -> Pushed:
        return Pushed(self.primal.reference, self.tangents)

    @cached_property
    def witness(self) -> np.ndarray:
        """Flat, and NaN where the steps of the reference give no tangent, or one that differences deny."""
        objective, found = self.objective, self.pushed.found
        shapes = {tensor.label: tensor.shape for tensor in objective.expected}
        if not (found and {label: one.shape for label, one in found.items()} == shapes):
            return np.full(objective.values.shape, np.nan)
        own = np.concatenate([np.ravel(one) for one in found.values()])
        agrees, due = np.zeros(own.shape, bool), ~objective.is_lost
        differs = agrees
        # The reference's own rounding takes samples to know, so that is the last resort.
        for step, careful in (_STEPS[0], False), (_STEPS[1], False), (_STEPS[0], True):
            if not agrees[due].all():
                same, other = self.lines[REAL].bear_out(own, step * NEAREST, _AGREEMENT, careful)
                agrees, differs = agrees | same, differs | other
        is_sound = np.count_nonzero(agrees & due) >= _FEWEST_AGREEING * np.count_nonzero(
            (agrees | differs) & due
        )
        return np.where(agrees & due & is_sound, own, np.nan)

    @cached_property
    def is_followed(self) -> bool:
        """Whether its own steps can be differentiated."""
        return bool(np.isfinite(self.witness).any()) and not self.pushed.is_opaque

    @cached_property
    def reference(self) -> Rerun:
        return self.pushed if self.is_followed else Differenced(self.primal.reference, self.tangents)

    @cached_property
    def formula(self) -> Rerun:
        if not (self.is_followed and self.case.spec.formula):
            return self.reference
        formula = Pushed(self.primal.formula, self.tangents)
        return formula if formula.found else self.reference

    @cached_property
    def _slopes(self) -> np.ndarray:
        return self.witness if self.is_followed else self._differenced()

    @cached_property
    def has_steep_slope(self) -> np.ndarray:
        """Where a first or second slope may overflow, although its product with a small tangent does not."""
        if not self.case.spec.elementwise:
            return np.zeros(self._slopes.shape, bool)
        (output,), least = self.objective.expected, np.ones(())
        for tangent in self.lines[REAL].direction.values():
            least = np.minimum(least, np.abs(tangent))
        least = np.where(least < 0.5, least * least * NEAREST / 2, least)  # Each order divides by an input.
        largest = float_of(output.dtype).largest if is_float(output.dtype) else np.inf
        return self._size_of_terms() > largest * np.broadcast_to(least, output.shape).ravel()

    def _size_of_terms(self) -> np.ndarray:
        """Those of two inputs may cancel in the tangent, but not once one of them is turned round."""
        lines, size = self.lines[REAL], np.abs(self._slopes)
        for label in list(lines.direction)[1:]:
            turned = {**lines.direction, label: -lines.direction[label]}
            size = np.fmax(size, np.abs(lines.sides(_STEPS[0] * NEAREST, turned)[0]))
        return np.where(np.isnan(self._slopes), np.nan, size)

    @cached_property
    def answers(self) -> dict[str, Any]:
        values = self._slopes
        is_open = ~np.isfinite(values) | self.has_steep_slope | self._borders_on_a_choice()
        parts = self.objective.by_output(np.ma.array(np.where(is_open, 0, values), mask=is_open))
        outputs = {name: self.primal.answers[name] for name in self.case.spec.grad_outputs}
        return with_arrays(outputs, parts.values())

    @cached_property
    def expected(self) -> dict[str, Any]:
        pairs = zip(self.objective.expected, arrays_of(self.answers).values(), strict=True)
        return with_arrays(
            self.answers, (Expected(self.case, own.label, one, own.dtype) for own, one in pairs)
        )

    @cached_property
    def facts(self) -> Facts:
        return _Facts(self)

    def _borders_on_a_choice(self) -> Any:
        """Where a step away there are several right answers, as at the threshold of softplus."""
        reference, objective, found = self.primal.reference, self.objective, np.False_
        has_choice = any(isinstance(one, AnyOf) for one in arrays_of(self.primal.answers).values())
        for side in (1, -1) if has_choice and not self.case.spec.grad_reference else ():
            point = moved(objective.point, side * _STEPS[0] * NEAREST, self.lines[REAL].direction)
            with suppress(SpecFault, ValueError):  # The step left the domain, or changed a shape.
                answers = arrays_of(
                    reference.call(with_arrays(reference.operands, point.values()), self.case.attrs)
                )
                tensors = (
                    Expected(self.case, one.label, answers[one.label], one.dtype)
                    for one in objective.expected
                )
                found = found | np.concatenate(
                    [np.broadcast_to(one.is_open, one.shape).ravel() for one in tensors]
                )
        return found

    def _differenced(self) -> np.ndarray:
        """NaN where a kink, a jump or a steep bend lies within reach of its steps."""
        try:
            found = self.reference.at(self.reference.operands, self.case.attrs)
        except SpecFault:
            return np.full(self.objective.values.shape, np.nan)
        own, is_sound = np.concatenate([np.ravel(one) for one in found.values()]), ~self.objective.is_lost
        is_sound &= self.lines[REAL].bear_out(own, _STEPS[0] * NEAREST, _AGREEMENT)[0]
        for part, lines in self.lines.items():
            slopes = next(refinements(lines))
            allowed = SAFETY * slopes.error + 2.0**-24 * np.abs(own)
            is_sound &= slopes.is_smooth & (np.abs(part_along(part, own) - slopes.value) <= allowed)
        return np.where(is_sound, own, np.nan)
