"""`optest.OpTest`: the checks as a `unittest` class in Paddle's style."""

import os
import unittest
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from optest._api.assertion import as_backend, assert_not_wrong
from optest._api.paddle_terms import Declaration, with_own_outputs
from optest._backend.api import Backend
from optest._backend.direct import target_of
from optest._base.errors import Unsupported, UsageError
from optest._base.operands import Ragged, map_operands
from optest._base.result import Result
from optest._checks import grad
from optest._engine.evaluation import evaluate
from optest._pytest.plugin import chosen_backends, note_result


class OpTest(unittest.TestCase):
    """Set `op_type`, `inputs`, `attrs` and optionally `outputs`, then call `check_output` and `check_grad`.

    Tolerances and mode flags, such as `atol` and `check_dygraph`, are accepted and have no effect.
    """

    backend: ClassVar[Backend | str | None] = None
    op_type: str
    inputs: Mapping[str, Any]
    attrs: Mapping[str, Any] = {}
    outputs: Mapping[str, Any] = {}

    def check_output(self, *flags: Any, no_check_set: Sequence[str] | None = None, **options: Any) -> None:
        """Against the reference, and against `outputs` but for those in `no_check_set`."""
        __tracebackhide__ = True
        self._conclude(self._output_results(None, no_check_set))

    def check_output_with_place(
        self, place: Any, *flags: Any, no_check_set: Sequence[str] | None = None, **options: Any
    ) -> None:
        __tracebackhide__ = True
        self._conclude(self._output_results(place, no_check_set))

    def check_output_customized(self, checker: Any, *flags: Any, **options: Any) -> None:
        """Hand the outputs to `checker`."""
        for place in self._get_places():
            returned = checker(self._calc_output(place)[0])
            if isinstance(returned, bool | np.bool) and not returned:
                self.fail(f"{place.name}: the checker returned False")

    def check_grad(self, inputs_to_check: Any, output_names: Any, *flags: Any, **options: Any) -> None:
        """The gradients of the named inputs, through the named outputs."""
        __tracebackhide__ = True
        self._conclude(self._gradient_results(None, inputs_to_check, output_names))

    def check_grad_with_place(
        self, place: Any, inputs_to_check: Any, output_names: Any, *flags: Any, **options: Any
    ) -> None:
        __tracebackhide__ = True
        self._conclude(self._gradient_results(place, inputs_to_check, output_names))

    def _get_places(self) -> list[Backend]:
        """The backends under test, which stand where Paddle has devices."""
        return list(map(as_backend, [self.backend] if self.backend else chosen_backends or ["numpy"]))

    def _calc_output(self, place: Any, *flags: Any, **options: Any) -> tuple[list[Any], list[str]]:
        """The outputs, unchecked, and their names as `outputs` spells and orders them."""
        backend, declaration = next(self._declarations(place))
        copies = map_operands(np.array, declaration.inputs)
        try:
            returned = backend.call(self.op_type, **copies, **declaration.attrs)
        except Unsupported as error:
            note_result(backend.name, was_checked=False)
            self.skipTest(str(error))
        note_result(backend.name, was_checked=True)
        values = returned if isinstance(returned, tuple) else [returned]
        got, names = dict(zip(declaration.spec.outputs, values, strict=True)), declaration.output_spellings()
        arrays = [got[name].data if isinstance(got[name], Ragged) else got[name] for name in names]
        return arrays, list(names.values())

    def _backends_at(self, place: Any) -> list[Backend]:
        if isinstance(place, Backend | str | os.PathLike):
            return [as_backend(place if isinstance(place, Backend) else os.fspath(place))]
        if place is not None and not (self.backend or chosen_backends):
            advice = "give a backend or its name, or say which stands for it in `backend` or --optest-backend"
            raise UsageError(f"the place {place!r} is no backend: {advice}")
        return self._get_places()

    def _declarations(self, place: Any) -> Iterator[tuple[Backend, Declaration]]:
        for name in ("op_type", "inputs"):
            if not hasattr(self, name):
                raise UsageError(f"{type(self).__name__} must set self.{name} before it checks anything")
        for backend in self._backends_at(place):
            spec = target_of(backend)[1][self.op_type]
            yield backend, Declaration(spec, self.inputs, self.attrs or {}, self.outputs or {})

    def _output_results(self, place: Any, unchecked: Sequence[str] | None) -> Iterator[Result]:
        for backend, declaration in self._declarations(place):
            check = with_own_outputs(declaration.expected_outputs(unchecked or ()))
            yield from evaluate([declaration.case()], [target_of(backend)[0]], [check])

    def _gradient_results(self, place: Any, inputs: Any, outputs: Any) -> Iterator[Result]:
        for backend, declaration in self._declarations(place):
            case = declaration.case()
            case.needs = declaration.named("differentiable input", inputs, case.differentiable)
            case.through = declaration.named("differentiable output", outputs, case.spec.grad_outputs)
            yield from evaluate([case], [target_of(backend)[0]], [grad.CHECK])

    def _conclude(self, results: Iterable[Result]) -> None:
        """Each backend has a verdict of its own, and the test passes only if all do."""
        __tracebackhide__ = True
        unchecked = []
        for result in results:
            note_result(result.backend, result.was_checked)
            if why_not := assert_not_wrong(result):
                unchecked.append(why_not)
        if unchecked:
            self.skipTest("; ".join(unchecked))
