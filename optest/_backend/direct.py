"""`Backend.call` and `Backend.call_grad`: kernels on a caller's own arrays, with no checks."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from optest._backend.attempt import Attempt
from optest._backend.base import BackendBase
from optest._backend.buffers import POISONS
from optest._backend.driver import Driver
from optest._backend.gradient import GRADIENT
from optest._backend.messages import FORWARD, Reply
from optest._backend.target import Target
from optest._base.errors import Unsupported
from optest._base.operands import Ragged, arrays_of, map_arrays, packed
from optest._base.result import CheckEnded
from optest._cases.given import given_case
from optest._oracle.oracle import Oracle
from optest._spec.arguments import bind
from optest._spec.catalogue import Catalogue


def target_of(backend: BackendBase) -> tuple[Target, Catalogue]:
    if backend._prepared is None:
        catalogue = Catalogue(backend._specs)
        backend._prepared = Target(Driver(backend), catalogue), catalogue
    return backend._prepared


def fresh_seed() -> int:
    return 1 + secrets.randbelow(2**31 - 1)


def call(backend: BackendBase, op: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    reply, oracle = _run(backend, op, None, arguments, keywords)
    case = oracle.case
    after = reply.inputs_after | {case.spec.overwrites[o]: reply.outputs[o] for o in case.spec.overwrites}
    _write_back(case.inputs, after)
    own = {name: case.inputs[overwritten] for name, overwritten in case.spec.overwrites.items()}
    return packed((reply.outputs | own).values())


def call_grad(
    backend: BackendBase, op: str, dout: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Any:
    if dout is None:
        raise TypeError("call_grad needs a cotangent")
    reply, oracle = _run(backend, op, dout, arguments, keywords)
    _write_back(oracle.case.inputs, reply.inputs_after)
    return reply.derivatives


def _run(
    backend: BackendBase, op: str, dout: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[Reply, Oracle]:
    target, catalogue = target_of(backend)
    spec = catalogue[op]
    target = target.named(spec.op, op)
    inputs, attrs = bind(spec, arguments, keywords)
    if spec.random:
        attrs["seed"] = attrs["seed"] or fresh_seed()
    oracle = Oracle(given_case(spec, inputs, attrs))
    role, details = FORWARD, {}
    if dout is not None:
        if not spec.grad_inputs:
            raise Unsupported(f"{op} has no gradient")
        role, details = GRADIENT, {"leading": _cotangents(oracle, dout), "needs": oracle.case.differentiable}
    try:
        target.require(oracle.case, role)
        with np.errstate(all="ignore"):
            attempt = Attempt(backend, target.call(oracle, role=role, **details), POISONS[0], guarded=False)
            return attempt.run().reply, oracle
    except CheckEnded as ended:
        kind = Unsupported if ended.outcome.status == "unsupported" else TypeError
        raise kind(f"{backend.name}, {op}: {ended.outcome.message}") from None


def _cotangents(oracle: Oracle, dout: Any) -> dict[str, Any]:
    spec = oracle.case.spec
    given = [dout] if len(spec.grad_outputs) == 1 else list(dout)
    if len(given) != len(spec.grad_outputs):
        raise TypeError(f"{spec.op} takes a tuple of cotangents for ({', '.join(spec.grad_outputs)})")
    cotangents: dict[str, Any] = {}
    for name, cotangent in zip(spec.grad_outputs, given, strict=True):
        if spec.outputs[name].is_list:
            cotangents[name] = [np.asarray(item) for item in cotangent]
        elif isinstance(cotangent, Ragged):
            cotangents[name] = map_arrays(np.asarray, cotangent)
        else:
            cotangents[name] = np.asarray(cotangent)
    return cotangents


def _write_back(inputs: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    own = arrays_of(inputs)
    for label, array in arrays_of(after).items():
        own[label][...] = array
