"""`optest.check`: the checks as one assertion on a caller's own arrays."""

import warnings
from typing import Any

from optest._api.assertion import as_backend, assert_not_wrong
from optest._backend.api import Backend
from optest._backend.direct import target_of
from optest._cases.given import given_case
from optest._checks import grad, output
from optest._engine.evaluation import evaluate
from optest._spec.arguments import bind


def check(backend: Backend | str, op: str, /, *inputs: Any, **attrs: Any) -> None:
    """Raise AssertionError unless the op's outputs, and its gradients if the backend has them, are right.

    The arrays are left as they are. An output that cannot be checked is an AssertionError too.
    """
    __tracebackhide__ = True
    target, catalogue = target_of(as_backend(backend))
    spec = catalogue[op]
    case = given_case(spec, *bind(spec, inputs, attrs))
    has_gradient = case.differentiable and target.kernel(spec.op, grad.CHECK.role)
    for result in evaluate([case], [target], [output.CHECK, grad.CHECK] if has_gradient else [output.CHECK]):
        if why_not := assert_not_wrong(result):
            if result.check == output.CHECK.name:
                raise AssertionError(why_not)
            warnings.warn(why_not, stacklevel=2)
