"""Judging what another program wrote. A case is rebuilt from its files, and never drawn again."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from optest._backend.messages import Reply
from optest._cases.case import Case
from optest._cases.recipe import Recipe
from optest._checks import grad, output
from optest._errors import SpecFault, UsageError
from optest._oracle.arithmetic import Precision
from optest._oracle.expected import Expected
from optest._oracle.oracle import Oracle
from optest._oracle.surface import Surface
from optest._result import Decided, Verdict, failure
from optest._spec.binding import bind
from optest._spec.model import CaseSpec, Spec
from optest._values import arrays_of, with_arrays
from optest._vectors import tensors
from optest._vectors.exporting import due_tensors
from optest._vectors.manifest import Entry
from optest._vectors.tensors import Tensors, gathered, read_tensors

_NOT_FINITE = ("inf", "-inf", "nan")
_ALL_PROBED = 256  # Elements of a half-type gradient. No float32 twin is here to show where to probe.


class StoredCase:
    def __init__(self, root: Path, entry: Entry, spec: Spec, seed: int, precision: Precision) -> None:
        self.folder, self.entry, self.spec = root / entry.folder, entry, spec
        self.seed, self.precision = seed, precision

    def verdict(self, check: str) -> Verdict:
        try:
            with np.errstate(all="ignore"):
                return self._gradient_verdict() if check == "grad" else self._output_verdict()
        except Decided as decided:
            return decided.verdict
        except SpecFault as fault:
            return Verdict("error", "spec", str(fault))
        except UsageError as error:
            return Verdict("error", "export", str(error))

    def _output_verdict(self) -> Verdict:
        first, *others = (
            self._written(call, self.entry.outputs) for call in range(len(self.entry.seeds) or 1)
        )
        reply = Reply(self._outputs(first), gathered(first, tensors.CHANGED))
        reply.more_outputs = [self._outputs(written) for written in others]
        return output.judge(self._oracle, reply, self.precision)

    def _gradient_verdict(self) -> Verdict:
        uses_outputs = (
            self.spec.grad_reference and "outputs" in self.spec.grad_reference.parameters.by_keyword
        )
        written = self._written(0, [*self.entry.gradients, *(self.entry.outputs if uses_outputs else ())])
        oracle, case = self._oracle, self._oracle.case
        inputs = {name: case.inputs[name] for name in case.differentiable}
        inputs = {
            name: operand
            for name, operand in inputs.items()
            if all(label + tensors.GRADIENT in self.entry.gradients for label in arrays_of({name: operand}))
        }
        gradients = with_arrays(inputs, (written[label + tensors.GRADIENT] for label in arrays_of(inputs)))
        stored = gathered(self._given, tensors.COTANGENT)
        cotangents = {name: stored.get(name, []) for name in self.spec.grad_outputs}
        self._require_same_forms(
            arrays_of(cotangents), arrays_of({n: oracle.expected[n] for n in cotangents})
        )
        if not gradients:
            raise self._outdated("its gradients are no longer the spec's")
        suspects = {
            label: np.arange(array.size)
            for label, array in arrays_of(inputs).items()
            if array.itemsize == 2 and array.size <= _ALL_PROBED
        }
        reply = Reply(self._outputs(written) if uses_outputs else {}, gradients=gradients)
        return grad.judge(
            Surface(oracle, self.spec.grad_outputs, cotangents), reply, self.precision, suspects
        )

    def _written(self, call: int, due: Iterable[str]) -> Tensors:
        path = self.folder / tensors.outputs_file(call)
        if not path.exists():
            raise Decided(Verdict("not_run", message=f"no {path.name} was written"))
        try:
            written = read_tensors(path)
        except UsageError as error:
            raise failure("unreadable", str(error)) from None
        lists = [name for name, declared in self.spec.outputs.items() if declared.is_list]
        if missing := [name for name in due if name not in written and name not in lists]:
            holds = ", ".join(sorted(written)[:8]) or "nothing"
            raise Decided(Verdict("not_run", message=f"{path.name} lacks {missing[0]}; it holds {holds}"))
        return written

    def _outputs(self, written: Tensors) -> dict[str, Any]:
        found: dict[str, Any] = {
            name: [] for name, declared in self.spec.outputs.items() if declared.is_list
        } | gathered(written)
        if absent := [name for name in self.spec.outputs if name not in found]:
            raise self._outdated(f"the spec now has the output {absent[0]}")
        return {name: found[name] for name in self.spec.outputs}

    @cached_property
    def _given(self) -> Tensors:
        return read_tensors(self.folder / tensors.INPUTS)

    @cached_property
    def _oracle(self) -> Oracle:
        entry, spec, drawn = self.entry, self.spec, self.entry.drawn
        empty_lists: dict[str, Any] = {
            name: [] for name, one in spec.inputs.items() if one.is_list and not one.optional
        }
        arguments = empty_lists | gathered(self._given) | self._attrs()
        try:
            inputs, attrs = bind(spec, (), arguments)
        except (TypeError, ValueError) as error:
            raise self._outdated(str(error)) from None
        shapes = {name: [a.shape for a in arrays_of({name: inputs[name]}).values()] for name in inputs}
        stand_in = CaseSpec.model_validate({"name": "stored"})
        recipe = Recipe(
            spec, stand_in, drawn.extents, attrs, shapes, values=drawn.values, layouts=drawn.layouts
        )
        case = Case(
            spec, entry.id, entry.dtype, self.seed, inputs, attrs, recipe, drawn.extents, drawn.is_zero_mean
        )
        self._require_same_answers(oracle := Oracle(case))
        return oracle

    def _attrs(self) -> dict[str, Any]:
        attrs = dict(self.entry.attrs)
        for name, attr in self.spec.attrs.items():
            if "float" in attr.type and attrs.get(name) in _NOT_FINITE:
                attrs[name] = float(attrs[name])
        return attrs | ({"seed": self.entry.seeds[0]} if self.entry.seeds else {})

    def _require_same_answers(self, oracle: Oracle) -> None:
        """The other program was promised the stored answers, so it may not be judged by different ones."""
        stored = read_tensors(self.folder / tensors.EXPECTED)
        due = {name: one for name, one in due_tensors(oracle).items() if isinstance(one, Expected)}
        self._require_same_forms({name: stored[name] for name in due if name in stored}, due)
        for name, tensor in due.items():
            values = np.where(stored.get(name + tensors.UNSPECIFIED, False), tensor.values, stored[name])
            if tensor.compare(values, oracle.budget(tensor, ())).worst > 1:
                raise self._outdated(f"the reference gives another {name} for its inputs than the stored one")

    def _require_same_forms(self, stored: Tensors, due: dict[str, Expected]) -> None:
        for name, tensor in due.items():
            if name not in stored or stored[name].shape != tensor.shape:
                raise self._outdated(f"nothing stored fits the reference's {name}")

    def _outdated(self, cause: str) -> UsageError:
        return UsageError(
            f"{self.folder} does not fit the spec at {self.spec.place}: {cause}. "
            "Give verify the --specs that export had; if the spec or the files have changed, export again."
        )


def checks_of(entry: Entry) -> list[str]:
    return ["output", "grad"] if entry.gradients else ["output"]
