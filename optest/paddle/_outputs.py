"""`check_output`. Steps are judged as they are taken, which leaves the test's values and the operator's."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from optest._backend.messages import FORWARD
from optest._base.operands import arrays_of, with_arrays
from optest._checks._canonical import check_canonical
from optest._checks._outcomes import combined, faults_in
from optest.paddle._comparison import (
    Tolerance,
    hold_own_value,
    hold_to_budget,
    hold_to_tolerance,
    in_shape_of,
)
from optest.paddle._tensor import Tensor
from optest.paddle._trial import Trial

__tracebackhide__ = True


def outputs_of(trial: Trial) -> dict[str, Any]:
    """Named and ordered as the test states them."""
    declared = trial.declared
    stated = set(map(declared.output_name, declared.outputs))
    others = (
        []
        if declared.is_paddles and stated
        else [one for one in declared.reading.output_names if one not in stated]
    )
    results = declared.run(trial.on, [*declared.outputs, *others])
    got = trial.operate(results) if trial.has_operator else _values_of(arrays_of(results))
    return with_arrays(results, map(declared.as_test_has_it, got.values()))


def check_outputs(trial: Trial, unchecked: Collection[str], tolerance: Tolerance | None) -> None:
    declared = trial.declared
    skipped = set(map(declared.spelling_of, unchecked))
    stated = [name for name in declared.outputs if name not in skipped]
    results = declared.run(trial.on, stated if declared.outputs else declared.reading.output_names[:1])
    due = arrays_of(results)
    theirs = arrays_of({name: declared.outputs[name] for name in stated if name in results})
    if theirs and (stray := due.keys() ^ theirs.keys()):
        raise AssertionError(f"self.outputs and the op differ in whether there is {min(stray)}")
    got = _from_operator(trial, results) if trial.has_operator else _values_of(due)
    own = {label: _own_output(label, tensor, due[label]) for label, tensor in theirs.items()}
    _hold_as_answer(trial, "in self.outputs", {due[label]: own[label] for label in own})
    for label, tensor in due.items():
        if tolerance:
            hold_to_tolerance(
                f"{trial.name}: {label}", got[label], own.get(label), tensor, tensor.dtype, tolerance
            )


def _values_of(tensors: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {label: tensor.values for label, tensor in tensors.items()}


def _own_output(label: str, own: Tensor, due: Tensor) -> np.ndarray:
    if own.lengths and due.lengths and own.lengths != due.lengths:
        raise AssertionError(f"self.outputs gives {label} the lengths {own.lengths}, wanted {due.lengths}")
    title = f"{label} in self.outputs (the kernel agrees with the reference)"
    values = in_shape_of(due, title, own.values)
    hold_own_value(title, values, due, due.dtype)
    return values


def _from_operator(trial: Trial, results: Mapping[str, Any]) -> dict[str, np.ndarray]:
    got, due = trial.operate(results), arrays_of(results)
    for label, tensor in due.items():
        title = f"{trial.name}: {label} of {trial.operator}"
        got[label] = in_shape_of(tensor, title, got[label])
        hold_to_budget(title, got[label], tensor, tensor.dtype)
    _hold_as_answer(trial, f"from {trial.operator}", {due[label]: got[label] for label in due})
    return got


def _hold_as_answer(trial: Trial, occasion: str, arrays: Mapping[Tensor, np.ndarray]) -> None:
    """For a spec with `canonical`. It takes all outputs: parts of two right answers need not make a third."""
    for step in trial.on.taken:
        if step.spec.canonical and all(tensor in arrays for tensor in step.outputs):
            answer = with_arrays(step.results, (arrays[tensor] for tensor in step.outputs))
            precision = step.target.precision(step.spec.op, FORWARD)
            for fault in faults_in(combined(check_canonical(step.oracle, answer, precision)), occasion):
                raise AssertionError(fault.message)
