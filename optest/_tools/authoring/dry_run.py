"""Running a spec's own code on one case, with no backend. Whatever is wrong with it is a SpecFault."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from optest._backend.messages import Reply
from optest._base.dtypes import is_float, widen
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of, map_operands
from optest._cases.recipe import PLAIN_VALUES
from optest._checks import output
from optest._engine.evaluation import Recording, evaluate
from optest._oracle.canonical import canonical_oracle, judged_oracle
from optest._oracle.defined import defined_gradients
from optest._oracle.expected import Expected
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.reference import plain
from optest._trace.arithmetic import FULL
from optest._trace.array import WIDE


def try_case(oracle: Oracle) -> None:
    case, spec = oracle.case, oracle.case.spec
    assert case.recipe
    if (make := case.recipe.entry.make or spec.make) and not _same(case.inputs, oracle.source.load().inputs):
        raise make.fault("is not repeatable: draw only from the rng that it is given")
    oracle.laws  # noqa: B018 - working them out is the trial
    if not spec.reference:
        return
    for label, tensor in arrays_of(oracle.expected).items():
        _check_answer(oracle, tensor, plain(arrays_of(oracle.answers)[label]))
        oracle.budget(tensor, FULL)
    if not _same(oracle.answers, Oracle(case).answers):
        raise spec.reference.fault("is not repeatable: two calls on the same inputs gave different answers")
    if spec.formula and case.values == PLAIN_VALUES:
        _check_formula(judged_oracle(oracle))
    outputs = {name: answer for name, answer in oracle.rounded_answers().items() if name in spec.outputs}
    if spec.canonical:
        _check_canonical(oracle)
    if (spec.properties or spec.canonical) and not spec.random:
        _check_properties(oracle, outputs)
    if case.differentiable and case.has_gradient:
        for name in case.differentiable:
            oracle.facts.grad_terms(name)
            oracle.facts.grad_floor(name)
        defined_gradients(objective_of(oracle), outputs, case.differentiable)


def _check_answer(oracle: Oracle, tensor: Expected, answer: np.ndarray) -> None:
    case, label, reference = oracle.case, tensor.label, oracle.case.spec.reference
    if answer.dtype.kind in "OUS":
        raise reference.fault(f"must give {label} as an array of numbers, not of {answer.dtype.name}")
    if is_float(tensor.dtype) and is_float(answer.dtype) and answer.dtype not in WIDE:
        raise reference.fault(f"gives {label} in {answer.dtype}: a reference must keep float64's precision")
    if (
        is_float(answer.dtype)
        and not is_float(tensor.dtype)
        and (np.isfinite(answer) & (answer % 1 != 0)).any()
    ):
        raise reference.fault(f"gives fractions for {label}, whose dtype is {tensor.dtype}")
    due, reason = tensor.shape, ""
    if (overwritten := case.spec.overwrites.get(label)) in case.arrays:
        due, reason = case.arrays[overwritten].shape, f"it is {overwritten}"
    elif case.spec.elementwise and label in case.spec.outputs:
        due, reason = _broadcast_shape(oracle), "the op is elementwise"
    if (shape := tensor.shape) != due:
        raise reference.fault(f"gives {label} the shape {list(shape)}, but {reason}: {list(due)} is due")


def _check_canonical(oracle: Oracle) -> None:
    derived = canonical_oracle(oracle)
    if not _same(derived.answers, canonical_oracle(Oracle(oracle.case)).answers):
        raise oracle.case.spec.canonical.fault("is not repeatable: the same outputs gave different forms")
    for tensor in arrays_of(derived.expected).values():
        derived.budget(tensor, FULL)


def _check_formula(oracle: Oracle) -> None:
    usual = arrays_of(oracle.formula.answers)
    if (followed := oracle.formula.clean) and followed.trace.has_cast:  # It only says where kernels round.
        usual = {label: answers[0].values for label, answers in followed.answers.items()}
    for label, tensor in arrays_of(oracle.expected).items():
        values = plain(usual.get(label, np.empty(0)))
        size = np.nan_to_num(tensor.size, posinf=0).max(initial=0)
        is_same = values.shape == tensor.shape and np.isclose(values, tensor.values, 1e-6, 1e-6 * size, True)
        if not np.all(is_same | tensor.is_open):
            raise oracle.case.spec.formula.fault(f"gives another {label} than the reference does")


def _broadcast_shape(oracle: Oracle) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*(array.shape for array in oracle.case.arrays.values()))
    except ValueError:
        place = oracle.case.spec.place_of("elementwise")
        raise SpecFault(f"{place}: the op is elementwise, but its inputs do not broadcast") from None


def _check_properties(oracle: Oracle, outputs: dict[str, Any]) -> None:
    if any(tensor.unspecified is not None for tensor in arrays_of(oracle.expected).values()):
        return
    (result,) = evaluate([oracle], [Recording("reference", lambda *_: Reply(outputs))], [output.CHECK])
    if result.status == "error":
        raise SpecFault(result.message)
    if result.status == "fail":
        key = "properties" if result.symptom == "property" or not oracle.case.spec.canonical else "canonical"
        raise oracle.case.spec.reference.fault(f"fails the spec's own {key}: {result.message}")


def _same(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    once, again = (arrays_of(map_operands(_specified, operands)) for operands in (first, second))
    are_equal = (np.array_equal(once[label], again[label], equal_nan=True) for label in once)
    return once.keys() == again.keys() and all(are_equal)


def _specified(answer: Any) -> np.ndarray:
    return widen(answer.filled(0) if isinstance(answer, np.ma.MaskedArray) else plain(answer))
