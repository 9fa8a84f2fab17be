"""The derivative of a spec's `canonical` at a backend's own outputs, which links theirs to the forms'."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from optest._base.dtypes import DIFFERENTIABLE, as_wide, widen
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of, map_operands, operand_name, with_arrays
from optest._base.result import inconclusive
from optest._oracle.canonical import CanonicalOracle
from optest._oracle.lines import headings, root_mean_square
from optest._trace.array import Trace
from optest._trace.run import choices_of, follow
from optest._trace.tangents import Tangents
from optest._trace.tape import Tape

_OUTPUT = "output "  # Keeps an output apart from an input of the same name.
_MOST_DIFFERENCED = 1024  # Elements, each of which takes four calls.
_STENCIL = {1: 2 / 3, -1: -2 / 3, 2: -1 / 12, -2: 1 / 12}
_STEP, _SHORT_STEP = 2.0**-14, 2.0**-24
_AGREEMENT = 1e-4

Arrays = dict[str, np.ndarray]


class Pulled(NamedTuple):
    cotangents: dict[str, Any]  # For the backend's outputs, by name and in their dtypes.
    direct: Arrays  # By label, the part of each input's gradient that passes through no output.


class Link:
    """Its methods end a check as inconclusive where `canonical` has no derivative that can be found."""

    def __init__(self, oracle: CanonicalOracle, outputs: Mapping[str, Any]) -> None:
        self.oracle, self.case = oracle, oracle.primal.case
        own = {_OUTPUT + name: one for name, one in oracle.specified(outputs).items()}
        self.operands = own | map_operands(widen, self.case.inputs)
        self.point: Arrays = arrays_of(self.operands)
        stored = [*arrays_of(oracle.outputs).values(), *self.case.arrays.values()]
        self.dtypes = {label: one.dtype for label, one in zip(self.point, stored, strict=True)}
        varied = [*(_OUTPUT + name for name in self.case.spec.grad_outputs), *self.case.differentiable]
        self.varied = [
            label
            for label, dtype in self.dtypes.items()
            if operand_name(label) in varied and dtype.name in DIFFERENTIABLE
        ]

    def pulled(self, cotangents: Mapping[str, Any]) -> Pulled:
        """From the cotangents of the forms."""
        weights = {label: as_wide(one).conj() for label, one in arrays_of(cotangents).items()}
        rng, found = self.case.rng("canonical"), self._taped(weights)
        direction = {label: self._reach(label) * self._draw(rng, label) for label in self.varied}

        def is_borne_out(gradients: Arrays, step: float) -> bool:
            slopes = self._slopes(direction, step)
            terms = [(slopes[label] * weight)[weight != 0] for label, weight in weights.items()]
            terms += [-(gradients[label].conj() * own).ravel() for label, own in direction.items()]
            flat = np.concatenate(terms)
            return bool(abs(flat.sum().real) <= _AGREEMENT * np.linalg.norm(flat))

        def is_sound(gradients: Arrays) -> bool:
            return bool(gradients) and any(is_borne_out(gradients, step) for step in (_STEP, _SHORT_STEP))

        if not is_sound(found) and not is_sound(found := self._differenced(weights)):
            raise inconclusive(f"no derivative of {self.case.spec.canonical} can be found at these outputs")
        outputs = {name: self.oracle.outputs[name] for name in self.case.spec.grad_outputs}
        rounded = (
            np.asarray(found.get(_OUTPUT + label, np.zeros(tensor.shape))).astype(tensor.dtype)
            for label, tensor in arrays_of(outputs).items()
        )
        direct = {label: one for label, one in found.items() if not label.startswith(_OUTPUT)}
        return Pulled(with_arrays(outputs, rounded), direct)

    def pushed(self, of_outputs: Mapping[str, np.ndarray], of_inputs: Mapping[str, np.ndarray]) -> Arrays:
        """The tangents of the forms, by label."""
        direction = {_OUTPUT + label: one for label, one in of_outputs.items()} | dict(of_inputs)
        direction = {label: as_wide(one) for label, one in direction.items() if label in self.varied}

        def tangents_of(operands: dict[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
            tangents, arrays = Tangents(trace, False), arrays_of(operands)
            arrays |= {
                label: tangents.seeded(arrays[label], trace.lift(direction[label])) for label in direction
            }
            with tangents.pushing():
                forms = self._differentiable(self._forms(with_arrays(operands, arrays.values()), attrs))
                found = {label: tangents.of(trace.lift(one)) for label, one in forms.items()}
            return {
                label: np.zeros(forms[label].shape) if one is None else one for label, one in found.items()
            }

        followed = follow(trace := Trace(), tangents_of, self.operands, self.case.attrs, self.dtypes)
        if not followed or trace.has_escaped:
            raise inconclusive(f"no tangent passes through {self.case.spec.canonical}: it cannot be followed")
        return {label: answers[0].values for label, answers in followed.answers.items()}

    def _forms(self, operands: dict[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
        outputs = {name: operands[_OUTPUT + name] for name in self.oracle.outputs}
        return self.oracle.forms(outputs, {name: operands[name] for name in self.case.inputs}, attrs)

    def _differentiable(self, forms: Mapping[str, Any]) -> dict[str, Any]:
        named = {name: forms[name] for name in self.oracle.case.spec.grad_outputs}
        return {label: choices_of(one)[0] for label, one in arrays_of(named).items()}

    def _taped(self, weights: Arrays) -> Arrays:
        trace = Trace(tape=Tape())
        followed = follow(trace, self._forms, self.operands, self.case.attrs, self.dtypes, self.varied)
        shapes = {label: answers[0].shape for label, answers in followed.answers.items()} if followed else {}
        if not followed or any(shapes.get(label) != weight.shape for label, weight in weights.items()):
            return {}
        return followed.gradients(followed.adjoints(weights))

    def _differenced(self, weights: Arrays) -> Arrays:
        if sum(self.point[label].size for label in self.varied) > _MOST_DIFFERENCED:
            return {}
        gradients = {label: np.zeros_like(self.point[label]) for label in self.varied}
        for label, gradient in gradients.items():
            size = self._size(label)
            for index, heading in (
                (i, one) for i in np.ndindex(gradient.shape) for one in headings(gradient)
            ):
                move = np.zeros_like(gradient)
                move[index] = heading * size
                slopes = self._slopes({label: move}, _STEP)
                total = sum((slopes[own] * weight)[weight != 0].sum() for own, weight in weights.items())
                gradient[index] += heading * np.real(total) / size
        return gradients

    def _slopes(self, direction: Arrays, step: float) -> Arrays:
        """Of the forms. NaN where a step leaves the function's domain."""
        due = arrays_of({name: self.oracle.expected[name] for name in self.oracle.case.spec.grad_outputs})
        slopes = {label: np.zeros_like(tensor.values) for label, tensor in due.items()}
        for steps, weight in _STENCIL.items():
            point = (
                np.array(one + steps * step * direction[label] if label in direction else one)
                for label, one in self.point.items()
            )
            try:
                forms = self._differentiable(self._forms(with_arrays(self.operands, point), self.case.attrs))
                slopes = {
                    label: one + weight / step * np.asarray(forms[label]) for label, one in slopes.items()
                }
            except (SpecFault, KeyError, ValueError):
                return {label: one + np.nan for label, one in slopes.items()}
        return {label: np.asarray(one) for label, one in slopes.items()}

    def _size(self, label: str) -> float:
        return float(root_mean_square(np.abs(self.point[label]))) or 1.0

    def _reach(self, label: str) -> np.ndarray:
        """No step takes a small element past 0, where a form that fixes a sign jumps."""
        sizes, usual = np.abs(self.point[label]), self._size(label)
        return np.where(sizes == 0, usual, np.minimum(usual, sizes / (16 * _STEP)))

    def _draw(self, rng: np.random.Generator, label: str) -> np.ndarray:
        array = self.point[label]
        return np.asarray(sum(heading * rng.uniform(-1, 1, array.shape) for heading in headings(array)))
