"""Reading what a kernel returned, with a plain message when it has the wrong form."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from optest._backend.base import BackendBase
from optest._backend.messages import Signature
from optest._base.operands import Ragged, RowSparse
from optest._base.result import CheckEnded, failure


def wrong_form(message: str, tensor: str | None = None) -> CheckEnded:
    return failure("return value", message, tensor)


def named_outputs(signature: Signature, returned: Any) -> dict[str, Any]:
    names = signature.outputs
    is_several = isinstance(returned, tuple | list) and not (len(names) == 1 and signature.list_outputs)
    values = list(returned) if is_several else [returned]
    if len(values) != len(names):
        wanted = "one array" if len(names) == 1 else f"a tuple ({', '.join(names)})"
        got = f"a {type(returned).__name__}" + (f" of {len(values)}" if is_several else "")
        raise wrong_form(f"the kernel must return {wanted}, but returned {got}")
    outputs = dict(zip(names, values, strict=True))
    for name in signature.list_outputs:
        if not isinstance(outputs[name], tuple | list):
            raise wrong_form(f"{name} must be a list of arrays, not a {type(outputs[name]).__name__}", name)
        outputs[name] = list(outputs[name])
    return outputs


def snapshot(backend: BackendBase, operands: Mapping[str, Any]) -> dict[str, Any]:
    """Host copies, which nothing that the backend does later can change."""
    return {name: _copy(backend, name, operand) for name, operand in operands.items()}


def _copy(backend: BackendBase, name: str, operand: Any) -> Any:
    if isinstance(operand, list):
        return [_copy(backend, name, item) for item in operand]
    if isinstance(operand, Ragged):
        return Ragged(_copy(backend, name, operand.data), operand.lengths)
    if isinstance(operand, RowSparse):
        rows, values = (_copy(backend, name, part) for part in (operand.rows, operand.values))
        return RowSparse(rows, values, tuple(map(int, operand.shape)))
    if operand is None:
        raise wrong_form(f"the kernel returned None for {name}: is a return statement missing?", name)
    array = np.array(backend.to_host(operand), order="C")
    if array.dtype.kind in "OUS":
        raise wrong_form(f"{name} must be an array, not a {type(operand).__name__}", name)
    return array
