"""The generic faults. Each is a way to turn a correct kernel into a wrong one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from optest._base.dtypes import NARROW_FLOATS, as_wide, float_of, is_float
from optest._base.layouts import CONTIGUOUS, applies, geometry
from optest._base.operands import arrays_of
from optest._base.parts import by_part
from optest._cases.recipe import COTANGENT, Recipe, spell
from optest._oracle.objective import objective_of
from optest._oracle.reference import AFTER
from optest._oracle.witness import witness_of
from optest._spec.attrs import same_attr
from optest._spec.model import Spec
from optest._tools.audit.calls import HostKernel, KernelAnswer, KernelCall
from optest._tools.audit.kernels import has_one_law

LANES = 8
SMALL_SCALE = "small scale"
_FEWEST_FOR_ROWS, _FEWEST_FOR_BIAS = 128, 1024  # Elements.
_SCALE_OF_DRAWS = 0.05  # Samples show no less.

Mutant = Callable[[HostKernel, KernelCall], KernelAnswer]


class Fault(NamedTuple):
    kind: str
    subject: str | None  # The tensor or attr that it affects.
    mutant: Mutant
    gap: str | None = None  # Why no case can show it.
    may_be_convention: bool = False  # A reference may allow it, with a mask or AnyOf.
    is_subtle: bool = False  # It matters although no element is off by more than a rounding.
    needs_size: bool = False  # It is made only in large results, which a spec need not have.


def small_scale(dtype: np.dtype) -> float:
    """The uniform error that must fail."""
    record = float_of(dtype)
    return record.sharpness or record.unit**0.5


def faults_of(spec: Spec, dtype: str, is_gradient: bool, recipes: Sequence[Recipe]) -> Iterator[Fault]:
    """`recipes` are the cases that have this check."""
    is_drawn = spec.random and not spec.reference
    after = [n + AFTER for n, i in spec.inputs.items() if i.mutates and n not in spec.overwrites.values()]
    results = list(spec.grad_inputs) if is_gradient else [*spec.outputs, *after]
    given = given_inputs(recipes)
    for name in [name for name in results if name in given or not is_gradient]:
        yield Fault("zeros", name, on_result(name, np.zeros_like))
        yield Fault("constant", name, on_result(name, _constant))
        yield Fault("shuffle", name, partial(shuffled, name))
        yield Fault(SMALL_SCALE, name, on_result(name, partial(slightly_scaled, is_drawn)))
        if dtype in NARROW_FLOATS and not is_drawn:
            for kind, factor in (("lost row", 0), ("row off by a tenth", 1.1)):
                yield Fault(kind, name, on_result(name, partial(_with_row_times, factor)), needs_size=True)
            yield Fault("truncation", name, partial(_truncated, name), is_subtle=True, needs_size=True)
        yield Fault("lost tail", name, on_result(name, without_tail))
    for name in [*spec.inputs, COTANGENT] if is_gradient else spec.inputs:
        if name not in given and name in spec.inputs:
            gap = f"no case gives {name} any element: add one that does"
            yield Fault("ignored input", name, on_operand(name, np.zeros_like), gap)
            continue
        yield Fault("ignored input", name, on_operand(name, _Frozen()))
        yield Fault("unread tail", name, on_operand(name, without_tail))
        yield Fault("ignored strides", name, partial(_ignoring_strides, name))
    for name, attr in spec.attrs.items():
        values = [recipe.attrs[name] for recipe in recipes]
        # With no input, an attr names the case's dtype, and so varies only with that.
        is_the_dtype = not spec.inputs and len(spec.dtypes) > 1 and set(map(spell, values)) == {dtype}
        if len(attr.choices) != 1 and not (name == "seed" and spec.random) and not is_the_dtype:
            yield _ignored_attr(name, values)
    if not is_drawn:
        yield Fault("lower precision", None, partial(_in_lower_precision, results))
    if not is_gradient:  # No gradient is due at a NaN.
        yield Fault("dropped NaN", None, _dropping_nan, may_be_convention=True)
    if spec.random and not is_gradient:
        yield Fault("ignored seed", None, _ignoring_seed)


def given_inputs(recipes: Sequence[Recipe]) -> set[str]:
    return {name for recipe in recipes for name, shapes in recipe.shapes.items() if _has_elements(shapes)}


def _has_elements(shapes: list[tuple[int, ...]]) -> bool:
    return any(0 not in shape for shape in shapes)


def on_result(name: str, change: Callable[[np.ndarray], np.ndarray]) -> Mutant:
    return lambda kernel, call: kernel(call).changed(name, change)


def on_operand(name: str, change: Callable[[np.ndarray], np.ndarray]) -> Mutant:
    return lambda kernel, call: kernel(call.changed(name, change))


def all_changed(call: KernelCall, change: Callable[[np.ndarray], np.ndarray]) -> KernelCall:
    for name in [*call.case.inputs, COTANGENT]:
        call = call.changed(name, change)
    return call


def _constant(array: np.ndarray) -> np.ndarray:
    return np.full_like(array, array.flat[0]) if array.size else array


def _is_left_to_chance(call: KernelCall) -> bool:
    """Whether the op is random, and its reference gives the results' shapes and none of their values."""
    if not (call.case.spec.random and call.oracle.expected):
        return False
    tensors = arrays_of(call.oracle.expected).values()
    return all(one.unspecified is not None and one.unspecified.all() for one in tensors)


def shuffled(name: str, kernel: HostKernel, call: KernelCall) -> KernelAnswer:
    # Such draws have no order.
    if has_one_law(call.oracle, name) or (not call.case.inputs and _is_left_to_chance(call)):
        return kernel(call)
    rng = call.case.rng("shuffle")
    return kernel(call).changed(name, lambda a: rng.permutation(a.reshape(-1)).reshape(a.shape))


def scaled(factor: Any, array: np.ndarray) -> np.ndarray:
    return _unless_overflowing(as_wide(array) * factor, array) if is_float(array.dtype) else array


def slightly_scaled(is_drawn: bool, array: np.ndarray) -> np.ndarray:
    if not is_float(array.dtype):
        return array
    return scaled(1 + (_SCALE_OF_DRAWS if is_drawn else small_scale(array.dtype)), array)


def _with_row_times(factor: float, array: np.ndarray) -> np.ndarray:
    """The middle one, of enough rows and elements that no probe of a few would come upon it."""
    if array.ndim < 2 or array.size < _FEWEST_FOR_ROWS or array.size < 8 * array.shape[-1]:
        return array
    factors = np.ones((*array.shape[:-1], 1))
    factors.flat[factors.size // 2] = factor
    return scaled(factors, array)


def _truncated(name: str, kernel: HostKernel, call: KernelCall) -> KernelAnswer:
    """For half types, where an unrounded answer is known."""
    answer, oracle = kernel(call), call.oracle
    if call.cotangents is None:
        exact = getattr(oracle.expected.get(name), "values", None)
    else:
        exact = None if call.case.spec.grad_reference else witness_of(objective_of(oracle)).clean.get(name)

    def truncate(array: np.ndarray) -> np.ndarray:
        if exact is None or array.dtype.name not in NARROW_FLOATS or array.size < _FEWEST_FOR_BIAS:
            return array
        beyond = np.abs(array.astype(float)) - np.abs(exact)
        is_rounded_up = (beyond > 0) & (beyond <= float_of(array.dtype).unit * np.abs(exact))
        return (array.view(f"u{array.itemsize}") - is_rounded_up).view(array.dtype)

    return answer.changed(name, truncate)


def without_tail(array: np.ndarray) -> np.ndarray:
    """What a vector loop with no scalar tail leaves, once there is a whole vector."""
    if array.size < LANES or not array.size % LANES:
        return array
    flat = array.flatten()
    flat[-(array.size % LANES) :] = 0
    return flat.reshape(array.shape)


def _dropping_nan(kernel: HostKernel, call: KernelCall) -> KernelAnswer:
    return kernel(all_changed(call, _without_nan))


def _without_nan(array: np.ndarray) -> np.ndarray:
    is_nan = array != array
    return np.where(is_nan, np.zeros((), array.dtype), array) if is_nan.any() else array


class _Frozen:
    """Fills arrays with the first value that it ever saw, so that an input which never varies looks right."""

    value: Any = None

    def __call__(self, array: np.ndarray) -> np.ndarray:
        if not array.size:
            return array
        self.value = array.flat[0] if self.value is None else self.value
        # An index must stay in range, or the fault would be caught for that alone.
        is_index = array.dtype.kind in "iu" and array.size > 1
        return np.full_like(array, np.clip(self.value, array.min(), array.max()) if is_index else self.value)


def _ignored_attr(name: str, values: list[Any]) -> Fault:
    """It is taken to have its commonest value."""
    counts = Counter(map(spell, values))
    usual = max(values, key=lambda value: counts[spell(value)])

    def mutant(kernel: HostKernel, call: KernelCall) -> KernelAnswer:
        return kernel(call if same_attr(call.case.attrs[name], usual) else call.with_attr(name, usual))

    gap = f"{name} is {spell(usual)} in every case: give it `try: [...]`, or sweep it"
    return Fault("ignored attr", name, mutant, gap if len(counts) == 1 else None)


def _ignoring_strides(name: str, kernel: HostKernel, call: KernelCall) -> KernelAnswer:
    layout = call.case.layouts.get(name, CONTIGUOUS)
    if layout == CONTIGUOUS:
        return kernel(call)
    answer = kernel(call.changed(name, partial(_through_memory, layout, False)))
    for output, overwritten in call.case.spec.overwrites.items():
        if overwritten == name and call.cotangents is None:
            answer = answer.changed(output, partial(_through_memory, layout, True))
    return answer


def _through_memory(layout: str, is_written: bool, array: np.ndarray) -> np.ndarray:
    """A view that is read, or else written, as if it were contiguous. Its gaps hold zeros."""
    if not applies(layout, array.shape):
        return array
    strides, offset, length = geometry(layout, array.shape, guard=array.size)
    true = offset + np.moveaxis(np.indices(array.shape), 0, -1) @ np.array(strides, int)
    assumed = offset + np.arange(array.size).reshape(array.shape)
    memory = np.zeros(length, array.dtype)
    memory[assumed if is_written else true] = array
    return np.asarray(memory[true if is_written else assumed])


def _in_lower_precision(results: list[str], kernel: HostKernel, call: KernelCall) -> KernelAnswer:
    if _is_left_to_chance(call):  # It would move a chance by less than samples can show.
        return kernel(call)
    answer = kernel(all_changed(call, _coarse))
    for name in results:
        answer = answer.changed(name, _coarse)
    return answer


def _coarse(array: np.ndarray) -> np.ndarray:
    """With fewer digits, but the same range: an overflow would be too easy to catch."""
    if not is_float(array.dtype):
        return array
    bits = float_of(array.dtype).coarse_bits

    def shortened(part: np.ndarray) -> np.ndarray:
        fraction, exponent = np.frexp(part)
        return np.ldexp(np.rint(np.ldexp(fraction, bits)), exponent - bits)

    return _unless_overflowing(by_part(shortened, as_wide(array)), array)


def _unless_overflowing(values: Any, array: np.ndarray) -> np.ndarray:
    values = np.asarray(values).astype(array.dtype)
    return np.where(np.isfinite(values), values, array)


def _ignoring_seed(kernel: HostKernel, call: KernelCall) -> KernelAnswer:
    draws = kernel(call).draws
    return KernelAnswer(draws[:1] * len(draws))
