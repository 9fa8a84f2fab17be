"""Calling a function of JAX's arrays on float64 arrays, plain or traced, by way of its jaxpr."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Literal

from optest._base.dtypes import NARROW_FLOATS, is_complex, is_float, wide_of, widen
from optest._libraries.jax_rules import ONLY_REAL, RULES
from optest._libraries.programs import Programs, trace_of
from optest._libraries.trees import leaves, mapped, with_leaves
from optest._trace.array import Trace, Traced, bare
from optest._trace.creation import making_plain
from optest._trace.functions import combined, unfollowed

_MOVES = ("gather", "scatter", "pad", "dynamic_slice", "dynamic_update_slice", "tile", "unstack")
_INNER = ("jaxpr", "call_jaxpr")  # The parameters under which a primitive that only calls a function has it.
_NEEDS_VALUES = (jax.errors.ConcretizationTypeError, jax.errors.NonConcreteBooleanIndexError)


class Program(NamedTuple):
    jaxpr: ClosedJaxpr | None  # None if its steps depend on its inputs' values.
    returned: Any
    exact: dict[float, float]  # The constants that JAX has rounded to a half type, as they were written.

    @property
    def may_cut_gradient(self) -> bool:
        names = {step.primitive.name for step in _all_steps(self.jaxpr.jaxpr)} if self.jaxpr else set()
        return any(name.startswith(("stop_gradient", "custom_")) for name in names)


class Widened:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self._programs = function, Programs[Program]()

    def __call__(self, arguments: Sequence[Any], keywords: Mapping[str, Any], dtypes: Sequence[Any]) -> Any:
        """The arguments are arrays, which stand for those of `dtypes`."""
        arrays = leaves(arguments)
        with making_plain():
            program = self.program(arguments, keywords, dtypes)
            if program.jaxpr is None:
                with jax.enable_x64():
                    given = mapped(lambda one: jax.numpy.asarray(np.asarray(one)), arguments)
                    return mapped(widen, self.function(*given, **keywords))
            found = _Interpreter(program.exact, trace_of(arrays)).run(program.jaxpr, arrays)
        return with_leaves(program.returned, found)

    def program(
        self, arguments: Sequence[Any], keywords: Mapping[str, Any], dtypes: Sequence[Any]
    ) -> Program:
        def staged(own: Sequence[Any]) -> Any:
            outlines = with_leaves(
                arguments, map(jax.ShapeDtypeStruct, map(np.shape, leaves(arguments)), own)
            )
            return jax.make_jaxpr(partial(self.function, **keywords), return_shape=True)(*outlines)

        def record() -> Program:
            try:
                jaxpr, returned = staged(dtypes)
            except _NEEDS_VALUES:
                return Program(None, None, {})
            halves, exact = [dtype for dtype in dtypes if dtype.name in NARROW_FLOATS], dict[float, float]()
            with suppress(Exception):  # It may insist on its dtype.
                wider = [np.dtype("float32") if dtype in halves else dtype for dtype in dtypes]
                for number in _numbers(staged(wider)[0].jaxpr) if halves else ():
                    exact |= {float(np.array(number, dtype)): number for dtype in halves}
            return Program(jaxpr, returned, {key: one for key, one in exact.items() if 0 < abs(key) < np.inf})

        return self._programs.get(arguments, keywords, dtypes, record)


def _all_steps(jaxpr: Any) -> Iterator[Any]:
    for step in jaxpr.eqns:
        yield step
        for inner in (one for one in leaves(dict(step.params)) if hasattr(one, "eqns")):
            yield from _all_steps(inner)


def _numbers(jaxpr: Any) -> Iterator[float]:
    literals = (one for step in _all_steps(jaxpr) for one in step.invars if isinstance(one, Literal))
    return (float(one.val) for one in literals if _is_real(one.aval.dtype) and not one.aval.shape)


def _is_real(dtype: np.dtype) -> bool:
    return is_float(dtype) and not is_complex(dtype)


class _Interpreter:
    def __init__(self, exact: dict[float, float], trace: Trace | None) -> None:
        self.exact, self.trace = exact, trace

    def run(self, jaxpr: Any, arguments: Sequence[Any]) -> list[Any]:
        constants, jaxpr = (jaxpr.consts, jaxpr.jaxpr) if isinstance(jaxpr, ClosedJaxpr) else ((), jaxpr)
        given = zip((*jaxpr.constvars, *jaxpr.invars), (*constants, *arguments), strict=True)
        values = {name: self._held(name, value) for name, value in given}

        def read(name: Any) -> Any:
            if not isinstance(name, Literal):
                return values[name]
            is_half = name.aval.dtype.name in NARROW_FLOATS and not name.aval.shape
            return self._held(name, self.exact.get(float(name.val), name.val) if is_half else name.val)

        for step in jaxpr.eqns:
            found = self._take(step, list(map(read, step.invars)))
            results = zip(step.outvars, found if step.primitive.multiple_results else [found], strict=True)
            values |= {name: self._held(name, result) for name, result in results}
        return list(map(read, jaxpr.outvars))

    def _held(self, name: Any, value: Any) -> Any:
        dtype = np.dtype(name.aval.dtype)
        if not is_float(dtype):
            return np.asarray(bare(value)).astype(dtype, copy=False)
        if self.trace:
            return self.trace.stored_as(value, dtype)
        return np.asarray(value if is_complex(dtype) else np.real(value)).astype(wide_of(dtype), copy=False)

    def _take(self, step: Any, operands: list[Any]) -> Any:
        name, parameters = step.primitive.name, step.params
        if name == "scan":
            return self._scan(operands, **parameters)
        if name == "cond":
            return self.run(parameters["branches"][int(operands[0])], operands[1:])
        if name == "while":
            return self._loop(operands, **parameters)
        inner = next((parameters[key] for key in _INNER if key in parameters), None)
        if inner is not None and not name.startswith("pallas"):
            return self.run(inner, operands)
        has_complex = any(one.aval.dtype.kind == "c" for one in step.invars)
        rule = None if has_complex and name in ONLY_REAL else RULES.get(name)
        if rule and (found := rule(*operands, **parameters)) is not NotImplemented:
            return found
        if not self.trace:
            return _by_jax(step, *operands)
        floats = [at for at, one in enumerate(operands) if isinstance(one, Traced)]
        if name not in _MOVES or not floats:
            return unfollowed(partial(_by_jax, step), self.trace, *operands)

        def move(*arrays: np.ndarray) -> Any:
            own = dict(zip(floats, arrays, strict=True))
            return _by_jax(
                step, *(own.get(at, one) for at, one in enumerate(operands)), moves=arrays[0].dtype
            )

        return combined(self.trace, move, [operands[at] for at in floats])

    def _scan(self, operands: list[Any], jaxpr: Any, length: int, reverse: bool, **counts: Any) -> list[Any]:
        first, last = counts["num_consts"], counts["num_consts"] + counts["num_carry"]
        carry, rows, order = operands[first:last], [], -1 if reverse else 1
        for at in range(length)[::order]:
            found = self.run(jaxpr, [*operands[:first], *carry, *(one[at] for one in operands[last:])])
            carry = found[: len(carry)]
            rows.append(found[len(carry) :])
        if not rows:
            return [*carry, *(np.zeros((0, *one.shape)) for one in jaxpr.out_avals[len(carry) :])]
        return [*carry, *(np.stack(column[::order]) for column in zip(*rows, strict=True))]

    def _loop(self, operands: list[Any], cond_jaxpr: Any, body_jaxpr: Any, **counts: int) -> list[Any]:
        first, last = counts["cond_nconsts"], counts["cond_nconsts"] + counts["body_nconsts"]
        carry = operands[last:]
        while self.run(cond_jaxpr, [*operands[:first], *carry])[0]:
            carry = self.run(body_jaxpr, [*operands[first:last], *carry])
        return carry


def _by_jax(step: Any, *operands: Any, moves: np.dtype | None = None) -> Any:
    """In float64. `moves` is the dtype of what a primitive only moves, if it does."""
    parameters = dict(step.params)
    for key in ("preferred_element_type", "new_dtype", "dtype"):
        if parameters.get(key) is not None and is_float(np.dtype(parameters[key])):
            parameters[key] = np.dtype(wide_of(np.dtype(parameters[key])))
    if moves is not None and moves.kind == "i" and "fill_value" in parameters:
        parameters["fill_value"] = 0  # The cell of a constant.
    with jax.enable_x64(), jax.default_device(jax.devices("cpu")[0]):
        found = step.primitive.bind(*map(jax.numpy.asarray, operands), **parameters)
    return tuple(map(np.array, found)) if step.primitive.multiple_results else np.array(found)
