"""The gradient kernel, against the derivative of the reference or the spec's `grad_reference`."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

from optest._backend.messages import Reply
from optest._cases.case import Case
from optest._cases.recipe import Recipe
from optest._cases.values import WITHOUT_GRADIENT
from optest._checks._comparing import check_form, check_values, nearest_to_limit
from optest._checks._explaining import measured, wrong_values
from optest._checks._suspects import submit_twin, suspects_in
from optest._checks._target import Target
from optest._dtypes import FLOATS
from optest._oracle.arithmetic import Precision
from optest._oracle.defined import defined_gradients
from optest._oracle.gradient import Finding, GradientJudge
from optest._oracle.oracle import Oracle
from optest._oracle.surface import Surface
from optest._result import Decided, Verdict, failure
from optest._spec.model import ErrorSpec
from optest._values import RowSparse, arrays_of, map_operands, operand_name

_TITLE = "the gradient of {}"


def applies(recipe: Recipe, dtype: str) -> bool:
    has_input = any(
        name in recipe.shapes or not recipe.spec.inputs[name].optional for name in recipe.spec.grad_inputs
    )
    is_valid = not isinstance(recipe.entry, ErrorSpec) and recipe.values not in WITHOUT_GRADIENT
    return has_input and is_valid and dtype in FLOATS


def begin(
    oracle: Oracle,
    target: Target,
    needs: tuple[str, ...] | None = None,
    outputs: Collection[str] | None = None,
) -> Callable[[], Verdict]:
    """By default for every differentiable input, through every differentiable output."""
    case = oracle.case
    target.require(case, gradient=True)
    needs = needs or case.differentiable
    if not needs:
        return lambda: Verdict("inconclusive", message="no input of this case is differentiable")
    surface, precision = surface_of(oracle, outputs), target.precision(case.spec.op, gradient=True)
    submit = partial(target.submit, oracle, cotangents=surface.cotangents)
    fetch = submit(needs=needs, decoy=oracle.decoy, repeat=True)
    fetch_twin = submit_twin(surface, target, needs)
    fetch_each = [submit(needs=(name,)) for name in needs] if _asks_for_each(case, target, needs) else []

    def finish() -> Verdict:
        reply = fetch()
        verdict = judge(surface, reply, precision, suspects_in(reply, fetch_twin))
        for fetch_one in fetch_each:
            judge(surface, fetch_one(), precision)
        return verdict

    return finish


def _asks_for_each(case: Case, target: Target, needs: tuple[str, ...]) -> bool:
    """A kernel that reads `needs` has a path for each gradient alone. Plain cases try those."""
    kernel = target.kernel(case.spec.op, gradient=True)
    reads_needs = kernel is not None and "needs" in kernel.parameters.by_keyword
    return reads_needs and len(needs) > 1 and case.is_zero_mean and not case.layouts


def surface_of(oracle: Oracle, outputs: Collection[str] | None = None) -> Surface:
    key = ("surface", *(outputs or oracle.case.spec.grad_outputs))
    if key not in oracle.shared:
        oracle.shared[key] = Surface(oracle, key[1:])
    return oracle.shared[key]


def judge(
    surface: Surface, reply: Reply, precision: Precision, suspects: Mapping[str, np.ndarray] | None = None
) -> Verdict:
    """The verdict on gradients, however they were come by."""
    case = surface.case
    gradients = {name: _dense(name, got, case.inputs[name]) for name, got in reply.gradients.items()}
    defined = defined_gradients(surface, reply.outputs, tuple(gradients))
    verdicts = []
    if defined:
        given = {name: got for name, got in gradients.items() if name in defined}
        verdicts.append(check_values(surface.oracle, given, defined, precision, _TITLE))
    numeric = arrays_of({name: got for name, got in gradients.items() if name not in defined})
    unjudged = {label for label, got in numeric.items() if got.size}
    for finding in GradientJudge(surface, precision).findings(numeric, suspects or {}):
        if finding.comparison.worst > 1:
            raise Decided(_explained(finding, case.arrays[finding.label]))
        if finding.judged:
            unjudged.discard(finding.label)
            verdicts.append(
                Verdict("pass", tensor=operand_name(finding.label), budget_used=finding.comparison.worst)
            )
    if unjudged:
        message = f"no derivative by {', '.join(sorted(unjudged))} can be measured at these inputs"
        return Verdict("inconclusive", message=message)
    return nearest_to_limit(verdicts)


def _dense(name: str, got: Any, due: Any) -> Any:
    """The gradient in float64, once its form is that of its input."""
    title = _TITLE.format(name)
    if not (isinstance(got, RowSparse) and isinstance(due, np.ndarray)):
        check_form(title, name, got, due)
        return map_operands(lambda array: array.astype(float), {name: got})[name]
    rows, values = got.rows, got.values
    if got.shape != due.shape or rows.ndim != 1 or values.shape != (len(rows), *due.shape[1:]):
        shapes = f"rows {list(rows.shape)}, values {list(values.shape)} and shape {list(got.shape)}"
        raise failure("shape", f"{title} has {shapes}, for an input of shape {list(due.shape)}", name)
    if values.dtype != due.dtype:
        raise failure("dtype", f"{title} has the dtype {values.dtype}, wanted {due.dtype}", name)
    if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(due)):
        raise failure("form", f"{title} must name rows by whole numbers in [0, {len(due)})", name)
    dense = np.zeros(due.shape)
    np.add.at(dense, rows.astype(int), values.astype(float))
    return dense


def _explained(finding: Finding, due: np.ndarray) -> Verdict:
    title, name = _TITLE.format(finding.label), operand_name(finding.label)
    if finding.elements is not None:
        return wrong_values(title, name, finding.comparison, due.shape, due.dtype, finding.elements)
    if finding.is_at_ties:
        verdict = measured(
            "the gradient, when equal values move together", name, finding.comparison, due.dtype
        )
        verdict.pattern = "tied elements must share out exactly the whole cotangent"
        return verdict
    return measured(f"{title}, along a random direction", name, finding.comparison, due.dtype)
