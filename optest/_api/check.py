"""`optest.check`: the checks as one assertion on a caller's own arrays."""

import warnings
from typing import Any

from optest._api.assertion import as_backend, assert_not_wrong
from optest._backend.api import Backend
from optest._backend.direct import target_of
from optest._cases.given import given_case
from optest._checks import grad, grad2, jvp, output
from optest._engine.evaluation import evaluate
from optest._oracle.oracle import Oracle
from optest._results.summary import Summary
from optest._spec.arguments import bind, spellings


def check(backend: Backend | str, op: str, /, *inputs: Any, **attrs: Any) -> Summary:
    """Raise AssertionError unless the op's outputs, and its gradients if the backend has them, are right.

    The arrays are left as they are. An output that cannot be checked is an AssertionError too.
    `grad=False` leaves the gradients out, unless the op has an argument of that name.
    """
    __tracebackhide__ = True
    target, catalogue = target_of(as_backend(backend))
    spec = catalogue[op]
    wants_gradient = "grad" in spellings(spec) or attrs.pop("grad", True)
    oracle, summary = Oracle(case := given_case(spec, *bind(spec, inputs, attrs))), Summary()
    has_gradient = wants_gradient and case.differentiable and target.kernel(spec.op, grad.CHECK.role)
    checks = [output.CHECK, grad.CHECK] if has_gradient else [output.CHECK]
    if wants_gradient and case.differentiable:
        checks += [one for one in (jvp.CHECK, grad2.CHECK) if target.has_own(spec.op, one.role)]
    for result in evaluate([oracle], [target], checks):
        if why_not := assert_not_wrong(result):
            if result.check == output.CHECK.name:
                raise AssertionError(why_not)
            warnings.warn(why_not, stacklevel=2)
        summary.add([result], oracle.shares)
    oracle.release()
    return summary
