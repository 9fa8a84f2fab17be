"""The forward kernel's outputs, and the inputs that it is meant to change."""

from collections.abc import Mapping
from typing import Any

from optest._backend.messages import Blank, Fetch, Reply
from optest._backend.target import Target
from optest._base.operands import arrays_of, map_arrays
from optest._base.result import Outcome
from optest._cases.case import CaseSource
from optest._checks import Check
from optest._checks._laws import check_laws, seeds_wanted
from optest._checks._tensors import check_form, check_values
from optest._oracle.arithmetic import Precision
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER, output_dtype


def _applies(case: CaseSource) -> bool:
    return case.recipe is None or not case.recipe.is_error


def _ask(oracle: Oracle, target: Target) -> Fetch:
    oracle.expected  # noqa: B018 - a fault in the reference must not be blamed on the kernel
    return target.submit(oracle, decoy=oracle.decoy, repeat=True, more_seeds=seeds_wanted(oracle)[1:])


def _judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    spec = oracle.case.spec
    draws: list[Mapping[str, Any]] = [one.outputs for one in (reply, *reply.more)]
    for outputs in draws:
        for name, got in outputs.items():
            check_form(name, name, got, oracle.expected[name] if spec.reference else _due(oracle, name, got))
    changed = {name + AFTER: got for name, got in reply.inputs_after.items()}
    changed = {name: got for name, got in changed.items() if name in oracle.expected}
    for name, got in changed.items():
        check_form(name, name.removesuffix(AFTER), got, oracle.expected[name])
    judged = reply.outputs | changed if spec.reference else {}
    outcome = check_values(oracle, judged, oracle.expected, precision)
    if spec.law or spec.properties:
        check_laws(oracle, draws)
    return outcome


def _due(oracle: Oracle, name: str, got: Any) -> Any:
    """With no reference, the dtype is still known, and so is the shape of an output that is an input."""
    case = oracle.case
    model = case.inputs[case.spec.overwrites[name]] if name in case.spec.overwrites else got
    first = next(iter(arrays_of({name: got}).values()), None)
    dtype = output_dtype(case, name, getattr(first, "dtype", None))
    return map_arrays(lambda array: Blank(array.shape, dtype), model)


CHECK = Check("output", _applies, _ask, _judge)
