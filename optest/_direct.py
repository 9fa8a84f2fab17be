"""`Backend.call` and `Backend.call_grad`: kernels on a caller's own arrays, with no checks."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from optest._backend.api import Backend
from optest._backend.attempt import Attempt
from optest._backend.buffers import POISONS
from optest._backend.driver import Driver
from optest._backend.messages import Reply
from optest._cases.given import given_case
from optest._checks._target import Target
from optest._errors import Unsupported
from optest._oracle.oracle import Oracle
from optest._result import Decided
from optest._spec.binding import bind
from optest._spec.catalogue import Catalogue
from optest._values import Ragged, arrays_of, map_arrays, packed


def target_of(backend: Backend) -> tuple[Target, Catalogue]:
    if backend._prepared is None:
        catalogue = Catalogue(backend._specs)
        backend._prepared = Target(Driver(backend), catalogue), catalogue
    return backend._prepared


def call(backend: Backend, op: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    reply, oracle = _run(backend, op, None, arguments, keywords)
    case = oracle.case
    after = reply.inputs_after | {case.spec.overwrites[o]: reply.outputs[o] for o in case.spec.overwrites}
    _write_back(case.inputs, after)
    return packed(
        case.inputs.get(case.spec.overwrites.get(name, ""), got) for name, got in reply.outputs.items()
    )


def call_grad(
    backend: Backend, op: str, dout: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Any:
    if dout is None:
        raise TypeError("call_grad needs a cotangent")
    reply, oracle = _run(backend, op, dout, arguments, keywords)
    _write_back(oracle.case.inputs, reply.inputs_after)
    return reply.gradients


def _run(
    backend: Backend, op: str, dout: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[Reply, Oracle]:
    target, catalogue = target_of(backend)
    spec = catalogue[op]
    inputs, attrs = bind(spec, arguments, keywords)
    if spec.random:
        attrs["seed"] = attrs["seed"] or 1 + secrets.randbelow(2**31 - 1)
    oracle = Oracle(given_case(spec, inputs, attrs))
    details = {}
    if dout is not None:
        if not spec.grad_inputs:
            raise Unsupported(f"{op} has no gradient")
        details = {"cotangents": _cotangents(oracle, dout), "needs": oracle.case.differentiable}
    try:
        target.require(oracle.case, gradient=dout is not None)
        target.check_signatures(spec)
        with np.errstate(all="ignore"):
            return Attempt(
                backend, target.call(oracle, **details), POISONS[0], guarded=False
            ).run().reply, oracle
    except Decided as decided:
        kind = Unsupported if decided.verdict.status == "unsupported" else TypeError
        raise kind(f"{backend.name}, {op}: {decided.verdict.message}") from None


def _cotangents(oracle: Oracle, dout: Any) -> dict[str, Any]:
    spec = oracle.case.spec
    given = [dout] if len(spec.grad_outputs) == 1 else list(dout)
    if len(given) != len(spec.grad_outputs):
        raise TypeError(f"{spec.op} takes a tuple of cotangents for ({', '.join(spec.grad_outputs)})")
    cotangents: dict[str, Any] = {}
    for name, cotangent in zip(spec.grad_outputs, given, strict=True):
        if spec.outputs[name].is_list:
            cotangents[name] = [np.asarray(item) for item in cotangent]
        else:
            cotangents[name] = (
                map_arrays(np.asarray, cotangent) if isinstance(cotangent, Ragged) else np.asarray(cotangent)
            )
    return cotangents


def _write_back(inputs: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    own = arrays_of(inputs)
    for label, array in arrays_of(after).items():
        own[label][...] = array
