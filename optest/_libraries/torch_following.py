"""Replaying a recorded program on traced arrays."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch._decomp import decomposition_table

from optest._libraries.torch_program import Program, Slot, Step, record, several
from optest._libraries.torch_rules import FOR_COMPLEX, MAKERS, MOVES, RULES
from optest._libraries.torch_tensors import (
    aten,
    host_dtype,
    is_inexact,
    tensor_of,
    wide_op,
    with_arrays,
    with_tensors,
)
from optest._libraries.trees import mapped
from optest._trace.array import Trace, Traced, bare
from optest._trace.functions import combined, unfollowed

_DEEPEST = 6  # Of ops that are broken down into others.


def follow(program: Program, trace: Trace, inputs: Sequence[Any], depth: int = 0) -> Any:
    """Floating values are traced, and the rest are plain."""
    trace.has_escaped |= program.has_escaped
    follower = _Follower(program, trace, depth)
    values = program.starting_values(
        [one if isinstance(one, Traced) and one.is_floating else bare(one) for one in inputs],
        lambda slot, constant: follower.held(slot, constant.numpy()),
    )
    for step in program.steps:
        for slot, result in zip(step.results, several(follower.take(step, values)), strict=False):
            if slot is not None:
                values[slot] = follower.held(slot, result)
    return program.answer(values)


class _Follower:
    def __init__(self, program: Program, trace: Trace, depth: int) -> None:
        self.dtypes, self.trace, self.depth = program.dtypes, trace, depth

    def held(self, slot: Slot, result: Any) -> Any:
        """From here on, a float is rounded at least as coarsely as its slot's dtype."""
        if not is_inexact(dtype := self.dtypes[slot]):
            return np.asarray(bare(result))
        return self.trace.stored_as(result, host_dtype(dtype))

    def take(self, step: Step, values: list[Any]) -> Any:
        if step.plan is None:
            step.plan = self._plan(step)
        return step.plan(self, step, values)

    def _plan(self, step: Step) -> Callable[..., Any]:
        op, name = step.op, _name(step.op)
        operands, results = (
            [self.dtypes[slot] for slot in own if slot is not None] for own in (step.operands, step.results)
        )
        if "out" in step.keywords:
            return _Follower._unfollowed
        if name in MAKERS or not any(map(is_inexact, operands)):
            return _Follower._as_it_is
        if not any(map(is_inexact, results)) and (name not in RULES or name == "_to_copy"):
            return _Follower._choice
        if any(dtype.is_complex for dtype in operands + results):
            if name in FOR_COMPLEX:  # Some are views in PyTorch, of a kind that NumPy lacks.
                return _Follower._computed
            if not (op.is_view or name in MOVES or name.removesuffix("_") in FOR_COMPLEX):
                return _Follower._unfollowed
        if op.is_view or name in MOVES or torch.Tag.inplace_view in op.tags:
            return _Follower._moved
        return _Follower._in_place if op._schema.is_mutable and name[-1] == "_" else _Follower._computed

    def _as_it_is(self, step: Step, values: list[Any]) -> Any:
        arguments, keywords = step.filled(values)
        return _on_arrays(step.op, *bare(arguments), **bare(keywords))

    def _choice(self, step: Step, values: list[Any]) -> Any:
        self.trace.has_tie = True
        return self._as_it_is(step, values)

    def _unfollowed(self, step: Step, values: list[Any]) -> Any:
        arguments, keywords = step.filled(values)
        return unfollowed(partial(_on_arrays, step.op), self.trace, *arguments, **keywords)

    def _moved(self, step: Step, values: list[Any]) -> Any:
        floats = [slot for slot in step.operands if is_inexact(self.dtypes[slot])]

        def move(*arrays: np.ndarray) -> Any:
            own: Any = {slot: values[slot] for slot in step.operands} | dict(zip(floats, arrays, strict=True))
            arguments, keywords = step.filled(own)
            return _on_arrays(step.op, *arguments, **keywords)

        if len(floats) == 1:
            return values[floats[0]].moved(move)
        return combined(self.trace, move, [values[slot] for slot in floats])

    def _in_place(self, step: Step, values: list[Any]) -> Any:
        target, result = values[step.operands[0]], self._computed(step, values)
        target[...] = result
        target.role = getattr(result, "role", "")
        return target

    def _computed(self, step: Step, values: list[Any]) -> Any:
        """What an op that works in place would store."""
        arguments, keywords = step.filled(values)
        name = _name(step.op).removesuffix("_")
        if name in RULES and (result := RULES[name](*arguments, **keywords)) is not NotImplemented:
            return result
        op = getattr(getattr(aten, name, None), step.op._overloadname, step.op)
        parts = decomposition_table.get(op) or getattr(step.op, "impl_aten", None)
        if parts is None or self.depth >= _DEEPEST or op._schema.is_mutable:
            return unfollowed(partial(_on_arrays, op), self.trace, *arguments, **keywords)
        step.parts = step.parts or self._parts(step, parts, values)
        found = follow(step.parts, self.trace, [values[slot] for slot in step.operands], self.depth + 1)
        return mapped(lambda one: one.copy() if isinstance(one, Traced) else one, found)

    def _parts(self, step: Step, parts: Callable[..., Any], values: list[Any]) -> Program:
        def call(*tensors: torch.Tensor) -> Any:
            own: Any = dict(zip(step.operands, tensors, strict=True))
            arguments, keywords = step.filled(own)
            return parts(*arguments, **keywords)

        wide = [tensor_of(bare(values[slot])) for slot in step.operands]
        return record(call, wide, [one.dtype for one in wide])


def _name(op: Any) -> str:
    return op.overloadpacket.__name__ if op.namespace == "aten" else str(op)


def _on_arrays(op: Any, *arguments: Any, **keywords: Any) -> Any:
    returned = with_arrays(wide_op(op)(*with_tensors(arguments), **with_tensors(keywords)))
    return tuple(returned) if isinstance(returned, tuple) else returned
