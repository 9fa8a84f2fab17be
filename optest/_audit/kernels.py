"""Correct kernels to inject faults into: made from the spec, or borrowed from a backend."""

from typing import Any

import numpy as np

from optest._audit.question import Answer, Question
from optest._checks._laws import _laws
from optest._checks._target import Target, blanks_like_input
from optest._oracle.arithmetic import SAFETY
from optest._oracle.defined import defined_gradients
from optest._oracle.expected import Expected
from optest._oracle.lines import Pointwise, Probes
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER
from optest._oracle.slopes import refinements
from optest._oracle.surface import Surface
from optest._result import failure, unsupported
from optest._values import RowSparse, arrays_of, map_operands, with_arrays

MOST_NUMERIC = 1024  # Elements, each of which takes about ten calls of the reference.


def spec_outputs(question: Question) -> Answer:
    """The reference, rounded to the dtype; and draws from the law, where there is one."""
    oracle, spec = question.oracle, question.case.spec
    outputs = map_operands(_rounded, oracle.expected) if spec.reference else blanks_like_input(oracle.case)
    arrays, laws = arrays_of(outputs), _laws(oracle) if spec.law else {}
    if not (spec.reference or arrays.keys() <= laws.keys()):
        raise unsupported("no reference or law gives its outputs")
    rng = oracle.case.rng("draws")

    def draw() -> dict[str, Any]:
        drawn = {label: _sample(law, rng, arrays[label]) for label, law in laws.items()}
        return with_arrays(outputs, (arrays | drawn).values())

    return Answer([draw() for _ in range(question.seeds)])


def spec_gradients(question: Question) -> Answer:
    """From `grad_reference`, or else numeric."""
    case = question.case
    if not case.spec.reference:
        raise unsupported("no reference gives its gradients")
    outputs = {name: spec_outputs(question).draws[0][name] for name in case.spec.outputs}
    if _shapes(question.cotangents) != _shapes({name: outputs[name] for name in case.spec.grad_outputs}):
        raise failure("shape", "the cotangent does not fit the output")
    surface = Surface(question.oracle, case.spec.grad_outputs, question.cotangents)
    gradients = map_operands(_rounded, defined_gradients(surface, outputs, case.differentiable))
    others = {name: case.inputs[name] for name in case.differentiable if name not in gradients}
    numeric = [_numeric(surface, label) for label in arrays_of(others)]
    gradients |= with_arrays(others, (gradient for gradient, _ in numeric))
    return Answer([gradients], outputs, max((noise for _, noise in numeric), default=0))


def backend_answer(target: Target, question: Question) -> Answer:
    case, is_gradient = question.case, question.cotangents is not None
    target.require(case, is_gradient)
    if target.precision(case.spec.op, is_gradient):
        raise unsupported("it computes in lower precision")
    if is_gradient:
        reply = target.send(
            question.oracle, layouts={}, cotangents=question.cotangents, needs=case.differentiable
        )
        return Answer([{name: _dense(got) for name, got in reply.gradients.items()}], reply.outputs)
    seed = case.kernel_seed or 0
    reply = target.send(question.oracle, layouts={}, more_seeds=range(seed + 1, seed + question.seeds))
    after = {name + AFTER: got for name, got in reply.inputs_after.items()}
    after = {name: got for name, got in after.items() if name in question.oracle.expected}
    return Answer([reply.outputs | after, *reply.more_outputs])


def has_one_law(oracle: Oracle, name: str) -> bool:
    """Whether all that the spec says of an output is that its elements are draws from one distribution."""
    spec = oracle.case.spec
    law = _laws(oracle).get(name) if spec.law and not spec.reference else None
    return law is not None and np.ndim(law.cdf(0)) == 0


def _rounded(tensor: Expected) -> np.ndarray:
    return tensor.values.astype(tensor.dtype)


def _sample(law: Any, rng: np.random.Generator, like: Any) -> np.ndarray:
    if not (inverse := getattr(law, "ppf", None) or getattr(law, "icdf", None)):
        raise unsupported("its law has no ppf to draw from")
    return np.asarray(inverse(rng.random(like.shape))).astype(like.dtype)


def _shapes(operands: Any) -> list[tuple[int, ...]]:
    return [array.shape for array in arrays_of(operands).values()]


def _numeric(surface: Surface, label: str) -> tuple[np.ndarray, float]:
    like, is_pointwise = surface.case.arrays[label], surface.case.spec.elementwise
    if not (like.size and surface.values.size):
        return np.zeros_like(like), 0
    if like.size > MOST_NUMERIC and not is_pointwise:
        raise unsupported(f"numeric gradients stop at {MOST_NUMERIC:,} elements")
    lines = Pointwise(surface, label) if is_pointwise else Probes(surface, label, np.arange(like.size))
    slopes = next(refinements(lines))
    noise = SAFETY * np.fmax.reduce(slopes.error + slopes.kink, initial=0)
    return np.nan_to_num(slopes.value).reshape(like.shape).astype(like.dtype), float(noise)


def _dense(gradient: Any) -> Any:
    if not isinstance(gradient, RowSparse):
        return gradient
    dense = np.zeros(gradient.shape)
    np.add.at(dense, gradient.rows.astype(int), gradient.values.astype(float))
    return dense.astype(gradient.values.dtype)
