"""The output and gradient checks, for a call that someone made and that is too large to judge whole.

The kernel gets all of it. Cotangents are zero outside the sample, so that its gradients are the sample's.
"""

from dataclasses import replace

import numpy as np

from optest._backend.gradient import GRADIENT
from optest._backend.messages import Blank, Fetch, Reply
from optest._backend.target import Target
from optest._base.operands import arrays_of, with_arrays
from optest._base.result import Outcome, inconclusive
from optest._checks import Check, big, grad, output
from optest._checks._outcomes import caught, combined
from optest._checks._samples import chosen_rows, of_whole, outline_of, sample_of
from optest._checks._tensors import check_form
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.rows import Rows, taken
from optest._trace.arithmetic import Precision

_MOST_JUDGED = 1 << 18  # Elements.


def _sample(oracle: Oracle) -> tuple[Oracle, dict[Rows, np.ndarray]]:
    if __name__ not in oracle.shared:
        chosen = chosen_rows(oracle.case, outline_of(oracle), {}, _MOST_JUDGED)
        oracle.shared[__name__] = Oracle(sample_of(oracle.case, chosen)), chosen
    return oracle.shared[__name__]


def _spread_out(label: str, part: np.ndarray, due: Blank, chosen: dict[Rows, np.ndarray]) -> np.ndarray:
    places = {axis: own for rows, own in chosen.items() for name, axis in rows.outputs if name == label}
    whole = np.zeros(due.shape, due.dtype)
    whole[np.ix_(*(places.get(axis, np.arange(extent)) for axis, extent in enumerate(due.shape)))] = part
    return whole


def _ask(oracle: Oracle, target: Target) -> Fetch:
    if oracle.case.spec.canonical:
        raise inconclusive("the case is too large for a gradient through canonical: give a smaller example")
    (sample, chosen), due = _sample(oracle), outline_of(oracle).due
    parts = objective_of(sample).cotangents
    wholes = (
        _spread_out(label, part, arrays_of(due)[label], chosen) for label, part in arrays_of(parts).items()
    )
    details = {"leading": with_arrays(parts, wholes), "needs": oracle.case.differentiable}
    blanks = {name: due[name] for name in oracle.case.spec.outputs}
    return lambda: target.submit(oracle, role=GRADIENT, blanks=blanks, **details)()


def _judge(oracle: Oracle, reply: Reply, precision: Precision) -> Outcome:
    (sample, chosen), gradients = _sample(oracle), reply.derivatives
    forms = [
        fault
        for name, got in gradients.items()
        for fault in caught(check_form, f"the gradient of {name}", name, got, oracle.case.inputs[name])
    ]
    if forms or not gradients:
        return combined([*reply.flaws, *forms])
    for rows, own in chosen.items():
        gradients = taken(gradients, rows.inputs, own)
    outcome = grad.CHECK.judge(sample, Reply(derivatives=gradients), precision)
    outcomes = of_whole(oracle, sample, chosen, outcome)
    sample.release()
    return combined([*reply.flaws, *outcomes])


# A gradient that is by definition no derivative may count rows, or draw them.
CHECKS = (
    replace(big.CHECK, name=output.CHECK.name, applies=lambda case: not case.spec.random, cases=None),
    replace(
        grad.CHECK,
        ask=_ask,
        judge=_judge,
        applies=lambda case: case.has_gradient and not case.spec.grad_reference,
    ),
)


def in_place_of(check: Check) -> Check:
    """A check that has no sampled form says so."""

    def decline(oracle: Oracle, target: Target) -> Fetch:
        raise inconclusive(f"the case is too large for {check.name}: give a smaller example")

    return next((own for own in CHECKS if own.name == check.name), replace(check, ask=decline))
