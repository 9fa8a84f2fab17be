"""Calling a spec's reference on private float64 copies, and reading what it returns."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from optest._base.dtypes import as_dtype, is_complex, is_float, widen
from optest._base.errors import SpecFault, UsageError
from optest._base.operands import AnyOf, Ragged, arrays_of, map_operands
from optest._base.text import printable
from optest._cases.case import Case
from optest._spec.functions import Function
from optest._spec.model import Like

AFTER = " after the call"  # Marks a mutated input among the outputs.


@contextmanager
def trying_spec(advice: str = "") -> Iterator[None]:
    """For a command that runs a spec's code and has no result in which to report its fault."""
    try:
        with np.errstate(all="ignore"):
            yield
    except SpecFault as fault:
        raise UsageError(printable(f"{fault}{advice}")) from None


class Outputs(tuple[Any, ...]):
    """Several outputs, which unpack in the spec's order and can also be looked up by name."""

    names: list[str]

    @classmethod
    def of(cls, outputs: Mapping[str, Any]) -> Any:
        if len(outputs) == 1:
            return next(iter(outputs.values()))
        several = cls(outputs.values())
        several.names = list(outputs)
        return several

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self.names.index(key) if isinstance(key, str) else key)


def call_reference(case: Case, inputs: Mapping[str, Any], attrs: Mapping[str, Any]) -> dict[str, Any]:
    return answers_of(case, case.spec.reference, map_operands(widen, inputs), attrs)


def answers_of(
    case: Case, function: Function, copies: Mapping[str, Any], attrs: Mapping[str, Any]
) -> dict[str, Any]:
    """The outputs by name, then the inputs that the op changes and does not return."""
    spec = case.spec
    returned = function(list(copies.values()), attrs, case.extras)
    names = list(spec.outputs)
    if returned is None and len(spec.overwrites) == len(names):
        values = [copies[spec.overwrites[name]] for name in names]
    else:
        values = list(returned) if len(names) > 1 and isinstance(returned, tuple | list) else [returned]
    if len(values) != len(names) or any(value is None for value in values):
        got = "None" if returned is None else f"{len(values)} of them"
        raise function.fault(f"must return ({', '.join(names)}), not {got}")
    outputs = {}
    for (name, declared), value in zip(spec.outputs.items(), values, strict=True):
        if declared.is_list != isinstance(value, list | tuple):
            form = "a list of arrays" if declared.is_list else "one array"
            raise SpecFault(f"{function.place}: {name} must be {form}, not a {type(value).__name__}")
        outputs[name] = list(value) if declared.is_list else value
    changed = [name for name in case.mutated if name not in spec.overwrites.values()]
    return outputs | {name + AFTER: copies[name] for name in changed}


def plain(answer: Any) -> np.ndarray:
    """The first of a reference's answers, whatever is masked."""
    return np.asarray(answer.answers[0] if isinstance(answer, AnyOf) else answer)


def output_dtype(case: Case, name: str, answer_dtype: np.dtype | None = None) -> np.dtype:
    if name.endswith(AFTER):
        return _input_dtype(case, name.removesuffix(AFTER))
    declared, dtype = case.spec.outputs[name], as_dtype(case.dtype)
    if isinstance(declared.dtype, str):
        return as_dtype(declared.dtype)
    leader = declared.dtype.like if isinstance(declared.dtype, Like) else declared.overwrites
    if case.attrs.get(leader or "") is not None:
        return case.attrs[leader or ""]
    if case.inputs.get(leader or "") is not None:
        return _input_dtype(case, leader or "")
    if declared.integer_dtype and not is_float(dtype):
        return as_dtype(declared.integer_dtype)
    return dtype if answer_dtype is None else of_answers_kind(dtype, answer_dtype)


def of_answers_kind(dtype: np.dtype, answer_dtype: np.dtype) -> np.dtype:
    """The case's dtype, unless the answer is boolean, or only one of the two is complex."""
    if is_complex(answer_dtype):
        return np.dtype(np.complex128 if dtype.name in ("float64", "complex128") else np.complex64)
    if is_complex(dtype) and answer_dtype.kind == "f":
        return np.finfo(dtype).dtype
    return answer_dtype if answer_dtype.kind == "b" else dtype


def _input_dtype(case: Case, name: str) -> np.dtype:
    return next(iter(arrays_of({name: case.inputs[name]}).values())).dtype


def form_of(operand: Any) -> str:
    if isinstance(operand, list):
        return f"a list of {len(operand)}"
    return "an optest.Ragged" if isinstance(operand, Ragged) else "a plain array"
