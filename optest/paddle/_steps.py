"""Calls of catalogue ops on a backend, each checked as it is made."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from optest._api.assertion import as_backend, assert_not_wrong
from optest._backend.api import Backend
from optest._backend.direct import fresh_seed, target_of
from optest._backend.messages import FORWARD, Reply
from optest._base.dtypes import as_wide, float_of, is_float
from optest._base.errors import Unsupported
from optest._base.operands import (
    Ragged,
    RowSparse,
    arrays_of,
    densified,
    map_arrays,
    map_operands,
    operand_name,
    packed,
    with_arrays,
)
from optest._base.result import Outcome
from optest._cases.given import given_case
from optest._checks import Check, grad, output
from optest._engine.evaluation import evaluate
from optest._oracle.objective import Objective
from optest._oracle.oracle import Oracle
from optest._spec.arguments import bind
from optest._trace.arithmetic import Precision
from optest.paddle._margins import of_gradient, of_output
from optest.paddle._tensor import Known, Node, Tensor, given

__tracebackhide__ = True
_HOST = "numpy"
_ATTR_UNIT = 2.0**-24


class Steps:
    """`on("add", x, y)` gives the op's outputs on the backend, or raises AssertionError if they are wrong."""

    def __init__(self, backend: Backend, is_judged: bool, is_paddles: bool, may_use_host: bool) -> None:
        """`is_paddles` says that the table makes the calls, and not a test that knows the spec.

        Where Paddle's own operator is judged too, the host may stand in for a kernel that the backend lacks.
        """
        self.backend, self.is_judged = backend, is_judged
        self.is_paddles, self.may_use_host = is_paddles, may_use_host
        self.ops: set[str] = set()
        self.unchecked: list[str] = []  # Why some results are no pass.
        self.taken: list[Step] = []

    def __call__(self, op: str, /, *inputs: Any, **attrs: Any) -> Any:
        return packed(self.step(op, *inputs, **attrs).results.values())

    def step(self, op: str, /, *inputs: Any, **attrs: Any) -> "Step":
        self.ops.add(target_of(self.backend)[1][op].op)
        try:
            self.taken.append(Step(self, op, inputs, attrs))
        except Unsupported:
            if not self.may_use_host:
                raise
            self.taken.append(Step(_host(), op, inputs, attrs))
        return self.taken[-1]

    def host(self, op: str, /, *inputs: Any, **attrs: Any) -> Any:
        """On NumPy and unchecked, for what no kernel of the catalogue is asked for, such as a side output."""
        return _host()(op, *inputs, **attrs)

    @np.errstate(over="ignore")
    def attr(self, value: float, like: Tensor) -> Tensor:
        """A number as an operand. Paddle's own kernel may have it in float32 instead."""
        if not is_float(like.dtype):
            return given(np.asarray(value).astype(like.dtype))
        stored = given(np.asarray(value, float).astype(like.dtype))
        unit = max(float_of(like.dtype).unit, _ATTR_UNIT)
        margin = np.asarray(unit * abs(value) if isfinite(value) else 0.0)
        return Tensor(stored.values, lambda kind: stored.known(kind) if kind is Known.EXACT else margin)

    def judge(self, oracle: Oracle, check: Check) -> None:
        for result in evaluate([oracle], [target_of(self.backend)[0]], [check]):
            if (why_not := assert_not_wrong(result)) and result.status == "unsupported":
                raise Unsupported(why_not)
            self.unchecked += [why_not] if why_not else []


def _host() -> Steps:
    return Steps(as_backend(_HOST), is_judged=False, is_paddles=True, may_use_host=False)


class Step(Node):
    def __init__(self, on: Steps, op: str, inputs: tuple[Any, ...], attrs: Mapping[str, Any]) -> None:
        self.on, self.op = on, op
        self.target, catalogue = target_of(on.backend)
        self.spec = spec = catalogue[op]
        operands = map_operands(_as_tensor, dict(zip(spec.inputs, inputs, strict=False)))
        self.tensors: dict[str, Tensor] = arrays_of(operands)
        super().__init__(self.tensors.values())
        arrays = [_for_kernel(one, spec.inputs[name].ragged) for name, one in operands.items()]
        self.arrays, self.attrs = bind(spec, arrays, attrs)
        if spec.random and not on.is_judged:
            self.attrs["seed"] = self.attrs["seed"] or fresh_seed()
        self.oracle = self._oracle()
        if on.is_paddles and self.oracle.case.dtype not in spec.all_dtypes:
            raise Unsupported(f"the catalogue has no {op} in {self.oracle.case.dtype}")
        self.returned, after = self._run()
        self.results = {name: self._result(name, got) for name, got in self.returned.items()}
        self.after = {name: self._result(name + output.AFTER, got) for name, got in after.items()}
        self.outputs = list(arrays_of(self.results).values())

    def check_gradient(self, on_the_way: set[Tensor], tracked: set[Tensor]) -> None:
        """With cotangents of its own, which show more than those that would reach it.

        The kernel is asked for the gradients of the `tracked` inputs, and judged on those on the way.
        """
        oracle = self._oracle()
        case, judged = oracle.case, self._among(self.tensors, on_the_way, oracle.case.differentiable)
        # Paddle's tests freeze inputs themselves, and some of its kernels kill the process for other subsets.
        case.may_freeze = not self.on.is_paddles
        case.needs = self._among(self.tensors, tracked, case.differentiable)
        case.through = self._among(arrays_of(self.results), on_the_way, self.spec.grad_outputs)
        if not (judged and case.through):
            raise Unsupported(f"the spec of {self.op} gives it no such gradient")

        def judge(own: Oracle, reply: Reply, precision: Precision) -> Outcome:
            for one in (reply, *reply.further):
                one.derivatives = {name: got for name, got in one.derivatives.items() if name in judged}
            return grad.CHECK.judge(own, reply, precision)

        if self.on.is_judged:
            try:
                self.on.judge(oracle, replace(grad.CHECK, judge=judge))
            except Unsupported:
                if not self.on.may_use_host:
                    raise
                self.on = _host()

    def pull(self, cotangents: Mapping[Tensor, Tensor], wanted: set[Tensor]) -> list[tuple[Tensor, Tensor]]:
        results = {name: self.results[name] for name in self.spec.grad_outputs}
        sent = {
            label: cotangents.get(one) or given(np.zeros(one.shape))
            for label, one in arrays_of(results).items()
        }

        def cotangent(result: Tensor, own: Tensor) -> Any:
            array = own.values.astype(result.dtype)
            return array if result.lengths is None else Ragged(array, result.lengths)

        dout = with_arrays(results, map(cotangent, arrays_of(results).values(), sent.values()))
        got = self.on.backend.call_grad(self.op, packed(dout.values()), **self._arguments())
        objective = Objective(self.oracle, dout)
        precision = self.target.precision(self.spec.op, grad.CHECK.role)

        def gradient(label: str, array: Any) -> Tensor:
            values = densified(array) if isinstance(array, RowSparse) else as_wide(array)
            return Tensor(
                values, partial(of_gradient, objective, sent, self.returned, label, values, precision)
            )

        own = {label: array for label, array in arrays_of(got).items() if self.tensors[label] in wanted}
        return [(self.tensors[label], gradient(label, array)) for label, array in own.items()]

    def _oracle(self) -> Oracle:
        return Oracle(given_case(self.spec, self.arrays, dict(self.attrs)))

    def _arguments(self) -> dict[str, Any]:
        seed = {"seed": self.oracle.case.kernel_seed} if self.spec.random else {}
        return map_operands(np.array, self.arrays) | self.attrs | seed

    def _run(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The outputs, and the inputs that it changes."""
        if self.on.is_judged:
            self.on.judge(self.oracle, output.CHECK)
            for reply in output.judged_replies(self.oracle, self.target)[:1]:
                return reply.outputs, reply.inputs_after
        arguments = self._arguments()
        returned = self.on.backend.call(self.op, **arguments)
        values = returned if isinstance(returned, tuple) else [returned]
        outputs = dict(zip(self.spec.outputs, values, strict=True))
        return outputs, {name: arguments[name] for name in self.oracle.case.mutated}

    def _result(self, name: str, operand: Any) -> Any:
        precision = self.target.precision(self.spec.op, FORWARD)
        lengths = operand.lengths if isinstance(operand, Ragged) else None
        known = partial(of_output, self.oracle, self.tensors)
        tensors = [
            Tensor(values, partial(known, label, values, precision), self, lengths)
            for label, values in arrays_of({name: operand}).items()
        ]
        return with_arrays({name: operand}, tensors)[name] if lengths is None else tensors[0]

    @staticmethod
    def _among(tensors: Mapping[str, Tensor], some: set[Tensor], names: tuple[str, ...]) -> tuple[str, ...]:
        found = {operand_name(label) for label, tensor in tensors.items() if tensor in some}
        return tuple(name for name in names if name in found)


def _as_tensor(value: Any) -> Tensor:
    return value if isinstance(value, Tensor) else given(value)


def _for_kernel(operand: Any, is_ragged: bool) -> Any:
    if is_ragged and operand is not None and operand.lengths is not None:
        return Ragged(operand.values, operand.lengths)
    return map_arrays(lambda tensor: tensor.values, operand)
