"""The forward kernel's outputs, and the inputs that it is meant to change."""

from collections.abc import Callable, Mapping
from typing import Any

from optest._backend.messages import Blank, Reply
from optest._cases.recipe import Recipe
from optest._checks._comparing import check_form, check_values
from optest._checks._laws import calls_wanted, check_laws
from optest._checks._target import Target
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER, output_dtype
from optest._result import Verdict
from optest._spec.model import ErrorSpec
from optest._values import arrays_of, map_arrays


def applies(recipe: Recipe, dtype: str) -> bool:
    return not isinstance(recipe.entry, ErrorSpec)


def begin(oracle: Oracle, target: Target) -> Callable[[], Verdict]:
    case = oracle.case
    target.require(case, gradient=False)
    oracle.expected  # noqa: B018 - a fault in the reference must not be blamed on the kernel
    seed = case.kernel_seed or 0
    more_seeds = range(seed + 1, seed + calls_wanted(oracle))
    fetch = target.submit(oracle, decoy=oracle.decoy, repeat=True, more_seeds=more_seeds)
    return lambda: judge(oracle, fetch(), target.precision(case.spec.op, gradient=False))


def judge(oracle: Oracle, reply: Reply, precision: Any) -> Verdict:
    """The verdict on outputs, however they were come by."""
    spec = oracle.case.spec
    draws: list[Mapping[str, Any]] = [reply.outputs, *reply.more_outputs]
    for outputs in draws:
        for name, got in outputs.items():
            check_form(name, name, got, oracle.expected[name] if spec.reference else _due(oracle, name, got))
    changed = {
        name + AFTER: got for name, got in reply.inputs_after.items() if name + AFTER in oracle.expected
    }
    for name, got in changed.items():
        check_form(name, name.removesuffix(AFTER), got, oracle.expected[name])
    verdict = check_values(
        oracle, reply.outputs | changed if spec.reference else {}, oracle.expected, precision
    )
    if spec.law or spec.properties:
        check_laws(oracle, draws)
    return verdict


def _due(oracle: Oracle, name: str, got: Any) -> Any:
    """With no reference, the dtype is still known, and so is the shape of an output that is an input."""
    case = oracle.case
    model = case.inputs[case.spec.overwrites[name]] if name in case.spec.overwrites else got
    first = next(iter(arrays_of({name: got}).values()), None)
    dtype = output_dtype(case, name, getattr(first, "dtype", None))
    return map_arrays(lambda array: Blank(array.shape, dtype), model)
