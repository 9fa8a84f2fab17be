"""Inputs, attrs and outputs as Paddle's tests write them, in a spec's own terms."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from optest._backend.messages import Reply
from optest._base.dtypes import float_of, is_float
from optest._base.errors import UsageError, unknown
from optest._base.operands import Ragged, arrays_of, map_arrays
from optest._base.result import CheckEnded, Outcome
from optest._cases.case import Case
from optest._cases.given import given_case
from optest._checks import Check, output
from optest._checks._canonical import check_canonical
from optest._checks._mismatch import wrong_values
from optest._checks._outcomes import combined, faults_in
from optest._checks._tensors import check_form
from optest._oracle.expected import Comparison, Expected
from optest._oracle.oracle import Oracle
from optest._spec.arguments import bind, spellings
from optest._spec.model import Spec
from optest._trace.arithmetic import SAFETY, Precision, share_of_budget

# The codes by which Paddle's tests give a dtype attr.
_DTYPE_CODES = {0: "bool", 1: "int16", 2: "int32", 3: "int64", 4: "float16", 5: "float32", 6: "float64"}
_DTYPE_CODES |= {20: "uint8", 21: "int8", 22: "bfloat16"}
_MODE_ATTRS = ("use_mkldnn", "use_onednn", "use_cudnn")


def _key(name: str) -> str:
    return name.lower().replace("_", "")


def _resolve(kind: str, spelling: str, names: Mapping[str, str]) -> str:
    found = names.get(spelling) or {_key(word): name for word, name in names.items()}.get(_key(spelling))
    if found is None:
        raise UsageError(unknown(kind, spelling, names))
    return found


def _operand(value: Any, is_list: bool) -> Any:
    """`(data, [[1, 2]])` is ragged, and `[("x0", a), ("x1", b)]` is a list."""
    if is_list:
        return [np.asarray(item[1] if isinstance(item, tuple) else item) for item in value]
    if isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], np.ndarray):
        data, levels = value
        return Ragged(data, levels[-1] if np.ndim(levels[-1]) else levels) if len(levels) else data
    return value if value is None or isinstance(value, Ragged) else np.asarray(value)


class Declaration:
    def __init__(
        self, spec: Spec, inputs: Mapping[str, Any], attrs: Mapping[str, Any], outputs: Mapping[str, Any]
    ) -> None:
        self.spec, self._outputs, self._names = spec, outputs, spellings(spec)
        self.inputs, self.attrs = {}, {}
        input_names = {word: name for word, name in self._names.items() if name in spec.inputs}
        for spelling, value in inputs.items():
            name = _resolve("input", spelling, input_names)
            self.inputs[name] = _operand(value, spec.inputs[name].is_list)
        attr_names = {word: name for word, name in self._names.items() if name not in spec.inputs}
        for spelling, value in attrs.items():
            if spelling not in _MODE_ATTRS:
                name = _resolve("attr", spelling, attr_names)
                is_code = name in spec.attrs and spec.attrs[name].type == ["dtype"] and isinstance(value, int)
                self.attrs[name] = _DTYPE_CODES.get(value, value) if is_code else value

    def case(self) -> Case:
        return given_case(self.spec, *bind(self.spec, (), self.inputs | self.attrs))

    def named(self, kind: str, given: str | Iterable[str], valid: Collection[str]) -> tuple[str, ...]:
        names = {word: name for word, name in self._names.items() if name in valid}
        names |= {name: name for name in valid}
        return tuple(_resolve(kind, word, names) for word in ([given] if isinstance(given, str) else given))

    def output_spellings(self) -> dict[str, str]:
        stated = dict(zip(self.named("output", self._outputs, self.spec.outputs), self._outputs, strict=True))
        return stated | {name: name for name in self.spec.outputs if name not in stated}

    def expected_outputs(self, unchecked: Iterable[str]) -> dict[str, Any]:
        skipped = {_key(name) for name in unchecked}
        stated = {word: value for word, value in self._outputs.items() if _key(word) not in skipped}
        names = self.named("output", stated, self.spec.outputs)
        values = zip(names, stated.values(), strict=True)
        return {name: _operand(value, self.spec.outputs[name].is_list) for name, value in values}


def with_own_outputs(stated: Mapping[str, Any]) -> Check:
    """The output check, and then the test's own values wherever the op has one right answer."""

    def judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
        outcome = output.CHECK.judge(oracle, reply, precision)
        if oracle.case.spec.reference and outcome.status in ("pass", "inconclusive"):
            _check_own_outputs(oracle, reply, precision, stated)
        return outcome

    return replace(output.CHECK, judge=judge)


def _check_own_outputs(oracle: Oracle, reply: Reply, precision: Precision, stated: Mapping[str, Any]) -> None:
    """Both sides may use the budget. With `canonical`, the stated outputs must be one more right answer."""
    if oracle.case.spec.canonical:
        return _check_as_answer(oracle, reply, precision, stated)
    for name, own in stated.items():
        got = reply.outputs[name]
        got = got.data if isinstance(got, Ragged) and not isinstance(own, Ragged) else got
        check_form(f"{name}, against self.outputs,", name, got, map_arrays(np.asarray, own), dtype_too=False)
        for label, wanted in arrays_of({name: own}).items():
            expected = arrays_of(oracle.expected)[label]
            comparison = _compare(oracle, expected, arrays_of({name: got})[label], wanted, precision)
            if comparison.worst > 1:
                title = f"{label}, against self.outputs (it agrees with the reference),"
                raise CheckEnded(wrong_values(title, name, comparison, expected.shape, expected.dtype))


def _check_as_answer(oracle: Oracle, reply: Reply, precision: Precision, stated: Mapping[str, Any]) -> None:
    answer = dict(reply.outputs)
    for name, own in stated.items():
        answer[name] = map_arrays(np.asarray, own)
        check_form(f"{name}, against self.outputs,", name, reply.outputs[name], answer[name], dtype_too=False)
    if stated.keys() == reply.outputs.keys():  # Parts of two right answers need not make a third.
        for fault in faults_in(combined(check_canonical(oracle, answer, precision)), "in self.outputs"):
            raise CheckEnded(fault)


def _compare(
    oracle: Oracle, expected: Expected, got: np.ndarray, wanted: np.ndarray, precision: Any
) -> Comparison:
    allowed: Any = 0
    if budget := oracle.budget(expected, precision):
        allowed = 2 * budget.whole()
        if is_float(wanted.dtype) and wanted.itemsize < got.itemsize:
            allowed = allowed + SAFETY * float_of(wanted.dtype).unit * expected.size
        got, wanted = got.astype(float), wanted.astype(float)
        share = share_of_budget(got, wanted, allowed, budget.arithmetic.largest)
    else:
        share = np.where(got == wanted, 0.0, np.inf)
    return Comparison(got, wanted, allowed, np.where(expected.is_open, 0.0, share))
