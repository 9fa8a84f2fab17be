"""How the budget of one case comes about, term by term, from the objects that the checks use."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from optest._base.operands import arrays_of
from optest._oracle.budget import Budget, Stage
from optest._oracle.canonical import canonical_oracle
from optest._oracle.expected import Expected
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.scales import excesses
from optest._oracle.witness import Witness, witness_of
from optest._trace.arithmetic import FULL, SAFETY


def budget_story(oracle: Oracle) -> Iterator[str]:
    case, spec = oracle.case, oracle.case.spec
    if spec.canonical:
        yield f"The outputs count by the forms that {spec.canonical} makes of them:"
        oracle = canonical_oracle(oracle)
    for tensor in arrays_of(oracle.expected).values():
        yield f"{tensor.label}: {tensor.dtype}{list(tensor.shape)}"
        yield from (f"  {line}" for line in _tensor_story(tensor, oracle.budget(tensor, FULL)))
    if keys := [key for key in ("law", "properties") if getattr(spec, key)]:
        yield f"The spec's {' and '.join(keys)} must hold."
    if case.differentiable and case.has_gradient and not spec.grad_reference:
        yield from _gradient_stories(witness_of(objective_of(oracle)))


def _gradient_stories(witness: Witness) -> Iterator[str]:
    for label, dtype in witness.stored.items():
        yield f"the gradient of {label}: {dtype}{list(witness.case.arrays[label].shape)}"
        if witness.is_confirmed(label):
            tensor = witness.expected(label, witness.is_open(label))
            yield from (f"  {line}" for line in _tensor_story(tensor, witness.budget(label, FULL)))
        else:
            yield "  the reference cannot be followed here, so finite differences alone judge it"


def _tensor_story(tensor: Expected, budget: Budget | None) -> Iterator[str]:
    if tensor.unspecified is not None:
        yield f"{tensor.unspecified.sum():,} elements have no one right value"
    if tensor.alternatives:
        yield f"each element may match any of {1 + len(tensor.alternatives)} answers"
    if budget is None:
        yield "not floating, so only equality passes"
        return
    stage = list(budget.stages())[-1]
    is_judged = np.isfinite(tensor.values) & (tensor.unspecified is None or ~tensor.unspecified)
    if not (judged := np.flatnonzero(is_judged)).size:
        yield "no finite element to budget: NaN must match NaN, and infinity infinity"
        return
    budgets = np.broadcast_to(stage.allowed, tensor.shape).flat[judged]
    middle = judged[np.argsort(budgets)[len(judged) // 2]]
    at = tuple(map(int, np.unravel_index(middle, tensor.shape)))
    yield f"budgets run from {budgets.min():.3g} to {budgets.max():.3g}; the median is at {list(at)}:"
    formula, terms = _terms(budget, stage, at)
    yield formula
    for symbol, value, meaning in [*terms, ("budget", stage.allowed, "")]:
        yield f"  {symbol:<6} = {np.broadcast_to(value, tensor.shape)[at]:<11.4g} {meaning}".rstrip()
    wider = excesses(np.zeros(tensor.shape), np.asarray(is_judged), budget, stage) if stage.errors else []
    yield from (
        f"a factor on the whole may be 1 ± {one.allowed:.2g}" for one in wider if one.scale == "factor"
    )


def _terms(budget: Budget, stage: Stage, at: tuple[int, ...]) -> tuple[str, list[tuple[str, Any, str]]]:
    terms: list[tuple[str, Any, str]] = [
        ("y", budget.values, "the reference's answer, in float64"),
        ("u", budget.arithmetic.unit, f"the unit roundoff of {budget.dtype}"),
        ("tiny", budget.arithmetic.tiny, "what may be lost near zero"),
    ]
    if np.broadcast_to(budget.exact, budget.values.shape)[at]:
        return "the op is exact: budget = 0 where the dtype holds y, else 2u * |y| + tiny", terms
    source = "its inputs, as its steps cannot be followed" if budget.spread.rerun.is_opaque else "each step"
    terms += [
        (
            "sigma",
            stage.deviation,
            f"the spread of {len(stage.errors)} runs of the reference with noise in {source}",
        ),
        ("least", budget.least / SAFETY, "of |y|: one rounding, or the drift of a sum"),
    ]
    if np.any(budget.floor) or np.any(budget.underflow):
        stated = [("stated", budget.stated(stage.unit), "from the spec's floor and underflow")]
        return f"budget = {SAFETY} * (max(sigma, least * |y|) + tiny) + stated", terms + stated
    return f"budget = {SAFETY} * (max(sigma, least * |y|) + tiny)", terms
