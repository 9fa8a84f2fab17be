"""Joins a family's kernels to their argument rules, and registers them with a backend."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np

import optest
from optest.backends._modules import modules_of
from optest.backends._precision import HALVES, SMALL, as_bytes, is_complex, widen
from optest.backends._rules import RULES
from optest.backends._types import Array

Function = TypeVar("Function", bound=Callable[..., Any])
Prepare = Callable[[Array], Array]

_COTANGENT = inspect.Parameter("dout", inspect.Parameter.POSITIONAL_OR_KEYWORD)
_RESERVED = ("seed", "outputs", "saved", "needs")
_signature = cache(inspect.signature)  # Every start of a backend registers all of its kernels.


@dataclass(frozen=True)
class _Kernel:
    op: str
    function: Callable[..., Any]
    is_gradient: bool
    raw: bool = False
    moves: bool = False
    unordered: bool = False


class Family:
    """The kernels of related ops. A module that has one, called `kernels`, is found by `install`.

    A kernel runs after its op's rule, and gets the keywords that it names: attrs, or what the rule
    worked out. Half types are widened before it and rounded after it, unless it is `raw`. One that only
    `moves` elements gets the 8- and 4-bit types as bytes. It is `unordered` if a GPU would add its terms in
    no fixed order.

    A complex cotangent is conjugated before a gradient kernel, and its results after it. So the kernel of a
    holomorphic op multiplies by the plain derivative, as for real numbers.
    """

    def __init__(self) -> None:
        self.members: list[_Kernel] = []

    def op(self, *names: str, **traits: bool) -> Callable[[Function], Function]:
        return self._collector(names, False, traits)

    def grad(self, *names: str, **traits: bool) -> Callable[[Function], Function]:
        return self._collector(names, True, traits)

    def _collector(
        self, names: tuple[str, ...], is_gradient: bool, traits: dict[str, bool]
    ) -> Callable[[Function], Function]:
        def collect(function: Function) -> Function:
            self.members += [_Kernel(name, function, is_gradient, **traits) for name in names]
            return function

        return collect


def install(
    backend: optest.Backend, package: str, *context: Any, prepare: Prepare = widen, on_gpu: bool = False
) -> None:
    """Register every family in `package`. Kernels get `context` first, then arrays that passed `prepare`."""
    modules_of("optest.backends._array_kernels")  # Importing them fills RULES.
    for module in modules_of(package):
        for kernel in getattr(module, "kernels", Family()).members:
            register = backend.grad if kernel.is_gradient else backend.op
            options = {"deterministic": False} if on_gpu and kernel.unordered else {}
            register(kernel.op, **options)(_checked(kernel, context, prepare))


def _checked(kernel: _Kernel, context: tuple[Any, ...], prepare: Prepare) -> Callable[..., Any]:
    rule = RULES[kernel.op]
    declared = _signature(rule).parameters
    attrs, wanted = _keywords(rule), _keywords(kernel.function)

    @np.errstate(all="ignore")  # NaN and infinity are answers here, not accidents.
    def call(*operands: Any, **keywords: Any) -> Any:
        inputs = operands[1:] if kernel.is_gradient else operands
        keywords |= rule(*inputs, **{name: keywords[name] for name in attrs}) or {}
        prepared = operands if kernel.raw else _mapped(prepare, operands)
        chosen = {name: keywords[name] for name in wanted}
        if kernel.moves and (small := _first_among(SMALL, inputs)) is not None:
            moved = kernel.function(*context, *_mapped(as_bytes, operands), **chosen)
            return _mapped(lambda codes: codes.view(small), _narrowed(moved, None))
        if not kernel.is_gradient:
            return _narrowed(kernel.function(*context, *prepared, **chosen), None if kernel.raw else inputs)
        result = kernel.function(*context, _mapped(_conjugate, prepared[0]), *prepared[1:], **chosen)
        given = {name: value for name, value in zip(declared, inputs, strict=False) if value is not None}
        return {
            name: _narrowed(_mapped(_conjugate, result[name]), given[name])
            for name in result
            if name in given
        }

    cotangent = [_COTANGENT] if kernel.is_gradient else []
    reserved = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY)
        for name in _RESERVED
        if name in wanted and name not in declared
    ]
    vars(call)["__signature__"] = inspect.Signature([*cotangent, *declared.values(), *reserved])
    return call


def _keywords(function: Callable[..., Any]) -> list[str]:
    parameters = _signature(function).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]


def _mapped(function: Prepare, value: Any) -> Any:
    """`value` with `function` applied to each array of numbers in it."""
    match value:
        case None:
            return None
        case list() | tuple():
            return type(value)(_mapped(function, item) for item in value)
        case optest.Ragged():
            return optest.Ragged(function(value.data), value.lengths)
        case optest.RowSparse():
            return optest.RowSparse(value.rows, function(value.values), value.shape)
        case optest.Saved():
            return optest.Saved(_mapped(function, value.outputs), value.state)
    return function(value)


def _conjugate(array: Array) -> Array:
    return array.conj()[...] if is_complex(array) else array  # The index makes a NumPy scalar an array.


def _first_among(choices: Collection[np.dtype], source: Any) -> np.dtype | None:
    dtypes: list[np.dtype] = []
    _mapped(lambda array: dtypes.append(array.dtype), source)
    return next((dtype for dtype in dtypes if dtype in choices), None)


def _narrowed(result: Any, source: Any) -> Any:
    """`result` as arrays, rounded to the half type of `source` if it has one."""
    half = _first_among(HALVES, source)

    def narrow(array: Array) -> Array:
        if isinstance(array, np.generic):  # NumPy's answer to arithmetic on rank 0.
            array = np.asarray(array)
        return array.astype(half) if half is not None and array.dtype == np.float32 else array

    return _mapped(narrow, result)
