"""A spec's `canonical`: the forms that it makes of the reference's outputs, as an op of their own."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide, float_of, is_complex, is_float, widen
from optest._base.errors import SpecFault
from optest._base.operands import AnyOf, arrays_of, map_operands, operand_name, with_arrays
from optest._oracle.expected import Expected
from optest._oracle.facts import Facts
from optest._oracle.oracle import Oracle
from optest._oracle.reference import Outputs, answers_of, of_answers_kind, plain
from optest._oracle.rerun import Rerun
from optest._oracle.spread import ResultSpread, Sample
from optest._spec.functions import INPUT_DTYPES, Function
from optest._spec.model import Output
from optest._trace.arithmetic import FULL, Precision
from optest._trace.linalg import EIGENSOLVER_SLACK
from optest._trace.noise import Noise
from optest._trace.run import choices_of


def canonical_oracle(oracle: Oracle) -> "CanonicalOracle":
    """The one that every backend's checks of this case share."""
    if CanonicalOracle not in oracle.shared:
        oracle.shared[CanonicalOracle] = CanonicalOracle(oracle)
    return oracle.shared[CanonicalOracle]


def judged_oracle(oracle: Oracle) -> Oracle:
    """The oracle of what is compared: the canonical forms, or else the outputs themselves."""
    return canonical_oracle(oracle) if oracle.case.spec.canonical else oracle


class CanonicalOracle(Oracle):
    """Its case has the same data, and a spec whose outputs are the forms."""

    def __init__(self, primal: Oracle) -> None:
        self.primal, case = primal, primal.case
        self.outputs = {name: primal.expected[name] for name in case.spec.outputs}
        self.answers = self._of_every_answer()
        declared = {name: self._declared(name, form) for name, form in self.answers.items()}
        spec = case.spec.model_copy(update={"outputs": declared, "canonical": None, "elementwise": False})
        for cached in ("grad_outputs", "overwrites"):
            vars(spec).pop(cached, None)
        super().__init__(replace(case, spec=spec, attrs=dict(case.attrs), cotangents=None, recipe=None))

    def forms(
        self, outputs: Mapping[str, Any], inputs: Mapping[str, Any], attrs: Mapping[str, Any]
    ) -> dict[str, Any]:
        """By name. The arrays are wide or traced, and the function may edit them."""
        case, function = self.primal.case, self.primal.case.spec.canonical
        dtypes = [*(one.dtype for one in arrays_of(self.outputs).values()), *case.extras[INPUT_DTYPES]]
        arguments = [Outputs.of({name: outputs[name] for name in self.outputs}), *inputs.values()]
        returned = function(arguments, attrs, case.extras | {INPUT_DTYPES: dtypes})
        if not isinstance(returned, Mapping):
            is_list = len(self.outputs) == 1 and isinstance(next(iter(self.outputs.values())), list)
            is_several = isinstance(returned, tuple) or (isinstance(returned, list) and not is_list)
            items = list(returned) if is_several else [returned]
            names = (
                self.outputs if len(items) == len(self.outputs) else map("form_{}".format, range(len(items)))
            )
            returned = dict(zip(names, items, strict=True))
        if not returned or any(one is None or not str(name).isidentifier() for name, one in returned.items()):
            raise function.fault("must return an array, a tuple of them, or a dict of them by name")
        return {name: list(one) if isinstance(one, tuple) else one for name, one in returned.items()}

    def forms_of(self, outputs: Mapping[str, Any]) -> dict[str, Any]:
        """As plain arrays, of outputs on the host."""
        return map_operands(plain, self._on_copies(outputs))

    def specified(self, outputs: Mapping[str, Any]) -> dict[str, Any]:
        """A backend's outputs, widened, with the reference's values where any would be right."""
        own = {name: outputs[name] for name in self.outputs}
        pairs = zip(arrays_of(own).values(), arrays_of(self.outputs).values(), strict=True)
        arrays = (
            widen(got) if due.unspecified is None else np.where(due.unspecified, due.values, widen(got))
            for got, due in pairs
        )
        return with_arrays(own, arrays)

    def is_settled(self, samples: int) -> bool:
        """Whether rounding leaves the forms, and the moduli of the outputs, much as they are.

        It does not at a repeated eigenvalue, say, where the outputs have no derivative.
        """
        for index in range(samples):
            for label in () if self.spread.has_jumped else self.spread.stored:
                self.spread.error(label, index, FULL)
        return not self.spread.has_jumped

    def _on_copies(self, outputs: Mapping[str, Any]) -> dict[str, Any]:
        case = self.primal.case
        return self.forms(map_operands(widen, outputs), map_operands(widen, case.inputs), case.attrs)

    def _of_every_answer(self) -> dict[str, Any]:
        tensors = arrays_of(self.outputs).values()
        count = max((len(tensor.alternatives) for tensor in tensors), default=0)
        first, *others = (
            self._on_copies(
                with_arrays(self.outputs, ([one.values, *one.alternatives][: n + 1][-1] for one in tensors))
            )
            for n in range(count + 1)
        )
        if not others:
            return first
        columns = zip(*(arrays_of(forms).values() for forms in (first, *others)), strict=False)
        return with_arrays(first, (AnyOf(own[0], *map(plain, own[1:])) for own in columns))

    def _declared(self, name: str, form: Any) -> Output:
        """A floating form is as coarse as the coarsest output."""
        case = self.primal.case
        kind = next((plain(one).dtype for one in arrays_of({name: form}).values()), np.dtype(float))
        if kind.kind not in "biufc":
            raise case.spec.canonical.fault(f"must give {name} as an array of numbers")
        if is_float(kind):
            floats = [one.dtype for one in arrays_of(self.outputs).values() if is_float(one.dtype)]
            floats = floats or [one.dtype for one in case.arrays.values() if is_float(one.dtype)]
            kind = of_answers_kind(max(floats or [kind], key=lambda one: float_of(one).unit), kind)
        namesake = case.spec.outputs.get(name)
        output = Output.model_validate({"dtype": kind.name, "list": isinstance(form, list)})
        return output.model_copy(update={"accuracy": namesake and namesake.accuracy})

    def _rerun(self, function: Function) -> Rerun:
        case, spec = self.primal.case, self.primal.case.spec
        # No gradient passes through these, whatever the forms make of them.
        held = {name: one for name, one in self.outputs.items() if name not in spec.grad_outputs}

        def composed(operands: dict[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
            inputs = map_operands(lambda array: array.copy(), operands)
            answers = answers_of(case, function, operands, attrs)
            outputs = map_operands(lambda answer: choices_of(answer)[0], answers)
            return self.forms(outputs | map_operands(lambda one: one.values.copy(), held), inputs, attrs)

        return Rerun(self.case, function, composed, case.inputs)

    @cached_property
    def spread(self) -> "_Spread":
        return _Spread(self)

    @cached_property
    def facts(self) -> Facts:
        return _Facts(self)


class _Facts(Facts):
    """What a spec states is of its outputs. Only the length of their sums holds for any form of them."""

    def __init__(self, oracle: CanonicalOracle) -> None:
        super().__init__(oracle.case, oracle.answers)
        self.oracle, self.primal = oracle, oracle.primal.facts
        self.has_exact_sums, self.has_random_signs = False, self.primal.has_random_signs

    def of_output(self, key: str, label: str) -> Any:
        labels = arrays_of(self.oracle.outputs)
        if key == "terms":
            return max(map(self.primal.terms, labels), default=1)
        if key == "exact" and all(self.primal.of_output(key, own) is True for own in labels):
            tensor = arrays_of(self.oracle.expected)[label]  # If its dtype holds it, it was only moved.
            return np.array_equal(widen(tensor.rounded()), tensor.values, equal_nan=True)
        return None

    def grad_floor(self, label: str) -> Any:
        return self.primal.grad_floor(label)

    def grad_terms(self, label: str) -> float:
        return self.primal.grad_terms(label)


class _Spread(ResultSpread):
    """The forms of a sound kernel's outputs. They are worked out in float64, which adds no error."""

    def __init__(self, oracle: CanonicalOracle) -> None:
        stored = {label: tensor.dtype for label, tensor in arrays_of(oracle.expected).items()}
        super().__init__(oracle.primal.formula, oracle.facts, stored)
        self.oracle, self.tensors = oracle, arrays_of(oracle.outputs)
        self.clean = {label: tensor.values for label, tensor in arrays_of(oracle.expected).items()}
        self.has_jumped = False

    def _noisy(self, noise: Noise, attrs: Mapping[str, Any]) -> dict[str, Sample]:
        oracle = self.oracle
        found = (
            self._unseen(noise, attrs) if self.rerun.is_opaque else oracle.primal.spread._noisy(noise, attrs)
        )
        arrays, dtypes = [], frozenset[np.dtype]()
        for label, tensor in self.tensors.items():
            if label not in found or found[label].values.shape != tensor.shape:
                return {}
            values = found[label].values
            if is_float(tensor.dtype):
                values = noise.at(frozenset([tensor.dtype])).rounded(as_wide(values))
                if operand_name(label) in oracle.primal.case.spec.grad_outputs:
                    self.has_jumped |= bool(_jumps((np.abs(values) - tensor.size) / noise.gain, tensor).any())
            arrays.append(np.asarray(values))
            dtypes |= found[label].dtypes
        try:
            forms = oracle.forms_of(with_arrays(oracle.outputs, arrays))
        except SpecFault:  # The noise left its domain.
            return {}
        return {label: Sample(values, dtypes) for label, values in arrays_of(forms).items()}

    def _unseen(self, noise: Noise, attrs: Mapping[str, Any]) -> dict[str, Sample]:
        """Code that cannot be followed is taken for a factorisation, which errs by a whole matrix's size."""
        rerun, rng = self.rerun, np.random.default_rng(abs(noise.word()))
        dtypes = frozenset(one for one in rerun.dtypes.values() if is_float(one))

        def shaken(array: np.ndarray) -> np.ndarray:
            if not is_float(array.dtype):
                return array
            rounding, parts = noise.at(frozenset()), (1, 1j) if is_complex(array.dtype) else (1,)
            reach = rounding.reach * max(array.shape[-2:], default=1) ** 0.5 * _largest(array)
            reach = np.maximum(EIGENSOLVER_SLACK * reach, rounding.arithmetic.flushable)
            errors = sum(part * rng.uniform(-1, 1, array.shape) for part in parts)
            return np.asarray(noise.at(dtypes).rounded(array) + reach * errors)

        try:
            answers = rerun.at(map_operands(shaken, rerun.operands), attrs)
        except SpecFault:
            return self.oracle.primal.spread._noisy(noise, attrs)
        return {label: Sample(shaken(values), dtypes) for label, values in answers.items()}

    def _draw(self, index: int, precision: Precision | None) -> dict[str, Sample]:
        """An element that rounding moves far is hardly determined, and so may be anything of its kind."""
        errors, tensors = super()._draw(index, precision), arrays_of(self.oracle.expected)
        for label, (error, dtypes) in errors.items() if precision else ():
            if (jumps := _jumps(error, tensors[label])).any():
                self.has_jumped = True
                errors[label] = Sample(np.where(jumps, 2 * _largest(tensors[label].values), error), dtypes)
        return errors


def _largest(values: np.ndarray) -> np.ndarray:
    """Of each matrix."""
    return np.nan_to_num(np.abs(values), posinf=0).max(
        tuple(range(values.ndim))[-2:], keepdims=True, initial=0
    )


def _jumps(error: np.ndarray, tensor: Expected) -> np.ndarray:
    """Where more than half the digits are lost. A tensor that is 0 but for rounding has none to lose."""
    record, largest = float_of(tensor.dtype), _largest(tensor.values)
    is_resolved = 2 * largest >= _largest(error)
    return (np.abs(error) > record.unit**0.5 * largest) & is_resolved & (largest > record.smallest_normal)
