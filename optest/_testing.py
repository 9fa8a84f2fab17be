"""The checks as assertions on a caller's own arrays: `optest.check` and `optest.OpTest`."""

import unittest
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar

import numpy as np

from optest import _plugin
from optest._backend.api import Backend
from optest._backend.loading import load_backend
from optest._cases.given import given_case
from optest._checks import grad, output
from optest._checks._target import Target
from optest._direct import target_of
from optest._errors import Unsupported, UsageError
from optest._oracle.oracle import Oracle
from optest._paddle_style import Declaration, check_own_outputs
from optest._result import Verdict
from optest._run.judging import outcome_of, verdict_of
from optest._spec.binding import bind
from optest._values import Ragged, map_operands

_loaded = cache(load_backend)


def check(backend: Backend | str, op: str, /, *inputs: Any, **attrs: Any) -> None:
    """Raise AssertionError unless the op's outputs, and its gradients if the backend has them, are right.

    The arrays are left as they are. An op that the backend does not cover is an AssertionError too.
    """
    __tracebackhide__ = True
    target, catalogue = target_of(backend if isinstance(backend, Backend) else _loaded(backend))
    spec = catalogue[op]
    target.check_signatures(spec)
    oracle = Oracle(given_case(spec, *bind(spec, inputs, attrs)))
    verdict = verdict_of(output.begin, oracle, target)
    # Inconclusive means that the output is within its budget, and so would zero be.
    _assert(verdict, ("pass", "inconclusive"), target, oracle, "output")
    if oracle.case.differentiable and target.kernel(spec.op, gradient=True):
        verdict = verdict_of(grad.begin, oracle, target)
        _assert(verdict, ("pass", "inconclusive", "unsupported"), target, oracle, "gradient")
        if verdict.status != "pass":
            warnings.warn(f"the gradient of {op} was not checked: {verdict.message}", stacklevel=2)


def _assert(verdict: Verdict, accepted: Sequence[str], target: Target, oracle: Oracle, what: str) -> None:
    __tracebackhide__ = True
    if verdict.status == "error":
        raise UsageError(verdict.message)
    if verdict.status not in accepted:
        headline = f"{target.name}: the {what} of {oracle.case.spec.op} in {oracle.case.dtype}"
        outcome = "is wrong" if verdict.status == "fail" else "was not checked"
        raise AssertionError(
            "\n".join(filter(None, [f"{headline} {outcome}", verdict.message, verdict.pattern]))
        )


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
        self._check_output(self._get_places(), no_check_set)

    def check_output_with_place(
        self, place: Any, *flags: Any, no_check_set: Sequence[str] | None = None, **options: Any
    ) -> None:
        __tracebackhide__ = True
        self._check_output(self._backends_at(place), no_check_set)

    def check_output_customized(self, checker: Any, *flags: Any, **options: Any) -> None:
        """Hand the outputs to `checker`."""
        for place in self._get_places():
            checker(self._calc_output(place)[0])

    def check_grad(self, inputs_to_check: Any, output_names: Any, *flags: Any, **options: Any) -> None:
        """The gradients of the named inputs, through the named outputs."""
        __tracebackhide__ = True
        self._check_grad(self._get_places(), inputs_to_check, output_names)

    def check_grad_with_place(
        self, place: Any, inputs_to_check: Any, output_names: Any, *flags: Any, **options: Any
    ) -> None:
        __tracebackhide__ = True
        self._check_grad(self._backends_at(place), inputs_to_check, output_names)

    def _get_places(self) -> list[Backend]:
        """The backends under test, which stand where Paddle has devices."""
        chosen = [self.backend] if self.backend else _plugin.chosen_backends or ["numpy"]
        return [backend if isinstance(backend, Backend) else _loaded(backend) for backend in chosen]

    def _calc_output(self, place: Any, *flags: Any, **options: Any) -> tuple[list[Any], list[str]]:
        """The outputs, unchecked, and their names as `outputs` spells and orders them."""
        backend = self._backends_at(place)[0]
        declaration = self._declaration(backend)
        try:
            returned = backend.call(
                self.op_type, **map_operands(np.array, declaration.inputs), **declaration.attrs
            )
        except Unsupported as error:
            self.skipTest(str(error))
        got = dict(
            zip(
                declaration.spec.outputs, returned if isinstance(returned, tuple) else [returned], strict=True
            )
        )
        names = declaration.output_spellings()
        return [got[name].data if isinstance(got[name], Ragged) else got[name] for name in names], list(
            names.values()
        )

    def _backends_at(self, place: Any) -> list[Backend]:
        return [place] if isinstance(place, Backend) else self._get_places()

    def _declaration(self, backend: Backend) -> Declaration:
        for name in ("op_type", "inputs"):
            if not hasattr(self, name):
                raise UsageError(f"{type(self).__name__} must set self.{name} before it checks anything")
        spec = target_of(backend)[1][self.op_type]
        return Declaration(spec, self.inputs, self.attrs or {}, self.outputs or {})

    def _check_output(self, backends: list[Backend], unchecked: Sequence[str] | None) -> None:
        __tracebackhide__ = True

        def both(oracle: Oracle, target: Target, declaration: Declaration) -> Verdict:
            verdict = output.begin(oracle, target)()
            check_own_outputs(oracle, target, declaration.expected_outputs(unchecked or ()))
            return verdict

        self._on_each(backends, "output", both)

    def _check_grad(self, backends: list[Backend], inputs: Any, outputs: Any) -> None:
        __tracebackhide__ = True

        def gradient(oracle: Oracle, target: Target, declaration: Declaration) -> Verdict:
            needs = declaration.named("differentiable input", inputs, oracle.case.differentiable)
            through = declaration.named("differentiable output", outputs, declaration.spec.grad_outputs)
            return grad.begin(oracle, target, needs, through)()

        self._on_each(backends, "gradient", gradient)

    def _on_each(self, backends: list[Backend], what: str, checker: Any) -> None:
        __tracebackhide__ = True
        skipped = []
        for backend in backends:
            declaration, (target, _) = self._declaration(backend), target_of(backend)
            spec = declaration.spec
            target.check_signatures(spec)
            oracle = Oracle(given_case(spec, *bind(spec, (), declaration.inputs | declaration.attrs)))
            verdict = outcome_of(checker, oracle, target, declaration)
            _assert(verdict, ("pass", "unsupported", "inconclusive"), target, oracle, what)
            skipped += [f"{target.name}: {verdict.message}"] * (verdict.status != "pass")
        if skipped:
            self.skipTest(f"the {what} of {self.op_type} was not checked on {'; '.join(skipped)}")
