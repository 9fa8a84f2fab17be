"""What another program wrote for exported cases, as a recording for the engine to judge."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from optest._backend.messages import Reply
from optest._base.dtypes import NARROW_FLOATS
from optest._base.errors import UsageError
from optest._base.operands import arrays_of, with_arrays
from optest._base.result import CheckEnded, Outcome, failure
from optest._cases import tensor_files as tensors
from optest._cases.stored import StoredCase
from optest._cases.tensor_files import Tensors, gathered, read_tensors
from optest._checks import Check, grad, output
from optest._oracle.expected import Expected
from optest._oracle.oracle import Oracle
from optest._tools.export import due_tensors
from optest._trace.arithmetic import FULL

CHECKS = {check.name: check for check in (output.CHECK, grad.CHECK)}  # Files can show no more.
_ALL_PROBED = 256  # Elements of a half-type gradient. No float32 twin is here to show where to probe.


def written_reply(check: Check, oracle: Oracle) -> Reply:
    stored = oracle.source
    assert isinstance(stored, StoredCase)
    return _gradients(stored, oracle) if check.role.derive else _outputs(stored, oracle)


def _outputs(stored: StoredCase, oracle: Oracle) -> Reply:
    calls = range(len(stored.entry.seeds) or 1)
    first, *others = (_written(stored, call, stored.entry.outputs) for call in calls)
    reply = Reply(_named_outputs(stored, first), gathered(first, tensors.CHANGED))
    reply.more = [Reply(_named_outputs(stored, written)) for written in others]
    _require_same_answers(stored, oracle)
    return reply


def _gradients(stored: StoredCase, oracle: Oracle) -> Reply:
    if stored.spec.canonical:
        raise stored.outdated("its gradients are now checked through canonical, which files cannot do")
    entry, function = stored.entry, stored.spec.grad_reference
    uses_outputs = function and "outputs" in function.parameters.by_keyword
    written = _written(stored, 0, [*entry.gradients, *(entry.outputs if uses_outputs else ())])
    _require_same_answers(stored, oracle)
    case = oracle.case
    due = {name: oracle.expected[name] for name in case.spec.grad_outputs}
    _require_same_forms(stored, arrays_of(case.cotangents or {}), arrays_of(due))
    inputs = {
        name: case.inputs[name]
        for name in case.differentiable
        if all(label + tensors.GRADIENT in entry.gradients for label in arrays_of({name: case.inputs[name]}))
    }
    if not inputs:
        raise stored.outdated("its gradients are no longer the spec's")
    reply = Reply(_named_outputs(stored, written) if uses_outputs else {})
    arrays = arrays_of(inputs)
    reply.derivatives = with_arrays(inputs, (written[label + tensors.GRADIENT] for label in arrays))
    sizes = {label: array.size for label, array in arrays.items() if array.dtype.name in NARROW_FLOATS}
    reply.suspects = {label: np.arange(size) for label, size in sizes.items() if size <= _ALL_PROBED}
    return reply


def _written(stored: StoredCase, call: int, due: Iterable[str]) -> Tensors:
    path = stored.folder / tensors.outputs_file(call)
    if not path.exists():
        raise CheckEnded(Outcome("not_run", message=f"no {path.name} was written"))
    try:
        written = read_tensors(path, stored.entry.dtypes)
    except UsageError as error:
        raise failure("unreadable", str(error)) from None
    lists = [name for name, declared in stored.spec.outputs.items() if declared.is_list]
    if missing := [name for name in due if name not in written and name not in lists]:
        holds = ", ".join(sorted(written)[:8]) or "nothing"
        raise CheckEnded(Outcome("not_run", message=f"{path.name} lacks {missing[0]}; it holds {holds}"))
    return written


def _named_outputs(stored: StoredCase, written: Tensors) -> dict[str, Any]:
    outputs = stored.spec.outputs
    found: dict[str, Any] = {name: [] for name in outputs if outputs[name].is_list} | gathered(written)
    if absent := [name for name in outputs if name not in found]:
        raise stored.outdated(f"the spec now has the output {absent[0]}")
    return {name: found[name] for name in outputs}


def _require_same_answers(stored: StoredCase, oracle: Oracle) -> None:
    """The other program was promised the stored answers, so it may not be judged by different ones."""
    if stored in oracle.shared:
        return
    due = {name: one for name, one in due_tensors(oracle).items() if isinstance(one, Expected)}
    promised = stored.read(tensors.EXPECTED, {name: one.values.dtype for name, one in due.items()})
    _require_same_forms(stored, promised, due)
    for name, tensor in due.items():
        values = np.where(promised.get(name + tensors.UNSPECIFIED, False), tensor.values, promised[name])
        if tensor.compare(values, oracle.budget(tensor, FULL)).worst > 1:
            raise stored.outdated(f"the reference gives another {name} for its inputs than the stored one")
    oracle.shared[stored] = True


def _require_same_forms(stored: StoredCase, found: Tensors, due: dict[str, Expected]) -> None:
    for name, tensor in due.items():
        if name not in found or found[name].shape != tensor.shape:
            raise stored.outdated(f"nothing stored fits the reference's {name}")
