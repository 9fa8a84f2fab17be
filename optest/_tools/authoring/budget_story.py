"""How the budget of one case comes about, term by term, from the objects that the checks use."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from optest._base.operands import arrays_of
from optest._oracle.arithmetic import SAFETY
from optest._oracle.expected import Budget, Expected
from optest._oracle.oracle import Oracle


def budget_story(oracle: Oracle) -> Iterator[str]:
    case, spec = oracle.case, oracle.case.spec
    for tensor in arrays_of(oracle.expected).values():
        yield f"{tensor.label}: {tensor.dtype}{list(tensor.shape)}"
        yield from (f"  {line}" for line in _tensor_story(oracle, tensor))
    if keys := [key for key in ("law", "properties") if getattr(spec, key)]:
        yield f"The spec's {' and '.join(keys)} must hold."
    for name in case.differentiable:
        terms, floor = oracle.facts.grad_terms(name), np.max(oracle.facts.grad_floor(name), initial=0)
        yield f"the gradient of {name}: k = {terms:g} terms, and a floor of up to {floor:.3g}"


def _tensor_story(oracle: Oracle, tensor: Expected) -> Iterator[str]:
    if tensor.unspecified is not None:
        yield f"{tensor.unspecified.sum():,} elements are unspecified, and any value passes there"
    if tensor.alternatives:
        yield f"each element may match any of {1 + len(tensor.alternatives)} answers"
    budget = oracle.budget(tensor, ())
    if budget is None:
        yield "not floating, so only equality passes"
        return
    allowed = budget.whole()
    is_judged = np.isfinite(tensor.values) & (tensor.unspecified is None or ~tensor.unspecified)
    if not (judged := np.flatnonzero(is_judged)).size:
        yield "no finite element to budget: NaN must match NaN, and infinity infinity"
        return
    budgets = np.broadcast_to(allowed, tensor.shape).flat[judged]
    middle = judged[np.argsort(budgets)[len(judged) // 2]]
    at = tuple(map(int, np.unravel_index(middle, tensor.shape)))
    yield f"budgets run from {budgets.min():.3g} to {budgets.max():.3g}; the median is at {list(at)}:"
    formula, terms = _terms(oracle, budget, at)
    yield formula
    for symbol, value, meaning in [*terms, ("budget", allowed, "")]:
        yield f"  {symbol:<9} = {np.broadcast_to(value, tensor.shape)[at]:<11.4g} {meaning}".rstrip()


def _terms(oracle: Oracle, budget: Budget, at: tuple[int, ...]) -> tuple[str, list[tuple[str, Any, str]]]:
    tensor, rounding = budget.expected, budget.arithmetic
    terms: list[tuple[str, Any, str]] = [
        ("y", tensor.values, "the reference's answer, in float64"),
        ("u", rounding.unit, f"the unit roundoff of {tensor.dtype}"),
        ("tiny", rounding.tiny, "what may be lost near zero"),
    ]
    if np.broadcast_to(budget.exact, tensor.shape)[at]:
        return "the op is exact: budget = 0 where the dtype holds y, else 2u * |y| + tiny", terms
    count = oracle.facts.terms(tensor.label)
    sensitivity = budget._shift / (rounding.unit + budget.accumulation)
    growth = f"sqrt(k){'' if oracle.facts.has_random_signs else ' + k/16'}"
    return f"budget = {SAFETY} * ((u + a) * (|y| + s + floor) + tiny) + 2 * underflow * normal", [
        *terms,
        ("a", budget.accumulation, f"{rounding.accumulator_unit:.3g} * ({growth}), for k = {count:g} terms"),
        ("s", sensitivity, "how far y moves when the inputs are nudged"),
        ("floor", budget.floor, "the size of intermediates that cancel, from the spec"),
        ("underflow", budget.underflow, "the factor on what may flush to zero, from the spec"),
        ("normal", rounding.smallest_normal, "the dtype's smallest normal"),
    ]
