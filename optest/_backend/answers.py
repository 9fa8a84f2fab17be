"""Reading what a kernel returned, with a plain message when it has the wrong form."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from optest._backend.api import Backend
from optest._backend.messages import Signature
from optest._errors import unknown
from optest._result import failure
from optest._values import Ragged, RowSparse

_FORM = "return value"


def named_outputs(signature: Signature, returned: Any) -> dict[str, Any]:
    names = signature.outputs
    is_several = isinstance(returned, tuple | list) and not (len(names) == 1 and signature.list_outputs)
    values = list(returned) if is_several else [returned]
    if len(values) != len(names):
        wanted = "one array" if len(names) == 1 else f"a tuple ({', '.join(names)})"
        got = f"a {type(returned).__name__}" + (f" of {len(values)}" if is_several else "")
        raise failure(_FORM, f"the kernel must return {wanted}, but returned {got}")
    outputs = dict(zip(names, values, strict=True))
    for name in signature.list_outputs:
        if not isinstance(outputs[name], tuple | list):
            raise failure(
                _FORM, f"{name} must be a list of arrays, not a {type(outputs[name]).__name__}", name
            )
        outputs[name] = list(outputs[name])
    return outputs


def named_gradients(returned: Any, inputs: Mapping[str, Any], needs: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(returned, Mapping):
        example = ", ".join(f"{name!r}: ..." for name in needs)
        got = "None" if returned is None else f"a {type(returned).__name__}"
        raise failure(
            _FORM, f"the gradient kernel must return a dict such as {{{example}}}, but returned {got}"
        )
    for name in returned.keys() - inputs.keys():
        raise failure(
            _FORM, f"the gradient kernel returned a gradient for an {unknown('input', name, inputs)}"
        )
    for name in needs:
        if returned.get(name) is None:
            raise failure(_FORM, f"the gradient kernel returned no gradient for {name}", name)
    return {
        name: list(returned[name]) if isinstance(returned[name], tuple) else returned[name] for name in needs
    }


def snapshot(backend: Backend, operands: Mapping[str, Any]) -> dict[str, Any]:
    """Host copies, which nothing that the backend does later can change."""
    return {name: _copy(backend, name, operand) for name, operand in operands.items()}


def _copy(backend: Backend, name: str, operand: Any) -> Any:
    if isinstance(operand, list):
        return [_copy(backend, name, item) for item in operand]
    if isinstance(operand, Ragged):
        return Ragged(_copy(backend, name, operand.data), operand.lengths)
    if isinstance(operand, RowSparse):
        rows, values = (_copy(backend, name, part) for part in (operand.rows, operand.values))
        return RowSparse(rows, values, tuple(map(int, operand.shape)))
    if operand is None:
        raise failure(_FORM, f"the kernel returned None for {name}: is a return statement missing?", name)
    array = np.array(backend.to_host(operand), order="C")
    if array.dtype.kind in "OUS":
        raise failure(_FORM, f"{name} must be an array, not a {type(operand).__name__}", name)
    return array
